/* Least squares by Cholesky, for unknowns of which each row touches only a few neighbours, and a
 * handful more that any row may touch. The cost is linear in the number of unknowns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    JK_MOST_SHARED = 20
};

typedef struct jk_band {
    size_t count;  /* of banded unknowns */
    size_t shared; /* the others, which come after them in every vector */
    size_t *first; /* for each: the lowest that shares a row with it */
    size_t *start; /* where its part of `lower` begins */
    double *lower;
    double *border; /* shared x count */
    double corner[JK_MOST_SHARED][JK_MOST_SHARED];
    double *right;
    double squares; /* of the rows' weighted targets */
    double log_stdevs;
} jk_band;

typedef struct jk_row {
    size_t first;
    size_t count;
    const double *weights;
    const double *shared_weights; /* or NULL */
    double target;
    double stdev;
} jk_row;

/* Then call jk_band_touch for each row that will be added, and jk_band_shape. Both of these are
 * false without memory. */
bool jk_band_open(jk_band *band, size_t count, size_t shared);
void jk_band_touch(jk_band *band, size_t first, size_t last);
bool jk_band_shape(jk_band *band);
void jk_band_free(jk_band *band);

void jk_band_add(jk_band *band, const jk_row *row);

/* Factorises and solves. Returns twice the negative log of the evidence, but for a constant;
 * INFINITY if the rows do not determine the unknowns. `squares` is then what is left over. */
double jk_band_solve(jk_band *band, double *solution);

/* After that: turns independent noise of variance 1 into a draw of the solution's error. */
void jk_band_draw(const jk_band *band, double *noise);
