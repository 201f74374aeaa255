/* Fires a trigger. To measure it, another one sets a scope off first, and its own edge is then
 * found in the record. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "capture/session.h"
#include "devices/instruments/scope_chain.h"
#include "devices/sensors.h"
#include "jobs/shots.h"
#include "jobs/stop.h"
#include "trace/edges.h"
#include "trace/pick.h"

typedef struct job {
    jk_trigger_options options;
    jk_stop own_stop;
    jk_sensors sensors;
    jk_recorder recorder;
    jk_instruments scopes;
    jk_trigger trigger;
    size_t input;
    JK_ARRAY(jk_firing) firings;
    jk_trace *record;
    jk_crossings crossings;
    jk_shots *shots;
} job;

static jk_status open_scopes(job *run, jk_error **error)
{
    jk_scope_chain *chain = NULL;
    JK_TRY(jk_scope_chain_open(&run->sensors, run->options.scope, run->options.against, &chain,
                               error));
    const jk_trace *trace = run->sensors.trace;
    JK_TRY(jk_trace_pick(trace, run->options.input, false, &run->input, error));
    const jk_channel *channel = &trace->tracks.items[run->input].channel;
    if (jk_channel_is_energy(channel))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s is a rail, and no input", channel->id);
    JK_TRY(jk_instruments_prepare(&run->sensors, error));
    JK_TRY(jk_recorder_open(&run->recorder, &(jk_session_options){0}, true, error));
    jk_recording_add_head(&run->recorder.file.recording, trace);
    jk_instruments_start(&run->scopes, &run->sensors, &run->recorder);
    run->shots->against =
        jk_names_keep(&run->shots->notes->names, jk_scope_chain_trigger(chain)->name);
    run->shots->against_delay_s = jk_scope_chain_trigger(chain)->delay_s;
    run->shots->origin = channel->origin;
    return JK_OK;
}

static jk_status fire_all(job *run, jk_error **error)
{
    jk_stop *stop = run->options.stop ? run->options.stop : &run->own_stop;
    unsigned repeats = run->options.repeats ? run->options.repeats : run->options.scope ? 5 : 1;
    for (unsigned i = 0; i < repeats && !stop->requests; i++) {
        jk_firing firing;
        jk_instruments_arm(&run->scopes);
        JK_TRY(jk_trigger_send(&run->trigger, &firing, error));
        jk_shot shot = {sizeof shot, firing.sent_ns + jk_clock_ns(CLOCK_REALTIME) - jk_now_ns(),
                        NAN};
        if (!JK_PUSH(run->firings, firing) || !JK_PUSH(run->shots->all, shot))
            return jk_fail_memory(error);
        jk_instruments_note_end(&run->scopes, firing.sent_ns);
        jk_instruments_collect(&run->scopes);
        if (i + 1 < repeats)
            jk_pause(run->options.pause_s, &stop->requests, 0);
    }
    return JK_OK;
}

/* From when it should have come to the first rise in the record that holds its firing, or NaN. */
static double lag_of(const job *run, const jk_series *series, jk_firing firing)
{
    for (size_t b = 0; b < series->beats.count; b++) {
        size_t end = b + 1 < series->beats.count ? series->beats.items[b + 1].first_row
                                                 : jk_series_count(series);
        int64_t start_ns = series->beats.items[b].beat.start_ns;
        int64_t end_ns = jk_series_time(series, end - 1);
        for (size_t i = 0;
             start_ns <= firing.sent_ns && firing.sent_ns <= end_ns && i < run->crossings.all.count;
             i++) {
            const jk_crossing *edge = &run->crossings.all.items[i];
            if (edge->rising && edge->time_ns >= start_ns && edge->time_ns <= end_ns)
                return jk_seconds(edge->time_ns - firing.edge_ns);
        }
    }
    return NAN;
}

static jk_status find_lags(job *run, jk_error **error)
{
    jk_instruments_finish(&run->scopes);
    jk_recording_file *file = &run->recorder.file;
    jk_recording_add_end(&file->recording);
    jk_recording_file_flush(file, true);
    JK_TRY(jk_recording_file_check_whole(file, error));
    JK_TRY(jk_read_back(file->recording.descriptor, file->name, &run->record, error));
    jk_trace_copy_warnings(run->shots->notes, run->record);
    const jk_track *track = &run->record->tracks.items[run->input];
    double threshold = run->options.threshold_v != 0 ? run->options.threshold_v : NAN;
    if (!jk_find_crossings(run->record, track, threshold, &run->crossings))
        return jk_fail_memory(error);
    size_t missed = 0;
    for (size_t i = 0; i < run->firings.count; i++) {
        double lag_s =
            lag_of(run, &run->record->series.items[track->series], run->firings.items[i]);
        run->shots->all.items[i].lag_s = lag_s;
        missed += isnan(lag_s) != 0;
    }
    if (missed == run->firings.count && jk_track_count(track) == 0 && run->record->warnings.count)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s", jk_trace_warning(run->record, 0));
    if (missed == run->firings.count)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "Check the cable and --threshold, and that the record is long enough.",
                       "%s: no pulse of it shows on %s", run->shots->trigger, track->channel.id);
    if (missed)
        jk_trace_warn(run->shots->notes, "%zu of %zu pulses did not show", missed,
                      run->firings.count);
    return JK_OK;
}

static jk_status perform(job *run, const jk_trigger_options *given, jk_error **error)
{
    const jk_trigger_options *options = &run->options;
    JK_TRY(jk_sized_copy(&run->options, sizeof run->options, given, error));
    if (!options->trigger || !(options->pause_s >= 0) || !options->scope != !options->input ||
        (options->against && !options->scope))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "name a trigger; to measure it, both a scope's setup and its input too");
    jk_session_options how = {.instrument_timeout_s = options->instrument_timeout_s};
    JK_TRY(jk_sensors_begin(&run->sensors, &how, (jk_subject){0}, error));
    JK_TRY(jk_trigger_open(&run->sensors, options->trigger, NULL, &run->trigger, error));
    run->shots->trigger = jk_names_keep(&run->shots->notes->names, options->trigger);
    run->shots->delay_s = run->trigger.delay_s;
    if (options->scope)
        JK_TRY(open_scopes(run, error));
    JK_TRY(fire_all(run, error));
    if (options->scope)
        JK_TRY(find_lags(run, error));
    return jk_trace_check(run->shots->notes, error);
}

jk_status jk_trigger_fire(const jk_trigger_options *options, jk_shots **shots, jk_error **error)
{
    if (!shots)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trigger_fire was given NULL");
    job run = {.shots = calloc(1, sizeof(jk_shots))};
    jk_status status = run.shots && (run.shots->notes = jk_trace_new())
                           ? perform(&run, options, error)
                           : jk_fail_memory(error);
    jk_instruments_stop(&run.scopes);
    jk_recorder_close(&run.recorder);
    jk_sensors_close(&run.sensors);
    jk_trace_free(run.record);
    free(run.crossings.all.items);
    free(run.firings.items);
    *shots = status == JK_OK ? run.shots : NULL;
    if (status != JK_OK)
        jk_shots_free(run.shots);
    return status;
}

void jk_shots_free(jk_shots *shots)
{
    if (!shots)
        return;
    jk_trace_free(shots->notes);
    free(shots->all.items);
    free(shots);
}

const jk_shot *jk_shots_get(const jk_shots *shots, size_t index)
{
    return shots && index < shots->all.count ? &shots->all.items[index] : NULL;
}
