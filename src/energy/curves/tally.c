/* What a curve says of a time or a stretch of time. */
#include <math.h>

#include "energy/curves/curve.h"

/* Points come at a fairly steady rate, so the mean rate leads close to any time in a few jumps. */
static size_t guess_point(const jk_curve *curve, double time_s)
{
    enum {
        MOST_JUMPS = 4
    };
    jk_interval extent = jk_curve_extent(curve);
    double last = (double)(curve->count - 1);
    double per_s = last / (extent.end_s - extent.start_s);
    double ahead = (time_s - extent.start_s) * per_s;
    size_t point = 0;
    for (int jump = 0; jump < MOST_JUMPS && fabs(ahead) >= 2; jump++) {
        double to = (double)point + ahead;
        point = to <= 0 ? 0 : to >= last ? curve->count - 1 : (size_t)to;
        ahead = (time_s - jk_curve_time(curve, point)) * per_s;
    }
    return point;
}

size_t jk_curve_find(const jk_curve *curve, double time_s)
{
    if (curve->count == 0)
        return 0;
    /* Widens by doubling until the answer is from `low` to `high`, and then halves. */
    size_t low = guess_point(curve, time_s);
    size_t high = low;
    for (size_t reach = 1; high < curve->count && jk_curve_time(curve, high) < time_s; reach *= 2) {
        low = high + 1;
        high = reach < curve->count - high ? high + reach : curve->count;
    }
    for (size_t reach = 1; low > 0 && jk_curve_time(curve, low - 1) >= time_s; reach *= 2) {
        high = low - 1;
        low = reach < low ? low - reach : 0;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (jk_curve_time(curve, middle) < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double energy_to_point(const jk_curve *curve, size_t point)
{
    if (!curve->view)
        return curve->energy_j[point];
    double time_s[JK_CURVE_BLOCK];
    double power_w[JK_CURVE_BLOCK];
    size_t count = point % JK_CURVE_BLOCK + 1;
    jk_curve_read(curve, point + 1 - count, count, time_s, power_w);
    jk_curve_close_gaps(curve, point + 1 - count, count, time_s);
    return curve->block_energy_j[point / JK_CURVE_BLOCK] +
           jk_points_energy(curve->stepped, time_s, power_w, count);
}

/* A time within the curve. */
typedef struct place {
    size_t next;     /* the first point at or after it */
    double before_s; /* how long before that point */
    double fraction; /* of the step that this is */
    double power_w;
} place;

static place place_at(const jk_curve *curve, double time_s)
{
    size_t i = jk_curve_find(curve, time_s);
    double next_s = jk_curve_time(curve, i);
    place at = {i, next_s - time_s, 0, jk_curve_power(curve, i)};
    if (at.before_s == 0)
        return at;
    at.fraction = at.before_s / (next_s - jk_curve_time(curve, i - 1));
    if (jk_curve_gap_before(curve, i))
        at.power_w = NAN;
    else if (!curve->stepped)
        at.power_w -= at.fraction * (at.power_w - jk_curve_power(curve, i - 1));
    return at;
}

static bool in_gap(const jk_curve *curve, place at)
{
    return at.before_s > 0 && jk_curve_gap_before(curve, at.next);
}

static double energy_to(const jk_curve *curve, place at)
{
    double energy_j = energy_to_point(curve, at.next);
    if (at.before_s == 0 || in_gap(curve, at))
        return energy_j;
    if (curve->stepped)
        return energy_j - at.fraction * (energy_j - energy_to_point(curve, at.next - 1));
    return energy_j - at.before_s * (at.power_w + jk_curve_power(curve, at.next)) / 2;
}

static double gaps_to(const jk_curve *curve, place at)
{
    return jk_curve_gaps_until_s(curve, at.next) - (in_gap(curve, at) ? at.before_s : 0);
}

static double within(jk_interval extent, double time_s)
{
    return fmin(fmax(time_s, extent.start_s), extent.end_s);
}

double jk_curve_power_at(const jk_curve *curve, double time_s)
{
    bool inside = curve->count && within(jk_curve_extent(curve), time_s) == time_s;
    return inside ? place_at(curve, time_s).power_w : NAN;
}

void jk_curve_sample(const jk_curve *curve, const double *time_s, size_t count, double *power_w)
{
    double own_s[JK_CURVE_BLOCK + 2];
    double own_w[JK_CURVE_BLOCK + 2];
    for (size_t i = 0; i < count;) {
        size_t next = jk_curve_find(curve, time_s[i]);
        if (next == 0 || next == curve->count) {
            power_w[i] = jk_curve_power_at(curve, time_s[i]);
            i++;
            continue;
        }
        /* Enough points for all the times, if the curve is no denser than they are. */
        size_t first = next - 1;
        size_t read = count - i + 2 < curve->count - first ? count - i + 2 : curve->count - first;
        jk_curve_read(curve, first, read, own_s, own_w);
        bool gapless = !jk_curve_has_gap(curve, first, first + read - 1);
        for (size_t k = 1; i < count && time_s[i] <= own_s[read - 1]; i++) {
            while (own_s[k] < time_s[i])
                k++;
            double before_s = own_s[k] - time_s[i];
            power_w[i] = own_w[k];
            if (before_s > 0 && !gapless && jk_curve_gap_before(curve, first + k))
                power_w[i] = NAN;
            else if (before_s > 0 && !curve->stepped)
                power_w[i] -= before_s / (own_s[k] - own_s[k - 1]) * (own_w[k] - own_w[k - 1]);
        }
    }
}

double jk_curve_energy_at(const jk_curve *curve, double time_s)
{
    if (!curve->count)
        return 0;
    return energy_to(curve, place_at(curve, within(jk_curve_extent(curve), time_s)));
}

static double peak_of_points(const jk_curve *curve, size_t first, size_t end)
{
    double peak = NAN;
    for (size_t i = first, count = 0; i < end; i += count) {
        double power_w[JK_CURVE_BLOCK];
        count = JK_CURVE_BLOCK - i % JK_CURVE_BLOCK;
        count = count < end - i ? count : end - i;
        if (count == JK_CURVE_BLOCK) {
            peak = fmax(peak, curve->block_peak_w[i / JK_CURVE_BLOCK]);
            continue;
        }
        jk_curve_read(curve, i, count, NULL, power_w);
        for (size_t k = 0; k < count; k++)
            peak = power_w[k] > peak || isnan(peak) ? power_w[k] : peak;
    }
    return peak;
}

static void add_interval(const jk_curve *curve, jk_interval interval, jk_tally *tally)
{
    jk_interval extent = curve->count ? jk_curve_extent(curve) : (jk_interval){NAN, NAN};
    bool touches = interval.end_s >= extent.start_s && interval.start_s <= extent.end_s;
    double start_s = touches ? within(extent, interval.start_s) : 0;
    double end_s = touches ? within(extent, interval.end_s) : 0;
    tally->outside_s += interval.end_s - interval.start_s - (end_s - start_s);
    if (!touches)
        return;
    place start = place_at(curve, start_s);
    place end = place_at(curve, end_s);
    bool all_gap = start.next == end.next && (isnan(start.power_w) || isnan(end.power_w));
    double gap_s = all_gap ? end_s - start_s : gaps_to(curve, end) - gaps_to(curve, start);
    tally->energy_j += energy_to(curve, end) - energy_to(curve, start);
    tally->gap_s += gap_s;
    tally->seen_s += end_s - start_s - gap_s;
    /* A step that ends where the interval starts is not in it. */
    size_t first = start.next + (curve->stepped && start.before_s == 0);
    double peak = fmax(end.power_w, curve->stepped ? NAN : start.power_w);
    tally->peak_w = fmax(tally->peak_w, fmax(peak, peak_of_points(curve, first, end.next)));
}

jk_tally jk_curve_tally(const jk_curve *curve, const jk_interval *intervals, size_t count)
{
    jk_tally tally = {.peak_w = NAN};
    for (size_t i = 0; i < count; i++)
        add_interval(curve, intervals[i], &tally);
    return tally;
}
