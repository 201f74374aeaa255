/* Opens, checks and closes a sweep. */
#include "jobs/sweep/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sized.h"
#include "capture/work_rules.h"
#include "report/document.h"

static jk_status check_options(jk_sweep *sweep, jk_error **error)
{
    const jk_sweep_options *options = &sweep->options;
    if (!sweep->run.command || !*sweep->run.command || sweep->run.other_command)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a sweep needs one command to run");
    if (!(options->budget_w >= 0 && options->max_slowdown_pct >= 0 && options->idle_s >= 0 &&
          options->cool_timeout_s >= 0) ||
        (unsigned)options->objective > JK_OBJECTIVE_TIME)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "an option of the sweep is out of range");
    if (options->region && sweep->analysis.each)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "--region compares all of a region, so it does not go with --each");
    if (options->retry_failed && !options->resume)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "--retry-failed goes with --resume");
    if (!options->cool)
        return JK_OK;
    sweep->cool_is_relative = *options->cool == '+';
    if (jk_quantity_parse(options->cool + sweep->cool_is_relative, JK_QUANTITY_TEMPERATURE,
                          &sweep->cool_c, NULL) != JK_OK)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "--cool: '%s' is neither a temperature, as in 45C, nor a rise, as in +3C",
                       options->cool);
    return JK_OK;
}

static jk_status check_work(const jk_sweep *sweep, size_t point, jk_error **error)
{
    jk_point_run run;
    jk_work_rules rules = {0};
    jk_error *cause = NULL;
    jk_status status = jk_point_run_make(sweep, point, &run, &cause);
    if (status == JK_OK)
        status = jk_work_rules_parse(&rules, &run.options, &cause);
    if (status != JK_OK)
        jk_error_set(error, status, jk_error_remedy(cause), "the work of %s: %s",
                     sweep->points[point].shown.label, jk_error_message(cause));
    jk_error_free(cause);
    jk_work_rules_free(&rules);
    jk_point_run_free(&run);
    return status;
}

static bool mentions(const char *const *texts, const char *placeholder)
{
    for (; texts && *texts; texts++)
        if (strstr(*texts, placeholder))
            return true;
    return false;
}

static void warn_of_unused_parameters(jk_sweep *sweep)
{
    for (size_t i = 0; i < sweep->parameter_count; i++) {
        const char *placeholder = jk_sweep_text(sweep, "{%s}", sweep->dimensions.items[i].name);
        if (!mentions(sweep->run.command, placeholder) &&
            !mentions((const char *[]){sweep->options.prepare, NULL}, placeholder))
            jk_trace_warn(sweep->notes, "the command has no %s, so its values all run alike",
                          placeholder);
    }
}

static jk_status plan(jk_sweep *sweep, const jk_session_options *session,
                      const jk_sweep_options *options, jk_error **error)
{
    JK_TRY(jk_trace_check(sweep->notes, error));
    JK_TRY(jk_sized_copy(&sweep->options, sizeof sweep->options, options, error));
    JK_TRY(jk_sized_copy(&sweep->session, sizeof sweep->session, session, error));
    JK_TRY(jk_sized_copy(&sweep->run, sizeof sweep->run, sweep->options.run, error));
    JK_TRY(jk_sized_copy(&sweep->analysis, sizeof sweep->analysis, sweep->run.analysis, error));
    sweep->session.size = sizeof sweep->session;
    sweep->run.size = sizeof sweep->run;
    sweep->session.output = NULL;
    sweep->objective = sweep->options.objective        ? sweep->options.objective
                       : sweep->options.limit_slowdown ? JK_OBJECTIVE_ENERGY
                       : sweep->options.budget_w > 0   ? JK_OBJECTIVE_TIME
                                                       : JK_OBJECTIVE_ENERGY;
    sweep->seed = sweep->options.seed ? sweep->options.seed
                                      : (uint64_t)jk_clock_ns(CLOCK_REALTIME) % 999983 + 1;
    JK_TRY(check_options(sweep, error));
    JK_TRY(jk_sweep_lay_out(sweep, error));
    for (size_t i = 0; i < sweep->point_count; i++)
        JK_TRY(check_work(sweep, i, error));
    warn_of_unused_parameters(sweep);
    JK_TRY(jk_sweep_plan_passes(sweep, error));
    JK_TRY(jk_progress_read(sweep, error));
    sweep->folder = sweep->options.recordings;
    if (!sweep->folder && sweep->passes.items->count)
        sweep->folder = jk_sweep_text(sweep, "%s" JK_RECORDINGS_SUFFIX, sweep->progress.path);
    jk_sweep_shuffle(sweep);
    return jk_sweep_choose(sweep, error);
}

jk_status jk_sweep_open(const jk_session_options *session, const jk_sweep_options *options,
                        jk_sweep **sweep, jk_error **error)
{
    if (!options || !sweep)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_sweep_open was given NULL");
    *sweep = calloc(1, sizeof **sweep);
    if (!*sweep)
        return jk_fail_memory(error);
    (*sweep)->progress.descriptor = -1;
    (*sweep)->notes = jk_trace_new();
    jk_status status = plan(*sweep, session, options, error);
    if (status != JK_OK) {
        jk_sweep_close(*sweep);
        *sweep = NULL;
    }
    return status;
}

const jk_sweep_point *jk_sweep_get(const jk_sweep *sweep, size_t index)
{
    return sweep && index < sweep->point_count ? &sweep->points[index].shown : NULL;
}

const jk_sweep_point *jk_sweep_best(const jk_sweep *sweep)
{
    return sweep ? jk_sweep_get(sweep, sweep->best[sweep->objective]) : NULL;
}

jk_status jk_sweep_write(const jk_sweep *sweep, jk_sweep_format format, FILE *stream,
                         jk_error **error)
{
    JK_TRY(jk_check_report((unsigned)format <= JK_SWEEP_HTML ? sweep : NULL, JK_REPORT_TEXT, stream,
                           error));
    if (format == JK_SWEEP_HTML)
        return jk_sweep_write_page(sweep, stream, error);
    if (format == JK_SWEEP_CSV || format == JK_SWEEP_PARQUET)
        return jk_sweep_write_table(sweep, format, stream, error);
    return jk_finish_report(
        format == JK_SWEEP_JSON
            ? jk_sweep_write_json(sweep, stream)
            : jk_sweep_write_text(sweep, format == JK_SWEEP_VERBOSE_TEXT, stream),
        stream, error);
}

void jk_sweep_close(jk_sweep *sweep)
{
    if (!sweep)
        return;
    jk_settings_close(sweep->settings);
    if (sweep->progress.descriptor >= 0)
        close(sweep->progress.descriptor);
    for (size_t i = 0; i < sweep->point_count; i++)
        json_decref(sweep->points[i].record);
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        jk_texts_free(&sweep->dimensions.items[i].values);
    for (size_t i = 0; i < sweep->passes.count; i++)
        jk_texts_free(&sweep->passes.items[i]);
    free(sweep->passes.items);
    free(sweep->dimensions.items);
    free(sweep->points);
    free(sweep->order);
    free(sweep->cautions.items);
    jk_trace_free(sweep->remarks);
    jk_trace_free(sweep->notes);
    free(sweep);
}
