/* The spread between repeated runs, and what it does to the interval of their mean. */
#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "energy/analysis.h"

static void widen(jk_energy *mean, const jk_moments *runs)
{
    if (runs->count < 2 || mean->status == JK_ENERGY_MISSING)
        return;
    double half_j = jk_moments_half_width(runs);

    mean->stdev_j = jk_moments_stdev(runs);
    mean->min_j = runs->min;
    mean->max_j = runs->max;
    mean->high_j = mean->energy_j + hypot(half_j, mean->high_j - mean->energy_j);
    mean->low_j = fmax(0, mean->energy_j - hypot(half_j, mean->energy_j - mean->low_j));
}

/* The channels, and after them the total. */
static jk_energy *energy_at(jk_figures *figures, size_t column)
{
    return column < figures->channel_count ? &figures->channels[column] : &figures->total;
}

static void add_run(jk_sheet *run, const jk_map *rows, size_t row_count, size_t column,
                    double *sums_j, jk_moments *moments)
{
    /* A region that a run does not have cost nothing in it. */
    for (size_t i = 0; i < run->count; i++) {
        size_t row = jk_map_get(rows, (uintptr_t)run->figures[i].summary.name);
        if (row != JK_NO_INDEX)
            sums_j[row] += energy_at(&run->figures[i], column)->energy_j;
    }
    for (size_t row = 0; row < row_count; row++) {
        jk_moments_add(&moments[row], sums_j[row]);
        sums_j[row] = 0;
    }
}

bool jk_add_spread(jk_analysis *analysis)
{
    jk_result *result = analysis->result;
    jk_sheet *mean = &result->sheet;
    if (mean->runs < 2)
        return true;
    jk_map rows = {0};
    double *sums_j = calloc(mean->count, sizeof *sums_j);
    jk_moments *moments = calloc(mean->count, sizeof *moments);
    bool allocated = sums_j && moments;
    for (size_t i = 0; allocated && i < mean->count; i++)
        allocated = jk_map_set(&rows, (uintptr_t)mean->figures[i].summary.name, i);
    size_t columns = result->channel_count + mean->figures->has_total;
    for (size_t column = 0; allocated && column < columns; column++) {
        for (size_t run = 0; run < result->runs.count; run++)
            if (result->runs.items[run].in_mean)
                add_run(&result->runs.items[run], &rows, mean->count, column, sums_j, moments);
        for (size_t row = 0; row < mean->count; row++) {
            widen(energy_at(&mean->figures[row], column), &moments[row]);
            moments[row] = (jk_moments){0};
        }
    }
    jk_map_free(&rows);
    free(sums_j);
    free(moments);
    return allocated;
}
