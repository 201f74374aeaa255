/* Which of a trace's channels a table's columns stand for. Making a table and predicting live must
 * agree on it. */
#pragma once

#include "model/data/roles.h"
#include "trace/trace.h"

#define JK_COUNTER_PREFIX "counter/"
#define JK_PERCENT_SUFFIX " [%]"

/* The clock, the memory's clock, the voltage and the temperature, as jk_use orders them. */
enum {
    JK_STATES = JK_USE_DURATION - JK_USE_FREQUENCY
};

/* A power sensor's reading is too rough to learn from over less than this. */
#define JK_USUAL_WINDOW_S 0.25

/* Not a clock or a voltage, though those can be asked for as counters too. */
bool jk_channel_is_counter(const jk_channel *channel);

/* The channel that best gives a state of the chip which `counter` watches and `power` measures;
 * NULL if none does. Either may be NULL. */
const jk_track *jk_state_track(const jk_trace *trace, jk_use use, const jk_channel *counter,
                               const jk_channel *power);

/* From a state's channel to the units of a jk_state. */
static inline double jk_state_scale(jk_use use)
{
    return jk_use_quantity(use) == JK_QUANTITY_FREQUENCY ? 1e-6 : 1;
}
