/* The true power behind a lagging sensor, given that it may jump at the markers. */
#pragma once

#include "energy/doubt.h"
#include "energy/fit/markers.h"

typedef struct jk_fit_request {
    const jk_curve *polls;
    const jk_markers *markers;
    const jk_channel *channel;
    jk_response response;
    jk_question *questions;
    size_t question_count;
} jk_fit_request;

/* Signs that the work did not happen when the markers say. */
typedef struct jk_misalignment {
    bool unmarked_edges; /* many of the power's large steps fall between markers */
    double late_s;       /* the power follows them by about this much; or 0 */
} jk_misalignment;

/* Makes the curve and answers the questions. The curve stays empty if the readings are too few for
 * any fit. False without memory. */
bool jk_fit(const jk_fit_request *request, jk_curve *curve, jk_misalignment *misalignment);
