/* Public structs begin with their size, so that old callers and new libraries go together. */
#pragma once

#include <joulekit/error.h>
#include <stddef.h>

/* Copies `given`, which may be NULL, older or newer, into our version of the struct. Members that
 * the caller lacks become zero; a member that we lack is an error if the caller set it. */
JK_MUST_CHECK jk_status jk_sized_copy(void *ours, size_t size, const void *given, jk_error **error);
