/* Lines two power curves up: first over every shift in coarse bins, then ever finer near the best.
 */
#include <math.h>
#include <stdlib.h>

#include "energy/compare/reference.h"

enum {
    COARSE_BINS = 4096,
    MOST_BINS = 1 << 18,
    REFINEMENT = 4
};

typedef struct bins {
    double *power_w; /* NaN in a gap */
    long count;
} bins;

static double length_of(const jk_curve *curve)
{
    return curve->count ? jk_curve_time(curve, curve->count - 1) - jk_curve_time(curve, 0) : 0;
}

static bins bin(const jk_curve *curve, double bin_s)
{
    bins made = {.count = (long)(length_of(curve) / bin_s)};
    made.power_w = calloc((size_t)made.count + 1, sizeof *made.power_w);
    for (long i = 0; made.power_w && i < made.count; i++) {
        jk_interval time = {jk_curve_time(curve, 0) + (double)i * bin_s,
                            jk_curve_time(curve, 0) + (double)(i + 1) * bin_s};
        jk_tally tally = jk_curve_tally(curve, &time, 1);
        made.power_w[i] = tally.seen_s > bin_s / 2 ? tally.energy_j / tally.seen_s : NAN;
    }
    return made;
}

/* Pearson's, with b's first bin at a's bin `lag`. 0 unless half of the shorter one overlaps. */
static double correlation(bins a, bins b, long lag)
{
    double n = 0;
    double sum[2] = {0};
    double squares[2] = {0};
    double product = 0;
    for (long i = lag > 0 ? lag : 0; i < a.count && i - lag < b.count; i++) {
        double x = a.power_w[i];
        double y = b.power_w[i - lag];
        if (isnan(x + y))
            continue;
        n++;
        sum[0] += x;
        sum[1] += y;
        squares[0] += x * x;
        squares[1] += y * y;
        product += x * y;
    }
    double spread[2] = {n * squares[0] - sum[0] * sum[0], n * squares[1] - sum[1] * sum[1]};
    bool varies = spread[0] > 1e-10 * n * squares[0] && spread[1] > 1e-10 * n * squares[1];
    if (2 * n < (double)(a.count < b.count ? a.count : b.count) || n < 8 || !varies)
        return 0;
    return (n * product - sum[0] * sum[1]) / sqrt(spread[0] * spread[1]);
}

/* Looks within `reach_s` of the match so far. */
static bool search(const jk_curve *a, const jk_curve *b, double bin_s, double reach_s,
                   jk_match *match)
{
    bins first = bin(a, bin_s);
    bins second = bin(b, bin_s);
    double starts_s = jk_curve_time(a, 0) - jk_curve_time(b, 0);
    double centre = (match->shift_s - starts_s) / bin_s;
    double best = -INFINITY;
    bool allocated = first.power_w && second.power_w;
    long last = (long)fmin((double)first.count, centre + reach_s / bin_s);
    for (long lag = (long)fmax((double)-second.count, centre - reach_s / bin_s);
         allocated && lag <= last; lag++) {
        double shift_s = starts_s + (double)lag * bin_s;
        double found = correlation(first, second, lag);
        /* Of shifts that match equally, as a ramp's do, the smallest wins. */
        double merit = found - 1e-6 * fabs(shift_s) / (fabs(shift_s) + length_of(a));
        if (merit > best) {
            best = merit;
            match->shift_s = shift_s;
            match->correlation = found;
        }
    }
    if (allocated && fabs(starts_s) < length_of(a) + length_of(b))
        match->unshifted = correlation(first, second, lround(-starts_s / bin_s));
    free(first.power_w);
    free(second.power_w);
    return allocated;
}

bool jk_correlate(const jk_curve *a, const jk_curve *b, jk_match *match)
{
    *match = (jk_match){0};
    if (length_of(a) == 0 || length_of(b) == 0)
        return true;
    double longer_s = fmax(length_of(a), length_of(b));
    double finest_s = fmax(longer_s / MOST_BINS, fmin(a->step_s, b->step_s) / 8);
    double bin_s = longer_s / COARSE_BINS;
    bool allocated = search(a, b, bin_s, INFINITY, match);
    while (allocated && bin_s / REFINEMENT >= finest_s) {
        allocated = search(a, b, bin_s / REFINEMENT, 2 * bin_s, match);
        bin_s /= REFINEMENT;
    }
    return allocated;
}
