/* Least squares from a Gram matrix, [X y]'W[X y], whose last row and column are y's. The matrices
 * of groups of rows add and subtract, and a subset of the columns is a submatrix, so a search
 * need not go back to the rows. It keeps half the digits that regression.h does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Room to work in. Free it with free(). */
typedef struct jk_gram_solver jk_gram_solver;

jk_gram_solver *jk_gram_solver_new(size_t most_columns);

/* `gram` is (columns + 1)^2. A column that depends on others gets 0. Returns the sum of squared
 * residuals. */
double jk_gram_solve(jk_gram_solver *solver, const double *gram, size_t columns, bool non_negative,
                     double *coefficients);

/* For each column, the share of its square that the columns before it do not explain. */
void jk_gram_own_shares(jk_gram_solver *solver, const double *gram, size_t columns, double *shares);

/* Adds one row of `order` values, y last, to the lower triangle. */
static inline void jk_gram_add(double *gram, const double *row, size_t order, double weight)
{
    for (size_t i = 0; i < order; i++) {
        double weighted = weight * row[i];
        for (size_t j = 0; j <= i; j++)
            gram[i * order + j] += weighted * row[j];
    }
}

/* Copies the lower triangle to the upper, once all rows are in. */
void jk_gram_mirror(double *gram, size_t order);
