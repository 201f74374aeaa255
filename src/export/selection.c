#include "export/selection.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "trace/axis.h"
#include "trace/words.h"

const char *jk_column_name(jk_names *names, const char *id, jk_origin origin, const char *figure)
{
    char printable[4096];
    bool measured = origin == JK_ORIGIN_MEASURED;
    return jk_names_format(names, "%s:%s%s%s", jk_text_printable(printable, sizeof printable, id),
                           measured ? "" : jk_word(&jk_origins, origin), measured ? "" : "_",
                           figure);
}

const jk_curve *jk_column_curve(const jk_selection *selection, const jk_sample_column *column)
{
    const jk_curves *curves = selection->channels.items[column->channel].curves;
    return column->holds == JK_HOLDS_RAW ? &curves->raw : jk_best_curve(curves);
}

/* A derived channel is shown on the rows of its first input. */
static size_t series_of(const jk_trace *trace, const jk_track *track)
{
    for (size_t depth = 0; track && depth < trace->tracks.count; depth++) {
        if (track->formula.kind == JK_FORMULA_NONE)
            return track->series;
        track = jk_trace_find(trace, track->formula.inputs[0]);
    }
    return JK_NO_INDEX;
}

static bool is_input(const jk_trace *trace, const jk_track *track)
{
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_formula *formula = &trace->tracks.items[i].formula;
        for (size_t input = 0; input < JK_LENGTH(formula->inputs); input++)
            if (jk_text_equal(formula->inputs[input], track->channel.id))
                return true;
    }
    return false;
}

/* Resampled power has been corrected already, and must not be again. */
static jk_track resampled(jk_selection *selection, jk_channel channel)
{
    if (jk_channel_is_energy(&channel)) {
        channel.quantity = JK_QUANTITY_POWER;
        channel.kind = JK_KIND_MEAN;
        channel.response = "none";
        channel.step = channel.wrap = channel.gain = channel.offset_w = 0;
        channel.response_stdev_s = channel.delay_stdev_s = 0;
    }
    /* Each has gaps of its own, and so a series of its own. */
    size_t series = jk_trace_add_series(selection->about);
    if (series != JK_NO_INDEX)
        selection->about->series.items[series].period_ns = selection->period_ns;
    return (jk_track){.channel = channel, .series = series};
}

static void choose_channel(jk_selection *selection, const jk_track *track,
                           const jk_analysis_options *options)
{
    const jk_result *result = selection->result;
    jk_chosen chosen = {.track = track, .series = series_of(selection->trace, track)};
    jk_track copy = *track;
    for (size_t i = 0; result && i < result->channel_count; i++) {
        const jk_energy *energy = &result->sheet.figures->channels[i];
        if (!jk_text_equal(energy->channel->id, track->channel.id))
            continue;
        chosen.curves = &result->curves[i];
        chosen.in_total = energy->in_total;
        if (options->profile || (options->responses && *options->responses))
            copy.channel = *energy->channel;
    }
    if (jk_channel_is_energy(&track->channel)) {
        /* One that was not asked for stays only if another is derived from it. */
        if (!chosen.curves && (selection->period_ns || !is_input(selection->trace, track)))
            return;
        bool fixes_total = options->total || selection->period_ns;
        if (!chosen.curves || (fixes_total && result->sheet.figures->has_total))
            copy.channel.counting = chosen.in_total ? JK_COUNTING_PART : JK_COUNTING_NEVER;
    }
    if (selection->period_ns)
        copy = resampled(selection, copy.channel);
    jk_trace_add_track(selection->about, &copy);
    JK_TRACE_PUSH(selection->about, selection->channels, chosen);
}

static void add_column(jk_selection *selection, jk_sample_column column, const char *figure)
{
    const jk_channel *channel = &selection->channels.items[column.channel].track->channel;
    column.name = jk_column_name(&selection->about->names, channel->id, channel->origin, figure);
    JK_TRACE_PUSH(selection->about, selection->columns, column);
}

