/* Voltage by frequency, from the table's own column or, without one, from its power. */
#include <string.h>

#include "model/fit/train.h"
#include "model/numeric/gram.h"

enum {

    MOST_BINS = 32,
    KNEES = 8
};

/* Neighbouring frequencies share a bin where there are more than `most`. */
static size_t bin_of(const jk_groups *clocks, size_t place, size_t most)
{
    return clocks->count <= most ? clocks->of[place] : clocks->of[place] * most / clocks->count;
}

bool jk_measure_voltages(jk_voltage_curve *curve, const jk_samples *samples, const jk_indexes *rows,
                         size_t most, jk_pool *pool)
{
    struct {
        jk_voltage_point first, excess; /* summed from the first, so that equal values stay exact */
        double count;
    } *bins = NULL;
    jk_pool own = {0};
    jk_groups clocks = {0};
    bool room = jk_group_rows(&clocks, samples, rows, JK_BY_FREQUENCY, &own);
    size_t count = clocks.count < most ? clocks.count : most;
    room = room && JK_TAKE(&own, bins, count) && JK_TAKE(pool, curve->points, count);
    for (size_t i = 0; room && i < rows->count; i++) {
        const jk_state *state = &samples->rows.items[rows->items[i]].state;
        size_t bin = bin_of(&clocks, i, most);
        if (isnan(state->mhz) || isnan(state->volts))
            continue;
        if (bins[bin].count++ == 0)
            bins[bin].first = (jk_voltage_point){state->mhz, state->volts};
        bins[bin].excess.mhz += state->mhz - bins[bin].first.mhz;
        bins[bin].excess.volts += state->volts - bins[bin].first.volts;
    }
    curve->count = 0;
    for (size_t i = 0; room && i < count; i++)
        if (bins[i].count > 0)
            curve->points[curve->count++] =
                (jk_voltage_point){bins[i].first.mhz + bins[i].excess.mhz / bins[i].count,
                                   bins[i].first.volts + bins[i].excess.volts / bins[i].count};
    jk_pool_free(&own);
    return room;
}

bool jk_voltages_cover(const jk_voltage_curve *curve, double mhz)
{
    return curve->count && mhz >= 0.98 * curve->points[0].mhz &&
           mhz <= 1.02 * curve->points[curve->count - 1].mhz;
}

/* The rows at V = 1, as a Gram matrix for each frequency. Another curve only scales those. */
typedef struct curve_search {
    const jk_model *model;
    size_t order, bins;
    double mhz[MOST_BINS];
    double *grams, *sum, *scales, *coefficients;
    jk_gram_solver *solver;
} curve_search;

static bool sum_rows(curve_search *search, const jk_job *job, const jk_trial *trial,
                     const jk_indexes *rows, jk_pool *pool)
{
    size_t order = search->order;
    jk_groups clocks;
    double counts[MOST_BINS] = {0},
           *weights = jk_weigh_rows(job->samples, trial->recipe, rows, pool);
    if (!weights || !jk_group_rows(&clocks, job->samples, rows, JK_BY_FREQUENCY, pool))
        return false;
    search->bins = clocks.count < MOST_BINS ? clocks.count : MOST_BINS;
    if (!JK_TAKE(pool, search->grams, search->bins * order * order) ||
        !JK_TAKE(pool, search->sum, order * order) || !JK_TAKE(pool, search->scales, order) ||
        !JK_TAKE(pool, search->coefficients, order))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        jk_operating_point point;
        size_t bin = bin_of(&clocks, i, MOST_BINS);
        double *terms = search->scales;
        jk_row_terms(job, search->model, &trial->set, rows->items[i], &point, terms);
        terms[order - 1] = job->samples->rows.items[rows->items[i]].power_w;
        jk_gram_add(search->grams + bin * order * order, terms, order, weights[i]);
        search->mhz[bin] += (point.mhz - search->mhz[bin]) / ++counts[bin];
    }
    return true;
}

/* Every term of a physical model whose curve is learnt has V^2 in it, but the memory's. */
static double squares_with(curve_search *search, const jk_voltage_curve *curve)
{
    size_t order = search->order;
    double *scales = search->scales;
    memset(search->sum, 0, order * order * sizeof *search->sum);
    for (size_t bin = 0; bin < search->bins; bin++) {
        const double *gram = search->grams + bin * order * order;
        double volts = jk_voltage_at(curve, search->mhz[bin]);
        for (size_t i = 0; i < order; i++) {
            bool fixed = i + 1 == order || search->model->terms[i].factor == JK_FACTOR_M;
            scales[i] = fixed ? 1 : volts * volts;
            for (size_t j = 0; j <= i; j++)
                search->sum[i * order + j] += scales[i] * scales[j] * gram[i * order + j];
        }
    }
    jk_gram_mirror(search->sum, order);
    return jk_gram_solve(search->solver, search->sum, order - 1, true, search->coefficients);
}

/* The voltage stays at its floor up to a knee, and then rises in a straight line. */
bool jk_learn_voltages(jk_model *model, const jk_job *job, const jk_trial *trial,
                       const jk_indexes *rows)
{
    static const double tops[] = {1.02, 1.04, 1.06, 1.09, 1.12, 1.16, 1.2,
                                  1.25, 1.3,  1.36, 1.43, 1.5,  1.6,  1.75};
    if (model->voltage_source != JK_VOLTAGE_LEARNT)
        return true;
    jk_range clocks = model->ranges[JK_USE_FREQUENCY];
    jk_voltage_point *best = model->voltage.points;
    best[0] = (jk_voltage_point){clocks.low, 1};
    best[1] = (jk_voltage_point){clocks.high, 1};
    jk_pool pool = {0};
    curve_search search = {model, model->term_count + 1,
                           .solver = jk_gram_solver_new(model->term_count)};
    bool room = search.solver && sum_rows(&search, job, trial, rows, &pool);
    double least = room ? squares_with(&search, &model->voltage) : 0;
    for (size_t knee = 0; room && knee < KNEES; knee++)
        for (size_t top = 0; top < JK_LENGTH(tops); top++) {
            jk_voltage_point points[] = {
                {clocks.low + (clocks.high - clocks.low) * (double)knee / KNEES, 1},
                {clocks.high, tops[top]}};
            double squares = squares_with(&search, &(jk_voltage_curve){2, points});
            /* Knees between the same two clocks fit alike, but for rounding. */
            if (squares < least * (1 - 1e-7)) {
                least = squares;
                memcpy(best, points, sizeof points);
            }
        }
    free(search.solver);
    jk_pool_free(&pool);
    return room;
}
