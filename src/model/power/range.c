/* Whether a reading is like those that the model was trained on. */
#include "model/power/model.h"

/* New data passes the ends of the old by a little as a matter of course. */
#define SPAN_MARGIN 0.05
#define VALUE_MARGIN 0.01

static bool is_outside(jk_range range, double value, double span_margin)
{
    double margin = span_margin * (range.high - range.low);
    return value < range.low - fmax(margin, VALUE_MARGIN * fabs(range.low)) ||
           value > range.high + fmax(margin, VALUE_MARGIN * fabs(range.high));
}

static unsigned outside_clocks(const jk_model *model, const jk_state *state)
{
    jk_range core = model->ranges[JK_USE_FREQUENCY];
    jk_range memory = model->ranges[JK_USE_MEMORY_FREQUENCY];
    if (model->kind == JK_MODEL_PER_FREQUENCY) {
        jk_operating_point point;
        jk_model_operate(model, state, &point);
        const jk_coefficients *fit = jk_model_fit_at(model, &point);
        core = (jk_range){fit->mhz, fit->mhz};
        memory = (jk_range){fit->memory_mhz, fit->memory_mhz};
    }
    return (is_outside(core, state->mhz, 0) ? JK_OUTSIDE_FREQUENCY : 0U) |
           (is_outside(memory, state->memory_mhz, 0) ? JK_OUTSIDE_MEMORY_FREQUENCY : 0U);
}

unsigned jk_model_outside_at(const jk_model *model, const jk_state *state, const double *values,
                             bool *counters)
{
    unsigned bits = outside_clocks(model, state);
    if (is_outside(model->ranges[JK_USE_VOLTAGE], state->volts, SPAN_MARGIN))
        bits |= JK_OUTSIDE_VOLTAGE;
    /* A hotter chip leaks more, whether or not the model has a term for it. */
    if (is_outside(model->ranges[JK_USE_TEMPERATURE], state->celsius, SPAN_MARGIN))
        bits |= JK_OUTSIDE_TEMPERATURE;
    double watts = jk_model_power_at(model, state, values);
    if (watts <= 0 || is_outside(model->ranges[JK_USE_POWER], watts, SPAN_MARGIN))
        bits |= JK_OUTSIDE_POWER;
    for (size_t i = 0; i < model->counter_count; i++) {
        const jk_counter *counter = &model->counters[i];
        double rate =
            jk_counter_rate(model->needs[JK_USE_DURATION], counter->counts, state, values[i]);
        bool outside = is_outside(counter->range, rate, SPAN_MARGIN);
        bits |= outside ? JK_OUTSIDE_COUNTERS : 0U;
        if (counters)
            counters[i] = outside;
    }
    return bits;
}

unsigned jk_model_outside(const jk_model *model, const jk_model_reading *reading)
{
    jk_state state;
    if (!jk_model_state_of(model, reading, &state))
        return 0;
    /* A caller who has no temperature leaves it at zero. */
    if (state.celsius == 0 && !model->needs[JK_USE_TEMPERATURE])
        state.celsius = NAN;
    return jk_model_outside_at(model, &state, reading->counters, NULL);
}