static void add_columns(jk_selection *selection, size_t index)
{
    static const char *const readings[] = {"raw_w",     "reading_j",  "reading_v",
                                           "reading_a", "reading_hz", "reading_c",
                                           "reading",   "reading",    "reading_s"};
    const jk_chosen *chosen = &selection->channels.items[index];
    const jk_channel *channel = &chosen->track->channel;
    bool resamples = selection->period_ns != 0;
    bool has_readings = chosen->track->series != JK_NO_INDEX && !(resamples && chosen->curves);
    if (chosen->series == JK_NO_INDEX)
        return;
    bool in_watts = has_readings && channel->quantity == JK_QUANTITY_POWER &&
                    (channel->kind == JK_KIND_INSTANT || channel->kind == JK_KIND_MEAN);
    bool named = channel->quantity < JK_LENGTH(readings) &&
                 (in_watts || channel->quantity != JK_QUANTITY_POWER);
    if (has_readings)
        add_column(selection,
                   (jk_sample_column){NULL, index, JK_HOLDS_READINGS, channel->kind, true},
                   named ? readings[channel->quantity] : "reading");
    for (jk_holding holds = in_watts ? JK_HOLDS_CORRECTED : JK_HOLDS_RAW;
         chosen->curves && holds <= JK_HOLDS_CORRECTED; holds++) {
        jk_sample_column column = {.channel = index, .holds = holds};
        bool mean = resamples || jk_column_curve(selection, &column)->stepped;
        column.kind = mean ? JK_KIND_MEAN : JK_KIND_INSTANT;
        column.stored = resamples && holds == JK_HOLDS_CORRECTED;
        add_column(selection, column, holds == JK_HOLDS_RAW ? "raw_w" : "corrected_w");
    }
}

/* Only resampled channels share their times, so only they can be added row by row. */
static void add_total(jk_selection *selection)
{
    const jk_figures *run = selection->result ? selection->result->sheet.figures : NULL;
    if (!selection->period_ns || !run || !run->has_total)
        return;
    const char *name =
        jk_column_name(&selection->about->names, "total", run->total.origin, "power_w");
    JK_TRACE_PUSH(selection->about, selection->columns,
                  (jk_sample_column){name, JK_NO_INDEX, JK_HOLDS_TOTAL, JK_KIND_MEAN, false});
}

static void copy_notes(jk_trace *about, const jk_trace *trace)
{
    for (size_t i = 0; i < trace->metadata.count; i++)
        jk_trace_set_metadata(about, trace->metadata.items[i].key, trace->metadata.items[i].value);
    for (size_t i = 0; i < trace->unavailable.count; i++)
        jk_trace_add_unavailable(about, trace->unavailable.items[i]);
    jk_trace_copy_warnings(about, trace);
    about->calendar = trace->calendar;
    about->zero_ns = trace->zero_ns;
    about->lost_marks = trace->lost_marks;
    about->cut_off = trace->cut_off;
}

static void copy_series(jk_trace *about, const jk_trace *trace)
{
    for (size_t i = 0; i < trace->series.count; i++) {
        const jk_series *series = &trace->series.items[i];
        JK_TRACE_PUSH(about, about->series,
                      (jk_series){.polled = series->polled,
                                  .period_ns = series->period_ns,
                                  .late_ticks = series->late_ticks});
    }
    for (size_t i = 0; i < trace->gaps.count; i++) {
        jk_gap gap = trace->gaps.items[i];
        gap.cause = jk_names_keep(&about->names, gap.cause);
        JK_TRACE_PUSH(about, about->gaps, gap);
    }
}

