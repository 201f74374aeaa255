/* Ground truth as one curve on the sensor's time axis. */
#pragma once

#include <joulekit/calibration.h>

#include "energy/result.h"

typedef struct jk_truth {
    jk_curve curve;
    jk_origin origin;
    double offset_s;         /* that was added to its times */
    const char *aligned_by;  /* "axis", "clock", "offset" or "correlation" */
    const char *own_ids[64]; /* its channels, where they are in the sensor's own trace; then NULL */
} jk_truth;

/* `sensed` is what to correlate it with; a shift of under `resolution_s` may be that sensor's own
 * lag. Free the curve in any case. */
JK_MUST_CHECK jk_status jk_truth_make(jk_truth *truth, const jk_reference *reference,
                                      const jk_trace *trace, const jk_curve *sensed,
                                      double resolution_s, jk_trace *notes, jk_error **error);

/* Whether the reference is made of this channel. */
bool jk_truth_uses(const jk_truth *truth, const jk_channel *channel);

/* correlation.c. */

typedef struct jk_match {
    double shift_s; /* to add to the second curve's times */
    double correlation;
    double unshifted; /* the correlation with no shift, or 0 if they then hardly overlap */
} jk_match;

/* False without memory. */
bool jk_correlate(const jk_curve *a, const jk_curve *b, jk_match *match);
