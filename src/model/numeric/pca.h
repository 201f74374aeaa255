/* Principal components. */
#pragma once

#include <joulekit/error.h>
#include <stddef.h>

/* To a mean of 0 and a mean square of 1; all zeros if the values are the same but for rounding. */
void jk_standardise(double *values, size_t count);

/* `x` is column by column and centred. There are min(rows, columns) components,
 * the largest first. `shares` gets each one's share of the variance, and `scores`, row by row,
 * where each row lies along each, signed so that the farthest row is positive. */
JK_MUST_CHECK jk_status jk_principal_components(const double *x, size_t rows, size_t columns,
                                                double *shares, double *scores, jk_error **error);
