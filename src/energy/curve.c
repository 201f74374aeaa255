#include "energy/curve.h"

#include <math.h>
#include <stdlib.h>

/* Peaks are kept for each block of points, so that a long region need not look at every point. */
enum {
    BLOCK = 256
};

bool jk_curve_reserve(jk_curve *curve, size_t capacity)
{
    double **arrays[] = {&curve->time_s, &curve->power_w, &curve->energy_j, &curve->gap_s};
    bool allocated = (curve->block_peak_w = calloc(capacity / BLOCK + 1, sizeof(double))) != NULL;
    for (size_t i = 0; i < 4; i++)
        allocated &= (*arrays[i] = calloc(capacity + 1, sizeof(double))) != NULL;
    return allocated;
}

void jk_curve_free(jk_curve *curve)
{
    free(curve->time_s);
    free(curve->power_w);
    free(curve->energy_j);
    free(curve->gap_s);
    free(curve->block_peak_w);
    *curve = (jk_curve){0};
}

static void add_point(jk_curve *curve, double time_s, double power_w, double energy_j, bool gap)
{
    size_t i = curve->count++;
    curve->time_s[i] = time_s;
    curve->power_w[i] = power_w;
    if (i == 0)
        return;
    curve->energy_j[i] = curve->energy_j[i - 1] + (gap ? 0 : energy_j);
    /* Pages that are never written cost no memory, and most curves have no gap. */
    if (gap || curve->gap_s[i - 1] > 0)
        curve->gap_s[i] = curve->gap_s[i - 1] + (gap ? time_s - curve->time_s[i - 1] : 0);
}

void jk_curve_add(jk_curve *curve, double time_s, double power_w, bool after_gap)
{
    size_t last = curve->count ? curve->count - 1 : 0;
    double mean_w = curve->stepped ? power_w : (power_w + curve->power_w[last]) / 2;
    add_point(curve, time_s, power_w, mean_w * (time_s - curve->time_s[last]), after_gap);
}

void jk_curve_add_energy(jk_curve *curve, double time_s, double energy_j, bool after_gap)
{
    double length_s = curve->count ? time_s - curve->time_s[curve->count - 1] : 0;
    if (curve->count && length_s == 0)
        curve->energy_j[curve->count - 1] += after_gap ? 0 : energy_j;
    else
        add_point(curve, time_s, length_s > 0 ? energy_j / length_s : 0, energy_j, after_gap);
}

size_t jk_curve_stretch_end(const jk_curve *curve, size_t first)
{
    size_t end = first + 1;
    while (end < curve->count && !jk_curve_gap_before(curve, end))
        end++;
    return end;
}

void jk_curve_finish(jk_curve *curve)
{
    /* A stretch's first step has no time before it, and so takes the power that follows. */
    for (size_t i = 0; curve->stepped && i < curve->count; i++)
        if (jk_curve_gap_before(curve, i))
            curve->power_w[i] = i + 1 < curve->count && !jk_curve_gap_before(curve, i + 1)
                                    ? curve->power_w[i + 1]
                                    : NAN;
    for (size_t i = 0; i < curve->count; i++) {
        double *peak = &curve->block_peak_w[i / BLOCK];
        if (i % BLOCK == 0 || curve->power_w[i] > *peak || isnan(*peak))
            *peak = curve->power_w[i];
    }
}

bool jk_curve_scale(const jk_curve *curve, double gain, double offset_w, jk_curve *scaled)
{
    *scaled = (jk_curve){.stepped = curve->stepped, .step_s = curve->step_s};
    if (!jk_curve_reserve(scaled, curve->count))
        return false;
    for (size_t i = 0; i < curve->count; i++) {
        size_t before = i ? i - 1 : 0;
        double energy_j = gain * (curve->energy_j[i] - curve->energy_j[before]) +
                          offset_w * (curve->time_s[i] - curve->time_s[before]);
        add_point(scaled, curve->time_s[i], gain * curve->power_w[i] + offset_w, energy_j,
                  jk_curve_gap_before(curve, i));
    }
    jk_curve_finish(scaled);
    return true;
}

size_t jk_curve_find(const jk_curve *curve, double time_s)
{
    size_t low = 0;
    for (size_t high = curve->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (curve->time_s[middle] < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The curve at a time within it. */
typedef struct place {
    size_t next; /* the first point at or after it */
    double power_w;
    double energy_j;
    double gap_s;
} place;

static place place_at(const jk_curve *curve, double time_s)
{
    size_t i = jk_curve_find(curve, time_s);
    place at = {i, curve->power_w[i], curve->energy_j[i], curve->gap_s[i]};
    double before_s = curve->time_s[i] - time_s;
    if (before_s == 0)
        return at;
    double fraction = before_s / (curve->time_s[i] - curve->time_s[i - 1]);
    if (jk_curve_gap_before(curve, i)) {
        at.power_w = NAN;
        at.gap_s -= before_s;
    } else if (curve->stepped) {
        at.energy_j -= fraction * (curve->energy_j[i] - curve->energy_j[i - 1]);
    } else {
        at.power_w -= fraction * (curve->power_w[i] - curve->power_w[i - 1]);
        at.energy_j -= before_s * (at.power_w + curve->power_w[i]) / 2;
    }
    return at;
}

static double within(const jk_curve *curve, double time_s)
{
    return fmin(fmax(time_s, curve->time_s[0]), curve->time_s[curve->count - 1]);
}

double jk_curve_power_at(const jk_curve *curve, double time_s)
{
    return curve->count && within(curve, time_s) == time_s ? place_at(curve, time_s).power_w : NAN;
}

double jk_curve_energy_at(const jk_curve *curve, double time_s)
{
    return curve->count ? place_at(curve, within(curve, time_s)).energy_j : 0;
}

static double peak_of_points(const jk_curve *curve, size_t first, size_t end)
{
    double peak = NAN;
    for (size_t i = first; i < end;) {
        bool whole_block = i % BLOCK == 0 && i + BLOCK <= end;
        peak = fmax(peak, whole_block ? curve->block_peak_w[i / BLOCK] : curve->power_w[i]);
        i += whole_block ? BLOCK : 1;
    }
    return peak;
}

static void add_interval(const jk_curve *curve, jk_interval interval, jk_tally *tally)
{
    bool touches = curve->count && interval.end_s >= curve->time_s[0] &&
                   interval.start_s <= curve->time_s[curve->count - 1];
    double start_s = touches ? within(curve, interval.start_s) : 0;
    double end_s = touches ? within(curve, interval.end_s) : 0;
    tally->outside_s += interval.end_s - interval.start_s - (end_s - start_s);
    if (!touches)
        return;
    place start = place_at(curve, start_s);
    place end = place_at(curve, end_s);
    bool all_gap = start.next == end.next && (isnan(start.power_w) || isnan(end.power_w));
    double gap_s = all_gap ? end_s - start_s : end.gap_s - start.gap_s;
    tally->energy_j += end.energy_j - start.energy_j;
    tally->gap_s += gap_s;
    tally->seen_s += end_s - start_s - gap_s;
    /* A step that ends where the interval starts is not in it. */
    size_t first = start.next + (curve->stepped && curve->time_s[start.next] == start_s);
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
