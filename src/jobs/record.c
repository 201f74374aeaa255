/* Measures with no command: for a time, while a process lives, or until asked to stop. */
#include <math.h>

#include "base/error.h"
#include "base/sized.h"
#include "capture/session.h"
#include "jobs/stop.h"

static void wait_for_end(jk_session *session, const jk_record_options *options,
                         int64_t process_start, jk_stop *stop)
{
    const double look_every_s = options->pid ? 0.05 : 0.25;
    double duration_s = options->duration_s > 0 ? options->duration_s : INFINITY;
    for (unsigned looks = 0; !stop->requests && !jk_recorder_has_failed(&session->recorder);
         looks++) {
        double left_s = duration_s - jk_seconds(jk_now_ns() - session->span.start_ns);
        if (left_s <= 0 || (options->pid && jk_process_start(options->pid) != process_start))
            return;
        /* Once it has ended, its CPU time can no longer be asked for. */
        if (options->pid && looks % 5 == 0)
            jk_cpu_watch_read(&session->cpu);
        jk_pause(fmin(left_s, look_every_s), &stop->requests, 0);
    }
}

jk_status jk_record(const jk_session_options *session, const jk_record_options *options,
                    jk_error **error)
{
    jk_session_options how;
    jk_record_options until;
    JK_TRY(jk_sized_copy(&how, sizeof how, session, error));
    JK_TRY(jk_sized_copy(&until, sizeof until, options, error));
    if (!how.output || !(until.duration_s >= 0) || until.pid < 0)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a recording needs a file, and no negative duration or process id");
    int64_t process_start = until.pid ? jk_process_start(until.pid) : 0;
    if (process_start < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "there is no process %d", until.pid);

    jk_stop own_stop = {0};
    jk_stop *stop = until.stop ? until.stop : &own_stop;
    jk_session *running = NULL;
    JK_TRY(jk_session_start(
        &how, &(jk_session_purpose){.subject = {until.pid, .counts_root = true}}, &running, error));
    jk_ring_file_give(&running->ring_file, how.as_root);
    /* No lead-in: whatever is measured is going on already, and marks may come at once. */
    jk_session_begin_span(running, JK_SPAN_RUN, 0);
    wait_for_end(running, &until, process_start, stop);
    jk_session_end_span(running, jk_now_ns(), -1);
    if (!jk_recorder_has_failed(&running->recorder))
        jk_stop_pause(stop, running->settling.tail_s);
    jk_status status = jk_session_finish(running, NULL, error);
    jk_session_close(running);
    return status;
}
