/* An instant reading stands for its whole step. How far it lies from the line between its
 * neighbours shows how badly: that is its scatter, a variance in J². */
#pragma once

#include "energy/curves/curve.h"

/* A block's worth of points at most, with one more on each side where the curve has it. */
typedef struct jk_neighbourhood {
    size_t first;
    size_t count;
    double time_s[JK_CURVE_BLOCK + 2];
    double power_w[JK_CURVE_BLOCK + 2];
} jk_neighbourhood;

void jk_neighbourhood_read(jk_neighbourhood *near, const jk_curve *curve, size_t first,
                           size_t count);

/* Of the points between its two ends. */
double jk_neighbourhood_scatter(const jk_neighbourhood *near, const jk_curve *curve);

/* The scatter up to each block's first point. The caller frees it; NULL without memory. */
double *jk_scatter_sums(const jk_curve *curve);

/* Of the points from a time's start to just before its end. */
double jk_scatter_over(const jk_curve *curve, const double *sums, jk_interval time);
