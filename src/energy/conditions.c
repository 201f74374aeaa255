/* What else was going on: temperatures and clocks, throttling, other work, a sampler held up. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "energy/analysis.h"
#include "trace/axis.h"

typedef struct readings {
    size_t count;
    double sum;
    double min;
    double max;
} readings;

static void add_readings(readings *seen, const jk_track *track, size_t first, size_t end)
{
    readings own = *seen;
    for (; first < end; first += JK_CURVE_BLOCK) {
        double values[JK_CURVE_BLOCK];
        size_t count = jk_block_of(first, end);
        jk_track_read(track, first, count, values);
        for (size_t i = 0; i < count; i++) {
            if (isnan(values[i]))
                continue;
            own.count++;
            own.sum += values[i];
            own.min = values[i] < own.min ? values[i] : own.min;
            own.max = values[i] > own.max ? values[i] : own.max;
        }
    }
    *seen = own;
}

/* A reading counts if it, or the step that leads to it, lies in a run. So the first reading after
 * the end counts, which a short run may depend on. Counters give their rate. */
static jk_condition observe(const jk_analysis *analysis, const jk_track *track)
{
    const jk_figures *runs = analysis->result->sheet.figures;
    const jk_trace *trace = analysis->trace;
    const jk_series *series = &trace->series.items[track->series];
    bool cumulative = track->channel.kind == JK_KIND_CUMULATIVE;
    readings seen = {.min = INFINITY, .max = -INFINITY};
    double rise = 0;
    double rise_s = 0;
    for (size_t run = 0, end = cumulative; run < runs->interval_count; run++) {
        jk_interval time = runs->intervals[run];
        size_t first = jk_series_find(series, trace->zero_ns + jk_nanoseconds(time.start_s));
        first = first > end ? first : end;
        end = jk_series_find(series, trace->zero_ns + jk_nanoseconds(time.end_s));
        end += end < jk_track_count(track);
        if (!cumulative)
            add_readings(&seen, track, first, end);
        for (size_t i = first; cumulative && i < end; i++) {
            double step = jk_track_value(track, i) - jk_track_value(track, i - 1);
            rise += step >= 0 ? step : 0;
            rise_s += step >= 0
                          ? jk_seconds(jk_series_time(series, i) - jk_series_time(series, i - 1))
                          : 0;
        }
    }
    if (cumulative)
        return (jk_condition){.mean = rise_s > 0 ? rise / rise_s : NAN, .min = NAN, .max = NAN};
    return (jk_condition){
        .mean = seen.count ? seen.sum / (double)seen.count : NAN, .min = seen.min, .max = seen.max};
}

static bool id_ends(const jk_channel *channel, const char *ending)
{
    return jk_text_equal(strrchr(channel->id, '/'), ending);
}

static void warn_about(jk_trace *notes, const jk_condition *condition)
{
    const jk_channel *channel = condition->channel;
    if (channel->quantity == JK_QUANTITY_THROTTLE && condition->mean > 0)
        jk_trace_warn(notes, "%s throttled (%s), so it ran slower than it can", channel->device,
                      channel->label);
    if (id_ends(channel, JK_OTHER_PROCESSES) && condition->max > 0)
        jk_trace_warn(notes, "%.0f other process(es) were using %s, and their energy is included",
                      condition->max, channel->device);
    if (id_ends(channel, JK_OTHER_LOAD) && condition->mean >= 0.05)
        jk_trace_warn(notes, "other work kept %s %s busy, and its energy is included",
                      channel->device, jk_show(condition->mean, JK_QUANTITY_LOAD).text);
}

static void warn_about_other_cpu_work(jk_trace *notes, const jk_figures *run)
{
    const jk_summary *summary = &run->summary;
    double others_s = summary->machine_cpu_s - summary->command_cpu_s;
    /* A tenth of a core and a tenth of the command's own time, beyond the ticks it is counted in.
     */
    double least_s = 0.05 + 0.1 * fmax(summary->duration_s, summary->command_cpu_s);
    /* A simulated board follows the command alone. */
    bool simulated = run->has_total && run->total.origin == JK_ORIGIN_SIMULATED;
    if (others_s > least_s && !simulated)
        jk_trace_warn(notes,
                      "other work used %s of CPU time beside the command's %s; sensors see the "
                      "whole device, so its energy is included",
                      jk_show(others_s, JK_QUANTITY_TIME).text,
                      jk_show(summary->command_cpu_s, JK_QUANTITY_TIME).text);
}

void jk_warn_about_disturbances(jk_trace *notes, const jk_result *result)
{
    for (size_t i = 0; i < result->conditions.count; i++)
        warn_about(notes, &result->conditions.items[i]);
    warn_about_other_cpu_work(notes, result->sheet.figures);
}

static void count_late_ticks(jk_analysis *analysis)
{
    for (size_t i = 0; i < analysis->trace->series.count; i++) {
        const jk_series *series = &analysis->trace->series.items[i];
        uint64_t ticks = series->late_ticks + jk_series_count(series);
        analysis->result->late_ticks += series->late_ticks;
        if (series->late_ticks > ticks / 20 && series->tracks.count)
            jk_trace_warn(analysis->notes,
                          "%s: %llu late tick(s) out of %llu: it cannot be read every %s",
                          analysis->trace->tracks.items[series->tracks.items[0]].channel.id,
                          (unsigned long long)series->late_ticks, (unsigned long long)ticks,
                          jk_show(jk_seconds(series->period_ns), JK_QUANTITY_TIME).text);
    }
}

void jk_add_conditions(jk_analysis *analysis)
{
    jk_trace *notes = analysis->notes;
    for (size_t i = 0; i < analysis->trace->tracks.count; i++) {
        const jk_track *track = &analysis->trace->tracks.items[i];
        if (jk_channel_is_energy(&track->channel) || jk_track_count(track) == 0 ||
            track->channel.quantity == JK_QUANTITY_TIME)
            continue;
        jk_condition condition = observe(analysis, track);
        if (isnan(condition.mean))
            continue;
        jk_track copy = {.channel = track->channel, .series = JK_NO_INDEX};
        condition.size = sizeof condition;
        condition.channel = jk_trace_channel(notes, jk_trace_add_track(notes, &copy));
        if (!condition.channel)
            return;
        JK_TRACE_PUSH(notes, analysis->result->conditions, condition);
    }
    jk_warn_about_disturbances(notes, analysis->result);
    count_late_ticks(analysis);
}
