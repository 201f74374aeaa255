/* The fit as one linear problem. docs/accuracy.md derives it.
 *
 * Rows: each reading, seen through the response; the drift between neighbouring cells of a segment;
 * and each segment's level, tied to its kind's or loosely to a guess. Powers are relative to
 * `centre_w`, which keeps the sums small. */
#pragma once

#include "energy/fit/band.h"
#include "energy/fit/mesh.h"

/* What the readings themselves have to tell. */
typedef struct jk_spreads {
    double noise_w;  /* of a reading */
    double drift;    /* of power within a segment, in watts per root second */
    double repeat_w; /* of a segment's level about its kind's */
} jk_spreads;

typedef struct jk_fit_input {
    const jk_curve *polls;
    const jk_markers *markers;
    jk_readings readings;
    jk_response response;
    double step_w;
    bool still; /* the polls hardly ever move */
    double centre_w;
    double range_w;   /* of the readings, or some small part of their size */
    double loosest_w; /* how far from the centre power could conceivably be */
} jk_fit_input;

typedef struct jk_model {
    const jk_fit_input *input;
    const jk_reading *readings; /* its share of them */
    size_t reading_count;
    jk_mesh mesh;
    jk_response response;
    jk_spreads spreads;
    double level_stdev_w; /* of a kind's level about the centre */
    jk_band band;
    jk_response shaped_for; /* the response for which the band and the gains were made */
    double *solution;
    size_t unknowns; /* before the kinds' levels */
    double *gains;   /* for each cell: the weight of its second state in its power */
} jk_model;

/* Over some of the input's readings. False without memory; close it in any case. */
bool jk_model_open(jk_model *model, const jk_fit_input *input, size_t first, size_t count);
void jk_model_close(jk_model *model);

/* Returns the cost, as jk_band_solve does; NaN without memory. */
double jk_model_solve(jk_model *model);

/* For a boxcar the unknowns are the cells' powers. For a lag they are the filter's state z at the
 * cells' edges, and for a counter its value, so that a reading touches only two of them:
 *
 *     power[k] = (z[k + 1] - a z[k]) / (1 - a),   a = exp(-length / tau)
 *     power[k] = (z[k + 1] - z[k]) / length */
static inline bool jk_model_has_states(const jk_model *model)
{
    return model->response.kind != JK_RESPONSE_BOXCAR;
}

/* The weights of a cell's unknowns in its power. Returns how many there are. */
static inline size_t jk_model_cell_weights(const jk_model *model, size_t cell, double *weights)
{
    weights[0] = 1;
    if (!jk_model_has_states(model))
        return 1;
    weights[1] = model->gains[cell];
    weights[0] = (model->response.kind == JK_RESPONSE_LAG) - weights[1];
    return 2;
}

/* How far a piece may lie from its kind's level, or from the guess. */
static inline double jk_model_piece_stdev_w(const jk_model *model, const jk_piece *piece)
{
    return piece->kind == JK_NO_KIND || piece->sliver ? piece->stdev_w : model->spreads.repeat_w;
}

/* What a cell has beyond its pieces' own levels raises each one's power in proportion to this. */
static inline double jk_model_freedom(const jk_model *model, size_t piece)
{
    double stdev_w = jk_model_piece_stdev_w(model, &model->mesh.pieces.items[piece]);
    return stdev_w * stdev_w * jk_piece_modelled_s(&model->mesh, piece);
}

/* Of the solution: a kind's level and a cell's power about the centre; each piece's whole power. */
static inline double jk_model_level_w(const jk_model *model, size_t kind)
{
    return model->solution[model->unknowns + kind];
}

double jk_model_cell_w(const jk_model *model, size_t cell);
void jk_model_powers(const jk_model *model, double *power_w);

/* tune.c: the model's excerpts, or itself where it is short. */

enum {
    JK_MOST_EXCERPTS = 6
};

typedef struct jk_excerpts {
    jk_model models[JK_MOST_EXCERPTS];
    size_t count;
} jk_excerpts;

/* False without memory; close them in any case. */
bool jk_excerpts_open(jk_excerpts *excerpts, const jk_model *whole);
void jk_excerpts_close(jk_excerpts *excerpts);

/* Moves `spreads` to where the readings are most probable, starting in steps of `factor`. Returns
 * the cost there; NaN without memory. */
double jk_excerpts_tune(jk_excerpts *excerpts, jk_response response, jk_spreads *spreads,
                        double factor);
