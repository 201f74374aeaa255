/* What a trace holds beside its head and its samples, as JSON: its time axis, runs, ranks, gaps,
 * regions and work. An export stores it whole, where a recorder stores the events that lead to it.
 * docs/export.md describes it. */
#pragma once

#include <jansson.h>

#include "trace/trace.h"

enum jk_region_flag {
    JK_REGION_UNFINISHED = 1,
    JK_REGION_FROM_FILE = 2,
    JK_REGION_FROM_PULSES = 4,
    JK_REGION_GROUP = 8
};

/* How much has been described. A zeroed one stands at the start. */
typedef struct jk_description_place {
    bool begun;
    bool ended;
    size_t gaps;
    size_t regions;
    size_t work;
} jk_description_place;

/* The next part, which ends once it passes `most_bytes`. NULL without memory. */
json_t *jk_description_to_json(const jk_trace *trace, jk_description_place *place,
                               size_t most_bytes);

/* Adds a part to a trace that has its head. False if it is not what we write. */
bool jk_description_from_json(jk_trace *trace, json_t *part);
