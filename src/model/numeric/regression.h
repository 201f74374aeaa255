/* Weighted least squares, free or with coefficients of zero or more. */
#pragma once

#include <joulekit/error.h>
#include <stdbool.h>
#include <stddef.h>

/* Minimises the sum over rows of weight x (y - x . coefficients)^2, so a weight of 1 / y^2 fits
 * relative error. A constant is a column of ones. */
typedef struct jk_regression {
    size_t rows;
    size_t columns;
    const double *x; /* row by row */
    const double *y;
    const double *weights; /* or NULL */
    bool non_negative;
} jk_regression;

typedef struct jk_solution {
    double *coefficients; /* the caller's room, one for each column */
    double *inverse;      /* NULL, or room for columns^2: the pseudo-inverse of X'WX */
    size_t rank;
    double condition; /* with the columns scaled alike, and over the rank alone */
    double squares;   /* the weighted sum of squared residuals */
} jk_solution;

/* Columns are scaled to one length first, so their units do not matter. Where they depend on each
 * other, or outnumber the rows, the free solution is the shortest in those scaled terms. A column
 * of zeros gets 0. Fails on a value that is not finite, so the coefficients always are. */
JK_MUST_CHECK jk_status jk_regress(const jk_regression *problem, jk_solution *solution,
                                   jk_error **error);

/* Four sums at once, since each addition has to wait for the one before it. */
static inline double jk_dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}
