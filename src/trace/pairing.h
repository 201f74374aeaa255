/* From marks, in any order, to regions, frames and work. */
#pragma once

#include "trace/tracing.h"

typedef struct jk_pairing {
    JK_ARRAY(struct jk_mark_event) events;
    jk_tracing tracing;
} jk_pairing;

/* Takes a record of the marker ring. One that makes no sense counts as lost. */
void jk_pairing_add(jk_pairing *pairing, jk_trace *trace, const uint64_t *record);

/* Adds what the marks amount to, and frees the pairing. The trace needs its spans by now. */
void jk_pairing_finish(jk_pairing *pairing, jk_trace *trace);
