/* Chooses a clock at each tick. It touches no device and reads no time, so it can be tried on a
 * simulated one. */
#pragma once

#include "jobs/govern/forecast.h"
#include "jobs/govern/gauge.h"

enum {
    JK_CONTROLLER_HISTORY = 256
};

/* Set the first members in a zeroed one, and then start it. */
typedef struct jk_controller {
    double budget_w;
    const jk_power_parts *parts; /* for each level, from the slowest */
    size_t level_count;
    bool modelled;  /* the parts are in watts, and can be trusted over a long jump */
    double other_w; /* what the total holds beside them */

    size_t level;
    double activity;
    double debt_j; /* drawn beyond the budget, and not yet made up for */
    double energy_j;
    struct {
        double time_s;
        size_t level;
    } history[JK_CONTROLLER_HISTORY];
    size_t ticks;
} jk_controller;

/* `level` has been in force for some time. */
void jk_controller_start(jk_controller *controller, size_t level, double now_s);

/* Returns the level for the time from now on. Without a power, that is the lowest. */
size_t jk_controller_step(jk_controller *controller, jk_observation seen, double now_s);
