#include "energy/curves/raw.h"

#include <math.h>

#include "trace/axis.h"

double jk_longest_step_s(const jk_series *series, double usual_s)
{
    /* Our own sampler may be held up for a moment, and then loses no more than any slow log. */
    return fmax(10 * fmax(usual_s, jk_seconds(series->period_ns)), series->polled ? 1 : 0);
}

/* Why the power between two good samples is not known, or NULL. */
static const char *gap_between(const jk_samples *samples, size_t before, size_t after)
{
    double longest_s =
        jk_longest_step_s(&samples->trace->series.items[samples->series], samples->step_s);
    size_t failed = after - before - 1;
    const char *recorded = jk_samples_gap(samples, before, after);
    if (recorded)
        return recorded;
    /* An amount that is lost cannot be had from its neighbours. */
    if (failed > (samples->kind == JK_KIND_AMOUNT ? 0U : 1U))
        return "readings failed";
    /* An amount covers all the time before it, however long. */
    if (samples->kind != JK_KIND_AMOUNT &&
        jk_seconds(samples->times_ns[after] - samples->times_ns[before]) > longest_s)
        return "no reading came for a long time";
    return NULL;
}

static void follow_readings(const jk_samples *samples, jk_curve *curve, jk_faults *faults)
{
    size_t last = JK_NO_INDEX;
    for (size_t i = 0; i < samples->count; i++) {
        double time_s = jk_axis_seconds(samples->trace, samples->times_ns[i]);
        double value = samples->values[i];
        /* The first mean or amount has no interval, and only says where the next one starts. */
        if (i == 0 && curve->stepped)
            value = 0;
        if (!isfinite(value)) {
            faults->bad_reads++;
            continue;
        }
        bool gap = last != JK_NO_INDEX && jk_faults_note_gap(faults, gap_between(samples, last, i));
        if (samples->kind == JK_KIND_AMOUNT)
            jk_curve_add_energy(curve, time_s, value, gap);
        else
            jk_curve_add(curve, time_s, value, gap);
        last = i;
    }
}

/* A counter moves in jumps, so the power over one very short step means nothing. The energies stay
 * exact; only the power that is shown is taken over a window. */
static void steady_power(jk_curve *curve)
{
    /* Half a nanosecond short, so that no span between two points ties with it. */
    double window_s = jk_snap_s(fmax(0.009, curve->step_s / 2)) - 0.5e-9;
    for (size_t first = 0, end = 0; first < curve->count; first = end) {
        end = jk_curve_stretch_end(curve, first);
        size_t from = first;
        size_t to = first;
        for (size_t i = first + 1; i < end; i++) {
            while (from + 1 < i && curve->time_s[i] - curve->time_s[from + 1] >= window_s)
                from++;
            while (to < i || (to + 1 < end && curve->time_s[to] - curve->time_s[from] < window_s))
                to++;
            curve->power_w[i] = (curve->energy_j[to] - curve->energy_j[from]) /
                                (curve->time_s[to] - curve->time_s[from]);
        }
    }
}

bool jk_raw_curve(const jk_samples *samples, double update_s, jk_curve *curve, jk_faults *faults)
{
    *curve = (jk_curve){.stepped = samples->kind != JK_KIND_INSTANT, .step_s = samples->step_s};
    if (!jk_curve_reserve(curve, samples->count))
        return false;
    if (samples->kind == JK_KIND_CUMULATIVE) {
        if (!jk_counter_curve(samples, update_s, curve, faults))
            return false;
        steady_power(curve);
    } else {
        follow_readings(samples, curve, faults);
    }
    jk_curve_finish(curve);
    return true;
}
