/* Least squares by Cholesky, for unknowns of which each row touches only a few neighbours, and a
 * handful more that any row may touch. The cost is linear in the number of unknowns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JK_MOST_SHARED = 20,
    JK_LONGEST_ROW = 512,
    /* Arrays are padded with zeros to a multiple of this, so that loops have no remainder. */
    JK_BAND_PAD = 4
};

/* That many numbers, at any address, which one instruction works on where the CPU has it. */
typedef double jk_group
    __attribute__((vector_size(JK_BAND_PAD * sizeof(double)), aligned(sizeof(double))));

/* A product whose logarithm is taken only now and then. */
typedef struct jk_log_product {
    double log;
    double rest;
} jk_log_product;

/* The normal equations, and after jk_band_solve their factor, with its diagonal inverted. */
typedef struct jk_band {
    size_t count;     /* of banded unknowns */
    size_t shared;    /* the others, which come after them in every vector */
    uint16_t *height; /* for each: how many entries its column has, from the diagonal down */
    size_t *start;    /* where that begins in `lower` */
    double *lower;
    size_t stride;  /* of the border */
    double *border; /* for each: its entries with the shared unknowns, and then its right side */
    /* The lower half for the shared unknowns, and then a row with their right sides. */
    double corner[JK_MOST_SHARED + 1][JK_MOST_SHARED + JK_BAND_PAD];
    jk_log_product scale; /* of the rows' deviations and the factor's diagonal */
} jk_band;

typedef struct jk_row {
    size_t first;
    size_t count; /* JK_LONGEST_ROW at most */
    const double *weights;
    const double *shared_weights; /* or NULL */
    double target;
    double stdev;
} jk_row;

/* Then call jk_band_touch for each row that will be added, and jk_band_shape. Both of these are
 * false without memory. */
bool jk_band_open(jk_band *band, size_t count, size_t shared);
void jk_band_touch(jk_band *band, size_t first, size_t count);
bool jk_band_shape(jk_band *band);
void jk_band_free(jk_band *band);

/* Makes it ready for other rows of the same shape. */
void jk_band_clear(jk_band *band);

void jk_band_add(jk_band *band, const jk_row *row);

/* Factorises and solves. Returns twice the negative log of the evidence, but for a constant;
 * INFINITY if the rows do not determine the unknowns. */
double jk_band_solve(jk_band *band, double *solution);

/* The sum of the rows' squared weighted targets; once it is solved, of what is left of them. */
static inline double jk_band_squares(const jk_band *band)
{
    return band->corner[band->shared][band->shared];
}
