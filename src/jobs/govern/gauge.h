/* Power and energy up to this moment, from readings that lag. An analysis can look ahead of an
 * instant, and a controller cannot, so this is the derivative method: P = y + tau dy/dt. */
#pragma once

#include <joulekit/trace.h>

#include "energy/response.h"

enum {
    JK_GAUGE_HISTORY = 16
};

typedef struct jk_gauge_point {
    double time_s;
    double energy_j; /* as the sensor gave it */
    double power_w;  /* its reading; 0 for a counter */
} jk_gauge_point;

/* One channel. Set the first two members in a zeroed one. */
typedef struct jk_gauge {
    jk_channel channel;
    jk_response response;
    bool started;
    double last_value;
    jk_gauge_point latest;
    jk_gauge_point history[JK_GAUGE_HISTORY]; /* as of each look */
    size_t looks;
} jk_gauge;

typedef struct jk_observation {
    double power_w; /* the mean over a recent stretch of true time: */
    double start_s;
    double end_s;
    double energy_j; /* from some beginning until now */
    double age_s;    /* of the latest reading */
} jk_observation;

void jk_gauge_add(jk_gauge *gauge, double time_s, double value);

/* For each tick. The power is NaN until there are two looks with readings between them. */
jk_observation jk_gauge_look(jk_gauge *gauge, double now_s);

/* The sum of two parts of a total, which is as blurred as the slower one. */
jk_observation jk_observation_sum(jk_observation a, jk_observation b);
