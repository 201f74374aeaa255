/* What an energy's interval is made of. */
#pragma once

#include <joulekit/trace.h>

#include "energy/curves/curve.h"
#include "energy/response.h"

typedef struct jk_doubt {
    double noise_j2;    /* the variance that another run would not share */
    double response_j2; /* the variance from not knowing the response exactly */
    double bias_j;      /* a bound on errors that go the same way at every occurrence */
    double centre_j;    /* of the fit's interval, which need not be its best guess */
    double blind_s;     /* the time of which the sensor can say nothing */
} jk_doubt;

/* How sure is the energy over these intervals? */
typedef struct jk_question {
    const jk_interval *intervals;
    size_t interval_count;
    double duration_s;
    jk_doubt doubt;
} jk_question;

/* For the raw and the derivative method, whose curve is `curve`. False without memory. */
bool jk_doubt_integrals(const jk_curve *raw, const jk_curve *curve, const jk_channel *channel,
                        jk_response response, jk_question *questions, size_t count);
