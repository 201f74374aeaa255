/* Counters, clocks and the like as curves, so that their mean over any time can be had. */
#pragma once

#include <math.h>

#include "energy/curves/curve.h"
#include "trace/trace.h"

/* The curve's "power" is the channel's reading or, if it counts, its rate per second. A NULL track
 * gives an empty curve. False without memory. */
bool jk_level_curve(const jk_trace *trace, const jk_track *track, jk_curve *curve);

/* NaN unless at least that part of the time was seen. */
static inline double jk_curve_mean(const jk_curve *curve, const jk_interval *times, size_t count,
                                   double least_part)
{
    jk_tally tally = jk_curve_tally(curve, times, count);
    double all_s = tally.seen_s + tally.gap_s + tally.outside_s;
    return tally.seen_s > 0 && tally.seen_s >= least_part * all_s ? tally.energy_j / tally.seen_s
                                                                  : NAN;
}
