/* The drivers (dgelsd, dgesvd) join strings through libgfortran, which is slow to load and cannot
 * be linked into a shared library. The routines under them do not. */
#include "model/numeric/lapack.h"

#include <lapacke.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* These replace LAPACK's own handlers, which print and end the process. The status tells us. */
void xerbla_(const char *routine, const lapack_int *argument, size_t length)
{
    (void)routine, (void)argument, (void)length;
}

void LAPACKE_xerbla(const char *name, lapack_int info)
{
    (void)name, (void)info;
}

static jk_status status_of(lapack_int info, jk_error **error)
{
    return info == 0 ? JK_OK
                     : jk_fail(error, JK_ERROR_INPUT, "Look for values of an absurd size.",
                               "the numbers cannot be factorised (LAPACK status %d)", (int)info);
}

jk_status jk_triangle_of(double *a, size_t rows, size_t columns, double *r, jk_error **error)
{
    if (rows > INT_MAX / (columns + 1))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%zu rows of %zu terms are too many to fit",
                       rows, columns);
    double *work = malloc((2 * columns + 1) * sizeof *work);
    if (!work)
        return jk_fail_memory(error);
    lapack_int m = (lapack_int)rows;
    lapack_int info = LAPACKE_dgeqr2_work(LAPACK_COL_MAJOR, m, (lapack_int)columns, a,
                                          m > 1 ? m : 1, work, work + columns);
    free(work);
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < columns; i++)
            r[j * columns + i] = i <= j && i < rows ? a[j * rows + i] : 0;
    return status_of(info, error);
}

jk_status jk_singular_values(double *a, size_t order, double *s, double *vt, jk_error **error)
{
    if (order == 0)
        return JK_OK;
    double *e = malloc(8 * order * sizeof *e);
    if (!e)
        return jk_fail_memory(error);
    double *tau_q = e + order;
    double *tau_p = tau_q + order;
    double *work = tau_p + order;
    lapack_int n = (lapack_int)order;
    const int layout = LAPACK_COL_MAJOR;
    lapack_int info = LAPACKE_dgebrd_work(layout, n, n, a, n, s, e, tau_q, tau_p, work, 5 * n);
    memcpy(vt, a, order * order * sizeof *vt);
    if (info == 0)
        info = LAPACKE_dorgbr_work(layout, 'Q', n, n, n, a, n, tau_q, work, 5 * n);
    if (info == 0)
        info = LAPACKE_dorgbr_work(layout, 'P', n, n, n, vt, n, tau_p, work, 5 * n);
    if (info == 0)
        info = LAPACKE_dbdsqr_work(layout, 'U', n, n, n, 0, s, e, vt, n, a, n, work, 1, work);
    free(e);
    return status_of(info, error);
}
