/* Measures a command: a baseline, warm-ups and repeats, all in one recording. */
#include "jobs/run.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/random.h"
#include "base/sized.h"
#include "capture/child.h"
#include "capture/session.h"
#include "capture/tap.h"
#include "jobs/stop.h"
#include "jobs/tracers.h"

/* The range of the random delay between runs, where no sensor says how often it updates. */
static const double least_delay_s = 0.014;

typedef struct job {
    jk_run_options options;
    const jk_companion *companion;
    jk_stop own_stop; /* where the caller gave none */
    jk_stop *stop;
    jk_command commands[2];
    unsigned command_count;
    uint64_t seed;
    jk_work_rules rules;
    jk_session *session;
    int exit_status;
    bool ran;
    const char *unmatched_unit; /* one whose pattern some run's output never matched */
} job;

/* As it would be typed into a shell. */
static const char *quote_command(const char *const *arguments, char *out, size_t size)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    size_t used = 0;
    /* A very long one is cut, which leaves room for an escaped quote and the closing one. */
    for (; *arguments && used + 8 < size; arguments++) {
        bool quoted = !**arguments || (*arguments)[strspn(*arguments, plain)];
        used = (size_t)(stpcpy(stpcpy(out + used, used ? " " : ""), quoted ? "'" : "") - out);
        for (const char *at = *arguments; *at && used + 8 < size; at++)
            used = (size_t)(stpcpy(out + used, *at == '\'' ? "'\\''" : (char[]){*at, '\0'}) - out);
        used = (size_t)(stpcpy(out + used, quoted ? "'" : "") - out);
    }
    return out;
}

static void announce(const job *run, const char *stage, unsigned number, unsigned count)
{
    if (run->options.on_progress)
        run->options.on_progress(stage, number, count, run->options.context);
}

static void record_work(job *run)
{
    for (size_t i = 0; i < run->rules.count; i++) {
        jk_work_rule *rule = &run->rules.items[i];
        if (rule->matched)
            jk_session_add_work(run->session, rule->unit, rule->amount);
        else
            run->unmatched_unit = rule->unit;
        if (rule->pattern) {
            rule->amount = 0;
            rule->matched = false;
        }
    }
}

static jk_status execute(job *run, const jk_command *command, const int outputs[2], int64_t *end_ns,
                         jk_error **error)
{
    pid_t child = 0;
    JK_TRY(jk_command_start(command, outputs, &child, error));
    jk_stop_await(run->stop, child, run->options.adopt_orphans);
    *end_ns = jk_now_ns();
    return jk_child_reap(child, &run->exit_status, error);
}

static jk_status run_once(job *run, jk_span_kind kind, unsigned which, jk_error **error)
{
    int outputs[2] = {-1, -1};
    jk_tap *tap = NULL;
    if (jk_work_rules_need_output(&run->rules))
        JK_TRY(jk_tap_open(&run->rules, outputs, &tap, error));
    int64_t end_ns = 0;
    jk_session_begin_span(run->session, kind, run->command_count > 1 ? which + 1 : 0);
    jk_status status = execute(run, &run->commands[which], outputs, &end_ns, error);
    if (status == JK_OK)
        jk_session_end_span(run->session, end_ns, run->exit_status);
    jk_tap_close(tap);
    if (status == JK_OK)
        record_work(run);
    run->ran = true;
    return status;
}

static void measure_idle(job *run)
{
    announce(run, "baseline", 1, 1);
    jk_session_begin_span(run->session, JK_SPAN_BASELINE, 0);
    jk_pause(run->options.baseline_s, &run->stop->requests, 0);
    jk_session_end_span(run->session, jk_now_ns(), -1);
    /* A correction looks a little ahead, and would see the command begin. */
    jk_pause(run->session->settling.lead_in_s, &run->stop->requests, 0);
}

static void rest(job *run)
{
    jk_stop_pause(run->stop, run->session->settling.tail_s);
    /* Runs of one length, back to back, could lock onto a sensor's own clock. */
    jk_pause(jk_random(&run->seed) * fmax(least_delay_s, run->session->settling.update_s),
             &run->stop->requests, 0);
}

static jk_status repeat(job *run, jk_error **error)
{
    unsigned warmups = run->options.warmups * run->command_count;
    unsigned repeats = (run->options.repeats ? run->options.repeats : 1) * run->command_count;
    for (uint64_t i = 0;
         i < (uint64_t)warmups + repeats && !run->stop->requests && run->exit_status == 0; i++) {
        /* Once nothing can be recorded, more runs would only waste time. */
        if (i > 0 && jk_recorder_has_failed(&run->session->recorder))
            break;
        if (i > 0)
            rest(run);
        if (i < warmups)
            announce(run, "warm-up", (unsigned)i + 1, warmups);
        else
            announce(run, "run", (unsigned)(i - warmups) + 1, repeats);
        /* A B B A: a machine that warms up steadily favours neither. */
        unsigned which = (unsigned)((i + 1) / 2 % run->command_count);
        if (!run->stop->requests)
            JK_TRY(run_once(run, i < warmups ? JK_SPAN_WARMUP : JK_SPAN_RUN, which, error));
    }
    return JK_OK;
}

