/* Measuring from inside a program. A session reads sensors on threads of its own and collects the
 * marks of this process. Sessions may nest, and each then gets every mark. */
#ifndef JOULEKIT_SESSION_H
#define JOULEKIT_SESSION_H

#include <joulekit/analysis.h>

typedef struct jk_session jk_session;

typedef struct jk_session_options {
    size_t size;
    const char *const *sensors; /* "rapl", "nvml:1", "sim:tx2"..., then NULL; by default "auto" */
    double period_s;            /* between readings; by default, what suits each sensor */
    bool free_run;              /* instead, read as fast as the sensors answer */
    bool no_settle;             /* do not wait for lagging sensors at the start and the end */
    bool no_profiles;           /* do not use those that jk_calibration_save has kept */
    bool overwrite;             /* replace `output` if it exists */
    bool as_root;               /* under sudo, keep root for the command and the files */
    const char *output;         /* the recording to keep; by default none is kept */
    double idle_w;              /* for the estimate: this machine's power when idle */
    double peak_w;              /* for the estimate: its power with every CPU busy */
    /* Called once, on a thread of the session, if the recording can no longer be written. */
    void (*on_failure)(const jk_error *error, void *context);
    void *context;
    /* Checked before recording starts, and decides how long sensors settle. May be NULL. */
    const jk_analysis_options *analysis;
    const char *rig;             /* a rig file, which the recording then carries: see rig.h */
    const char *frame_pin;       /* for jk_frame to pulse, such as "gpio:/dev/gpiochip0,line=17" */
    double instrument_timeout_s; /* how long an instrument may be silent; by default 2.5 to 10 */
    /* Performance counters to record too, then NULL: see jk_counters_list. */
    const char *const *counters;
} jk_session_options;

/* Returns once the sensors have been read for long enough. `options` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_session_open(const jk_session_options *options,
                                               jk_session **session, jk_error **error);

/* Ends the measurement, waits for lagging sensors, and gives the trace, which the caller frees.
 * `trace` may be NULL where the recording is enough. If the output's disk fills up, the rest is
 * kept in memory: the trace is whole, and has a warning. */
JK_API JK_MUST_CHECK jk_status jk_session_stop(jk_session *session, jk_trace **trace,
                                               jk_error **error);

/* Frees the session, stopping it at once if it still runs. NULL is fine. */
JK_API void jk_session_close(jk_session *session);

/* "JOULEKIT_MARKS=...": put it into the environment of a program that you start, and its marks
 * reach this session. A child made by fork alone needs nothing. It lives as long as the session. */
JK_API const char *jk_session_environment(const jk_session *session);

/* A trace with no samples: the channels that a session would have, and why others are unavailable.
 * The caller frees it. */
JK_API JK_MUST_CHECK jk_status jk_sensors_list(const jk_session_options *options, jk_trace **trace,
                                               jk_error **error);

/* The same for the performance counters of this machine, whose labels are their names. */
JK_API JK_MUST_CHECK jk_status jk_counters_list(jk_trace **trace, jk_error **error);

#endif
