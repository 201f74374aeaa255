/* From samples to a curve of what the sensor said: no correction, but no gap papered over. */
#pragma once

#include "energy/curves/curve.h"
#include "energy/curves/samples.h"

/* No package or card draws this much. It tells a counter's wrap from its reset, and sets how often
 * a counter must be read for no wrap to be missed. */
#define JK_MOST_DEVICE_W 2000.0

/* `update_s` is how often the sensor's value changes, or 0. False without memory. */
bool jk_track_curve(const jk_trace *trace, const jk_track *track, double update_s, jk_curve *curve,
                    jk_faults *faults);

/* A step between readings that is longer than this is a gap. */
double jk_longest_step_s(const jk_series *series, double usual_s);

/* The part of that for curves that are stored. It adds to the faults. */
bool jk_raw_curve(const jk_samples *samples, double update_s, jk_curve *curve, jk_faults *faults);

/* The part of that for cumulative channels. The curve has its room already. */
bool jk_counter_curve(const jk_samples *samples, double update_s, jk_curve *curve,
                      jk_faults *faults);
