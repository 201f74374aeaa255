#include "model/numeric/gram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/numeric/regression.h"

/* A column is dependent when less than this share of its square is its own. */
#define OWN_SHARE 1e-12

struct jk_gram_solver {
    const double *gram;
    size_t n;
    size_t used;     /* columns in the fit */
    size_t *members; /* which they are, in the order that they joined */
    double *factor;  /* their Cholesky factor, n to a row */
    double *along;   /* y along each of the factor's directions */
    double *trial;   /* the members' free solution */
    bool *barred;    /* a member, or a column that could not join at this step */
    double room[];
};

jk_gram_solver *jk_gram_solver_new(size_t most_columns)
{
    size_t n = most_columns;
    jk_gram_solver *solver = malloc(sizeof *solver + (n * n + 4 * n) * sizeof(double));
    if (!solver)
        return NULL;
    solver->factor = solver->room;
    solver->along = solver->factor + n * n;
    solver->trial = solver->along + n;
    solver->members = (size_t *)(solver->trial + n);
    solver->barred = (bool *)(solver->trial + 2 * n);
    return solver;
}

void jk_gram_mirror(double *gram, size_t order)
{
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < i; j++)
            gram[j * order + i] = gram[i * order + j];
}

/* Extends the factor by a column, unless it depends on the members. */
static bool join(jk_gram_solver *s, size_t column)
{
    const double *products = s->gram + column * (s->n + 1);
    double *row = s->factor + s->used * s->n;
    for (size_t k = 0; k < s->used; k++) {
        const double *above = s->factor + k * s->n;
        row[k] = (products[s->members[k]] - jk_dot(row, above, k)) / above[k];
    }
    double own = products[column] - jk_dot(row, row, s->used);
    if (!(own > OWN_SHARE * fabs(products[column])))
        return false;
    row[s->used] = sqrt(own);
    s->along[s->used] = (products[s->n] - jk_dot(row, s->along, s->used)) / row[s->used];
    s->members[s->used++] = column;
    return true;
}

static void solve_members(jk_gram_solver *s)
{
    for (size_t k = s->used; k-- > 0;) {
        double rest = s->along[k];
        for (size_t i = k + 1; i < s->used; i++)
            rest -= s->factor[i * s->n + k] * s->trial[i];
        s->trial[k] = rest / s->factor[k * s->n + k];
    }
}

/* The column outside the fit that would lower the error fastest, or n if none would. */
static size_t steepest(const jk_gram_solver *s, const double *b)
{
    size_t order = s->n + 1, best = s->n;
    double most = 1e-13 * sqrt(fabs(s->gram[order * order - 1]));
    for (size_t j = 0; j < s->n; j++) {
        const double *products = s->gram + j * order;
        if (s->barred[j] || !(products[j] > 0))
            continue;
        double slope = (products[s->n] - jk_dot(products, b, s->n)) / sqrt(products[j]);
        if (slope > most) {
            most = slope;
            best = j;
        }
    }
    return best;
}

/* Moves b towards the trial until a coefficient reaches zero, and drops that one. True if it got
 * all the way. */
static bool advance(jk_gram_solver *s, double *b)
{
    double step = 1;
    size_t count = s->used, leaving = count;
    for (size_t k = 0; k < count; k++) {
        double now = b[s->members[k]];
        if (s->trial[k] < 0 && now / (now - s->trial[k]) <= step) {
            step = now / (now - s->trial[k]);
            leaving = k;
        }
    }
    for (size_t k = 0; k < count; k++)
        b[s->members[k]] += step * (s->trial[k] - b[s->members[k]]);
    if (leaving == count)
        return true;
    s->used = 0;
    for (size_t k = 0; k < count; k++) {
        size_t column = s->members[k];
        if (k == leaving || b[column] <= 0 || !join(s, column))
            b[column] = 0;
    }
    return false;
}

/* Lawson and Hanson's active set method. */
static void solve_non_negative(jk_gram_solver *s, double *b)
{
    memset(s->barred, 0, s->n * sizeof *s->barred);
    for (size_t steps = 0; steps < 10 * s->n;) {
        size_t column = steepest(s, b);
        if (column == s->n)
            return;
        s->barred[column] = true;
        if (!join(s, column))
            continue;
        if (s->along[s->used - 1] <= 0) { /* its slope was rounding */
            s->used--;
            continue;
        }
        do
            solve_members(s);
        while (!advance(s, b));
        for (size_t j = 0; j < s->n; j++)
            s->barred[j] = b[j] > 0;
        steps++;
    }
}

double jk_gram_solve(jk_gram_solver *solver, const double *gram, size_t columns, bool non_negative,
                     double *coefficients)
{
    solver->gram = gram;
    solver->n = columns;
    solver->used = 0;
    memset(coefficients, 0, columns * sizeof *coefficients);
    if (non_negative) {
        solve_non_negative(solver, coefficients);
    } else {
        for (size_t j = 0; j < columns; j++)
            join(solver, j);
        solve_members(solver);
        for (size_t k = 0; k < solver->used; k++)
            coefficients[solver->members[k]] = solver->trial[k];
    }
    double total = gram[(columns + 1) * (columns + 1) - 1];
    return fmax(0, total - jk_dot(solver->along, solver->along, solver->used));
}

void jk_gram_own_shares(jk_gram_solver *solver, const double *gram, size_t columns, double *shares)
{
    solver->gram = gram;
    solver->n = columns;
    solver->used = 0;
    for (size_t j = 0; j < columns; j++) {
        double own = join(solver, j) ? solver->factor[(solver->used - 1) * (columns + 1)] : 0;
        shares[j] = own > 0 ? own * own / gram[j * (columns + 2)] : 0;
    }
}
