/* Rows at each multiple of a period, with the mean power since the row before. There is also a row
 * wherever a curve, a gap or a run begins or ends. So no step is partly unknown, and the energy of
 * each channel and each run stays what it was. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "export/walk.h"
#include "report/digits.h"
#include "trace/axis.h"

enum {
    MOST_ROWS = 1000000000
};

static int by_time(const void *a, const void *b)
{
    return JK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static bool add_edge(jk_walk *walk, int64_t time_ns)
{
    return JK_PUSH(walk->edges_ns, jk_selected_time(walk->selection, time_ns));
}

static bool add_span(jk_walk *walk, const jk_span *span)
{
    return add_edge(walk, span->start_ns) && add_edge(walk, span->end_ns);
}

static bool add_edges_of(jk_walk *walk, const jk_curve *curve)
{
    int64_t zero_ns = walk->selection->trace->zero_ns;
    for (size_t first = 0, end = 0; first < curve->count; first = end) {
        end = jk_curve_stretch_end(curve, first);
        if (end > first + 1 &&
            (!add_edge(walk, zero_ns + jk_nanoseconds(jk_curve_time(curve, first))) ||
             !add_edge(walk, zero_ns + jk_nanoseconds(jk_curve_time(curve, end - 1)))))
            return false;
    }
    return true;
}

static bool find_edges(jk_walk *walk)
{
    const jk_selection *selection = walk->selection;
    bool allocated = true;
    for (size_t i = 0; i < selection->channels.count; i++) {
        const jk_curves *curves = selection->channels.items[i].curves;
        allocated &=
            !curves || (add_edges_of(walk, &curves->raw) && add_edges_of(walk, &curves->corrected));
    }
    for (size_t i = 0; i < selection->about->spans.count; i++)
        allocated &= add_span(walk, &selection->about->spans.items[i]);
    for (size_t i = 0; i < selection->about->members.count; i++)
        allocated &= add_span(walk, &selection->about->members.items[i].span);
    int64_t *edges = walk->edges_ns.items;
    jk_sort(edges, walk->edges_ns.count, sizeof *edges, by_time);
    size_t kept = 0;
    for (size_t i = 0; i < walk->edges_ns.count; i++)
        if (kept == 0 || edges[i] != edges[kept - 1])
            edges[kept++] = edges[i];
    walk->edges_ns.count = kept;
    return allocated;
}

/* How long after a multiple of the period it is. */
static int64_t phase_ns(const jk_selection *selection, int64_t time_ns)
{
    int64_t rest = (time_ns - selection->trace->zero_ns) % selection->period_ns;
    return rest < 0 ? rest + selection->period_ns : rest;
}

jk_status jk_resample_open(jk_walk *walk, jk_error **error)
{
    const jk_selection *selection = walk->selection;
    walk->block = calloc(selection->columns.count + 1, sizeof *walk->block);
    if (!walk->block || !find_edges(walk))
        return jk_fail_memory(error);
    const int64_t *edges = walk->edges_ns.items;
    if (walk->edges_ns.count < 2)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "the readings span no time, so there is nothing to resample");
    int64_t length_ns = edges[walk->edges_ns.count - 1] - edges[0];
    if (length_ns / selection->period_ns >= MOST_ROWS)
        return jk_fail(error, JK_ERROR_INPUT, "Give a longer period, or --from and --to.",
                       "steps of %s over %s would be more than %d rows",
                       jk_show(jk_seconds(selection->period_ns), JK_QUANTITY_TIME).text,
                       jk_show(jk_seconds(length_ns), JK_QUANTITY_TIME).text, MOST_ROWS);
    int64_t rest_ns = length_ns % selection->period_ns + phase_ns(selection, edges[0]);
    walk->count = (size_t)(1 + length_ns / selection->period_ns + rest_ns / selection->period_ns);
    for (size_t i = 1; i < walk->edges_ns.count; i++)
        walk->count += phase_ns(selection, edges[i]) != 0;
    for (size_t i = 0; i < selection->columns.count; i++) {
        const jk_sample_column *column = &selection->columns.items[i];
        if (column->holds == JK_HOLDS_READINGS)
            walk->ranges[i] =
                jk_selected_rows(selection, selection->channels.items[column->channel].series);
    }
    return JK_OK;
}

/* A temperature, a clock or the like: the mean of the step's readings, or for amounts their sum. A
 * counter gives its latest value, and so does a step without a reading while `holds`. */
