/* A call that can fail returns a status and takes `jk_error **error` last. On failure it stores an
 * error there, which the caller frees. Start with `jk_error *error = NULL`, or pass NULL to get the
 * status alone. An error that is already stored is kept, so the first cause survives. */
#ifndef JOULEKIT_ERROR_H
#define JOULEKIT_ERROR_H

#include <joulekit/api.h>

typedef enum jk_status {
    JK_OK = 0,
    JK_ERROR_ARGUMENT = 1, /* an option or argument makes no sense */
    JK_ERROR_INPUT = 2,    /* a file's content cannot be used */
    JK_ERROR_SYSTEM = 3,   /* the system refused: a missing file, a full disk */
    JK_ERROR_SENSOR = 4,   /* a sensor that was named cannot be read */
    JK_ERROR_MEMORY = 5,
    JK_ERROR_COMMAND_NOT_FOUND = 6,
    JK_ERROR_COMMAND_NOT_RUNNABLE = 7,
} jk_status;

typedef struct jk_error jk_error;

JK_API jk_status jk_error_status(const jk_error *error);

/* One line that names the object and the cause, safe to print. It lives as long as the error. */
JK_API const char *jk_error_message(const jk_error *error);

/* What the user can do about it, or "". */
JK_API const char *jk_error_remedy(const jk_error *error);

/* NULL is fine. */
JK_API void jk_error_free(jk_error *error);

#endif
