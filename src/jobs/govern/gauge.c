#include "jobs/govern/gauge.h"

#include <math.h>

#include "energy/curves/raw.h"

/* Over less, a sensor's steps would swamp the derivative. */
static const double least_window_s = 0.1;

/* NaN if the counter has nothing to tell yet. */
static double counted_j(const jk_gauge *gauge, double value, double length_s)
{
    double rise_j = value - gauge->last_value;
    if (rise_j == 0 && length_s < 2.5 * gauge->response.update_s)
        return NAN;
    rise_j += rise_j < 0 ? gauge->channel.wrap : 0;
    bool believable = rise_j >= 0 && rise_j <= JK_MOST_DEVICE_W * fmax(1, length_s);
    return believable ? rise_j : NAN;
}

static double drawn_j(const jk_gauge *gauge, double value, double length_s)
{
    switch (gauge->channel.kind) {
    case JK_KIND_CUMULATIVE:
        return counted_j(gauge, value, length_s);
    case JK_KIND_AMOUNT:
        return value;
    case JK_KIND_MEAN:
        return value * length_s;
    default:
        return (gauge->last_value + value) / 2 * length_s;
    }
}

void jk_gauge_add(jk_gauge *gauge, double time_s, double value)
{
    if (!isfinite(value))
        return;
    double gain = gauge->channel.gain > 0 ? gauge->channel.gain : 1;
    double length_s = time_s - gauge->latest.time_s;
    double rise_j = gauge->started ? drawn_j(gauge, value, length_s) : 0;
    gauge->last_value = value;
    if (isnan(rise_j))
        return;
    gauge->latest.energy_j +=
        gauge->started ? gain * rise_j + gauge->channel.offset_w * length_s : 0;
    gauge->latest.power_w = gauge->channel.quantity == JK_QUANTITY_POWER ? gain * value : 0;
    gauge->latest.time_s = time_s;
    gauge->started = true;
}

jk_observation jk_gauge_look(jk_gauge *gauge, double now_s)
{
    const jk_response *response = &gauge->response;
    jk_gauge_point to = gauge->latest;
    jk_gauge_point from = to;
    if (!gauge->started)
        return (jk_observation){.power_w = NAN, .energy_j = NAN, .age_s = INFINITY};
    double window_s = fmax(least_window_s, 1.5 * response->update_s);
    for (size_t back = 1;
         back <= gauge->looks && back <= JK_GAUGE_HISTORY && to.time_s - from.time_s < window_s;
         back++)
        from = gauge->history[(gauge->looks - back) % JK_GAUGE_HISTORY];
    gauge->history[gauge->looks++ % JK_GAUGE_HISTORY] = to;

    /* A window cannot be undone as a lag can, so its readings stand for an earlier, longer time. */
    bool counter = gauge->channel.quantity != JK_QUANTITY_POWER;
    double tau_s = response->kind == JK_RESPONSE_LAG ? response->constant_s : 0;
    double trailing_s = counter ? 0 : jk_response_trailing_s(*response);
    double length_s = to.time_s - from.time_s;
    double middle_s = to.time_s - length_s / 2 - (counter ? 0 : trailing_s - tau_s);
    double half_s = fmax(length_s, response->constant_s - tau_s) / 2;
    jk_observation seen = {
        .power_w = (to.energy_j - from.energy_j + tau_s * (to.power_w - from.power_w)) / length_s,
        .start_s = middle_s - half_s,
        .end_s = middle_s + half_s,
        .age_s = now_s - to.time_s};
    seen.energy_j = to.energy_j + trailing_s * to.power_w + seen.power_w * seen.age_s;
    return seen;
}

jk_observation jk_observation_sum(jk_observation a, jk_observation b)
{
    return (jk_observation){a.power_w + b.power_w, fmin(a.start_s, b.start_s),
                            fmin(a.end_s, b.end_s), a.energy_j + b.energy_j,
                            fmax(a.age_s, b.age_s)};
}
