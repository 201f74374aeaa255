#include "energy/fit/band.h"

#include <math.h>
#include <stdlib.h>

bool jk_band_open(jk_band *band, size_t count, size_t shared)
{
    *band = (jk_band){.count = count, .shared = shared};
    band->first = calloc(count + 1, sizeof *band->first);
    band->start = calloc(count + 1, sizeof *band->start);
    band->border = calloc(count * shared + 1, sizeof *band->border);
    band->right = calloc(count + shared + 1, sizeof *band->right);
    for (size_t i = 0; band->first && i < count; i++)
        band->first[i] = i;
    return band->first && band->start && band->border && band->right;
}

void jk_band_touch(jk_band *band, size_t first, size_t last)
{
    if (first < band->first[last])
        band->first[last] = first;
}

bool jk_band_shape(jk_band *band)
{
    for (size_t i = band->count; i-- > 1;)
        if (band->first[i] < band->first[i - 1])
            band->first[i - 1] = band->first[i];
    for (size_t i = 0; i < band->count; i++)
        band->start[i + 1] = band->start[i] + i - band->first[i] + 1;
    band->lower = calloc(band->start[band->count] + 1, sizeof *band->lower);
    return band->lower != NULL;
}

void jk_band_free(jk_band *band)
{
    free(band->first);
    free(band->start);
    free(band->lower);
    free(band->border);
    free(band->right);
    *band = (jk_band){0};
}

/* The entry of row i in column j. */
static double *entry(const jk_band *band, size_t i, size_t j)
{
    return band->lower + band->start[i] + (j - band->first[i]);
}

/* Four sums at once, which the compiler may not rearrange one sum into. */
static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_scaled(double *restrict to, const double *restrict from, double scale, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += scale * from[i];
}

void jk_band_add(jk_band *band, const jk_row *row)
{
    double weight = 1 / (row->stdev * row->stdev);
    band->squares += weight * row->target * row->target;
    band->log_stdevs += log(row->stdev);
    for (size_t i = 0; i < row->count; i++) {
        add_scaled(entry(band, row->first + i, row->first), row->weights, weight * row->weights[i],
                   i + 1);
        band->right[row->first + i] += weight * row->weights[i] * row->target;
    }
    for (size_t k = 0; row->shared_weights && k < band->shared; k++) {
        double own = weight * row->shared_weights[k];
        if (own == 0)
            continue;
        add_scaled(band->border + k * band->count + row->first, row->weights, own, row->count);
        add_scaled(band->corner[k], row->shared_weights, own, band->shared);
        band->right[band->count + k] += own * row->target;
    }
}

/* Returns the log of the factor's determinant, or NaN. */
static double factorise_band(jk_band *band)
{
    double log_determinant = 0;
    for (size_t i = 0; i < band->count; i++) {
        size_t first = band->first[i];
        double *row = entry(band, i, first);
        for (size_t j = first; j < i; j++)
            row[j - first] =
                (row[j - first] - dot(row, entry(band, j, first), j - first)) / *entry(band, j, j);
        row[i - first] = sqrt(row[i - first] - dot(row, row, i - first));
        log_determinant += log(row[i - first]);
    }
    return log_determinant;
}

static void solve_forward(const jk_band *band, double *vector)
{
    for (size_t i = 0; i < band->count; i++) {
        size_t first = band->first[i];
        vector[i] = (vector[i] - dot(entry(band, i, first), vector + first, i - first)) /
                    *entry(band, i, i);
        /* A trail that decays for ever would reach denormal numbers, which are very slow. */
        vector[i] = fabs(vector[i]) < 1e-100 ? 0 : vector[i];
    }
}

/* The Schur complement, factorised in its lower half, and the right side carried through it. */
static double factorise_corner(jk_band *band)
{
    double log_determinant = 0;
    double *right = band->right + band->count;
    for (size_t k = 0; k < band->shared; k++) {
        double *column = band->border + k * band->count;
        solve_forward(band, column);
        for (size_t j = 0; j <= k; j++) {
            double rest = band->corner[k][j] -
                          dot(column, band->border + j * band->count, band->count) -
                          dot(band->corner[k], band->corner[j], j);
            band->corner[k][j] = j < k ? rest / band->corner[j][j] : sqrt(rest);
        }
        right[k] =
            (right[k] - dot(column, band->right, band->count) - dot(band->corner[k], right, k)) /
            band->corner[k][k];
        log_determinant += log(band->corner[k][k]);
    }
    return log_determinant;
}

void jk_band_draw(const jk_band *band, double *noise)
{
    double *shared = noise + band->count;
    for (size_t k = band->shared; k-- > 0;) {
        shared[k] /= band->corner[k][k];
        add_scaled(shared, band->corner[k], -shared[k], k);
        add_scaled(noise, band->border + k * band->count, -shared[k], band->count);
    }
    for (size_t i = band->count; i-- > 0;) {
        size_t first = band->first[i];
        noise[i] /= *entry(band, i, i);
        add_scaled(noise + first, entry(band, i, first), -noise[i], i - first);
    }
}

double jk_band_solve(jk_band *band, double *solution)
{
    size_t all = band->count + band->shared;
    double log_determinant = factorise_band(band);
    solve_forward(band, band->right);
    log_determinant += factorise_corner(band);
    band->squares -= dot(band->right, band->right, all);
    for (size_t i = 0; i < all; i++)
        solution[i] = band->right[i];
    jk_band_draw(band, solution);
    double cost = band->squares + 2 * (log_determinant + band->log_stdevs);
    return isfinite(cost) ? cost : INFINITY;
}
