/* Where a channel crosses a threshold. */
#pragma once

#include "trace/trace.h"

typedef struct jk_crossing {
    int64_t time_ns; /* interpolated between the samples on either side */
    bool rising;
    bool after_gap; /* others may have gone unseen since the one before */
} jk_crossing;

typedef struct jk_crossings {
    JK_ARRAY(jk_crossing) all;
    bool has_levels;  /* false if the channel never reaches the threshold, or shows none */
    bool barely_seen; /* some pulse was only one sample wide */
} jk_crossings;

/* With a threshold of NaN, it is halfway between the channel's two levels, if it has two. The
 * caller frees the items. False without memory. */
bool jk_find_crossings(const jk_trace *trace, const jk_track *track, double threshold,
                       jk_crossings *crossings);
