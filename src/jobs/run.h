/* A run with something going on beside it. */
#pragma once

#include <joulekit/jobs.h>

typedef struct jk_companion {
    /* Once the sensors have settled, before the first command starts. */
    jk_status (*begin)(void *context, jk_session *session, jk_error **error);
    /* As soon as no command is left to run, if `begin` succeeded. The session still records. */
    void (*end)(void *context, jk_session *session);
    void *context;
} jk_companion;

/* jk_run, with a companion that may be NULL. */
JK_MUST_CHECK jk_status jk_run_beside(const jk_session_options *session,
                                      const jk_run_options *options, const jk_companion *companion,
                                      jk_trace **trace, int *exit_status, jk_error **error);
