/* From polls to readings: one for each time that the sensor really updated. */
#pragma once

#include "base/array.h"
#include "energy/curves/curve.h"
#include "energy/response.h"

typedef struct jk_reading {
    double time_s;
    double value;    /* watts; or joules so far, of a counter */
    double timing_s; /* the standard deviation of its time */
    double slope;    /* how fast the value was changing, which makes that an error of the value */
} jk_reading;

typedef struct jk_readings {
    JK_ARRAY(jk_reading) all;
    bool counter;
    double spacing_s;
    /* The times of neighbouring updates err together, by about this much. */
    double shared_timing_s;
    /* Where polls are too slow to show the updates, each came anywhere in this long about its time.
     * It is 0 if the response is too slow for that to matter. */
    double blur_s;
} jk_readings;

/* `polls` has a point for every poll. False without memory; free `all.items` in any case. */
bool jk_readings_make(jk_readings *readings, const jk_curve *polls, jk_response response);

/* How often the polled value changes, if that is regular and slower than the polls. Otherwise 0. */
double jk_polls_update_s(const jk_curve *polls);

/* The size of the steps in which the polled power moves, or 0 if it shows none. */
double jk_polls_step_w(const jk_curve *polls);

/* A power that hardly ever moves does not show its steps, which may then hide any short burst. This
 * is a step to assume for it, and 0 for one that moves. */
double jk_polls_hidden_step_w(const jk_curve *polls);
