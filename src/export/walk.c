#include "export/walk.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "export/digits.h"
#include "trace/axis.h"

jk_row_range jk_selected_rows(const jk_selection *selection, size_t series)
{
    const jk_series *rows = &selection->trace->series.items[series];
    jk_row_range range = {jk_series_find(rows, selection->from_ns + 1),
                          jk_series_find(rows, selection->to_ns)};
    range.next -= range.next > 0;
    range.end += range.end < jk_series_count(rows);
    return range;
}

jk_status jk_walk_open(jk_walk *walk, const jk_selection *selection, jk_error **error)
{
    size_t series_count = selection->trace->series.count;
    size_t columns = selection->columns.count;
    *walk = (jk_walk){.selection = selection,
                      .values = calloc(columns + 1, sizeof(double)),
                      .ranges = calloc(series_count + columns + 1, sizeof(jk_row_range))};
    if (!walk->values || !walk->ranges)
        return jk_fail_memory(error);
    if (selection->period_ns)
        return jk_resample_open(walk, error);
    for (size_t i = 0; i < series_count; i++) {
        if (selection->about->series.items[i].tracks.count)
            walk->ranges[i] = jk_selected_rows(selection, i);
        walk->count += walk->ranges[i].end - walk->ranges[i].next;
    }
    return JK_OK;
}

void jk_walk_close(jk_walk *walk)
{
    free(walk->values);
    free(walk->ranges);
    free(walk->edges_ns.items);
    *walk = (jk_walk){0};
}

double jk_walk_mean(const jk_walk *walk, const jk_curve *curve)
{
    const jk_trace *trace = walk->selection->trace;
    jk_interval step = {jk_axis_seconds(trace, walk->before_ns),
                        jk_axis_seconds(trace, walk->time_ns)};
    jk_tally tally = jk_curve_tally(curve, &step, 1);
    bool seen = tally.seen_s > (step.end_s - step.start_s) / 2;
    return seen ? jk_digits_round(tally.energy_j / tally.seen_s) : NAN;
}

static double value_at(const jk_walk *walk, const jk_sample_column *column, size_t row)
{
    const jk_selection *selection = walk->selection;
    const jk_chosen *chosen = &selection->channels.items[column->channel];

    if (chosen->series != walk->series)
        return NAN;
    if (column->holds == JK_HOLDS_READINGS)
        return jk_track_value(chosen->track, row);
    if (jk_column_repeats(selection, column))
        return walk->values[column - selection->columns.items - 1];
    const jk_curve *curve = jk_column_curve(selection, column);
    if (column->kind == JK_KIND_MEAN)
        return jk_walk_mean(walk, curve);
    return jk_digits_round(
        jk_curve_power_at(curve, jk_axis_seconds(selection->trace, walk->time_ns)));
}

static void next_sample(jk_walk *walk)
{
    const jk_selection *selection = walk->selection;
    const jk_series *series = selection->trace->series.items;
    walk->time_ns = INT64_MAX;
    for (size_t i = 0; i < selection->trace->series.count; i++) {
        jk_row_range range = walk->ranges[i];
        if (range.next < range.end && jk_series_time(&series[i], range.next) < walk->time_ns) {
            walk->time_ns = jk_series_time(&series[i], range.next);
            walk->series = i;
        }
    }
    size_t row = walk->ranges[walk->series].next++;
    walk->before_ns = jk_series_time(&series[walk->series], row ? row - 1 : 0);
    for (size_t i = 0; i < selection->columns.count; i++)
        walk->values[i] = value_at(walk, &selection->columns.items[i], row);
}

bool jk_walk_next(jk_walk *walk)
{
    if (walk->done == walk->count)
        return false;
    if (walk->selection->period_ns)
        jk_resample_next(walk);
    else
        next_sample(walk);
    walk->done++;
    return true;
}
