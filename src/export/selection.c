#include "export/selection.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "energy/response.h"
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
    return column->holds == JK_HOLDS_CORRECTED ? jk_best_curve(curves) : &curves->raw;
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
        if (jk_text_equal(formula->teacher, track->channel.id))
            return true;
        for (size_t input = 0; input < JK_LENGTH(formula->inputs); input++)
            if (jk_text_equal(formula->inputs[input], track->channel.id))
                return true;
    }
    return false;
}

/* How far the power may lie from where its curve has it, however finely that is resampled. */
static double blur_s(const jk_energy *energy, const jk_curves *curves)
{
    const jk_channel *channel = energy->channel;
    jk_response response = {0};
    if (channel->response && jk_response_parse(channel->response, &response, NULL) != JK_OK)
        return 0;
    double lag_s = energy->method == JK_METHOD_RAW ? fabs(jk_response_trailing_s(response)) : 0;
    return lag_s + fmax(curves->raw.step_s, response.update_s) / 2 +
           hypot(channel->response_stdev_s, channel->delay_stdev_s);
}

/* Resampled power has been corrected already, and must not be again. */
static jk_track resampled(jk_selection *selection, jk_channel channel, const jk_chosen *chosen)
{
    if (chosen->energy) {
        channel.quantity = JK_QUANTITY_POWER;
        channel.kind = JK_KIND_MEAN;
        channel.response = "none";
        channel.step = channel.wrap = channel.gain = channel.offset_w = 0;
        channel.delay_stdev_s = 0;
        channel.response_stdev_s = blur_s(chosen->energy, chosen->curves);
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
        chosen.energy = energy;
        if (options->profile || (options->responses && *options->responses))
            copy.channel = *energy->channel;
    }
    if (jk_channel_is_energy(&track->channel)) {
        /* One that was not asked for stays only if another is derived from it. */
        if (!chosen.curves && (selection->period_ns || !is_input(selection->trace, track)))
            return;
        bool fixes_total = options->total || selection->period_ns;
        if (!chosen.curves || (fixes_total && result->sheet.figures->has_total))
            copy.channel.counting =
                chosen.energy && chosen.energy->in_total ? JK_COUNTING_PART : JK_COUNTING_NEVER;
    }
    if (selection->period_ns)
        copy = resampled(selection, copy.channel, &chosen);
    size_t index = jk_trace_add_track(selection->about, &copy);
    for (size_t i = 0; index != JK_NO_INDEX && i < track->members.count; i++)
        JK_TRACE_PUSH(selection->about, selection->about->tracks.items[index].members,
                      track->members.items[i]);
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
    jk_select_surroundings(selection);
    if (period_ns)
        jk_trace_warn(selection->about,
                      "power was resampled to means over %s, so regions and intervals are rougher "
                      "than those of the samples",
                      jk_show(jk_seconds(period_ns), JK_QUANTITY_TIME).text);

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
