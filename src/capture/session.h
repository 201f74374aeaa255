/* A session from the inside: what `run` and `record` need beyond the public functions. */
#pragma once

#include "capture/instruments.h"
#include "capture/recorder.h"
#include "capture/ring_file.h"
#include "energy/plan.h"

struct jk_session {
    jk_sensors sensors;
    jk_ring_file ring_file;
    int attachment; /* of this process's own marks, or -1 */
    jk_recorder recorder;
    jk_instruments instruments;
    jk_settling settling;
    jk_cpu_watch cpu;
    jk_span span; /* the latest; while it is open, its CPU times are those at its start */
    bool span_open;
    bool stopped;
    bool as_root;
    pid_t owner; /* a forked child has the memory, but not the threads */
};

typedef struct jk_session_purpose {
    jk_subject subject;
    const char *command;                 /* for the metadata, or NULL */
    const jk_analysis_options *analysis; /* or NULL */
    bool read_back;                      /* its trace may be asked for at the end */
} jk_session_purpose;

/* Starts recording, and returns at once. */
JK_MUST_CHECK jk_status jk_session_start(const jk_session_options *options,
                                         const jk_session_purpose *purpose, jk_session **session,
                                         jk_error **error);

/* `command` is as in jk_span. */
void jk_session_begin_span(jk_session *session, jk_span_kind kind, unsigned command);

/* `end_ns` has passed. `exit_status` may be -1. */
void jk_session_end_span(jk_session *session, int64_t end_ns, int exit_status);

/* Stated for the span that has just ended. */
void jk_session_add_work(jk_session *session, const char *unit, double amount);

/* Ends the recording with no further waiting. `trace` may be NULL. A whole trace is a success, even
 * if the output lacks some of it. */
JK_MUST_CHECK jk_status jk_session_finish(jk_session *session, jk_trace **trace, jk_error **error);

/* Sleeps, unless `bell`, which may be NULL, is rung or has been since it read `heard`. */
void jk_pause(double seconds, jk_bell *bell, uint32_t heard);
