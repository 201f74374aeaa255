/* Calibrates each channel of a trace, on its regions or against a meter. */
#include "energy/compare/calibration.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/statistics.h"
#include "energy/compare/reference.h"
#include "energy/curves/raw.h"
#include "energy/fit/known_load.h"

enum {
    LEAST_READINGS = 20,
    MOST_READINGS = 3000
};

/* No sensor that we know of trails by more, so a larger shift is the clocks'. */
static const double longest_lag_s = 2;

typedef struct calibrator {
    jk_calibration *calibration;
    const jk_trace *trace;
    jk_calibration_options options;
    jk_result *raw; /* chooses the channels */
    jk_markers markers;
    jk_truth truth;
    /* Of the channel in hand: */
    jk_curve polls;
    jk_readings readings;
    jk_known_load load;
} calibrator;

/* A counter's differences are means over the time between them. A counter moves at its own even
 * pace, whenever it is read; but readings that were means were summed over their own steps. */
static void take_differences(jk_readings *readings, jk_kind kind)
{
    jk_reading *all = readings->all.items;
    size_t kept = 0;
    for (size_t i = 0; i + 1 < readings->all.count; i++) {
        double length_s = all[i + 1].time_s - all[i].time_s;
        double over_s = kind == JK_KIND_MEAN ? length_s : readings->spacing_s;
        if (fabs(length_s - readings->spacing_s) < readings->spacing_s / 2)
            all[kept++] =
                (jk_reading){all[i + 1].time_s, (all[i + 1].value - all[i].value) / over_s, 0, 0};
    }
    readings->all.count = kept;
}

/* Keeps those that the meter saw, and of a long recording its busiest stretch. */
static void choose_readings(jk_readings *readings, const jk_curve *meter)
{
    jk_reading *all = readings->all.items;
    size_t count = 0;
    for (size_t i = 0; i < readings->all.count; i++)
        if (!meter || !isnan(jk_curve_power_at(meter, all[i].time_s)))
            all[count++] = all[i];
    size_t first = 0;
    double activity = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        activity += all[i].slope - (i >= MOST_READINGS ? all[i - MOST_READINGS].slope : 0);
        first = i >= MOST_READINGS && activity > most ? i + 1 - MOST_READINGS : first;
        most = fmax(most, activity);
    }
    readings->all.count = count < MOST_READINGS ? count : MOST_READINGS;
    for (size_t i = 0; i < readings->all.count; i++)
        all[i] = all[first + i];
}

static void describe_intervals(const jk_curve *polls, jk_calibrated_channel *found)
{
    jk_moments steps = {0};
    for (size_t i = 1; i < polls->count; i++)
        jk_moments_add(&steps, polls->time_s[i] - polls->time_s[i - 1]);
    found->sampling_median_s = polls->step_s;
    found->sampling_stdev_s = jk_moments_stdev(&steps);
    found->sampling_min_s = steps.min;
    found->sampling_max_s = steps.max;
}

/* Whether the load is already one that shows a response best: many regions of unlike lengths. */
static bool is_random_wave(const jk_trace *trace)
{
    jk_moments lengths = {0};
    for (size_t i = 0; i < trace->regions.count; i++)
        if (!trace->regions.items[i].unfinished)
            jk_moments_add(&lengths, jk_seconds(trace->regions.items[i].end_ns -
                                                trace->regions.items[i].start_ns));
    return lengths.count >= 10 && jk_moments_stdev(&lengths) > 0.2 * lengths.mean;
}

static void warn_about(const calibrator *state, const jk_calibration_entry *entry,
                       const jk_identified *found)
{
    jk_trace *notes = state->calibration->about;
    const char *id = entry->profile.id;
    if (found->has_rival)
        jk_trace_warn(
            notes, "%s: this load cannot tell %s from %s; %s", id,
            jk_response_show(found->response).text, jk_response_show(found->rival).text,
            is_random_wave(state->trace)
                ? "run it again on a quiet machine, or for longer"
                : "a square wave of random lengths can, as `joulekit stress square` makes");
    if (entry->found.residual_pct > 10)
        jk_trace_warn(
            notes, "%s: the response leaves %.0f%% of the range unexplained, so take it as rough",
            id, entry->found.residual_pct);
    if (fabs(entry->profile.gain - 1) > 0.25)
        jk_trace_warn(notes, "%s: a gain of %.2f suggests that the meter measures something else",
                      id, entry->profile.gain);
}

static void add_entry(calibrator *state, const jk_channel *channel, const jk_identified *found)
{
    jk_trace *notes = state->calibration->about;
    jk_moments range = {0};
    for (size_t i = 0; i < state->readings.all.count; i++)
        jk_moments_add(&range, state->readings.all.items[i].value);
    size_t index =
        jk_trace_add_track(notes, &(jk_track){.channel = *channel, .series = JK_NO_INDEX});
    if (index == JK_NO_INDEX)
        return;
    jk_channel *own = &notes->tracks.items[index].channel;
    bool metered = state->options.reference != NULL;
    jk_calibration_entry entry = {
        {sizeof(jk_calibrated_channel), own, 100 * found->residual_w / (range.max - range.min),
         .ambiguous = found->has_rival},
        {own->id, own->label, own->host, own->device, own->response, found->response,
         found->constant_stdev_s, found->delay_stdev_s,
         channel->step > 0 ? channel->step : jk_polls_step_w(&state->polls), metered,
         metered ? 1 / found->blend[0] : 1, metered ? -found->blend[1] / found->blend[0] : 0}};
    if (state->readings.counter)
        entry.profile.response =
            (jk_response){JK_RESPONSE_NONE, 0, found->response.update_s, found->response.delay_s};
    describe_intervals(&state->polls, &entry.found);
    jk_profile_entry_apply(&entry.profile, own, &notes->names);
    warn_about(state, &entry, found);
    JK_TRACE_PUSH(notes, state->calibration->entries, entry);
}

