/* Measures work that is too short for a sensor, by having the caller repeat it. */
#pragma once

#include "model/network/table.h"

typedef struct jk_nn_reading {
    double values[JK_NN_VALUES]; /* of one repeat, from the latency on */
    jk_nn_truth truth;
    unsigned lacks;  /* JK_ROLE_BITs */
    jk_trace *notes; /* the analysis's warnings; the meter's own */
} jk_nn_reading;

/* Set `options`, with no defaults left open, and zero the rest. */
typedef struct jk_nn_meter {
    jk_nn_collect_options options;
    jk_nn_reading reading;
    /* The rest is the meter's own. */
    double sensor_needs_s;
    uint64_t repeats; /* that the caller is doing; 0 before a node's first */
    int64_t slice_began_ns;
    double spent_s;      /* in the node's earlier rounds */
    jk_session *session; /* of the round; NULL while the node warms up */
    double length_s;     /* that the round is to have */
    double round_s;      /* that it has so far */
    uint64_t round_repeats;
    unsigned tries; /* at this round */
} jk_nn_meter;

/* Call it when a node is ready to run, and after each `*repeats` of it, until that is 0: `reading`
 * is then the node's, and the next call starts another node. */
JK_MUST_CHECK jk_status jk_nn_meter_step(jk_nn_meter *meter, uint64_t *repeats, jk_error **error);

void jk_nn_meter_free(jk_nn_meter *meter);
