/* A timeline: power and other readings as counters, and below them runs, gaps and regions. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "export/timeline_regions.h"
#include "export/writers.h"
#include "formats/exported.h"
#include "trace/axis.h"
#include "trace/head.h"
#include "trace/words.h"

typedef struct timeline {
    const jk_selection *selection;
    jk_walk *walk;
    jk_events events;
    jk_slices slices;
} timeline;

static int64_t time_of_point(const timeline *out, const jk_curve *curve, size_t point)
{
    return out->selection->trace->zero_ns + jk_nanoseconds(jk_curve_time(curve, point));
}

static int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* Time 0 stays where it is unless something lies before it. */
static int64_t first_time(const timeline *out)
{
    const jk_selection *selection = out->selection;
    const jk_trace *trace = selection->trace;
    int64_t first_ns = trace->zero_ns;
    for (size_t i = 0; i < trace->series.count; i++)
        if (jk_series_count(&trace->series.items[i]))
            first_ns = earlier(first_ns, jk_series_time(&trace->series.items[i], 0));
    for (size_t i = 0; i < selection->channels.count; i++) {
        const jk_curves *curves = selection->channels.items[i].curves;
        if (curves && curves->raw.count)
            first_ns = earlier(first_ns, earlier(time_of_point(out, &curves->raw, 0),
                                                 time_of_point(out, jk_best_curve(curves), 0)));
    }
    for (size_t i = 0; i < out->slices.count; i++)
        first_ns = earlier(first_ns, out->slices.items[i].start_ns);
    return trace->spans.count ? earlier(first_ns, trace->spans.items[0].start_ns) : first_ns;
}

/* NULL for a column that needs no track: a counter's readings, or a repeat of the raw power. */
static char *counter_for(timeline *out, const jk_sample_column *column)
{
    if (column->holds == JK_HOLDS_TOTAL)
        return jk_events_counter(&out->events, "total", column->name);
    const jk_chosen *chosen = &out->selection->channels.items[column->channel];
    const jk_channel *channel = &chosen->track->channel;
    bool corrected = column->holds == JK_HOLDS_CORRECTED;
    if (jk_column_repeats(out->selection, column) ||
        (chosen->curves && column->kind > JK_KIND_MEAN))
        return NULL;
    char name[4096];
    char valid[sizeof name];
    jk_format(name, sizeof name, "%.1000s%s", channel->label, corrected ? " corrected" : "");
    return jk_events_counter(&out->events, jk_text_valid(valid, sizeof valid, name), column->name);
}

/* A step's power is given where it starts, and again where a stretch ends. */
static void add_curve(timeline *out, const char *counter, const jk_curve *curve)
{
    const jk_selection *selection = out->selection;
    size_t first = jk_curve_find(curve, jk_axis_seconds(selection->trace, selection->from_ns));
    for (size_t i = first ? first - 1 : 0; i < curve->count && !ferror(out->events.stream); i++) {
        int64_t time_ns = time_of_point(out, curve, i);
        bool ahead = curve->stepped && i + 1 < curve->count && !jk_curve_gap_before(curve, i + 1);
        jk_events_add_value(&out->events, counter, time_ns, jk_curve_power(curve, i + ahead));
        if (time_ns >= selection->to_ns)
            break;
    }
}

static void add_readings(timeline *out, const char *counter, const jk_track *track)
{
    const jk_series *series = &out->selection->trace->series.items[track->series];
    bool ahead = track->channel.kind == JK_KIND_MEAN || track->channel.kind == JK_KIND_AMOUNT;
    jk_row_range rows = jk_selected_rows(out->selection, track->series);
    for (size_t i = rows.next; i < rows.end && !ferror(out->events.stream); i++)
        jk_events_add_value(&out->events, counter, jk_series_time(series, i),
                            jk_track_value(track, i + (ahead && i + 1 < rows.end)));
}

static void add_column(timeline *out, const char *counter, const jk_sample_column *column)
{
    const jk_chosen *chosen = &out->selection->channels.items[column->channel];
    if (!chosen->curves)
        add_readings(out, counter, chosen->track);
    else
        add_curve(out, counter, jk_column_curve(out->selection, column));
}