static double condition_in_step(jk_walk *walk, size_t index, int64_t end_ns, bool holds)
{
    const jk_selection *selection = walk->selection;
    const jk_sample_column *column = &selection->columns.items[index];
    const jk_track *track = selection->channels.items[column->channel].track;
    const jk_series *series = &selection->trace->series.items[track->series];
    jk_row_range *rows = &walk->ranges[index];
    double sum = 0;
    double count = 0;
    for (; rows->next < rows->end && jk_series_time(series, rows->next) <= end_ns; rows->next++) {
        double value = jk_track_value(track, rows->next);
        sum += isfinite(value) ? value : 0;
        count += isfinite(value) != 0;
    }
    if (count == 0 && (!holds || rows->next == 0 || rows->next == rows->end))
        return NAN;
    if (column->kind == JK_KIND_AMOUNT)
        return sum;
    if (count == 0 || column->kind == JK_KIND_CUMULATIVE)
        return jk_track_value(track, rows->next - (count > 0 || column->kind != JK_KIND_MEAN));
    return jk_digits_round(sum / count);
}

static void find_times(jk_walk *walk, size_t count)
{
    const jk_selection *selection = walk->selection;
    int64_t *times_ns = walk->times_ns;
    times_ns[0] = walk->done ? walk->time_ns : walk->edges_ns.items[0];
    int64_t step_ns = selection->period_ns - phase_ns(selection, times_ns[0]);
    for (size_t i = 0; i < count; i++) {
        int64_t to_edge_ns = walk->edges_ns.items[walk->next_edge] - times_ns[i];
        walk->next_edge += to_edge_ns <= step_ns;
        times_ns[i + 1] = times_ns[i] + (step_ns < to_edge_ns ? step_ns : to_edge_ns);
        step_ns = step_ns <= to_edge_ns ? selection->period_ns : step_ns - to_edge_ns;
    }
}

/* Adds the parts of the total to `total_w`, and notes in which rows any channel was `seen`. */
static void find_powers(jk_walk *walk, size_t count, double *restrict total_w, bool *restrict seen)
{
    const jk_selection *selection = walk->selection;
    double edges_s[JK_WALK_BLOCK + 1];
    for (size_t row = 0; row <= count; row++)
        edges_s[row] = jk_axis_seconds(selection->trace, walk->times_ns[row]);
    for (size_t i = 0; i < selection->columns.count; i++) {
        const jk_sample_column *column = &selection->columns.items[i];
        double *means_w = walk->block[i];
        if (!jk_column_has_curve(column))
            continue;
        if (jk_column_repeats(selection, column)) {
            memcpy(means_w, walk->block[i - 1], sizeof *walk->block);
        } else {
            jk_cursor_means(&walk->cursors[i], edges_s, count, means_w);
            jk_digits_round_all(means_w, count);
            for (size_t row = 0; row < count; row++)
                seen[row] |= !isnan(means_w[row]);
        }
        if (column->stored && selection->channels.items[column->channel].energy->in_total)
            for (size_t row = 0; row < count; row++)
                total_w[row] += means_w[row];
    }
}

static void fill_block(jk_walk *walk)
{
    const jk_selection *selection = walk->selection;
    size_t left = walk->count - walk->done, count = left < JK_WALK_BLOCK ? left : JK_WALK_BLOCK;
    double total_w[JK_WALK_BLOCK] = {0};
    bool seen[JK_WALK_BLOCK] = {0};
    find_times(walk, count);
    find_powers(walk, count, total_w, seen);
    jk_digits_round_all(total_w, count);
    for (size_t i = 0; i < selection->columns.count; i++) {
        jk_holding holds = selection->columns.items[i].holds;
        if (holds == JK_HOLDS_TOTAL)
            memcpy(walk->block[i], total_w, sizeof total_w);
        for (size_t row = 0; holds == JK_HOLDS_READINGS && row < count; row++)
            walk->block[i][row] = condition_in_step(walk, i, walk->times_ns[row + 1], seen[row]);
    }
}

void jk_resample_next(jk_walk *walk)
{
    size_t row = walk->done % JK_WALK_BLOCK;
    if (row == 0)
        fill_block(walk);
    walk->before_ns = walk->times_ns[row];
    walk->time_ns = walk->times_ns[row + 1];
    for (size_t i = 0; i < walk->selection->columns.count; i++)
        walk->values[i] = walk->block[i][row];
}
