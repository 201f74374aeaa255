#include "energy/fit/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How far the state has gone towards the power, or how much it has counted of each watt. */
static double progress(const jk_model *model, double length_s)
{
    return model->response.kind == JK_RESPONSE_LAG ? -expm1(-length_s / model->response.constant_s)
                                                   : length_s;
}

double jk_model_cell_w(const jk_model *model, size_t cell)
{
    const double *unknowns = model->solution + cell;
    double weights[2];
    size_t count = jk_model_cell_weights(model, cell, weights);
    return weights[0] * unknowns[0] + (count > 1 ? weights[1] * unknowns[1] : 0);
}

bool jk_model_open(jk_model *model, const jk_fit_input *input, size_t first, size_t count)
{
    const jk_reading *readings = input->readings.all.items + first;
    const jk_curve *polls = input->polls;
    jk_response response = input->response;
    *model =
        (jk_model){input, readings, count, .response = response, .level_stdev_w = input->loosest_w};
    double reach_s = response.kind == JK_RESPONSE_BOXCAR ? response.constant_s : 0;
    jk_interval time = {readings[0].time_s - response.delay_s - reach_s,
                        readings[count - 1].time_s - response.delay_s};
    if (first == 0)
        time.start_s = fmin(time.start_s, polls->time_s[0]);
    if (first + count == input->readings.all.count)
        time.end_s = fmax(time.end_s, polls->time_s[polls->count - 1]);
    time.end_s = fmax(time.end_s, time.start_s + input->readings.spacing_s);
    if (!jk_mesh_make(&model->mesh, time, input->markers, polls, response, &input->readings))
        return false;
    for (size_t i = 0; i < model->mesh.piece_count; i++)
        model->mesh.pieces.items[i].stdev_w = input->loosest_w;
    model->unknowns = model->mesh.cell_count + jk_model_has_states(model);
    model->solution = calloc(model->unknowns + JK_MOST_KINDS, sizeof *model->solution);
    model->gains = calloc(model->unknowns + 1, sizeof *model->gains);
    return model->solution && model->gains;
}

void jk_model_close(jk_model *model)
{
    jk_mesh_free(&model->mesh);
    jk_band_free(&model->band);
    free(model->solution);
    free(model->gains);
    *model = (jk_model){0};
}

/* The cell that holds a time, or the nearest, searching on from `*cell`. */
static size_t advance(const jk_mesh *mesh, size_t *cell, double time_s)
{
    while (*cell + 1 < mesh->cell_count && mesh->cell_edge_s.items[*cell + 1] < time_s)
        ++*cell;
    return *cell;
}

/* A blurred reading is expected to be the mean of those at so many times across the blur. */
enum {
    BLUR_POINTS = 4
};

static int points_of(const jk_model *model)
{
    return model->input->readings.blur_s > 0 ? BLUR_POINTS : 1;
}

static double time_of(const jk_model *model, const jk_reading *reading, int point)
{
    return reading->time_s - model->response.delay_s +
           model->input->readings.blur_s * ((point + 0.5) / BLUR_POINTS - 0.5);
}

typedef struct cursor {
    size_t front;
    size_t back;
} cursor;

/* A reading's row, without its weights. */
static jk_row span_of(const jk_model *model, const jk_reading *reading, cursor *at)
{
    bool states = jk_model_has_states(model);
    double reach_s = states ? 0 : model->response.constant_s;
    size_t first = advance(&model->mesh, &at->back, time_of(model, reading, 0) - reach_s);
    size_t end = advance(&model->mesh, &at->front, time_of(model, reading, points_of(model) - 1)) +
                 1 + states;
    /* The mesh puts far fewer cells into a window, even with short and long ones in turn. */
    first = end - first > JK_LONGEST_ROW ? end - JK_LONGEST_ROW : first;
    return (jk_row){.first = first, .count = end - first};
}

