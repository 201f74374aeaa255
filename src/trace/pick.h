#pragma once

#include "trace/trace.h"

typedef struct jk_candidates {
    const jk_channel *(*channel_at)(const void *items, size_t index); /* NULL to pass one over */
    const void *items;
    size_t count;
    const char *noun; /* for messages */
} jk_candidates;

/* A channel by its id; or else by a label, or an id's last part, that is not ambiguous. The case of
 * those matters only where it tells two channels apart. */
JK_MUST_CHECK jk_status jk_pick(jk_candidates candidates, const char *name, size_t *index,
                                jk_error **error);

/* The same among a trace's tracks. */
JK_MUST_CHECK jk_status jk_trace_pick(const jk_trace *trace, const char *name, bool energy_only,
                                      size_t *index, jk_error **error);
