/* A fit in progress, for the files that take its steps. */
#pragma once

#include <math.h>

#include "energy/fit/fit.h"
#include "energy/fit/model.h"
#include "energy/fit/places.h"
#include "energy/fit/sense.h"

typedef struct jk_fitting {
    const jk_fit_request *request;
    /* Its own times are counted from the first poll, so that the axis's zero changes nothing. */
    double origin_s;
    jk_curve polls; /* the request's, but for its times */
    jk_markers markers;
    jk_fit_input input;
    jk_model model;
    jk_excerpts excerpts;
    double top_w;     /* the highest power that was found */
    double *power_w;  /* of each piece */
    double *variance; /* of that */
    double level_variance[JK_MOST_KINDS];
    double *scratch; /* room for a value for each piece, and two for each reading */
} jk_fitting;

static inline jk_steps jk_fitting_steps(const jk_fitting *fit, const double *power_w)
{
    return (jk_steps){fit->model.mesh.piece_count, fit->model.mesh.piece_edge_s.items, power_w};
}

/* A counter's readings, taken as differences, are those of a boxcar. */
static inline jk_response jk_fitting_response(const jk_fitting *fit)
{
    if (!fit->input.readings.counter)
        return fit->input.response;
    return (jk_response){JK_RESPONSE_BOXCAR, fit->input.readings.spacing_s, 0,
                         fit->input.response.delay_s};
}

static inline double jk_fitting_delay_stdev_s(const jk_fitting *fit)
{
    return hypot(fit->request->channel->delay_stdev_s, fit->input.readings.shared_timing_s);
}

/* slopes.c: sets each reading's slope. */
void jk_fitting_update_slopes(jk_fitting *fit);

/* All of these are false without memory. */

/* uncertainty.c: from the model as it was last solved, the variances and the questions' doubts. It
 * is solved again for other responses. */
bool jk_fitting_doubt(jk_fitting *fit);

/* draws.c: for that, adds the variances that noise leaves. */
bool jk_fitting_draw(jk_fitting *fit, const jk_places *places);

/* locking.c: for each kind that is locked to others, the errors of all the levels that go with its
 * own, which repeating cannot reduce. The other rows stay as they are. */
bool jk_fitting_locked_w(const jk_fitting *fit, double errors_w[][JK_MOST_KINDS]);

/* alignment.c. */
bool jk_fitting_check_markers(jk_fitting *fit, jk_misalignment *found);