/* Both add `share` of the weights of what the sensor shows at one time. */
static void weigh_state(const jk_model *model, double time_s, const jk_row *row, double share,
                        double *weights)
{
    const double *edge_s = model->mesh.cell_edge_s.items + row->first;
    size_t i = 0;
    while (i + 2 < row->count && edge_s[i + 1] < time_s)
        i++;
    double later = progress(model, fmax(0, time_s - edge_s[i])) * model->gains[row->first + i];
    weights[i] += share * (1 - later);
    weights[i + 1] += share * later;
}

static void weigh_window(const jk_model *model, double time_s, const jk_row *row, double share,
                         double *weights)
{
    const double *edge_s = model->mesh.cell_edge_s.items + row->first;
    double per_s = share / model->response.constant_s;
    double from_s = time_s - model->response.constant_s;
    /* The outer cells take whatever part of the window lies beyond the mesh. */
    for (size_t i = 0; i < row->count; i++) {
        double to_s = i + 1 < row->count && edge_s[i + 1] < time_s ? edge_s[i + 1] : time_s;
        to_s = to_s > from_s ? to_s : from_s;
        weights[i] += (to_s - from_s) * per_s;
        from_s = to_s;
    }
}

static void weigh(const jk_model *model, const jk_reading *reading, const jk_row *row,
                  double *weights)
{
    int points = points_of(model);
    memset(weights, 0, row->count * sizeof *weights);
    for (int point = 0; point < points; point++)
        if (jk_model_has_states(model))
            weigh_state(model, time_of(model, reading, point), row, 1.0 / points, weights);
        else
            weigh_window(model, time_of(model, reading, point), row, 1.0 / points, weights);
}

static void add_readings(jk_model *model)
{
    const jk_readings *all = &model->input->readings;
    const jk_reading *origin = model->readings;
    double noise = model->spreads.noise_w * (all->counter ? all->spacing_s : 1);
    double weights[JK_LONGEST_ROW];
    cursor at = {0};
    for (const jk_reading *reading = origin; reading < origin + model->reading_count; reading++) {
        jk_row row = span_of(model, reading, &at);
        double mistimed = reading->slope * reading->timing_s;
        weigh(model, reading, &row, weights);
        row.weights = weights;
        row.target = reading->value - model->input->centre_w;
        if (all->counter)
            row.target = reading->value - origin->value -
                         model->input->centre_w * (reading->time_s - origin->time_s);
        row.stdev = sqrt(noise * noise + mistimed * mistimed);
        jk_band_add(&model->band, &row);
    }
}

/* A cell's power is the mean of its pieces', each of which is its kind's level or the guess. */
static void add_level(jk_model *model, size_t cell, jk_row row)
{
    const jk_mesh *mesh = &model->mesh;
    double shares[JK_MOST_KINDS] = {0};
    double length_s = 0;
    double variance = 0;
    for (size_t i = mesh->cells.items[cell].first_piece;
         i < mesh->cells.items[cell + 1].first_piece; i++) {
        const jk_piece *piece = &mesh->pieces.items[i];
        double own_s = jk_piece_modelled_s(mesh, i);
        length_s += own_s;
        variance += jk_model_freedom(model, i) * own_s;
        if (piece->kind == JK_NO_KIND)
            row.target += own_s * piece->expected_w;
        else
            shares[piece->kind] -= own_s;
    }
    double per_s = 1 / length_s;
    for (size_t k = 0; k < model->band.shared; k++)
        shares[k] *= per_s;
    row.shared_weights = shares;
    row.target *= per_s;
    row.stdev = sqrt(variance) * per_s;
    jk_band_add(&model->band, &row);
}

static void add_drift(jk_model *model, size_t cell, const jk_row *own)
{
    double weights[3] = {0};
    size_t count = jk_model_cell_weights(model, cell - 1, weights);
    for (size_t i = 0; i < count; i++)
        weights[i + 1] -= own->weights[i];
    double drift_w = model->spreads.drift * sqrt(jk_cell_length_s(&model->mesh, cell));
    jk_band_add(&model->band,
                &(jk_row){cell - 1, count + 1, weights,
                          .stdev = fmax(drift_w, model->mesh.cells.items[cell].jump_w)});
}

