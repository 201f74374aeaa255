/* Reads a curve from its start to its end, with no search. The times that it is asked about must
 * not fall. */
#pragma once

#include "energy/curves/curve.h"

/* Set `curve`; the rest starts at zero. */
typedef struct jk_cursor {
    const jk_curve *curve;
    size_t first, count; /* the points that are at hand */
    size_t next;         /* among those, the first at or after the latest time */
    double time_s[JK_CURVE_BLOCK];
    double power_w[JK_CURVE_BLOCK];
} jk_cursor;

/* NaN in a gap and outside the curve. */
double jk_cursor_power_at(jk_cursor *cursor, double time_s);

/* The mean between each of `count` + 1 times and the next; NaN for a step that is mostly unseen. */
void jk_cursor_means(jk_cursor *cursor, const double *edges_s, size_t count, double *means_w);
