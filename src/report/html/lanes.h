/* Where the regions go under a timeline: children under their parents, and none over another. */
#pragma once

#include "energy/result.h"
#include "report/html/plot.h"

enum {
    JK_MOST_LANES = 64
};

typedef struct jk_bar {
    jk_interval time;
    size_t name;  /* among the lanes' names; JK_NO_INDEX where it stands for several */
    size_t lane;  /* from the top */
    size_t count; /* the occurrences that it stands for */
} jk_bar;

/* Zeroed lanes are empty. */
typedef struct jk_lanes {
    JK_ARRAY(jk_bar) bars;
    JK_ARRAY(const char *) names; /* in the order in which they first began */
    jk_map by_name;               /* from a name's address to its place among those */
    size_t count;
    size_t left_out; /* occurrences that would lie beyond the last lane */
} jk_lanes;

/* False without memory. Free them in any case. */
bool jk_lanes_make(jk_lanes *lanes, const jk_result *result);

/* Joins neighbours that are shorter than `grain_s`, and nearer to each other than that. */
void jk_lanes_join(jk_lanes *lanes, double grain_s);

/* A region has one colour throughout a page. The first colours are left to the curves. */
static inline unsigned jk_bar_colour(size_t name)
{
    return name == JK_NO_INDEX ? JK_GREY : (unsigned)((name + 2) % JK_COLOURS);
}

unsigned jk_lanes_colour(const jk_lanes *lanes, const char *name);

void jk_lanes_free(jk_lanes *lanes);
