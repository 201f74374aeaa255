#pragma once

#include <joulekit/error.h>

/* Stores an error unless one is there already. `remedy` may be NULL. */
__attribute__((format(printf, 4, 5))) void
jk_error_set(jk_error **error, jk_status status, const char *remedy, const char *format, ...);

/* Macros, so that static analysis sees that the status is not JK_OK. */
#define jk_fail(error, status, remedy, ...) \
    (jk_error_set(error, status, remedy, __VA_ARGS__), (jk_status)(status))
#define jk_fail_memory(error) jk_fail(error, JK_ERROR_MEMORY, NULL, "out of memory")

/* Returns from the calling function on failure. Only for functions that hold nothing to free. */
#define JK_TRY(call)              \
    do {                          \
        jk_status tried = (call); \
        if (tried != JK_OK)       \
            return tried;         \
    } while (0)

/* strerror, in English and safe on any thread. */
const char *jk_errno_text(int number);
