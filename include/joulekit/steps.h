/* What an experiment does between its measurements. */
#ifndef JOULEKIT_STEPS_H
#define JOULEKIT_STEPS_H

#include <joulekit/jobs.h>

/* Ends early once `stop`, which may be NULL, is requested. */
JK_API void jk_sleep(double seconds, jk_stop *stop);

typedef struct jk_execute_options {
    size_t size;
    const char *const *command; /* the program and its arguments, then NULL */
    const jk_session *session;  /* which gets its marks; may be NULL */
    bool as_root;               /* under sudo, keep root */
    jk_stop *stop;              /* may be NULL */
} jk_execute_options;

/* Runs a command without measuring it. `exit_status` is 128 + n after signal n. */
JK_API JK_MUST_CHECK jk_status jk_execute(const jk_execute_options *options, int *exit_status,
                                          jk_error **error);

typedef struct jk_cool_options {
    size_t size;
    double below_c;
    double timeout_s; /* by default 5 minutes */
    jk_stop *stop;    /* may be NULL */
} jk_cool_options;

/* The highest of the temperatures that a session would record, now. Fails if there is none.
 * `session` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_sensors_temperature(const jk_session_options *session,
                                                      double *hottest_c, jk_error **error);

/* Waits until that is `below_c` or less. Time running out is no failure: `hottest_c`, the last
 * reading, tells. */
JK_API JK_MUST_CHECK jk_status jk_cool(const jk_session_options *session,
                                       const jk_cool_options *options, double *hottest_c,
                                       jk_error **error);

/* Writes a table, whole or not at all, as the path's ending says: .csv, .parquet or .json. `rows`
 * is a JSON list of objects whose values are numbers, text, booleans or null; their keys name the
 * columns. `overwrite` and `as_root` are as for jk_draft_open. */
JK_API JK_MUST_CHECK jk_status jk_rows_save(const char *rows, const char *path, bool overwrite,
                                            bool as_root, jk_error **error);

#endif
