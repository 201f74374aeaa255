/* Goes through the points: prepare, set, cool, warm up, measure, and note the result. */
#include <math.h>
#include <string.h>

#include "capture/child.h"
#include "devices/sensors.h"
#include "energy/plan.h"
#include "jobs/sweep/sweep.h"

typedef struct walk {
    jk_sweep *sweep;
    size_t point;
    size_t done;
    size_t timed; /* points that were measured since the start */
    int64_t start_ns;
    double below_c;
    double left_at_c; /* where cooling gave up, or NaN */
} walk;

void jk_sweep_tell(const jk_sweep *sweep, const char *note)
{
    jk_sweep_progress progress = {sizeof progress, "note", .detail = note, .left_s = NAN};
    if (sweep->options.on_progress)
        sweep->options.on_progress(&progress, sweep->options.context);
}

/* The order is random, so the points so far are a fair sample of those to come. */
static void announce(const walk *at, const char *stage, const char *detail)
{
    const jk_sweep *sweep = at->sweep;
    double each_s = at->timed ? jk_seconds(jk_now_ns() - at->start_ns) / (double)at->timed : NAN;
    jk_sweep_progress progress = {sizeof progress,
                                  stage,
                                  sweep->points[at->point].shown.label,
                                  detail,
                                  at->done,
                                  sweep->point_count,
                                  each_s * (double)(sweep->point_count - at->done)};
    if (sweep->options.on_progress)
        sweep->options.on_progress(&progress, sweep->options.context);
}

