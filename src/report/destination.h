/* The file that a report goes to. */
#pragma once

#include <joulekit/error.h>

#include "base/location.h"

bool jk_names_standard_output(const char *path);

/* Whether it is written where it is, as a pipe is, and not replaced. */
bool jk_is_written_directly(const jk_location *target);

/* `cause` is as for jk_cause_text. */
JK_MUST_CHECK jk_status jk_cannot_write(const char *path, int cause, jk_error **error);
