#include "model/numeric/regression.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/numeric/gram.h"
#include "model/numeric/lapack.h"

/* The rows boiled down to the triangle of [X y], which has the same solutions. */
typedef struct reduced {
    size_t n;      /* columns of X */
    double *r;     /* (n + 1)^2, by columns, each of length 1 or 0 but for y's */
    double *scale; /* what each column was multiplied by */
    double *u, *s, *vt;
} reduced;

static jk_status reduce(const jk_regression *problem, reduced *to, jk_error **error)
{
    size_t rows = problem->rows, n = to->n;
    double *a = malloc((rows * (n + 1) + 1) * sizeof *a);
    if (!a)
        return jk_fail_memory(error);
    bool finite = true;
    for (size_t i = 0; i < rows; i++) {
        double root = problem->weights ? sqrt(problem->weights[i]) : 1;
        for (size_t j = 0; j <= n; j++) {
            a[j * rows + i] = root * (j < n ? problem->x[i * n + j] : problem->y[i]);
            finite &= fabs(a[j * rows + i]) < 1e140; /* its square must be a number too */
        }
    }
    jk_status status = finite ? jk_triangle_of(a, rows, n + 1, to->r, error)
                              : jk_fail(error, JK_ERROR_INPUT, NULL,
                                        "cannot fit a value that is missing or absurdly large");
    free(a);
    for (size_t j = 0; j < n && status == JK_OK; j++) {
        double *column = to->r + j * (n + 1);
        double length = sqrt(jk_dot(column, column, n));
        to->scale[j] = length > 1e-140 ? 1 / length : 0;
        for (size_t i = 0; i < n; i++)
            to->u[j * n + i] = column[i] *= to->scale[j];
    }
    return status;
}

static void solve_freely(const reduced *from, size_t rank, double *b)
{
    size_t n = from->n;
    const double *y = from->r + n * (n + 1);
    memset(b, 0, n * sizeof *b);
    for (size_t k = 0; k < rank; k++) {
        double along = jk_dot(from->u + k * n, y, n) / from->s[k];
        for (size_t j = 0; j < n; j++)
            b[j] += along * from->vt[j * n + k];
    }
}

static jk_status solve_non_negative(const reduced *from, double *b, jk_error **error)
{
    size_t order = from->n + 1;
    double *gram = malloc(order * order * sizeof *gram);
    jk_gram_solver *solver = jk_gram_solver_new(from->n);
    bool room = gram && solver;
    if (room) {
        for (size_t i = 0; i < order; i++)
            for (size_t j = 0; j < order; j++)
                gram[i * order + j] = jk_dot(from->r + i * order, from->r + j * order, order);
        jk_gram_solve(solver, gram, from->n, true, b);
    }
    free(gram);
    free(solver);
    return room ? JK_OK : jk_fail_memory(error);
}

static double squares_left(const reduced *from, const double *b)
{
    size_t order = from->n + 1;
    double sum = 0;
    for (size_t i = 0; i < order; i++) {
        double residual = from->r[from->n * order + i];
        for (size_t j = i; j < from->n; j++)
            residual -= from->r[j * order + i] * b[j];
        sum += residual * residual;
    }
    return sum;
}

static void invert(const reduced *from, size_t rank, double *inverse)
{
    size_t n = from->n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t k = 0; k < rank; k++)
                sum += from->vt[i * n + k] * from->vt[j * n + k] / (from->s[k] * from->s[k]);
            inverse[i * n + j] = sum * from->scale[i] * from->scale[j];
        }
}

static jk_status solve(const jk_regression *problem, reduced *work, jk_solution *solution,
                       jk_error **error)
{
    size_t n = work->n, rank = 0;
    JK_TRY(reduce(problem, work, error));
    JK_TRY(jk_singular_values(work->u, n, work->s, work->vt, error));
    /* As numpy cuts, but never so fine that the rounding of a few rows passes for a direction. */
    double noise = DBL_EPSILON * fmax(100, (double)(problem->rows > n ? problem->rows : n));
    while (rank < n && work->s[rank] > noise * work->s[0])
        rank++;
    if (problem->non_negative)
        JK_TRY(solve_non_negative(work, solution->coefficients, error));
    else
        solve_freely(work, rank, solution->coefficients);
    solution->rank = rank;
    solution->condition = rank ? work->s[0] / work->s[rank - 1] : 1;
    solution->squares = squares_left(work, solution->coefficients);
    for (size_t j = 0; j < n; j++)
        solution->coefficients[j] =
            work->scale[j] > 0 ? solution->coefficients[j] * work->scale[j] : 0;
    if (solution->inverse)
        invert(work, rank, solution->inverse);
    return JK_OK;
}

jk_status jk_regress(const jk_regression *problem, jk_solution *solution, jk_error **error)
{
    size_t n = problem->columns, square = (n + 1) * (n + 1);
    double *room = calloc(3 * square + 2 * n, sizeof *room);
    if (!room)
        return jk_fail_memory(error);
    reduced work = {.n = n,
                    .r = room,
                    .u = room + square,
                    .vt = room + 2 * square,
                    .s = room + 3 * square,
                    .scale = room + 3 * square + n};
    jk_status status = solve(problem, &work, solution, error);
    free(room);
    return status;
}
