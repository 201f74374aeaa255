/* What the pictures of one result show: its curves and its regions, over what time. */
#pragma once

#include "report/html/lanes.h"
#include "report/html/outline.h"

/* One line of a timeline. */
typedef struct jk_strand {
    const char *name;          /* with its origin, unless that is measured */
    const jk_channel *channel; /* NULL for a sum */
    const jk_curve *curve;
    unsigned colour;
    bool raw;   /* and a corrected line follows */
    bool shown; /* until the reader chooses otherwise */
    jk_outline outline;
} jk_strand;

typedef struct jk_scene {
    const jk_result *result;
    const char *name;
    jk_interval view;
    JK_ARRAY(jk_strand) strands;
    size_t main;     /* the strand of the total, or else of the first channel; or JK_NO_INDEX */
    size_t left_out; /* channels beyond those that a picture can hold */
    jk_lanes lanes;
    jk_curve total; /* if it has several parts */
    jk_names texts;
} jk_scene;

/* The outlines get about `budget` points in all. False without memory. Free it in any case. */
bool jk_scene_make(jk_scene *scene, const jk_result *result, const char *name, size_t budget);

/* Whether a line that is shown at first has that channel's power in it. */
bool jk_scene_shows(const jk_scene *scene, const jk_channel *channel);

void jk_scene_free(jk_scene *scene);
