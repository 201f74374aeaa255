/* What a sensor's polls give away about it: its update period and its step. */
#include <math.h>

#include "base/statistics.h"
#include "energy/fit/readings.h"

enum {
    LEAST_CHANGES = 8,
    MOST_CHANGES = 4000
};

static double change_at(const jk_curve *polls, size_t i)
{
    const double *values = polls->stepped ? polls->energy_j : polls->power_w;
    return jk_curve_gap_before(polls, i) ? 0 : fabs(values[i] - values[i - 1]);
}

/* The part of the values that lie within `slack` of a whole multiple of `unit`. */
static double on_grid(const double *values, size_t count, double unit, double slack)
{
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        near += fabs(values[i] - unit * round(values[i] / unit)) <= slack;
    return (double)near / (double)count;
}

double jk_polls_update_s(const jk_curve *polls)
{
    double waits_s[MOST_CHANGES];
    size_t count = 0;
    double last_s = NAN;
    for (size_t i = 1; i < polls->count && count < MOST_CHANGES; i++) {
        double time_s = (polls->time_s[i - 1] + polls->time_s[i]) / 2;
        if (change_at(polls, i) == 0)
            continue;
        if (!isnan(last_s))
            waits_s[count++] = jk_snap_s(time_s - last_s);
        last_s = time_s;
    }
    if (count < LEAST_CHANGES)
        return 0;
    /* Most waits are one period, give or take a poll; where the value repeats, they are several. */
    jk_median(waits_s, count);
    double poll_s = polls->step_s;
    double update_s = waits_s[count / 4];
    for (int round = 0; round < 4; round++) {
        double sum_s = 0;
        double ticks = 0;
        for (size_t i = 0; i < count && waits_s[i] < 4.5 * update_s; i++) {
            double whole = fmax(1, nearbyint(waits_s[i] / update_s));
            bool fits = fabs(waits_s[i] - whole * update_s) <= 1.5 * poll_s + 0.1 * update_s;
            sum_s += fits ? waits_s[i] : 0;
            ticks += fits ? whole : 0;
        }
        update_s = ticks > 0 ? sum_s / ticks : update_s;
    }
    bool regular = on_grid(waits_s, count * 3 / 4, update_s, poll_s + 0.05 * update_s) >= 0.8 &&
                   waits_s[count / 10] > update_s - 1.5 * poll_s - 0.1 * update_s;
    return regular && update_s > 1.3 * poll_s ? update_s : 0;
}

double jk_polls_step_w(const jk_curve *polls)
{
    double changes[MOST_CHANGES];
    size_t count = 0;
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 1; !polls->stepped && i < polls->count && count < MOST_CHANGES; i++) {
        least = fmin(least, polls->power_w[i]);
        most = fmax(most, polls->power_w[i]);
        if (change_at(polls, i) > 1e-9 * fabs(polls->power_w[i]))
            changes[count++] = change_at(polls, i);
    }
    if (count < LEAST_CHANGES)
        return 0;
    /* The largest size of which nearly all changes are multiples, among those that occur. Smaller
     * wobbles, such as a changing supply voltage gives, are taken as no change. */
    jk_median(changes, count);
    for (size_t place = count / 2 + 1; place > 0; place = place * 2 / 3) {
        double step = changes[place - 1];
        /* The edges of a clean square wave are all of one size too, but span its whole range. */
        if (step < (most - least) / 2.5 && on_grid(changes, count, step, 0.06 * step) >= 0.9)
            return step;
    }
    /* Noise may be so much larger that no change is a single step. Two changes then differ by one.
     */
    double finest = INFINITY;
    for (size_t i = 1; i < count; i++)
        if (changes[i] - changes[i - 1] > 1e-7 * most)
            finest = fmin(finest, changes[i] - changes[i - 1]);
    return finest < changes[0] && on_grid(changes, count, finest, 0.06 * finest) >= 0.9 ? finest
                                                                                        : 0;
}

double jk_polls_hidden_step_w(const jk_curve *polls)
{
    /* A TX2's steps are this part of its full load, and coarser ones are rare. */
    const double usual_part = 0.01;
    double most_w = 0;
    double least_change_w = INFINITY;
    size_t count = 0;
    for (size_t i = 1; !polls->stepped && i < polls->count && count < LEAST_CHANGES; i++) {
        most_w = fmax(most_w, fabs(polls->power_w[i]));
        if (change_at(polls, i) > 1e-9 * most_w) {
            least_change_w = fmin(least_change_w, change_at(polls, i));
            count++;
        }
    }
    return count < LEAST_CHANGES ? fmin(usual_part * most_w, least_change_w) : 0;
}
