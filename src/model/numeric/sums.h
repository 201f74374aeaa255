/* Sums over many rows. They keep several partial sums, in a fixed order, so that they vectorise and
 * still give the same bits whichever instructions the CPU has. */
#pragma once

#include <stddef.h>

enum {
    /* So many rows of a few dozen columns stay in a core's own cache. */
    JK_BLOCK_ROWS = 512
};

/* The rows of the block that begins at `from`. */
static inline size_t jk_block_rows(size_t from, size_t end)
{
    return end - from < JK_BLOCK_ROWS ? end - from : JK_BLOCK_ROWS;
}

double jk_weighted_dot(const double *weights, const double *a, const double *b, size_t count);

/* sums[i] = the sum over j of coefficients[j] x columns[j][first + i], for i below `count`. */
void jk_combine_columns(const double *const *columns, const double *coefficients, size_t terms,
                        size_t first, size_t count, double *restrict sums);

/* With miss = |value x gain + base|, adds share x miss to sums[0] and share x miss^2 to sums[1]. */
void jk_sum_misses(const double *values, const double *gains, const double *bases,
                   const double *shares, size_t count, double sums[static 2]);
