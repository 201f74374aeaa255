/* What a sensor would read of a known power: the forward direction of the fit. */
#pragma once

#include "energy/fit/readings.h"

/* Power that is constant between edges. The first and the last step go on for ever. */
typedef struct jk_steps {
    size_t count;
    const double *edge_s; /* one more than there are steps */
    const double *power_w;
} jk_steps;

/* For each reading, `shift_s` after its time. With no response that is the power itself. */
void jk_sense(jk_steps steps, jk_response response, const jk_reading *readings, size_t count,
              double shift_s, double *sensed_w);
