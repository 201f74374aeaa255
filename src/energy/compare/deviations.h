/* One sensor against its reference: in all, by region, and frame by frame. */
#pragma once

#include "energy/compare/comparison.h"

/* Curves that are added. A zeroed side is empty. */
typedef struct jk_side {
    JK_ARRAY(const jk_curve *) raw;
    JK_ARRAY(const jk_curve *) corrected;
    jk_origin origin;
} jk_side;

typedef struct jk_comparer {
    jk_comparison *comparison;
    const jk_trace *trace;
    bool each;
    jk_side sensor;
    jk_side reference;
    /* The rest is deviations.c's own. */
    size_t *next_occurrence; /* for each of the trace's regions: the next of its name, plus 1 */
    jk_map first_occurrence; /* by the result's name */
    JK_ARRAY(jk_interval) common; /* what the two sides both cover */
} jk_comparer;

/* Call once the comparison has its result. False without memory. */
bool jk_comparer_prepare(jk_comparer *comparer);
void jk_comparer_free(jk_comparer *comparer);

void jk_side_clear(jk_side *side);
/* Adds one of the result's channels. */
void jk_side_add(const jk_comparer *comparer, jk_side *side, size_t channel);

/* Adds deviations that are named as `names` is. Returns whether the sides overlap in the run. */
bool jk_compare_sides(jk_comparer *comparer, jk_deviation names);

/* rig_comparison.c: each rail's sensors against the rig's reference, and all against the wall. */
JK_MUST_CHECK jk_status jk_compare_rig(jk_comparer *comparer, jk_error **error);