static jk_status run_line(const walk *at, const char *option, const char *line, jk_stop *stop,
                          jk_error **error)
{
    jk_texts command = {0};
    int exit_status = 0;
    jk_status status = JK_OK;
    if (!jk_shell_command(at->sweep, at->point, line, &command))
        status = jk_fail_memory(error);
    const jk_execute_options options = {sizeof options, (const char *const *)command.items,
                                        .as_root = true, .stop = stop};
    if (status == JK_OK)
        status = jk_execute(&options, &exit_status, error);
    jk_texts_free(&command);
    if (status == JK_OK && exit_status != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s exited with %d", option, exit_status);
    return status;
}

static jk_status cool(walk *at, jk_error **error)
{
    const jk_sweep *sweep = at->sweep;
    const jk_cool_options options = {sizeof options, at->below_c, sweep->options.cool_timeout_s,
                                     sweep->run.stop};
    double hottest_c = NAN;
    char detail[128];
    JK_TRY(jk_sensors_temperature(&sweep->session, &hottest_c, error));
    if (hottest_c <= at->below_c)
        return JK_OK;
    announce(at, "cooling",
             jk_format(detail, sizeof detail, "from %.1f °C to %.1f °C", hottest_c, at->below_c));
    JK_TRY(jk_cool(&sweep->session, &options, &hottest_c, error));
    at->left_at_c = hottest_c > at->below_c ? hottest_c : NAN;
    return JK_OK;
}

static jk_status get_ready(walk *at, jk_error **error)
{
    const jk_sweep *sweep = at->sweep;
    if (sweep->options.prepare) {
        /* What it sets, as nvpmodel does, is then what the journal holds as the way back. */
        if (sweep->settings)
            JK_TRY(jk_settings_restore(sweep->settings, error));
        JK_TRY(run_line(at, "--prepare", sweep->options.prepare, sweep->run.stop, error));
    }
    for (size_t i = sweep->parameter_count; i < sweep->dimensions.count; i++) {
        const jk_dimension *dimension = &sweep->dimensions.items[i];
        JK_TRY(jk_settings_apply(sweep->settings, dimension->choice,
                                 jk_value_index(dimension, at->point), error));
    }
    return JK_OK;
}

static jk_status run_pass(walk *at, size_t pass, jk_result **result, int *exit_status,
                          jk_error **error)
{
    const jk_sweep *sweep = at->sweep;
    char path[PATH_MAX];
    jk_session_options session = sweep->session;
    session.output = jk_recording_path(sweep, at->point, pass, path);
    session.overwrite = jk_recordings_are_replaced(sweep);
    session.counters = (const char *const *)sweep->passes.items[pass].items;
    jk_point_run run;
    jk_trace *trace = NULL;
    at->left_at_c = NAN;
    jk_status status = jk_point_run_make(sweep, at->point, &run, error);
    if (status == JK_OK && sweep->options.cool)
        status = cool(at, error);
    if (status == JK_OK)
        status = jk_run(&session, &run.options, &trace, exit_status, error);
    if (status == JK_OK && session.output)
        jk_sync_folder(sweep->folder);
    if (status == JK_OK && !isnan(at->left_at_c))
        jk_trace_warn(trace, "it began at %.1f °C, having failed to cool to %.1f °C in time",
                      at->left_at_c, at->below_c);
    if (status == JK_OK)
        status = jk_analyze(trace, sweep->run.analysis, result, error);
    jk_trace_free(trace);
    jk_point_run_free(&run);
    return status;
}

/* Whatever goes wrong here is the point's failure, and the sweep goes on. False without memory. */
static bool record_pass(walk *at, size_t pass, const char **failure)
{
    jk_sweep *sweep = at->sweep;
    jk_point *point = &sweep->points[at->point];
    jk_result *result = NULL;
    jk_error *cause = NULL;
    int exit_status = 0;
    if ((pass == 0 && get_ready(at, &cause) != JK_OK) ||
        run_pass(at, pass, &result, &exit_status, &cause) != JK_OK)
        *failure = jk_sweep_text(sweep, "%s", jk_error_message(cause));
    else if (exit_status != 0)
        *failure = jk_sweep_text(sweep, "the command exited with %d", exit_status);
    bool allocated = pass == 0 || *failure ? jk_point_record(point, result, *failure)
                                           : jk_point_add_pass(point, result);
    jk_result_free(result);
    jk_error_free(cause);
    return allocated;
}

static bool measure_point(walk *at)
{
    jk_sweep *sweep = at->sweep;
    const char *failure = NULL;
    bool allocated = true;
    bool stopped = false;
    announce(at, "start", NULL);
    jk_progress_add(sweep, "began", at->point);
    for (size_t pass = 0; pass < sweep->passes.count && allocated && !failure && !stopped; pass++) {
        allocated = record_pass(at, pass, &failure);
        stopped = jk_stop_requested(sweep->run.stop);
    }
    /* A command may well end in good order when it is told to, with its work half done. */
    if (stopped || !allocated) {
        jk_point_adopt(&sweep->points[at->point], NULL);
        jk_progress_add(sweep, "stopped", at->point);
        return allocated;
    }
    jk_progress_add(sweep, "ended", at->point);
    at->done++;
    at->timed++;
    announce(at, failure ? "failed" : "measured", failure);
    return true;
}

static jk_status check_sensors(const jk_sweep *sweep, jk_error **error)
{
    jk_trace *trace = NULL;
    jk_settling settling;
    jk_session_options session = sweep->session;
    session.counters = NULL;
    jk_status status = jk_sensors_list(&session, &trace, error);
    if (status == JK_OK)
        status = jk_analysis_plan(trace, sweep->run.analysis, &settling, error);
    jk_trace_free(trace);
    return status;
}

/* Unless it depends on the point, or may be what --prepare builds. */
static jk_status check_program(const jk_sweep *sweep, jk_error **error)
{
    jk_command command;
    if (sweep->options.prepare || strchr(*sweep->run.command, '{'))
        return JK_OK;
    jk_status status = jk_command_prepare(&command, sweep->run.command, (jk_user){0}, error);
    jk_command_free(&command);
    return status;
}

/* All that can be refused is refused here, before anything is changed. */
static jk_status begin(walk *at, jk_error **error)
{
    jk_sweep *sweep = at->sweep;
    JK_TRY(check_program(sweep, error));
    for (size_t i = sweep->parameter_count; i < sweep->dimensions.count; i++)
        JK_TRY(jk_settings_hold(sweep->settings, sweep->dimensions.items[i].choice, error));
    JK_TRY(check_sensors(sweep, error));
    double start_c = 0;
    if (sweep->options.cool)
        JK_TRY(jk_sensors_temperature(&sweep->session, &start_c, error));
    at->below_c = sweep->cool_c + (sweep->cool_is_relative ? start_c : 0);
    if (sweep->options.recordings)
        JK_TRY(jk_recordings_prepare(sweep, error));
    JK_TRY(jk_progress_open(sweep, error));
    return sweep->folder && !sweep->options.recordings ? jk_recordings_prepare(sweep, error)
                                                       : JK_OK;
}

static jk_status measure_all(walk *at, jk_error **error)
{
    jk_sweep *sweep = at->sweep;
    at->start_ns = jk_now_ns();
    for (size_t i = 0; i < sweep->point_count && !jk_stop_requested(sweep->run.stop); i++) {
        at->point = sweep->order[i];
        if (!sweep->points[at->point].record && !measure_point(at))
            return jk_fail_memory(error);
    }
    return JK_OK;
}

static jk_status end(const walk *at, jk_error **error)
{
    jk_sweep *sweep = at->sweep;
    jk_status status = sweep->settings ? jk_settings_restore(sweep->settings, error) : JK_OK;
    for (size_t i = 0; sweep->settings && jk_settings_warning(sweep->settings, i); i++)
        jk_trace_warn(sweep->notes, "%s", jk_settings_warning(sweep->settings, i));
    jk_error *cause = NULL;
    if (sweep->options.cleanup &&
        run_line(at, "--cleanup", sweep->options.cleanup, NULL, &cause) != JK_OK)
        jk_trace_warn(sweep->notes, "%s", jk_error_message(cause));
    jk_error_free(cause);
    return status;
}

jk_status jk_sweep_run(jk_sweep *sweep, jk_error **error)
{
    if (!sweep || sweep->started)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a sweep runs once");
    size_t pending = jk_sweep_count(sweep, JK_POINT_PENDING);
    walk at = {.sweep = sweep, .done = sweep->point_count - pending};
    JK_TRY(pending ? begin(&at, error) : jk_progress_open(sweep, error));
    sweep->started = true;
    jk_status steps[] = {JK_OK, JK_OK, JK_OK};
    if (pending) {
        steps[0] = measure_all(&at, error);
        steps[1] = end(&at, error);
    }
    steps[2] = jk_sweep_choose(sweep, error);
    return steps[0] ? steps[0] : steps[1] ? steps[1] : steps[2];
}
