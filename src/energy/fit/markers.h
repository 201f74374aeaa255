/* The times at which power may jump, and what kind of work each stretch between them is. */
#pragma once

#include "trace/trace.h"

enum {
    JK_MOST_KINDS = 16,
    JK_NO_KIND = -1
};

typedef struct jk_marker {
    double time_s;
    uint64_t key; /* the same wherever the same regions are open, and the same one has just ended */
    int kind; /* of the segment that it begins: a small number for a common key, or JK_NO_KIND */
    bool of_region; /* as opposed to a run's edge alone */
    bool in_region; /* some region is open in the segment that it begins */
} jk_marker;

typedef struct jk_markers {
    JK_ARRAY(jk_marker) all;
    int kinds;
} jk_markers;

/* From the regions and runs that draw on a track, or all if it is NULL, and one GPU's kernels. The
 * commonest keys that occur `least` times or more get kinds. False without memory; free `all.items`
 * in any case. */
bool jk_markers_make(jk_markers *markers, const jk_trace *trace, const jk_track *track,
                     uintptr_t gpu, size_t least);

/* The first marker after a time. */
size_t jk_markers_after(const jk_markers *markers, double time_s);
