#pragma once

#include "trace/trace.h"

/* A channel by its id; or else by a label, or an id's last part, that is not ambiguous. The case of
 * those matters only where it tells two channels apart. */
JK_MUST_CHECK jk_status jk_trace_pick(const jk_trace *trace, const char *name, bool energy_only,
                                      size_t *index, jk_error **error);
