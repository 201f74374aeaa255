/* Rows at each multiple of a period, with the mean power since the row before. There is also a row
 * wherever a curve, a gap or a run begins or ends. So no step is partly unknown, and the energy of
 * each channel and each run stays what it was. */
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "export/digits.h"
#include "export/walk.h"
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
    if (!find_edges(walk))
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
static double condition_in_step(jk_walk *walk, size_t index, bool holds)
{
    const jk_selection *selection = walk->selection;
    const jk_sample_column *column = &selection->columns.items[index];
    const jk_track *track = selection->channels.items[column->channel].track;
    const jk_series *series = &selection->trace->series.items[track->series];
    jk_row_range *rows = &walk->ranges[index];
    double sum = 0;
    double count = 0;
    for (; rows->next < rows->end && jk_series_time(series, rows->next) <= walk->time_ns;
         rows->next++) {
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

void jk_resample_next(jk_walk *walk)
{
    const jk_selection *selection = walk->selection;
    int64_t edge_ns = walk->edges_ns.items[walk->next_edge];
    walk->before_ns = walk->done ? walk->time_ns : edge_ns;
    int64_t step_ns = selection->period_ns - phase_ns(selection, walk->before_ns);
    walk->time_ns = step_ns < edge_ns - walk->before_ns ? walk->before_ns + step_ns : edge_ns;
    walk->next_edge += walk->time_ns == edge_ns;

    const jk_sample_column *columns = selection->columns.items;
    double total_w = 0;
    bool seen = false;
    for (size_t i = 0; i < selection->columns.count; i++) {
        if (columns[i].holds != JK_HOLDS_RAW && columns[i].holds != JK_HOLDS_CORRECTED)
            continue;
        walk->values[i] = jk_column_repeats(selection, &columns[i])
                              ? walk->values[i - 1]
                              : jk_walk_mean(walk, jk_column_curve(selection, &columns[i]));
        seen |= !isnan(walk->values[i]);
        if (columns[i].stored && selection->channels.items[columns[i].channel].energy->in_total)
            total_w += walk->values[i];
    }
    for (size_t i = 0; i < selection->columns.count; i++) {
        if (columns[i].holds == JK_HOLDS_READINGS)
            walk->values[i] = condition_in_step(walk, i, seen);
        else if (columns[i].holds == JK_HOLDS_TOTAL)
            walk->values[i] = jk_digits_round(total_w);
    }
}