static void add_expectations(jk_model *model)
{
    const jk_fit_input *input = model->input;
    for (size_t i = 0; i < model->mesh.cell_count; i++) {
        const jk_mesh_cell *cell = &model->mesh.cells.items[i];
        double weights[2];
        jk_row row = {i, jk_model_cell_weights(model, i, weights), .weights = weights};
        if (cell->continues)
            add_drift(model, i, &row);
        if (cell->anchor)
            add_level(model, i, row);
        row.target = -input->centre_w;
        row.stdev = model->spreads.noise_w / 10;
        if (cell->pinned)
            jk_band_add(&model->band, &row);
    }
    for (size_t k = 0; k < model->band.shared; k++) {
        double shares[JK_MOST_KINDS] = {0};
        shares[k] = 1;
        jk_band_add(&model->band,
                    &(jk_row){.shared_weights = shares, .stdev = model->level_stdev_w});
    }
    if (jk_model_has_states(model))
        jk_band_add(&model->band, &(jk_row){0, 1, (double[]){1}, .stdev = input->loosest_w});
}

/* A band that keeps its shape keeps its memory, whose pages cost more to get than to fill. */
static bool prepare_band(jk_model *model)
{
    if (model->band.lower && model->shaped_for.constant_s == model->response.constant_s &&
        model->shaped_for.delay_s == model->response.delay_s) {
        jk_band_clear(&model->band);
        return true;
    }
    jk_band_free(&model->band);
    if (!jk_band_open(&model->band, model->unknowns, (size_t)model->input->markers->kinds))
        return false;
    cursor at = {0};
    for (size_t i = 0; i < model->reading_count; i++) {
        jk_row row = span_of(model, &model->readings[i], &at);
        jk_band_touch(&model->band, row.first, row.count);
    }
    for (size_t cell = 0; cell < model->mesh.cell_count; cell++) {
        size_t first = cell ? cell - 1 : 0;
        jk_band_touch(&model->band, first, cell - first + 1 + jk_model_has_states(model));
        model->gains[cell] = 1 / progress(model, jk_cell_length_s(&model->mesh, cell));
    }
    model->shaped_for = model->response;
    return jk_band_shape(&model->band);
}

double jk_model_solve(jk_model *model)
{
    if (!prepare_band(model))
        return NAN;
    add_readings(model);
    add_expectations(model);
    return jk_band_solve(&model->band, model->solution);
}

/* Pieces that share a cell start from their own levels, and divide what it has beyond those. */
static void share_out(const jk_model *model, size_t first, size_t end, double cell_w,
                      double *power_w)
{
    const jk_mesh *mesh = &model->mesh;
    double excess_j = 0;
    double freedom = 0;
    for (size_t i = first; i < end; i++) {
        const jk_piece *piece = &mesh->pieces.items[i];
        power_w[i] = piece->sliver               ? cell_w
                     : piece->kind == JK_NO_KIND ? piece->expected_w
                                                 : jk_model_level_w(model, (size_t)piece->kind);
        excess_j += (cell_w - power_w[i]) * jk_piece_modelled_s(mesh, i);
        freedom += jk_model_freedom(model, i) * jk_piece_modelled_s(mesh, i);
    }
    for (size_t i = first; i < end; i++)
        if (!mesh->pieces.items[i].sliver)
            power_w[i] += excess_j * jk_model_freedom(model, i) / freedom;
}

void jk_model_powers(const jk_model *model, double *power_w)
{
    for (size_t cell = 0; cell < model->mesh.cell_count; cell++) {
        size_t first = model->mesh.cells.items[cell].first_piece;
        size_t end = model->mesh.cells.items[cell + 1].first_piece;
        power_w[first] = jk_model_cell_w(model, cell);
        if (end - first > 1)
            share_out(model, first, end, power_w[first], power_w);
    }
    for (size_t i = 0; i < model->mesh.piece_count; i++)
        power_w[i] += model->input->centre_w;
}
