/* Hierarchical clustering by Ward's criterion: each step joins the two clusters whose union adds
 * least to the squared distances from the centres. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As a row of SciPy's linkage: points are clusters 0 to n - 1, and merge i makes cluster n + i. */
typedef struct jk_merge {
    size_t left, right; /* left < right */
    double distance;
    size_t size;
} jk_merge;

/* `points` is row by row, and `merges` gets count - 1. False without memory. */
bool jk_ward(const double *points, size_t count, size_t dimensions, jk_merge *merges);
