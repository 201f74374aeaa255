/* IrEne's tree: a parent is a weighted sum of its children. The weights' one shared model is fitted
 * through the whole tree on squared relative error, by Levenberg-Marquardt. The roots together
 * count as much as the modules: as one row in forty they would hardly steer it, and their error
 * would depend on which of several minima it came to. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/statistics.h"
#include "base/vector.h"
#include "model/network/predictor.h"
#include "model/numeric/gram.h"
#include "model/numeric/regression.h"

enum {
    TERMS = JK_NN_MOST_TERMS,
    ORDER = TERMS + 1,
    MOST_STEPS = 60
};

#define TEMPERATURE 10.0

typedef struct search {
    jk_nn_predictor *predictor;
    const jk_nn_table *table;
    const bool *use;
    const double *leaves_j;
    double *energies_j;
    double *slopes;
    jk_gram_solver *solver;
    double rows[JK_NN_LEVELS]; /* that are used, and are sums */
} search;

/* The Gram matrix of the relative residuals' derivatives, with the residuals last. */
typedef struct linearised {
    double gram[ORDER * ORDER];
    double weights[TERMS];
} linearised;

/* Adds a child to its parent's energy, and to its slopes unless those are NULL. */
JK_VECTORISED static void add_child(const jk_nn_weighting *restrict weighting,
                                    const double *restrict values, double energy_j,
                                    const double *restrict slopes, double *restrict parent_j,
                                    double *restrict parent_slopes)
{
    double z[TERMS] = {1};
    for (size_t i = 0; i < JK_NN_FEATURES; i++) {
        double own = (values[i] - weighting->mean[i]) / weighting->stdev[i];
        z[i + 1] = weighting->stdev[i] > 0 ? own : 0;
    }
    double bend = tanh(jk_dot(weighting->weights, z, TERMS));
    double weight = 1 + bend / TEMPERATURE, steepness = energy_j * (1 - bend * bend) / TEMPERATURE;
    *parent_j += weight * energy_j;
    if (slopes)
        for (size_t k = 0; k < TERMS; k++)
            parent_slopes[k] += weight * slopes[k] + steepness * z[k];
}

void jk_nn_add_up(const jk_nn_predictor *predictor, const jk_nn_table *table, double *energies_j,
                  double *slopes)
{
    const jk_nn_row *rows = table->rows.items;
    for (size_t i = 0; i < table->rows.count; i++) {
        if (!jk_nn_is_sum(&rows[i]))
            continue;
        energies_j[i] = 0;
        if (slopes)
            memset(slopes + i * TERMS, 0, TERMS * sizeof *slopes);
    }
    /* Children come after their parents. */
    for (size_t i = table->rows.count; i-- > 0;) {
        size_t parent = rows[i].parent;
        if (parent != JK_NO_INDEX && jk_nn_is_sum(&rows[parent]))
            add_child(&predictor->weighting, rows[i].values, energies_j[i],
                      slopes ? slopes + i * TERMS : NULL, &energies_j[parent],
                      slopes ? slopes + parent * TERMS : NULL);
    }
}

static void find_scales(jk_nn_predictor *predictor, const jk_nn_table *table, const bool *use)
{
    jk_moments seen[JK_NN_FEATURES] = {{0}};
    for (size_t i = 0; i < table->rows.count; i++)
        for (size_t feature = 0; use[i] && feature < JK_NN_FEATURES; feature++)
            if (predictor->features & JK_NN_BIT(feature))
                jk_moments_add(&seen[feature], table->rows.items[i].values[feature]);
    for (size_t feature = 0; feature < JK_NN_FEATURES; feature++) {
        const jk_moments *own = &seen[feature];
        predictor->weighting.mean[feature] = own->mean;
        predictor->weighting.stdev[feature] = own->max > own->min ? jk_moments_stdev(own) : 0;
    }
}

/* Returns the sum of squares at `at->weights`. */
static double linearise(const search *state, linearised *at)
{
    const jk_nn_table *table = state->table;
    memcpy(state->predictor->weighting.weights, at->weights, sizeof at->weights);
    memcpy(state->energies_j, state->leaves_j, table->rows.count * sizeof(double));
    jk_nn_add_up(state->predictor, table, state->energies_j, state->slopes);
    memset(at->gram, 0, sizeof at->gram);
    for (size_t i = 0; i < table->rows.count; i++) {
        if (!state->use[i] || !jk_nn_is_sum(&table->rows.items[i]) || isnan(state->energies_j[i]))
            continue;
        double measured_j = table->rows.items[i].values[JK_NN_ENERGY];
        double row[ORDER];
        memcpy(row, state->slopes + i * TERMS, TERMS * sizeof *row);
        row[TERMS] = measured_j - state->energies_j[i];
        jk_gram_add(at->gram, row, ORDER,
                    1 / (measured_j * measured_j * state->rows[table->rows.items[i].level]));
    }
    jk_gram_mirror(at->gram, ORDER);
    return at->gram[ORDER * ORDER - 1];
}

static void descend(const search *state)
{
    linearised best = {0};
    double squares = linearise(state, &best);
    /* The features are standardised, so one damping suits them all. */
    double damping = 1e-2 * best.gram[0];
    for (int step = 0; step < MOST_STEPS && damping > 0; step++) {
        linearised next = best;
        double change[TERMS];
        for (size_t k = 0; k < TERMS; k++)
            next.gram[k * ORDER + k] += damping;
        jk_gram_solve(state->solver, next.gram, TERMS, false, change);
        for (size_t k = 0; k < TERMS; k++)
            next.weights[k] += change[k];
        double gain = squares - linearise(state, &next);
        damping *= gain > 0 ? 0.25 : 8;
        if (!(gain > 0))
            continue;
        best = next;
        squares -= gain;
        if (gain < 1e-5 * squares)
            break;
    }
    memcpy(state->predictor->weighting.weights, best.weights, sizeof best.weights);
}

jk_status jk_nn_fit_weighting(jk_nn_predictor *predictor, const jk_nn_table *table, const bool *use,
                              const double *leaves_j, jk_error **error)
{
    search state = {.predictor = predictor,
                    .table = table,
                    .use = use,
                    .leaves_j = leaves_j,
                    .energies_j = calloc(table->rows.count + 1, sizeof(double)),
                    .slopes = calloc(table->rows.count + 1, TERMS * sizeof(double)),
                    .solver = jk_gram_solver_new(TERMS)};
    for (size_t i = 0; i < table->rows.count; i++)
        state.rows[table->rows.items[i].level] += use[i] && jk_nn_is_sum(&table->rows.items[i]);
    bool allocated = state.energies_j && state.slopes && state.solver;
    if (allocated) {
        find_scales(predictor, table, use);
        descend(&state);
    }
    free(state.energies_j);
    free(state.slopes);
    free(state.solver);
    return allocated ? JK_OK : jk_fail_memory(error);
}
