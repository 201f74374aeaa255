#include "model/numeric/pca.h"

#include <math.h>

#include "base/error.h"
#include "model/numeric/lapack.h"
#include "model/numeric/pool.h"
#include "model/numeric/regression.h"

void jk_standardise(double *values, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i];
    mean /= (double)count;
    for (size_t i = 0; i < count; i++)
        values[i] -= mean;
    double spread = sqrt(jk_dot(values, values, count) / (double)count);
    double scale = spread > 1e-10 * fabs(mean) ? 1 / spread : 0;
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
}

static void fix_sign(double *scores, size_t rows, size_t stride)
{
    double farthest = 0;
    for (size_t i = 0; i < rows; i++)
        farthest = fabs(scores[i * stride]) > fabs(farthest) ? scores[i * stride] : farthest;
    for (size_t i = 0; farthest < 0 && i < rows; i++)
        scores[i * stride] = -scores[i * stride];
}

/* The SVD is of the triangle of X, or of X' where that is the smaller. */
static jk_status project(const double *x, size_t rows, size_t columns, double *s, double *scores,
                         jk_pool *pool, jk_error **error)
{
    bool wide = columns > rows;
    size_t n = wide ? rows : columns;
    double *a = NULL, *r = NULL, *vt = NULL;
    if (!JK_TAKE(pool, a, rows * columns) || !JK_TAKE(pool, r, n * n) || !JK_TAKE(pool, vt, n * n))
        return jk_fail_memory(error);
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < rows; i++)
            a[wide ? i * columns + j : j * rows + i] = x[j * rows + i];
    JK_TRY(jk_triangle_of(a, wide ? columns : rows, n, r, error));
    JK_TRY(jk_singular_values(r, n, s, vt, error));
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < n; k++) {
            double along = wide ? vt[i * n + k] * s[k] : 0;
            for (size_t j = 0; !wide && j < n; j++)
                along += x[j * rows + i] * vt[j * n + k];
            scores[i * n + k] = along;
        }
    return JK_OK;
}

jk_status jk_principal_components(const double *x, size_t rows, size_t columns, double *shares,
                                  double *scores, jk_error **error)
{
    size_t n = columns > rows ? rows : columns;
    jk_pool pool = {0};
    jk_status status = project(x, rows, columns, shares, scores, &pool, error);
    jk_pool_free(&pool);
    double total = status == JK_OK ? jk_dot(shares, shares, n) : 0;
    for (size_t k = 0; total > 0 && k < n; k++) {
        shares[k] *= shares[k] / total;
        fix_sign(scores + k, rows, n);
    }
    return status;
}
