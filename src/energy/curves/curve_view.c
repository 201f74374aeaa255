/* A curve that is not stored: its gaps, and the one pass that sums each block of it. */
#include <math.h>
#include <stdlib.h>

#include "base/bisect.h"
#include "base/thread.h"
#include "base/vector.h"
#include "energy/curves/scatter.h"

enum {
    PART_BLOCKS = JK_LONG_CURVE / JK_CURVE_BLOCK / 2
};

typedef struct pass {
    const jk_curve *curve;
    size_t blocks;
    double longest_s;
} pass;

bool jk_curve_add_gap(jk_curve *curve, size_t point)
{
    double length_s = jk_curve_time(curve, point) - jk_curve_time(curve, point - 1);
    double before_s = jk_curve_gaps_s(curve);
    return length_s == 0 || JK_PUSH(curve->gaps, (jk_curve_gap){point, before_s + length_s});
}

size_t jk_curve_gaps_before(const jk_curve *curve, size_t point)
{
    size_t gap = 0;
    JK_BISECT(gap, curve->gaps.count, curve->gaps.items[gap].point <= point);
    return gap;
}

void jk_curve_close_gaps(const jk_curve *curve, size_t first, size_t count, double *time_s)
{
    for (size_t gap = jk_curve_gaps_before(curve, first);
         gap < curve->gaps.count && curve->gaps.items[gap].point < first + count; gap++) {
        size_t after = curve->gaps.items[gap].point - first;
        double length_s = time_s[after] - time_s[after - 1];
        for (size_t i = after; i < count; i++)
            time_s[i] -= length_s;
    }
}

/* Notes its peak, and in the next block's place its own sums. Its energy is NaN if it is not whole.
 */
JK_VECTORISED static void sum_block(const jk_curve *curve, size_t block, double longest_s)
{
    jk_neighbourhood near;
    size_t first = block * JK_CURVE_BLOCK;
    size_t own = jk_block_of(first, curve->count);
    jk_neighbourhood_read(&near, curve, first, own);
    jk_curve_close_gaps(curve, near.first, near.count, near.time_s);
    /* From its first point to the next block's, where the last step ends. */
    size_t count = near.count - (first - near.first);
    const double *time_s = near.time_s + (first - near.first);
    const double *power_w = near.power_w + (first - near.first);
    const double *start_w = power_w + curve->stepped;
    double peak_w = power_w[0];
    double step_s = 0;
    double twice_j = 0;
#pragma omp simd reduction(max : peak_w, step_s) reduction(+ : twice_j)
    for (size_t i = 1; i < count; i++) {
        double own_s = time_s[i] - time_s[i - 1];
        peak_w = power_w[i - 1] > peak_w ? power_w[i - 1] : peak_w;
        step_s = own_s > step_s ? own_s : step_s;
        twice_j += (power_w[i] + start_w[i - 1]) * own_s;
    }
    bool whole = isfinite(twice_j + power_w[0]) && step_s <= longest_s;
    curve->block_peak_w[block] = fmax(peak_w, power_w[own - 1]);
    curve->block_energy_j[block + 1] = whole ? twice_j / 2 : NAN;
    curve->block_scatter_j2[block + 1] = jk_neighbourhood_scatter(&near, curve);
}

static void sum_part(void *context, size_t part)
{
    const pass *own = context;
    size_t end = (part + 1) * PART_BLOCKS;
    for (size_t block = part * PART_BLOCKS; block < end && block < own->blocks; block++)
        sum_block(own->curve, block, own->longest_s);
}

bool jk_curve_sum_blocks(jk_curve *curve, double longest_s, bool *whole)
{
    pass own = {curve, (curve->count + JK_CURVE_BLOCK - 1) / JK_CURVE_BLOCK, longest_s};
    size_t count = curve->count / JK_CURVE_BLOCK + 2;
    curve->block_peak_w = calloc(count, sizeof(double));
    curve->block_energy_j = calloc(count, sizeof(double));
    curve->block_scatter_j2 = calloc(count, sizeof(double));
    if (!curve->block_peak_w || !curve->block_energy_j || !curve->block_scatter_j2)
        return false;
    jk_run_parts(sum_part, &own, (own.blocks + PART_BLOCKS - 1) / PART_BLOCKS);
    for (size_t block = 1; block < count; block++) {
        curve->block_energy_j[block] += curve->block_energy_j[block - 1];
        curve->block_scatter_j2[block] += curve->block_scatter_j2[block - 1];
    }
    *whole = !isnan(curve->block_energy_j[count - 1]);
    return true;
}
