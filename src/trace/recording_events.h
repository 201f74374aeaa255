/* A recording's small blocks of JSON: spans, work, gaps, losses and notes. */
#pragma once

#include <jansson.h>

#include "trace/recording.h"

/* Adds a block's object to the trace. False if it makes no sense. */
typedef bool jk_event_taker(jk_trace *trace, json_t *object);

/* NULL for a block of another kind. */
jk_event_taker *jk_event_taker_of(uint32_t kind);
