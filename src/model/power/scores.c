#include "model/power/scores.h"

static const char *workload_of(const jk_samples *samples, const jk_row *row)
{
    return row->workload == JK_NO_INDEX ? "" : samples->workloads.items[row->workload];
}

static bool break_down(jk_breakdown *parts, const jk_samples *samples, const jk_indexes *rows,
                       const double *predicted_w, jk_grouping by, jk_pool *pool)
{
    jk_groups groups;
    if (!jk_group_rows(&groups, samples, rows, by, pool) ||
        !JK_TAKE(pool, parts->misses, groups.count) ||
        !JK_TAKE(pool, parts->workloads, groups.count) || !JK_TAKE(pool, parts->mhz, groups.count))
        return false;
    parts->count = groups.count;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_row *row = &samples->rows.items[rows->items[i]];
        jk_misses_add(&parts->misses[groups.of[i]], predicted_w[rows->items[i]], row->power_w);
        parts->workloads[groups.of[i]] = workload_of(samples, row);
        parts->mhz[groups.of[i]] = row->state.mhz;
    }
    return true;
}

bool jk_score_rows(jk_scores *scores, const jk_samples *samples, const jk_indexes *rows,
                   const double *predicted_w, jk_pool *pool)
{
    *scores = (jk_scores){0};
    jk_indexes scored = {0};
    if (!JK_TAKE(pool, scored.items, rows->count) ||
        !JK_TAKE(pool, scores->measured_w, rows->count) ||
        !JK_TAKE(pool, scores->predicted_w, rows->count) ||
        !JK_TAKE(pool, scores->workloads, rows->count))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_row *row = &samples->rows.items[rows->items[i]];
        if (isnan(row->power_w) || isnan(predicted_w[rows->items[i]]))
            continue;
        scores->measured_w[scored.count] = row->power_w;
        scores->predicted_w[scored.count] = predicted_w[rows->items[i]];
        scores->workloads[scored.count] = workload_of(samples, row);
        scored.items[scored.count++] = rows->items[i];
        jk_misses_add(&scores->all, predicted_w[rows->items[i]], row->power_w);
    }
    jk_breakdown *workloads = &scores->by_workload, *clocks = &scores->by_frequency;
    if (!break_down(workloads, samples, &scored, predicted_w, JK_BY_WORKLOAD, pool) ||
        !break_down(clocks, samples, &scored, predicted_w, JK_BY_FREQUENCY, pool))
        return false;
    scores->errors =
        (jk_model_errors){sizeof scores->errors, scored.count, jk_misses_mape(&scores->all),
                          jk_misses_mean_mape(clocks->misses, clocks->count),
                          jk_misses_mean_mape(workloads->misses, workloads->count)};
    workloads->count *= jk_samples_have(samples, JK_USE_WORKLOAD);
    clocks->count *= jk_samples_have(samples, JK_USE_FREQUENCY);
    return true;
}
