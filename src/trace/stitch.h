/* Joins two records of the same channels, so that the time which both cover counts once. */
#pragma once

#include "trace/trace.h"

/* Adds to a series the rows of `other`'s that come after its own. Both have the same channels in
 * the same order, ordinary rows, and the same clock. */
void jk_stitch(jk_trace *trace, size_t series, const jk_trace *other, size_t other_series);