static bool calibrate_channel(calibrator *state, const jk_track *track)
{
    const jk_curve *meter = state->options.reference ? &state->truth.curve : NULL;
    jk_faults faults;
    if (!jk_track_curve(state->trace, track, 0, &state->polls, &faults) ||
        !jk_curve_store(&state->polls))
        return false;
    jk_response known = {.update_s = jk_polls_update_s(&state->polls)};
    if (!jk_readings_make(&state->readings, &state->polls, known))
        return false;
    if (state->readings.counter) {
        take_differences(&state->readings, track->channel.kind);
        known = (jk_response){JK_RESPONSE_BOXCAR, state->readings.spacing_s, known.update_s, 0};
    }
    choose_readings(&state->readings, meter);
    const jk_reading *all = state->readings.all.items;
    size_t count = state->readings.all.count;
    jk_identified found = {0};
    if (count >= LEAST_READINGS) {
        jk_interval time = {all[0].time_s - 5 * longest_lag_s, all[count - 1].time_s + 0.1};
        if (!(meter ? jk_load_from_meter(&state->load, meter, time)
                    : jk_load_from_markers(&state->load, &state->markers, time)) ||
            !jk_identify(all, count, &state->load, known, state->polls.step_s, &found))
            return false;
    }
    if (found.explained >= 0.5 && (!meter || found.blend[0] > 0))
        add_entry(state, &track->channel, &found);
    else
        jk_trace_warn(state->calibration->about, "%s %s, so it is not calibrated",
                      track->channel.id,
                      count < LEAST_READINGS ? "has too few readings" : "does not follow the load");
    return true;
}

static void forget_channel(calibrator *state)
{
    jk_curve_free(&state->polls);
    jk_load_free(&state->load);
    free(state->readings.all.items);
    state->readings = (jk_readings){0};
}

static jk_status prepare(calibrator *state, jk_error **error)
{
    jk_analysis_options options = {sizeof options, .method = JK_METHOD_RAW,
                                   .channels = state->options.channels};
    jk_trace *notes = state->calibration->about = jk_trace_new();
    /* The entries point at the channels, so those must never move. */
    if (!notes || !JK_RESERVE(notes->tracks, state->trace->tracks.count) ||
        !jk_markers_make(&state->markers, state->trace, NULL, 0, 1))
        return jk_fail_memory(error);
    jk_trace_copy_warnings(notes, state->trace);
    JK_TRY(jk_analyze(state->trace, &options, &state->raw, error));
    jk_warn_about_disturbances(notes, state->raw);
    if (state->options.reference)
        return jk_truth_make(&state->truth, state->options.reference, state->trace,
                             &state->raw->curves->raw, longest_lag_s, notes, error);
    if (state->trace->regions.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Give --regions FILE or --reference METER.",
                       "there are no regions, so it is not known when the load ran");
    return JK_OK;
}

static jk_status calibrate(calibrator *state, jk_error **error)
{
    JK_TRY(prepare(state, error));
    bool named = state->options.channels && *state->options.channels;
    for (size_t i = 0; i < state->raw->channel_count; i++) {
        const jk_track *track =
            jk_trace_find(state->trace, jk_trace_channel(state->raw->about, i)->id);
        const jk_channel *channel = &track->channel;
        /* An estimate and a simulator's truth are no sensors. */
        bool sensor = channel->origin == JK_ORIGIN_MEASURED ||
                      (channel->origin == JK_ORIGIN_SIMULATED && channel->kind == JK_KIND_INSTANT);
        bool allocated = !(sensor || named) || jk_truth_uses(&state->truth, channel) ||
                         calibrate_channel(state, track);
        forget_channel(state);
        if (!allocated)
            return jk_fail_memory(error);
    }
    if (state->calibration->entries.count == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "The load must change the power that the sensor measures, at the times that "
                       "the regions or the meter show.",
                       "no sensor follows the load, so there is nothing to calibrate");
    return jk_trace_check(state->calibration->about, error);
}

jk_status jk_calibrate(const jk_trace *trace, const jk_calibration_options *options,
                       jk_calibration **calibration, jk_error **error)
{
    if (!trace || !calibration)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_calibrate was given NULL");
    calibrator state = {.trace = trace};
    *calibration = NULL;
    JK_TRY(jk_sized_copy(&state.options, sizeof state.options, options, error));
    state.calibration = calloc(1, sizeof *state.calibration);
    jk_status status = state.calibration ? calibrate(&state, error) : jk_fail_memory(error);
    *calibration = status == JK_OK ? state.calibration : NULL;
    if (status != JK_OK)
        jk_calibration_free(state.calibration);
    jk_result_free(state.raw);
    jk_curve_free(&state.truth.curve);
    free(state.markers.all.items);
    return status;
}

void jk_calibration_free(jk_calibration *calibration)
{
    if (!calibration)
        return;
    jk_trace_free(calibration->about);
    free(calibration->entries.items);
    free(calibration);
}

const jk_calibrated_channel *jk_calibration_channel(const jk_calibration *calibration, size_t index)
{
    return calibration && index < calibration->entries.count
               ? &calibration->entries.items[index].found
               : NULL;
}

const char *jk_calibration_warning(const jk_calibration *calibration, size_t index)
{
    return calibration ? jk_trace_warning(calibration->about, index) : NULL;
}
