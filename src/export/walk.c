#include "export/walk.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "report/digits.h"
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
                      .cursors = calloc(columns + 1, sizeof(jk_cursor)),
                      .ranges = calloc(series_count + columns + 1, sizeof(jk_row_range))};
    if (!walk->values || !walk->cursors || !walk->ranges)
        return jk_fail_memory(error);
    for (size_t i = 0; i < columns; i++)
        if (jk_column_has_curve(&selection->columns.items[i]))
            walk->cursors[i].curve = jk_column_curve(selection, &selection->columns.items[i]);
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
    free(walk->cursors);
    free(walk->block);
    free(walk->edges_ns.items);
    *walk = (jk_walk){0};
}

static double value_at(const jk_walk *walk, size_t index, size_t row)
{
    const jk_selection *selection = walk->selection;
    const jk_sample_column *column = &selection->columns.items[index];
    const jk_chosen *chosen = &selection->channels.items[column->channel];
    if (chosen->series != walk->series)
        return NAN;
    if (column->holds == JK_HOLDS_READINGS)
        return jk_track_value(chosen->track, row);
    if (jk_column_repeats(selection, column))
        return walk->values[index - 1];
    const double step_s[] = {jk_axis_seconds(selection->trace, walk->before_ns),
                             jk_axis_seconds(selection->trace, walk->time_ns)};
    double power_w = NAN;
    if (column->kind == JK_KIND_MEAN)
        jk_cursor_means(&walk->cursors[index], step_s, 1, &power_w);
    else
        power_w = jk_cursor_power_at(&walk->cursors[index], step_s[1]);
    return jk_digits_round(power_w);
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
        walk->values[i] = value_at(walk, i, row);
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