static jk_status run_all(job *run, jk_error **error)
{
    const jk_companion *companion = run->companion;
    jk_pause(run->session->settling.lead_in_s, &run->stop->requests, 0);
    if (run->options.baseline_s > 0)
        measure_idle(run);
    if (run->stop->requests)
        return JK_OK;
    if (companion)
        JK_TRY(companion->begin(companion->context, run->session, error));
    jk_status status = repeat(run, error);
    if (companion)
        companion->end(companion->context, run->session);
    if (status == JK_OK && run->ran)
        jk_stop_pause(run->stop, run->session->settling.tail_s);
    return status;
}

static jk_status check_output(const char *output, bool read_back, jk_error **error)
{
    struct stat file;
    if (!read_back && !output)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a run needs a trace or a file to go to");
    if (read_back && output && stat(output, &file) == 0 && !S_ISREG(file.st_mode))
        return jk_fail(error, JK_ERROR_SYSTEM, "Name a file, or give --quiet to only record.",
                       "%s: it is no regular file, so the result could not be read back from it",
                       output);
    return JK_OK;
}

static jk_status measure(job *run, const jk_session_options *given, jk_trace **trace,
                         jk_error **error)
{
    jk_session_options options;
    char line[4096];
    JK_TRY(jk_sized_copy(&options, sizeof options, given, error));
    JK_TRY(check_output(options.output, trace != NULL, error));
    if (!(run->options.baseline_s >= 0))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the baseline cannot be negative");
    JK_TRY(jk_work_rules_parse(&run->rules, &run->options, error));
    for (unsigned i = 0; i < run->command_count; i++)
        JK_TRY(jk_command_prepare(&run->commands[i],
                                  i ? run->options.other_command : run->options.command,
                                  jk_invoking_user(options.as_root), error));
    jk_session_purpose purpose = {{.root = getpid()},
                                  quote_command(run->options.command, line, sizeof line),
                                  run->options.analysis,
                                  trace != NULL};
    JK_TRY(jk_session_start(&options, &purpose, &run->session, error));
    jk_ring_file_give(&run->session->ring_file, options.as_root);
    for (unsigned i = 0; i < run->command_count; i++) {
        run->commands[i].inherited = run->session->ring_file.descriptor;
        if (!jk_command_set(&run->commands[i], jk_session_environment(run->session)) ||
            !jk_attach_tracers(&run->commands[i], &run->options, run->session))
            return jk_fail_memory(error);
    }
    JK_TRY(run_all(run, error));
    if (!run->ran)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "stopped before the command had started");
    JK_TRY(jk_session_finish(run->session, trace, error));
    if (trace && run->unmatched_unit)
        jk_trace_warn(*trace,
                      "in some run's output nothing matched the pattern for '%s', or its group "
                      "held no number",
                      run->unmatched_unit);
    return jk_recording_file_check_stored(&run->session->recorder.file, error);
}

jk_status jk_run(const jk_session_options *session, const jk_run_options *options, jk_trace **trace,
                 int *exit_status, jk_error **error)
{
    return jk_run_beside(session, options, NULL, trace, exit_status, error);
}

jk_status jk_run_beside(const jk_session_options *session, const jk_run_options *options,
                        const jk_companion *companion, jk_trace **trace, int *exit_status,
                        jk_error **error)
{
    if (!options)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_run was given NULL");
    if (trace)
        *trace = NULL;
    job run = {.companion = companion};
    JK_TRY(jk_sized_copy(&run.options, sizeof run.options, options, error));
    run.stop = run.options.stop ? run.options.stop : &run.own_stop;
    run.command_count = run.options.other_command ? 2 : 1;
    run.seed = (uint64_t)jk_now_ns();
    int was_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper);
    prctl(PR_SET_CHILD_SUBREAPER, was_subreaper || run.options.adopt_orphans);
    jk_status status = measure(&run, session, trace, error);
    prctl(PR_SET_CHILD_SUBREAPER, was_subreaper);
    if (exit_status)
        *exit_status = run.exit_status;
    jk_session_close(run.session);
    jk_command_free(&run.commands[0]);
    jk_command_free(&run.commands[1]);
    jk_work_rules_free(&run.rules);
    return status;
}
