#include "model/network/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/numeric/regression.h"

/* A group gets a fit of its own from this many rows. Identical layers repeat one measurement, so it
 * also needs so many that differ for each coefficient. */
enum {
    LEAST_ROWS = 30,
    DISTINCT_PER_TERM = 3
};

/* How far beyond a range a value may lie and still count as seen. */
#define MARGIN 1.25

/* Room for the design matrix of any group. */
typedef struct design {
    size_t *groups; /* of each row of the table; JK_NO_INDEX for one that is not used */
    double *x;
    double *y;
    double *weights;
    size_t rows;
    jk_map distinct; /* energies, until there are enough */
} design;

bool jk_nn_has_features(const jk_nn_row *row, unsigned features)
{
    for (; features; features &= features - 1)
        if (isnan(row->values[__builtin_ctz(features)]))
            return false;
    return true;
}

static const char *group_type(const jk_nn_table *table, const jk_nn_row *row)
{
    if (row->level == JK_NN_MODEL)
        return jk_nn_mode(&table->trees.items[row->tree].sample);
    return row->level == JK_NN_PRIMITIVE ? row->type : NULL;
}

static size_t find_group(const jk_nn_predictor *predictor, const jk_nn_table *table,
                         const jk_nn_row *row)
{
    const char *type = group_type(table, row);
    /* In training the strings are the table's own, so their addresses will do. */
    for (size_t i = 0; i < predictor->groups.count; i++)
        if (predictor->groups.items[i].type == type &&
            predictor->groups.items[i].level == row->level)
            return i;
    for (size_t i = 0; i < predictor->groups.count; i++) {
        const jk_nn_group *group = &predictor->groups.items[i];
        if (group->level == row->level && (!type || jk_text_is(group->type, type)))
            return i;
    }
    return JK_NO_INDEX;
}

static void widen(double *restrict lowest, double *restrict highest, const double *restrict values)
{
    for (size_t i = 0; i < JK_NN_FEATURES; i++) {
        lowest[i] = values[i] < lowest[i] ? values[i] : lowest[i];
        highest[i] = values[i] > highest[i] ? values[i] : highest[i];
    }
}

/* Returns the row's group, or JK_NO_INDEX without memory. */
static size_t take_in(jk_nn_predictor *predictor, const jk_nn_table *table, const jk_nn_row *row)
{
    size_t index = find_group(predictor, table, row);
    if (index == JK_NO_INDEX) {
        index = predictor->groups.count;
        if (!JK_PUSH(predictor->groups, (jk_nn_group){row->level, .type = group_type(table, row)}))
            return JK_NO_INDEX;
    }
    jk_nn_group *group = &predictor->groups.items[index];
    if (group->rows == 0)
        memcpy(group->lowest, row->values, sizeof group->lowest);
    widen(group->lowest, group->highest, row->values);
    group->rows++;
    predictor->rows++;
    double power_w = row->values[JK_NN_ENERGY] / row->values[JK_NN_LATENCY];
    if (predictor->method->bounded && isfinite(power_w)) {
        predictor->lowest_w = fmin(predictor->lowest_w, power_w / MARGIN);
        predictor->highest_w = fmax(predictor->highest_w, power_w * MARGIN);
    }
    return index;
}

/* Fills the design with the rows of a group, or of all for JK_NO_INDEX. False without memory. */
static bool gather(design *rows, const jk_nn_predictor *predictor, const jk_nn_table *table,
                   size_t group)
{
    rows->rows = 0;
    jk_map_free(&rows->distinct);
    for (size_t i = 0; i < table->rows.count; i++) {
        if (rows->groups[i] == JK_NO_INDEX || (group != JK_NO_INDEX && rows->groups[i] != group))
            continue;
        const jk_nn_row *row = &table->rows.items[i];
        double energy_j = row->values[JK_NN_ENERGY];
        uint64_t bits = 0;
        memcpy(&bits, &energy_j, sizeof bits);
        if (rows->distinct.count < DISTINCT_PER_TERM * predictor->method->term_count &&
            !jk_map_set(&rows->distinct, bits, i))
            return false;
        jk_nn_terms(predictor->method, predictor->features, row,
                    rows->x + rows->rows * predictor->method->term_count);
        rows->y[rows->rows] = energy_j;
        rows->weights[rows->rows++] = predictor->method->relative ? 1 / (energy_j * energy_j) : 1;
    }
    return true;
}

static jk_status solve(const design *rows, size_t terms, double *coefficients, jk_error **error)
{
    jk_regression problem = {
        .rows = rows->rows, .columns = terms, .x = rows->x, .y = rows->y, .weights = rows->weights};
    return jk_regress(&problem, &(jk_solution){.coefficients = coefficients}, error);
}

