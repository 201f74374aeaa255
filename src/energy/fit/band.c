#include "energy/fit/band.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

static size_t padded(size_t count)
{
    return (count + JK_BAND_PAD - 1) / JK_BAND_PAD * JK_BAND_PAD;
}

/* Aligned, so that no group lies across two cache lines. */
static double *allocate(size_t count)
{
    return aligned_alloc(sizeof(jk_group), padded(count + 1) * sizeof(double));
}

bool jk_band_open(jk_band *band, size_t count, size_t shared)
{
    *band = (jk_band){count, shared, .stride = padded(shared + 1), .scale.rest = 1};
    band->height = calloc(count + 1, sizeof *band->height);
    band->start = calloc(count + 1, sizeof *band->start);
    band->border = allocate(count * band->stride);
    return band->height && band->start && band->border;
}

void jk_band_touch(jk_band *band, size_t first, size_t count)
{
    if (count > band->height[first])
        band->height[first] = (uint16_t)count;
}

bool jk_band_shape(jk_band *band)
{
    for (size_t i = 0; i < band->count; i++) {
        jk_band_touch(band, i, i && band->height[i - 1] > 1 ? band->height[i - 1] - 1U : 1);
        band->start[i + 1] = band->start[i] + padded(band->height[i]);
    }
    band->lower = allocate(band->start[band->count]);
    if (band->lower)
        jk_band_clear(band);
    return band->lower != NULL;
}

void jk_band_clear(jk_band *band)
{
    memset(band->lower, 0, band->start[band->count] * sizeof *band->lower);
    memset(band->border, 0, band->count * band->stride * sizeof *band->border);
    memset(band->corner, 0, sizeof band->corner);
    band->scale = (jk_log_product){.rest = 1};
}

void jk_band_free(jk_band *band)
{
    free(band->height);
    free(band->start);
    free(band->lower);
    free(band->border);
    *band = (jk_band){0};
}

static inline void multiply(jk_log_product *product, double factor)
{
    product->rest *= factor;
    if (product->rest < 1e-100 || product->rest > 1e100)
        *product = (jk_log_product){product->log + log(product->rest), 1};
}

/* Goes on to the end of the padding. */
static inline void add_scaled(double *restrict to, const double *restrict from, double scale,
                              size_t count)
{
    for (size_t i = 0; i < count; i += JK_BAND_PAD)
        *(jk_group *)(to + i) += scale * *(const jk_group *)(from + i);
}

/* Adds scale x v v' to the whole system, for a v that is `near` from unknown `first` on and `far`
 * in the border. Both are padded. */
JK_VECTORISED static void add_outer(jk_band *band, size_t first, size_t count, const double *near,
                                    const double *far, double scale)
{
    for (size_t i = 0; i < count; i++) {
        add_scaled(band->lower + band->start[first + i], near + i, scale * near[i], count - i);
        add_scaled(band->border + (first + i) * band->stride, far, scale * near[i], band->stride);
    }
    for (size_t k = 0; k <= band->shared; k++)
        if (far[k] != 0)
            add_scaled(band->corner[k], far, scale * far[k], k + 1);
}

/* A short row with no shared weights, as most are, is not worth copying and padding. */
static void add_short(jk_band *band, const jk_row *row, double weight)
{
    for (size_t i = 0; i < row->count; i++) {
        double own = weight * row->weights[i];
        double *column = band->lower + band->start[row->first + i];
        for (size_t j = i; j < row->count; j++)
            column[j - i] += own * row->weights[j];
        band->border[(row->first + i) * band->stride + band->shared] += own * row->target;
    }
    band->corner[band->shared][band->shared] += weight * row->target * row->target;
}

void jk_band_add(jk_band *band, const jk_row *row)
{
    double weight = 1 / (row->stdev * row->stdev);
    multiply(&band->scale, row->stdev);
    if (!row->shared_weights && row->count < JK_BAND_PAD) {
        add_short(band, row, weight);
        return;
    }
    double near[JK_LONGEST_ROW + JK_BAND_PAD];
    double far[JK_MOST_SHARED + JK_BAND_PAD];
    for (size_t i = 0; i < row->count + JK_BAND_PAD; i++)
        near[i] = i < row->count ? row->weights[i] : 0;
    for (size_t k = 0; k < band->stride; k++)
        far[k] = k < band->shared && row->shared_weights ? row->shared_weights[k] : 0;
    far[band->shared] = row->target;
    add_outer(band, row->first, row->count, near, far, weight);
}

/* Each column is scaled, and then taken from those that follow. The right side goes along. */
JK_VECTORISED static void factorise_band(jk_band *band)
{
    double near[JK_LONGEST_ROW + JK_BAND_PAD];
    for (size_t i = 0; i < band->count; i++) {
        double *column = band->lower + band->start[i];
        double *far = band->border + i * band->stride;
        size_t below = band->height[i] - 1U;
        double root = sqrt(column[0]);
        double inverse = 1 / root;
        multiply(&band->scale, root);
        column[0] = inverse;
        for (size_t j = 0; j < below; j++)
            near[j] = column[j + 1] *= inverse;
        memset(near + below, 0, JK_BAND_PAD * sizeof *near);
        /* A trail that decays for ever would reach denormal numbers, which are very slow. */
        for (size_t k = 0; k < band->stride; k++)
            far[k] = inverse * (fabs(far[k]) < 1e-100 ? 0 : far[k]);
        add_outer(band, i + 1, below, near, far, -1);
    }
}

static void factorise_corner(jk_band *band)
{
    for (size_t k = 0; k < band->shared; k++) {
        double root = sqrt(band->corner[k][k]);
        multiply(&band->scale, root);
        band->corner[k][k] = 1 / root;
        for (size_t i = k + 1; i <= band->shared; i++) {
            band->corner[i][k] /= root;
            for (size_t j = k + 1; j <= i; j++)
                band->corner[i][j] -= band->corner[i][k] * band->corner[j][k];
        }
    }
}

/* Four sums at once, in an order that is the same on every CPU. */
static inline double dot(const double *a, const double *b, size_t count)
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

static void substitute(const jk_band *band, double *solution)
{
    double *shared = solution + band->count;
    for (size_t k = band->shared; k-- > 0;) {
        shared[k] = band->corner[band->shared][k];
        for (size_t j = k + 1; j < band->shared; j++)
            shared[k] -= band->corner[j][k] * shared[j];
        shared[k] *= band->corner[k][k];
    }
    for (size_t i = band->count; i-- > 0;) {
        const double *column = band->lower + band->start[i];
        const double *far = band->border + i * band->stride;
        solution[i] = column[0] * (far[band->shared] - dot(far, shared, band->shared) -
                                   dot(column + 1, solution + i + 1, band->height[i] - 1U));
    }
}

double jk_band_solve(jk_band *band, double *solution)
{
    factorise_band(band);
    factorise_corner(band);
    substitute(band, solution);
    double cost = jk_band_squares(band) + 2 * (band->scale.log + log(band->scale.rest));
    return isfinite(cost) ? cost : INFINITY;
}
