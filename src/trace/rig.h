/* A rig: the rails of a bench, how they add up, and which channels see each. */
#pragma once

#include <jansson.h>

#include "trace/trace.h"

/* The key under which the metadata keeps the file. */
#define JK_RIG_KEY "rig"

/* A rail as one kind of sensor sees it. */
typedef struct jk_rail_view {
    const char *sensor;
    size_t tracks[JK_MOST_INPUTS]; /* that are added */
    size_t count;
    bool of_parts;  /* those are the channels of the rails that this one adds */
    const char *id; /* of the one channel, or of the sum */
} jk_rail_view;

typedef struct jk_rail {
    const char *name;
    jk_role role;
    size_t whole; /* the later rail that adds it, or JK_NO_INDEX */
    JK_ARRAY(jk_rail_view) views;
} jk_rail;

/* A zeroed rig is empty. */
typedef struct jk_rig {
    json_t *document;
    jk_names names;
    JK_ARRAY(jk_rail) rails;
    const char *reference; /* the sensor that is taken as true; or NULL */
    const char *wall;      /* the id of the wall meter's channel; or NULL */
    const char *pulses;    /* or NULL */
} jk_rig;

/* Both find its channels in the trace. Free the rig even after a failure. */
JK_MUST_CHECK jk_status jk_rig_read(jk_rig *rig, const char *path, const jk_trace *trace,
                                    jk_error **error);
/* The one that was applied to it. */
JK_MUST_CHECK jk_status jk_rig_of(jk_rig *rig, const jk_trace *trace, jk_error **error);
void jk_rig_free(jk_rig *rig);

/* NULL if that sensor does not see all of the rail. */
const jk_rail_view *jk_rail_seen_by(const jk_rail *rail, const char *sensor);

/* Where a rail stands when all that a sensor sees is added up, each watt once. */
typedef enum jk_standing {
    JK_RAIL_ADDED,
    JK_RAIL_LACKING,
    JK_RAIL_ELSEWHERE /* its whole or its parts stand for it */
} jk_standing;

jk_standing jk_rail_standing(const jk_rig *rig, const jk_rail *rail, const char *sensor);
