#include "jobs/govern/forecast.h"

#include <joulekit/govern.h>
#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "model/power/model.h"

static double middle(jk_range range)
{
    return (range.low + range.high) / 2;
}

bool jk_forecast_knows_clocks(const jk_model *model)
{
    return model->ranges[JK_USE_FREQUENCY].high > model->ranges[JK_USE_FREQUENCY].low;
}

bool jk_forecast_was_trained_at(const jk_model *model, double hertz)
{
    jk_range mhz = model->ranges[JK_USE_FREQUENCY];
    return hertz >= 0.99e6 * mhz.low && hertz <= 1.01e6 * mhz.high;
}

jk_power_parts jk_forecast(const jk_model *model, const jk_model_reading *now, double hertz)
{
    if (!model)
        return (jk_power_parts){0, pow(hertz / 1e9, 2)};
    const jk_range *ranges = model->ranges;
    bool counted = now->counters != NULL;
    jk_state state = {.mhz = hertz / 1e6,
                      .memory_mhz = now->memory_frequency_hz > 0
                                        ? now->memory_frequency_hz / 1e6
                                        : ranges[JK_USE_MEMORY_FREQUENCY].high,
                      .volts = NAN,
                      .celsius = now->temperature_c != 0 ? now->temperature_c
                                                         : middle(ranges[JK_USE_TEMPERATURE]),
                      .duration_s = !counted              ? 1
                                    : now->duration_s > 0 ? now->duration_s
                                                          : NAN};
    /* Events per cycle are taken to stay as they are, so rates go with the clock. */
    double speed = hertz / (counted ? now->frequency_hz : 1e6 * ranges[JK_USE_FREQUENCY].high);
    double none[JK_MOST_COUNTERS] = {0};
    double values[JK_MOST_COUNTERS];
    for (size_t i = 0; i < model->counter_count; i++)
        values[i] = (counted ? now->counters[i] : middle(model->counters[i].range)) *
                    (model->counters[i].counts == JK_COUNTS_PER_CYCLE ? 1 : speed);
    double whole_w = jk_model_power_at(model, &state, values);
    /* A free fit may give either part any sign, and work that counts next to nothing still has to
     * account for a measurement. */
    double base_w = fmax(0, fmin(0.9 * whole_w, jk_model_power_at(model, &state, none)));
    return (jk_power_parts){base_w, whole_w - base_w};
}

/* Below zero, where even the base is too much, it is the share of that which is missing. */
double jk_forecast_activity(jk_power_parts parts, double measured_w)
{
    double above_w = fmax(0, measured_w) - parts.base_w;
    return above_w / (above_w >= 0 ? parts.dynamic_w : parts.base_w);
}

double jk_forecast_watts(jk_power_parts parts, double activity)
{
    return parts.base_w + activity * (activity >= 0 ? parts.dynamic_w : parts.base_w);
}

size_t jk_forecast_highest(const jk_power_parts *parts, size_t count, double activity,
                           double most_w)
{
    size_t level = count - 1;
    while (level > 0 && !(jk_forecast_watts(parts[level], activity) <= most_w))
        level--;
    return level;
}

double jk_govern_choose(const jk_model *model, const jk_model_reading *now, double measured_w,
                        const double *clocks_hz, size_t count, double budget_w)
{
    jk_model_reading reading;
    if (jk_sized_copy(&reading, sizeof reading, now, NULL) != JK_OK || !clocks_hz || count == 0 ||
        !(reading.frequency_hz > 0) || (isnan(measured_w) && !(model && reading.counters)))
        return NAN;
    jk_power_parts present = jk_forecast(model, &reading, reading.frequency_hz);
    jk_power_parts *parts = present.dynamic_w > 0 ? calloc(count, sizeof *parts) : NULL;
    if (!parts)
        return NAN;
    for (size_t i = 0; i < count; i++)
        parts[i] = jk_forecast(model, &reading, clocks_hz[i]);
    double activity = isnan(measured_w) ? 1 : jk_forecast_activity(present, measured_w);
    double hertz = clocks_hz[jk_forecast_highest(parts, count, activity, budget_w)];
    free(parts);
    return hertz;
}
