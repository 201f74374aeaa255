#include "energy/curves/scatter.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

void jk_neighbourhood_read(jk_neighbourhood *near, const jk_curve *curve, size_t first,
                           size_t count)
{
    near->first = first ? first - 1 : 0;
    near->count = first + count + (first + count < curve->count) - near->first;
    jk_curve_read(curve, near->first, near->count, near->time_s, near->power_w);
}

JK_VECTORISED static double scatter_of(const jk_neighbourhood *near, const jk_curve *curve)
{
    const double *time_s = near->time_s;
    const double *power_w = near->power_w;
    size_t end = near->count ? near->count - 1 : 0;
    double off_j[JK_CURVE_BLOCK + 1];
    for (size_t i = 1; i < end; i++)
        off_j[i] = (power_w[i] - (power_w[i - 1] + power_w[i + 1]) / 2) *
                   (time_s[i + 1] - time_s[i - 1]) / 2;
    bool broken = end > 0 && jk_curve_has_gap(curve, near->first, near->first + end);
    for (size_t i = 1; broken && i < end; i++)
        if (jk_curve_gap_before(curve, near->first + i) ||
            jk_curve_gap_before(curve, near->first + i + 1))
            off_j[i] = 0;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 1; i < end; i++)
        sum += off_j[i] * off_j[i];
    return sum;
}

double jk_neighbourhood_scatter(const jk_neighbourhood *near, const jk_curve *curve)
{
    /* The two neighbours' own noise adds half again. */
    return scatter_of(near, curve) / 1.5;
}

static double scatter_from(const jk_curve *curve, size_t first, size_t count)
{
    jk_neighbourhood near;
    jk_neighbourhood_read(&near, curve, first, count);
    return jk_neighbourhood_scatter(&near, curve);
}

double *jk_scatter_sums(const jk_curve *curve)
{
    size_t count = curve->count / JK_CURVE_BLOCK + 2;
    double *sums = calloc(count, sizeof *sums);
    if (sums && curve->view)
        return memcpy(sums, curve->block_scatter_j2, count * sizeof *sums);
    for (size_t block = 0, first = 0; sums && first < curve->count;
         block++, first += JK_CURVE_BLOCK)
        sums[block + 1] =
            sums[block] + scatter_from(curve, first, jk_block_of(first, curve->count));
    return sums;
}

double jk_scatter_over(const jk_curve *curve, const double *sums, jk_interval time)
{
    size_t first = jk_curve_find(curve, time.start_s);
    size_t end = jk_curve_find(curve, time.end_s);
    if (end - first <= JK_CURVE_BLOCK)
        return end > first ? scatter_from(curve, first, end - first) : 0;
    size_t head = (JK_CURVE_BLOCK - first % JK_CURVE_BLOCK) % JK_CURVE_BLOCK;
    size_t tail = end % JK_CURVE_BLOCK;
    return scatter_from(curve, first, head) + scatter_from(curve, end - tail, tail) +
           (sums[end / JK_CURVE_BLOCK] - sums[(first + head) / JK_CURVE_BLOCK]);
}
