/* Energy counters wrap, reset, return a stray value, and move only now and then. */
#include <math.h>

#include "energy/curves/raw.h"
#include "trace/axis.h"

typedef struct walk {
    const jk_samples *samples;
    size_t last;      /* the latest good sample */
    double changed_s; /* when the value last moved */
    double usual_w;
} walk;

static double time_of(const jk_samples *samples, size_t i)
{
    return jk_axis_seconds(samples->trace, samples->times_ns[i]);
}

/* The mean power over the steps that are too short to hide a whole lap. */
static double usual_power(const jk_samples *samples)
{
    double wrap = samples->channel->wrap;
    double energy_j = 0;
    double time_s = 0;
    for (size_t i = 1; i < samples->count && wrap > 0; i++) {
        double rise = samples->values[i] - samples->values[i - 1];
        double step_s = jk_seconds(samples->times_ns[i] - samples->times_ns[i - 1]);
        if (rise >= 0 && step_s * JK_MOST_DEVICE_W < wrap) {
            energy_j += rise;
            time_s += step_s;
        }
    }
    return time_s > 0 ? energy_j / time_s : JK_MOST_DEVICE_W / 2;
}

/* The energy from the last good sample to sample i, or NaN if no device could have drawn it. */
static double believable_rise(const walk *state, size_t i)
{
    const jk_samples *samples = state->samples;
    double before = samples->values[state->last];
    double rise = samples->values[i] - before;
    double wrap = samples->channel->wrap;
    /* A counter that stood still has been saving up since it last moved. */
    double since_s = time_of(samples, i) - state->changed_s + 0.002;
    double most_w = fmax(JK_MOST_DEVICE_W, 2 * samples->channel->limit_w);
    if (rise < 0)
        return before <= wrap && rise + wrap <= most_w * since_s ? rise + wrap : NAN;
    /* A log may be of a whole rack, and an estimate is whatever it was told to be. */
    bool bounded = samples->polled && !samples->derived;
    return !bounded || rise <= 5 * most_w * fmax(since_s, 1) ? rise : NAN;
}

/* One wild value, after which the counter goes on from where it was. */
static bool is_stray(const walk *state, size_t i)
{
    const jk_samples *samples = state->samples;
    if (!isfinite(samples->values[i]))
        return true;
    if (state->last == JK_NO_INDEX || i + 1 == samples->count)
        return false;
    bool resumes = samples->values[i + 1] >= samples->values[state->last] &&
                   !isnan(believable_rise(state, i + 1));
    return resumes && isnan(believable_rise(state, i));
}

static const char *gap_before(const walk *state, size_t i, double rise)
{
    const jk_samples *samples = state->samples;
    const char *recorded = jk_samples_gap(samples, state->last, i);
    double step_s = time_of(samples, i) - time_of(samples, state->last);
    double wrap = samples->channel->wrap;
    if (recorded)
        return recorded;
    if (isnan(rise))
        return "the counter was reset or jumped";
    if (wrap > 0 && step_s * fmin(JK_MOST_DEVICE_W, 2 * state->usual_w) >= wrap)
        return "the counter may have wrapped unseen";
    return NULL;
}

static bool moves_in_steps(const jk_samples *samples, double update_s)
{
    size_t still = 0;
    for (size_t i = 1; i < samples->count; i++)
        still += samples->values[i] == samples->values[i - 1];
    return update_s > samples->step_s && 4 * still > samples->count;
}

/* Spreads each jump of a stretch over the update period that it closes. A jump came between two
 * polls, so it is put midway. */
static void spread_stretch(const jk_curve *polls, size_t first, size_t end, double update_s,
                           jk_curve *curve)
{
    const double longest_s = 2.5 * update_s;
    double power_w = 0;
    jk_curve_add_energy(curve, polls->time_s[first], 0, true);
    for (size_t i = first + 1; i < end; i++) {
        double rise_j = polls->energy_j[i] - polls->energy_j[i - 1];
        double time_s = jk_snap_s((polls->time_s[i - 1] + polls->time_s[i]) / 2);
        if (rise_j == 0)
            continue;
        if (curve->count == 1) /* the first value was already some part of an update old */
            curve->time_s[0] = fmin(curve->time_s[0], jk_snap_s(time_s - update_s));
        double still_s = jk_snap_s(polls->time_s[i - 1] - curve->time_s[curve->count - 1]);
        if (still_s > longest_s)
            jk_curve_add_energy(curve, jk_snap_s(polls->time_s[i - 1] - update_s), 0, false);
        jk_curve_add_energy(curve, time_s, rise_j, false);
        power_w = curve->power_w[curve->count - 1];
    }
    /* What was drawn since the last jump is not in the counter yet, so that power is carried on. */
    double rest_s = jk_snap_s(polls->time_s[end - 1] - curve->time_s[curve->count - 1]);
    jk_curve_add_energy(curve, polls->time_s[end - 1], rest_s > longest_s ? 0 : power_w * rest_s,
                        false);
}

static bool spread_steps(jk_curve *curve, double update_s)
{
    jk_curve polls = *curve;
    *curve = (jk_curve){.stepped = true, .step_s = update_s};
    bool allocated = jk_curve_reserve(curve, 2 * polls.count + 2);
    for (size_t first = 0, end = 0; allocated && first < polls.count; first = end) {
        end = jk_curve_stretch_end(&polls, first);
        spread_stretch(&polls, first, end, update_s, curve);
    }
    jk_curve_free(&polls);
    return allocated;
}

bool jk_counter_curve(const jk_samples *samples, double update_s, jk_curve *curve,
                      jk_faults *faults)
{
    walk state = {.samples = samples, .last = JK_NO_INDEX, .usual_w = usual_power(samples)};
    for (size_t i = 0; i < samples->count; i++) {
        if (is_stray(&state, i)) {
            faults->bad_reads++;
            continue;
        }
        bool first = state.last == JK_NO_INDEX;
        double rise = first ? 0 : believable_rise(&state, i);
        bool gap = !first && jk_faults_note_gap(faults, gap_before(&state, i, rise));
        jk_curve_add_energy(curve, time_of(samples, i), gap ? 0 : rise, gap);
        if (first || rise != 0)
            state.changed_s = time_of(samples, i);
        state.last = i;
    }
    return !moves_in_steps(samples, update_s) || spread_steps(curve, update_s);
}
