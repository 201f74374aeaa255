#include "capture/session.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "devices/instruments/trigger.h"
#include "devices/sensors.h"
#include "marks/writer.h"

void jk_pause(double seconds, jk_bell *bell, uint32_t heard)
{
    jk_bell silent = heard;
    bell = bell ? bell : &silent;
    int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC) + jk_nanoseconds(seconds);
    while (*bell == heard && jk_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        jk_bell_wait(bell, heard, deadline_ns);
}

static void describe(jk_trace *trace, const jk_session_purpose *purpose)
{
    int64_t offset_ns = jk_clock_ns(CLOCK_REALTIME) - jk_now_ns();
    time_t now = time(NULL);
    struct tm utc;
    char started[32];
    trace->calendar = (jk_calendar){.known = true, .utc = true, .epoch_ns = {offset_ns, offset_ns}};
    if (gmtime_r(&now, &utc) && strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", &utc))
        jk_trace_set_metadata(trace, "started", started);
    if (purpose->command)
        jk_trace_set_metadata(trace, "command", purpose->command);
}

/* The output is created last, so that no earlier failure costs the file that it would replace. */
static jk_status start(jk_session *session, const jk_session_options *options,
                       const jk_session_purpose *purpose, jk_error **error)
{
    JK_TRY(jk_sensors_open(&session->sensors, options, purpose->subject, error));
    jk_trace *trace = session->sensors.trace;
    describe(trace, purpose);
    JK_TRY(jk_trace_check(trace, error));
    JK_TRY(jk_analysis_plan(trace, purpose->analysis ? purpose->analysis : options->analysis,
                            &session->settling, error));
    if (options->no_settle)
        session->settling.lead_in_s = session->settling.tail_s = 0;
    JK_TRY(jk_ring_file_create(&session->ring_file, error));
    JK_TRY(jk_instruments_prepare(&session->sensors, error));
    if (session->sensors.frame_pin)
        JK_TRY(jk_frame_pin_open(&session->sensors, session->sensors.frame_pin,
                                 &session->ring_file.ring->frame_pin, error));
    JK_TRY(jk_recorder_open(&session->recorder, options, purpose->read_back, error));
    jk_ring_file_announce(&session->ring_file, purpose->subject.root,
                          session->recorder.file.recording.descriptor);
    JK_TRY(
        jk_recorder_start(&session->recorder, &session->sensors, session->ring_file.ring, error));
    jk_instruments_start(&session->instruments, &session->sensors, &session->recorder);
    return JK_OK;
}

jk_status jk_session_start(const jk_session_options *options, const jk_session_purpose *purpose,
                           jk_session **session, jk_error **error)
{
    jk_session_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_session *made = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    made->attachment = -1;
    made->owner = getpid();
    made->as_root = own.as_root;
    made->cpu.subject = purpose->subject;
    jk_status status = start(made, &own, purpose, error);
    *session = status == JK_OK ? made : NULL;
    if (status != JK_OK)
        jk_session_close(made);
    return status;
}

/* What the machine has used, less what the recorder has, unless that is the measured process too.
 */
static double others_and_subject_cpu_s(const jk_session *session)
{
    jk_subject subject = session->cpu.subject;
    bool measures_self = subject.counts_root && subject.root == session->owner;
    return jk_machine_cpu_s(-1) -
           (measures_self ? 0 : jk_seconds(jk_clock_ns(CLOCK_PROCESS_CPUTIME_ID)));
}

static void record_span(jk_session *session, const jk_span *span)
{
    jk_recording_add_span(jk_recorder_lock(&session->recorder), span);
    jk_recorder_unlock(&session->recorder);
    /* So that even a run which is killed at once is known to have begun. */
    if (!span->finished)
        jk_bell_ring(&session->ring_file.ring->bell);
}

void jk_session_begin_span(jk_session *session, jk_span_kind kind, unsigned command)
{
    jk_span span = {.kind = kind,
                    .command = command,
                    .exit_status = -1,
                    .command_cpu_s = NAN,
                    .machine_cpu_s = NAN};
    /* A download is work too, which lagging sensors must forget before the next run. */
    if (jk_instruments_collect(&session->instruments))
        jk_pause(session->settling.lead_in_s, NULL, 0);
    if (kind != JK_SPAN_WARMUP)
        jk_instruments_arm(&session->instruments);
    session->span = span;
    if (session->cpu.subject.root) {
        session->span.command_cpu_s = jk_cpu_watch_read(&session->cpu);
        session->span.machine_cpu_s = others_and_subject_cpu_s(session);
    }
    jk_sampler_read_now(session->recorder.sampler);
    span.start_ns = session->span.start_ns = jk_now_ns();
    session->span_open = true;
    record_span(session, &span);
}

void jk_session_end_span(jk_session *session, int64_t end_ns, int exit_status)
{
    jk_span *span = &session->span;
    jk_sampler_read_now(session->recorder.sampler);
    if (session->cpu.subject.root) {
        span->command_cpu_s = jk_cpu_watch_read(&session->cpu) - span->command_cpu_s;
        /* The machine's is counted in coarse ticks, and may seem less than the command's. */
        span->machine_cpu_s =
            fmax(span->command_cpu_s, others_and_subject_cpu_s(session) - span->machine_cpu_s);
    }
    span->end_ns = end_ns;
    jk_instruments_note_end(&session->instruments, end_ns);
    span->finished = true;
    span->exit_status = exit_status;
    session->span_open = false;
    record_span(session, span);
}

void jk_session_add_work(jk_session *session, const char *unit, double amount)
{
    int64_t middle_ns =
        session->span.start_ns + (session->span.end_ns - session->span.start_ns) / 2;
    jk_trace_work work = {unit, amount, middle_ns, JK_NO_INDEX, .of_run = true};
    jk_recording_add_work(jk_recorder_lock(&session->recorder), &work);
    jk_recorder_unlock(&session->recorder);
}

static void detach(jk_session *session)
{
    if (session->attachment >= 0)
        jk_marks_detach(session->attachment);
    session->attachment = -1;
}

jk_status jk_session_finish(jk_session *session, jk_trace **trace, jk_error **error)
{
    session->stopped = true;
    jk_sampler_read_now(session->recorder.sampler);
    jk_sampler_stop(session->recorder.sampler);
    jk_instruments_finish(&session->instruments);
    jk_recorder_stop(&session->recorder);
    const jk_recording_file *file = &session->recorder.file;
    if (!trace)
        return jk_recording_file_check_stored(file, error);
    JK_TRY(jk_recording_file_check_whole(file, error));
    JK_TRY(jk_read_back(file->recording.descriptor, file->name, trace, error));
    if (file->named && file->disk_failure)
        jk_trace_warn(*trace,
                      "%s holds only the start of this measurement, which is whole here: %s",
                      file->name, jk_errno_text(file->disk_failure));
    return JK_OK;
}

jk_status jk_session_open(const jk_session_options *options, jk_session **session, jk_error **error)
{
    if (!session)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_session_open was given NULL");
    *session = NULL;
    jk_session_purpose purpose = {.subject = {getpid(), .counts_root = true}, .read_back = true};
    JK_TRY(jk_session_start(options, &purpose, session, error));
    (*session)->attachment = jk_marks_attach((*session)->ring_file.descriptor);
    if ((*session)->attachment < 0) {
        jk_session_close(*session);
        *session = NULL;
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "measurements nest more than %d deep",
                       JK_MOST_RINGS);
    }
    jk_ring_file_give(&(*session)->ring_file, (*session)->as_root);
    jk_pause((*session)->settling.lead_in_s, NULL, 0);
    jk_session_begin_span(*session, JK_SPAN_RUN, 0);
    return JK_OK;
}

