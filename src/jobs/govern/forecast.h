/* What a piece of work would draw at each clock: base + activity x dynamic. The activity is the one
 * unknown, and a measurement at any clock gives it. */
#pragma once

#include <joulekit/model.h>

typedef struct jk_power_parts {
    double base_w;
    double dynamic_w;
} jk_power_parts;

bool jk_forecast_knows_clocks(const jk_model *model);
bool jk_forecast_was_trained_at(const jk_model *model, double hertz);

/* At `hertz`, for the work that ran as `now` says. Without counters there, it is the work midway in
 * the model's training; an unknown memory clock or temperature is taken from there too. Without a
 * model, power goes as the square of the clock, and `dynamic_w` has no scale. */
jk_power_parts jk_forecast(const jk_model *model, const jk_model_reading *now, double hertz);

double jk_forecast_activity(jk_power_parts parts, double measured_w);
double jk_forecast_watts(jk_power_parts parts, double activity);

/* The last of the parts that draws at most `most_w`, or else the first. */
size_t jk_forecast_highest(const jk_power_parts *parts, size_t count, double activity,
                           double most_w);