static jk_status fit_groups(jk_nn_predictor *predictor, const jk_nn_table *table, design *rows,
                            jk_error **error)
{
    const jk_nn_method *method = predictor->method;
    if (!gather(rows, predictor, table, JK_NO_INDEX))
        return jk_fail_memory(error);
    JK_TRY(solve(rows, method->term_count, predictor->coefficients, error));
    for (size_t i = 0; method->grouped && i < predictor->groups.count; i++) {
        jk_nn_group *group = &predictor->groups.items[i];
        if (!gather(rows, predictor, table, i))
            return jk_fail_memory(error);
        group->fitted = rows->rows >= LEAST_ROWS &&
                        rows->distinct.count >= DISTINCT_PER_TERM * method->term_count;
        if (group->fitted)
            JK_TRY(solve(rows, method->term_count, group->coefficients, error));
    }
    return JK_OK;
}

static double by_own_fit(const jk_nn_predictor *predictor, const jk_nn_group *group,
                         const jk_nn_row *row)
{
    double terms[JK_NN_MOST_TERMS];
    jk_nn_terms(predictor->method, predictor->features, row, terms);
    double energy_j = jk_dot(group && group->fitted ? group->coefficients : predictor->coefficients,
                             terms, predictor->method->term_count);
    if (!isfinite(energy_j))
        return NAN;
    if (!predictor->method->bounded || isnan(predictor->lowest_w))
        return energy_j;
    /* However far a line is extended, the machine still draws what it can draw. */
    double latency_s = row->values[JK_NN_LATENCY];
    return fmin(fmax(energy_j, predictor->lowest_w * latency_s), predictor->highest_w * latency_s);
}

static unsigned ways_outside(const jk_nn_predictor *predictor, const jk_nn_group *group,
                             const jk_nn_row *row)
{
    unsigned outside = group ? 0 : JK_NN_UNSEEN;
    for (size_t i = 0; group && i < JK_NN_FEATURES; i++)
        if (row->values[i] < group->lowest[i] / MARGIN ||
            row->values[i] > group->highest[i] * MARGIN)
            outside |= JK_NN_BIT(i) & predictor->features;
    return outside;
}

static void apply_fits(const jk_nn_predictor *predictor, const jk_nn_table *table,
                       const bool *wanted, double *energies_j, unsigned *outside)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        if (wanted && !wanted[i])
            continue;
        const jk_nn_row *row = &table->rows.items[i];
        size_t index = find_group(predictor, table, row);
        const jk_nn_group *group = index == JK_NO_INDEX ? NULL : &predictor->groups.items[index];
        energies_j[i] = by_own_fit(predictor, group, row);
        if (outside)
            outside[i] = ways_outside(predictor, group, row);
    }
}

void jk_nn_apply(const jk_nn_predictor *predictor, const jk_nn_table *table, const bool *wanted,
                 double *energies_j, unsigned *outside)
{
    /* A sum needs its children, wanted or not. */
    apply_fits(predictor, table, predictor->method->recursive ? NULL : wanted, energies_j, outside);
    if (!predictor->method->recursive)
        return;
    jk_nn_add_up(predictor, table, energies_j, NULL);
    for (size_t i = table->rows.count; outside && i-- > 0;)
        if (table->rows.items[i].parent != JK_NO_INDEX)
            outside[table->rows.items[i].parent] |= outside[i];
}

static jk_status train(jk_nn_predictor *predictor, const jk_nn_table *table, const bool *use,
                       design *rows, jk_error **error)
{
    predictor->lowest_w = predictor->highest_w = NAN;
    for (size_t i = 0, types = 0; i < table->rows.count; i++) {
        size_t known = predictor->groups.count;
        rows->groups[i] = use[i] ? take_in(predictor, table, &table->rows.items[i]) : JK_NO_INDEX;
        if (use[i] && rows->groups[i] == JK_NO_INDEX)
            return jk_fail_memory(error);
        types += predictor->groups.count > known && table->rows.items[i].level == JK_NN_PRIMITIVE;
        if (types > JK_NN_MOST_TYPES)
            return jk_fail(error, JK_ERROR_INPUT,
                           "A type is a node's class, such as Linear, and not its name.",
                           "%s: it has more than %d types of node", table->name, JK_NN_MOST_TYPES);
    }
    JK_TRY(fit_groups(predictor, table, rows, error));
    if (!predictor->method->recursive)
        return JK_OK;
    apply_fits(predictor, table, NULL, rows->y, NULL);
    return jk_nn_fit_weighting(predictor, table, use, rows->y, error);
}

jk_status jk_nn_train(jk_nn_predictor *predictor, const jk_nn_table *table, const bool *use,
                      jk_error **error)
{
    size_t count = table->rows.count + 1;
    design rows = {.groups = calloc(count, sizeof(size_t)),
                   .x = calloc(count, JK_NN_MOST_TERMS * sizeof(double)),
                   .y = calloc(count, sizeof(double)),
                   .weights = calloc(count, sizeof(double))};
    jk_status status = rows.groups && rows.x && rows.y && rows.weights
                           ? train(predictor, table, use, &rows, error)
                           : jk_fail_memory(error);
    free(rows.groups);
    free(rows.x);
    free(rows.y);
    free(rows.weights);
    jk_map_free(&rows.distinct);
    return status;
}