jk_status jk_session_stop(jk_session *session, jk_trace **trace, jk_error **error)
{
    int64_t end_ns = jk_now_ns();
    if (trace)
        *trace = NULL;
    if (!session || session->stopped || session->owner != getpid())
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the session is not running in this process");
    detach(session);
    jk_session_end_span(session, end_ns, -1);
    jk_pause(session->settling.tail_s, NULL, 0);
    return jk_session_finish(session, trace, error);
}

void jk_session_close(jk_session *session)
{
    /* In a forked child it is all still the parent's, the files included. */
    if (!session || session->owner != getpid())
        return;
    detach(session);
    if (session->span_open && !session->stopped)
        jk_session_end_span(session, jk_now_ns(), -1);
    jk_instruments_stop(&session->instruments);
    jk_recorder_close(&session->recorder);
    jk_ring_file_close(&session->ring_file);
    jk_sensors_close(&session->sensors);
    jk_cpu_watch_free(&session->cpu);
    free(session);
}

const char *jk_session_environment(const jk_session *session)
{
    return session ? session->ring_file.variable : NULL;
}

jk_status jk_sensors_list(const jk_session_options *options, jk_trace **trace, jk_error **error)
{
    if (!trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_sensors_list was given NULL");
    *trace = NULL;
    jk_session_options own;
    jk_sensors sensors;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_status status = jk_sensors_open(&sensors, &own, (jk_subject){.root = getpid()}, error);
    if (status == JK_OK) {
        *trace = sensors.trace;
        sensors.trace = NULL;
    }
    jk_sensors_close(&sensors);
    return status;
}
