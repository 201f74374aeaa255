#include "export/cursor.h"

#include <math.h>

/* Goes to the next point, and keeps the one before it at hand. False at the last. */
static bool step(jk_cursor *at)
{
    if (at->next + 1 < at->count) {
        at->next++;
        return true;
    }
    if (at->first + at->count == at->curve->count)
        return false;
    at->first += at->next;
    at->next = at->count > 0;
    at->count = jk_block_of(at->first, at->curve->count);
    jk_curve_read(at->curve, at->first, at->count, at->time_s, at->power_w);
    return true;
}

/* False if the curve ends before that time. */
static bool move_to(jk_cursor *at, double time_s)
{
    while (at->count == 0 || at->time_s[at->next] < time_s)
        if (!step(at))
            return false;
    return true;
}

/* Within the step that ends at the next point, which is no gap. */
static double power_within(const jk_cursor *at, double time_s)
{
    const double *t = at->time_s + at->next, *p = at->power_w + at->next;
    return at->curve->stepped ? *p : *p - (*t - time_s) / (*t - t[-1]) * (*p - p[-1]);
}

double jk_cursor_power_at(jk_cursor *cursor, double time_s)
{
    if (!move_to(cursor, time_s))
        return NAN;
    if (cursor->time_s[cursor->next] == time_s)
        return cursor->power_w[cursor->next];
    return jk_curve_gap_before(cursor->curve, cursor->first + cursor->next)
               ? NAN
               : power_within(cursor, time_s);
}

/* Amounts that share a time stamp are in a stored curve's energy, but not in its power. */
static double mean_within(const jk_cursor *at, double from_s, double to_s)
{
    const jk_curve *curve = at->curve;
    size_t point = at->first + at->next;
    if (!curve->stepped || curve->view)
        return power_within(at, (from_s + to_s) / 2);
    return (curve->energy_j[point] - curve->energy_j[point - 1]) /
           (at->time_s[at->next] - at->time_s[at->next - 1]);
}

static double mean_over(jk_cursor *at, double start_s, double end_s)
{
    double energy_j = 0, seen_s = 0;
    for (bool more = move_to(at, start_s); more; more = at->time_s[at->next] < end_s && step(at)) {
        if (jk_curve_gap_before(at->curve, at->first + at->next))
            continue;
        const double *t = at->time_s + at->next;
        double from_s = t[-1] > start_s ? t[-1] : start_s, to_s = *t < end_s ? *t : end_s;
        if (to_s > from_s) {
            energy_j += mean_within(at, from_s, to_s) * (to_s - from_s);
            seen_s += to_s - from_s;
        }
    }
    return seen_s > (end_s - start_s) / 2 ? energy_j / seen_s : NAN;
}

void jk_cursor_means(jk_cursor *cursor, const double *edges_s, size_t count, double *means_w)
{
    for (size_t i = 0; i < count; i++)
        means_w[i] = mean_over(cursor, edges_s[i], edges_s[i + 1]);
}
