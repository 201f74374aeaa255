/* A stretch of a curve in few enough points to draw, all of them joined by straight lines. */
#pragma once

#include "base/array.h"
#include "energy/curves/curve.h"

/* A zeroed outline is empty. A power of NaN is a gap. */
typedef struct jk_outline {
    JK_ARRAY(double) time_s;
    JK_ARRAY(double) power_w;
    size_t samples; /* the curve's points in that stretch */
    double error_w; /* none of them lies farther above or below the outline */
} jk_outline;

/* Within about `budget` points, and one more for each gap. False without memory. */
bool jk_outline_make(jk_outline *outline, const jk_curve *curve, jk_interval time, size_t budget);

/* Makes `zero_s` its time 0. */
void jk_outline_shift(jk_outline *outline, double zero_s);

void jk_outline_free(jk_outline *outline);
