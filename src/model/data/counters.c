#include "model/data/counters.h"

#include "model/numeric/pca.h"
#include "model/numeric/regression.h"

jk_counts jk_counters_counts(const jk_counters *counters, size_t index)
{
    return jk_heading_counts(&counters->samples->table.headings[counters->columns.items[index]],
                             counters->counts);
}

bool jk_counters_timed(const jk_counters *counters)
{
    return counters->counts == JK_COUNTS_PER_ROW &&
           jk_samples_have(counters->samples, JK_USE_DURATION);
}

void jk_counters_rates(const jk_counters *counters, size_t index, const jk_indexes *rows,
                       double *rates)
{
    const jk_samples *samples = counters->samples;
    bool divided =
        jk_counters_timed(counters) && jk_counters_counts(counters, index) == JK_COUNTS_PER_ROW;
    for (size_t i = 0; i < rows->count; i++)
        rates[i] = jk_samples_cell(samples, rows->items[i], counters->columns.items[index]) /
                   (divided ? samples->rows.items[rows->items[i]].state.duration_s : 1);
}

double *jk_counters_correlate(const jk_counters *counters, const jk_indexes *rows, jk_grouping by,
                              jk_pool *pool)
{
    const jk_samples *samples = counters->samples;
    size_t order = counters->columns.count + 1, n = rows->count;
    jk_pool own = {0};
    jk_groups groups;
    double *z = NULL, *r = NULL;
    bool room = jk_group_rows(&groups, samples, rows, by, &own) && JK_TAKE(&own, z, order * n);
    /* Clocks that were measured, not set, leave too few rows at each. */
    if (room && 5 * groups.count > n)
        room = jk_group_rows(&groups, samples, rows, JK_BY_NOTHING, &own);
    room = room && JK_TAKE(pool, r, order * order);
    for (size_t j = 0; room && j < order; j++) {
        double *column = z + j * n;
        if (j + 1 < order)
            jk_counters_rates(counters, j, &(jk_indexes){groups.rows, n, n}, column);
        for (size_t i = 0; j + 1 == order && i < n; i++)
            column[i] = samples->rows.items[groups.rows[i]].power_w;
        for (size_t group = 0; group < groups.count; group++)
            jk_standardise(column + groups.starts[group], jk_group(&groups, group).count);
        jk_standardise(column, n);
        for (size_t i = 0; i <= j; i++)
            r[i * order + j] = r[j * order + i] = jk_dot(z + i * n, column, n) / (double)n;
    }
    jk_pool_free(&own);
    return r;
}