static void add_counters(timeline *out)
{
    const jk_selection *selection = out->selection;
    size_t count = selection->columns.count;
    char **counters = calloc(count + 1, sizeof *counters);
    out->events.failed |= !counters;
    if (!counters)
        return;
    for (size_t i = 0; i < count; i++) {
        counters[i] = counter_for(out, &selection->columns.items[i]);
        if (counters[i] && !selection->period_ns)
            add_column(out, counters[i], &selection->columns.items[i]);
    }
    jk_walk *walk = out->walk;
    while (selection->period_ns && !ferror(out->events.stream) && jk_walk_next(walk))
        for (size_t i = 0; i < count && walk->before_ns < walk->time_ns; i++)
            jk_events_add_value(&out->events, counters[i], walk->before_ns, walk->values[i]);
    for (size_t i = 0; i < count; i++)
        free(counters[i]);
    free(counters);
}

/* A counter cannot be blank, so it keeps its last value, and a slice says that this means nothing.
 */
static void add_gaps(timeline *out, const jk_chosen *chosen)
{
    const jk_selection *selection = out->selection;
    const jk_curve *curve = &chosen->curves->raw;
    size_t thread = 0;
    for (size_t i = 0; i < curve->count && (i = jk_curve_stretch_end(curve, i)) < curve->count;) {
        jk_event_slice gap = {.name = "no reading",
                              .category = JK_EXPORT_NOTE,
                              .start_ns = time_of_point(out, curve, i - 1),
                              .end_ns = time_of_point(out, curve, i)};
        if (gap.end_ns < selection->from_ns || gap.start_ns > selection->to_ns)
            continue;
        thread = thread ? thread : jk_events_add_thread(&out->events, chosen->track->channel.id);
        gap.thread = thread;
        jk_events_add_slice(&out->events, gap);
    }
}

static void add_spans(timeline *out)
{
    const jk_trace *about = out->selection->about;
    size_t thread = about->spans.count ? jk_events_add_thread(&out->events, "runs") : 0;
    for (size_t i = 0; i < about->spans.count; i++) {
        const jk_span *span = &about->spans.items[i];
        jk_events_add_slice(&out->events,
                            (jk_event_slice){jk_word(&jk_span_kinds, span->kind), JK_EXPORT_NOTE,
                                             thread, span->start_ns, span->end_ns, NULL});
    }
}

static bool add_ending(const timeline *out)
{
    const jk_selection *selection = out->selection;
    const jk_trace *trace = selection->trace;
    const jk_calendar *calendar = &trace->calendar;
    const jk_trace *notes = selection->result ? selection->result->about : trace;
    bool dated = calendar->known && calendar->utc && !calendar->cycle_ns;
    json_t *ending = json_pack(
        "{si ss sI so* s{so so}}", "schema", JK_EXPORT_VERSION, "displayTimeUnit", "ms",
        JK_EXPORT_ZERO_KEY, (json_int_t)(trace->zero_ns - out->events.first_ns),
        "baseTimeNanoseconds",
        dated ? json_integer(calendar->epoch_ns[0] + out->events.first_ns) : NULL, "otherData",
        "metadata", jk_metadata_to_json(trace), "warnings", jk_warnings_to_json(notes));
    fputs("\n],\n", out->events.stream);
    json_dumpf(ending, out->events.stream, JSON_COMPACT | JSON_EMBED);
    fputs("}\n", out->events.stream);
    json_decref(ending);
    return ending != NULL;
}

static bool write_timeline(timeline *out)
{
    const jk_selection *selection = out->selection;
    out->events.first_ns = first_time(out);
    fputs("{\"traceEvents\":[", out->events.stream);
    jk_events_add_process(&out->events, "power");
    add_counters(out);
    add_spans(out);
    for (size_t i = 0; i < selection->channels.count; i++)
        if (selection->channels.items[i].curves)
            add_gaps(out, &selection->channels.items[i]);
    jk_timeline_add_regions(&out->events, selection, &out->slices);
    return add_ending(out) && !out->events.failed;
}

jk_status jk_export_timeline(jk_walk *walk, FILE *stream, jk_error **error)
{
    timeline out = {.selection = walk->selection, .walk = walk, .events.stream = stream};
    jk_status status = jk_slices_make(&out.slices, out.selection, error);
    if (status == JK_OK && !write_timeline(&out))
        status = jk_fail_memory(error);
    free(out.slices.items);
    return status;
}