/* What was counted over a whole run says nothing about a part of it. */
static void copy_spans(jk_selection *selection)
{
    const jk_trace *trace = selection->trace;
    jk_trace *about = selection->about;
    for (size_t i = 0; i < trace->spans.count; i++) {
        jk_span span = trace->spans.items[i];
        if (span.start_ns < selection->from_ns || span.end_ns > selection->to_ns)
            span.command_cpu_s = span.machine_cpu_s = NAN;
        span.start_ns = span.start_ns > selection->from_ns ? span.start_ns : selection->from_ns;
        span.end_ns = span.end_ns < selection->to_ns ? span.end_ns : selection->to_ns;
        if (span.start_ns <= span.end_ns)
            JK_TRACE_PUSH(about, about->spans, span);
    }
    /* The samples reach a little beyond the cut, and what is read back must not. */
    bool cut = selection->from_ns > -JK_TIME_LIMIT_NS || selection->to_ns < JK_TIME_LIMIT_NS;
    if (!cut || trace->spans.count)
        return;
    const jk_interval *time = selection->result->sheet.figures->intervals;
    JK_TRACE_PUSH(about, about->spans,
                  (jk_span){.start_ns = trace->zero_ns + jk_nanoseconds(time->start_s),
                            .end_ns = trace->zero_ns + jk_nanoseconds(time->end_s),
                            .finished = true,
                            .exit_status = -1,
                            .command_cpu_s = NAN,
                            .machine_cpu_s = NAN});
}

static bool is_of_cut_run(const jk_selection *selection, const jk_trace_work *work)
{
    for (size_t i = 0; work->of_run && i < selection->trace->spans.count; i++) {
        const jk_span *span = &selection->trace->spans.items[i];
        if (span->start_ns <= work->time_ns && work->time_ns <= span->end_ns)
            return span->start_ns < selection->from_ns || span->end_ns > selection->to_ns;
    }
    return false;
}

static void copy_regions(jk_selection *selection)
{
    const jk_trace *trace = selection->trace;
    jk_trace *about = selection->about;
    for (size_t i = 0; i < trace->regions.count; i++) {
        jk_trace_region region = trace->regions.items[i];
        region.name = jk_names_keep(&about->names, region.name);
        JK_TRACE_PUSH(about, about->regions, region);
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        jk_trace_work work = trace->work.items[i];
        work.unit = jk_names_keep(&about->names, work.unit);
        if (!is_of_cut_run(selection, &work))
            JK_TRACE_PUSH(about, about->work, work);
    }
}

static void choose_time(jk_selection *selection, const jk_analysis_options *options)
{
    selection->from_ns = -JK_TIME_LIMIT_NS;
    selection->to_ns = JK_TIME_LIMIT_NS;
    if (!selection->result)
        return;
    const jk_figures *runs = selection->result->sheet.figures;
    int64_t zero_ns = selection->trace->zero_ns;
    if (options->from)
        selection->from_ns = zero_ns + jk_nanoseconds(runs->intervals[0].start_s);
    if (options->to)
        selection->to_ns =
            zero_ns + jk_nanoseconds(runs->intervals[runs->interval_count - 1].end_s);
}

jk_status jk_select(jk_selection *selection, const jk_trace *trace, const jk_result *result,
                    const jk_analysis_options *options, int64_t period_ns, jk_error **error)
{
    *selection = (jk_selection){
        .trace = trace, .result = result, .about = jk_trace_new(), .period_ns = period_ns};
    if (!selection->about)
        return jk_trace_check(NULL, error);
    choose_time(selection, options);
    copy_notes(selection->about, trace);
    copy_spans(selection);
    copy_regions(selection);
    if (period_ns)
        jk_trace_warn(selection->about,
                      "power was resampled to means over %s: shorter regions are not resolved, and "
                      "intervals leave out how the sensors respond",
                      jk_show(jk_seconds(period_ns), JK_QUANTITY_TIME).text);
    else
        copy_series(selection->about, trace);
    for (size_t i = 0; i < trace->tracks.count && !selection->about->failed; i++)
        choose_channel(selection, &trace->tracks.items[i], options);
    for (size_t i = 0; i < selection->channels.count; i++)
        add_columns(selection, i);
    add_total(selection);
    return jk_trace_check(selection->about, error);
}

void jk_selection_free(jk_selection *selection)
{
    jk_trace_free(selection->about);
    free(selection->channels.items);
    free(selection->columns.items);
    *selection = (jk_selection){0};
}
