/* Finds a sensor's response from a load that is known, or known but for its levels. */
#pragma once

#include "energy/fit/band.h"
#include "energy/fit/sense.h"

/* The readings are some blend of these, each seen through the response. */
typedef struct jk_known_load {
    size_t count; /* of steps */
    double *edge_s;
    double *power_w; /* a row of steps for each shape */
    size_t shapes;
} jk_known_load;

typedef struct jk_identified {
    jk_response response;
    double constant_stdev_s;
    double delay_stdev_s;
    double blend[JK_MOST_SHARED];
    double residual_w;
    double explained; /* of the readings' variance, from 0 to 1 */
    bool has_rival;   /* that fits about as well */
    jk_response rival;
} jk_identified;

/* Of `known`, the update period is kept; and the kind and constant too, unless the kind is none.
 * False without memory. */
bool jk_identify(const jk_reading *readings, size_t count, const jk_known_load *load,
                 jk_response known, double poll_s, jk_identified *found);
