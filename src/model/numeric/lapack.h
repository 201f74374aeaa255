/* The two factorisations that we take from LAPACK. Matrices here are column by column. */
#pragma once

#include <joulekit/error.h>
#include <stddef.h>

/* Overwrites `a`, and gives the columns x columns triangle R of its QR factorisation. */
JK_MUST_CHECK jk_status jk_triangle_of(double *a, size_t rows, size_t columns, double *r,
                                       jk_error **error);

/* a = U diag(s) Vt for a square matrix, which becomes U. The largest singular value comes first. */
JK_MUST_CHECK jk_status jk_singular_values(double *a, size_t order, double *s, double *vt,
                                           jk_error **error);
