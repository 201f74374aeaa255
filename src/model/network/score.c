/* How far a predictor is from a network's measurements. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/statistics.h"
#include "model/network/model.h"
#include "model/numeric/misses.h"

typedef struct guesses {
    double *energies_j;
    unsigned *outside;
    double *factors; /* room to sort in */
} guesses;

static int by_size(const void *a, const void *b)
{
    return JK_COMPARE(*(const double *)a, *(const double *)b);
}

static void score_level(const jk_nn_table *table, const bool *use, const guesses *made,
                        jk_nn_level level, double allowed, jk_nn_result *result)
{
    jk_misses misses = {0};
    size_t count = 0;
    size_t covered = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        if (!use[i] || table->rows.items[i].level != level || isnan(made->energies_j[i]))
            continue;
        double measured_j = table->rows.items[i].values[JK_NN_ENERGY];
        double ratio = made->energies_j[i] / measured_j;
        jk_misses_add(&misses, made->energies_j[i], measured_j);
        made->factors[count] = ratio > 0 ? fmax(ratio, 1 / ratio) : INFINITY;
        covered += made->factors[count++] <= allowed;
        result->extrapolated += made->outside[i] != 0;
    }
    jk_sort(made->factors, count, sizeof *made->factors, by_size);
    result->rows += count;
    result->mape[level] = jk_misses_mape(&misses);
    result->factor[level] = count ? made->factors[(95 * count + 99) / 100 - 1] : NAN;
    result->coverage_pct[level] =
        count && isfinite(allowed) ? 100.0 * (double)covered / (double)count : NAN;
}

jk_status jk_nn_score(const jk_nn_predictor *predictor, const jk_nn_table *table, const bool *use,
                      const double *factors, jk_nn_result *result, jk_error **error)
{
    size_t count = table->rows.count + 1;
    guesses made = {calloc(count, sizeof(double)), calloc(count, sizeof(unsigned)),
                    calloc(count, sizeof(double))};
    bool allocated = made.energies_j && made.outside && made.factors;
    if (allocated)
        jk_nn_apply(predictor, table, use, made.energies_j, made.outside);
    for (unsigned level = 0; allocated && level < JK_NN_LEVELS; level++)
        score_level(table, use, &made, level, factors ? factors[level] : NAN, result);
    free(made.energies_j);
    free(made.outside);
    free(made.factors);
    return allocated ? JK_OK : jk_fail_memory(error);
}

jk_nn_result jk_nn_summarise(const jk_nn_results *results)
{
    jk_nn_result all = {0};
    for (size_t level = 0; level < JK_NN_LEVELS; level++) {
        jk_moments mape = {0};
        jk_moments coverage = {0};
        all.factor[level] = NAN;
        for (size_t i = 0; i < results->count; i++) {
            jk_moments_add(&mape, results->items[i].mape[level]);
            jk_moments_add(&coverage, results->items[i].coverage_pct[level]);
            all.factor[level] = fmax(all.factor[level], results->items[i].factor[level]);
        }
        all.mape[level] = jk_moments_mean(&mape);
        all.coverage_pct[level] = jk_moments_mean(&coverage);
    }
    for (size_t i = 0; i < results->count; i++) {
        all.rows += results->items[i].rows;
        all.extrapolated += results->items[i].extrapolated;
    }
    return all;
}
