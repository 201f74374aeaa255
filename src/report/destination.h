/* The file that a report goes to. */
#pragma once

#include <joulekit/error.h>

/* `cause` is an errno. */
JK_MUST_CHECK jk_status jk_cannot_write(const char *path, int cause, jk_error **error);
