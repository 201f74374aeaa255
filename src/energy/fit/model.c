#include "energy/fit/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

/* The most cells in a boxcar's window: short and long ones in turn, with room for a longer window.
 */
enum {
    LONGEST_ROW = 512
};

/* For a boxcar the unknowns are the cells' powers. For a lag they are the filter's state z at the
 * cells' edges, and for a counter its value, so that a reading touches only two of them:
 *
 *     power[k] = (z[k + 1] - a z[k]) / (1 - a),   a = exp(-length / tau)
 *     power[k] = (z[k + 1] - z[k]) / length */
static bool has_states(const jk_model *model)
{
    return model->response.kind != JK_RESPONSE_BOXCAR;
}

/* How far the state has gone towards the power, or how much it has counted of each watt. */
static double progress(const jk_model *model, double length_s)
{
    return model->response.kind == JK_RESPONSE_LAG ? -expm1(-length_s / model->response.constant_s)
                                                   : length_s;
}

/* The weights of a cell's unknowns in its power. Returns how many there are. */
static size_t power_weights(const jk_model *model, size_t cell, double *weights)
{
    weights[0] = 1;
    if (!has_states(model))
        return 1;
    weights[1] = model->gains[cell];
    weights[0] = (model->response.kind == JK_RESPONSE_LAG) - weights[1];
    return 2;
}

double jk_model_cell_w(const jk_model *model, const double *unknowns, size_t cell)
{
    double weights[2];
    size_t count = power_weights(model, cell, weights);
    return weights[0] * unknowns[cell] + (count > 1 ? weights[1] * unknowns[cell + 1] : 0);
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
    if (!jk_mesh_make(&model->mesh, time, input->markers, polls, response,
                      input->readings.spacing_s))
        return false;
    for (size_t i = 0; i < model->mesh.piece_count; i++)
        model->mesh.pieces.items[i].stdev_w = input->loosest_w;
    model->unknowns = model->mesh.cell_count + has_states(model);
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

typedef struct cursor {
    size_t front;
    size_t back;
} cursor;

/* A reading's row, without its weights. */
static jk_row span_of(const jk_model *model, const jk_reading *reading, cursor *at)
{
    double time_s = reading->time_s - model->response.delay_s;
    size_t last = advance(&model->mesh, &at->front, time_s);
    if (has_states(model))
        return (jk_row){.first = last, .count = 2};
    size_t first = advance(&model->mesh, &at->back, time_s - model->response.constant_s);
    first = last - first >= LONGEST_ROW ? last + 1 - LONGEST_ROW : first;
    return (jk_row){.first = first, .count = last - first + 1};
}

static void weigh(const jk_model *model, double time_s, const jk_row *row, double *weights)
{
    const double *edge_s = model->mesh.cell_edge_s.items + row->first;
    if (has_states(model)) {
        weights[1] = progress(model, fmax(0, time_s - edge_s[0])) * model->gains[row->first];
        weights[0] = 1 - weights[1];
        return;
    }
    /* The outer cells take whatever part of the window lies beyond the mesh. */
    double from_s = time_s - model->response.constant_s;
    for (size_t i = 0; i < row->count; i++) {
        double to_s = i + 1 < row->count ? edge_s[i + 1] : time_s;
        weights[i] = (to_s - from_s) / model->response.constant_s;
        from_s = to_s;
    }
}

static void add_readings(jk_model *model)
{
    const jk_readings *all = &model->input->readings;
    const jk_reading *origin = model->readings;
    double noise = model->spreads.noise_w * (all->counter ? all->spacing_s : 1);
    double weights[LONGEST_ROW];
    cursor at = {0};
    for (const jk_reading *reading = origin; reading < origin + model->reading_count; reading++) {
        jk_row row = span_of(model, reading, &at);
        double mistimed = reading->slope * reading->timing_s;
        weigh(model, reading->time_s - model->response.delay_s, &row, weights);
        row.weights = weights;
        row.target = reading->value - model->input->centre_w;
        if (all->counter)
            row.target = reading->value - origin->value -
                         model->input->centre_w * (reading->time_s - origin->time_s);
        row.stdev = sqrt(noise * noise + mistimed * mistimed);
        jk_band_add(&model->band, &row);
    }
}

static double piece_stdev_w(const jk_model *model, const jk_piece *piece)
{
    return piece->kind == JK_NO_KIND ? piece->stdev_w : model->spreads.repeat_w;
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
        double own_s = piece->sliver ? 0 : jk_piece_length_s(mesh, i);
        length_s += own_s;
        variance += own_s * own_s * piece_stdev_w(model, piece) * piece_stdev_w(model, piece);
        if (piece->kind == JK_NO_KIND)
            row.target += own_s * piece->expected_w;
        else
            shares[piece->kind] -= own_s;
    }
    for (size_t k = 0; k < model->band.shared; k++)
        shares[k] /= length_s;
    row.shared_weights = shares;
    row.target /= length_s;
    row.stdev = sqrt(variance) / length_s;
    jk_band_add(&model->band, &row);
}

static void add_drift(jk_model *model, size_t cell, const jk_row *own)
{
    double weights[3] = {0};
    size_t count = power_weights(model, cell - 1, weights);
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
        jk_row row = {i, power_weights(model, i, weights), .weights = weights};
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
    if (has_states(model))
        jk_band_add(&model->band, &(jk_row){0, 1, (double[]){1}, .stdev = input->loosest_w});
}

double jk_model_solve(jk_model *model)
{
    jk_band_free(&model->band);
    if (!jk_band_open(&model->band, model->unknowns, (size_t)model->input->markers->kinds))
        return NAN;
    cursor at = {0};
    for (size_t i = 0; i < model->reading_count; i++) {
        jk_row row = span_of(model, &model->readings[i], &at);
        jk_band_touch(&model->band, row.first, row.first + row.count - 1);
    }
    for (size_t cell = 0; cell < model->mesh.cell_count; cell++) {
        jk_band_touch(&model->band, cell ? cell - 1 : 0, cell + has_states(model));
        model->gains[cell] = 1 / progress(model, jk_cell_length_s(&model->mesh, cell));
    }
    if (!jk_band_shape(&model->band))
        return NAN;
    add_readings(model);
    add_expectations(model);
    return jk_band_solve(&model->band, model->solution);
}

/* Pieces that share a cell start from their own levels, or with a `seed` from a draw about those.
 * What the cell has beyond that goes to each in proportion to how free it is. */
static void share_out(const jk_model *model, const double *unknowns, size_t cell, uint64_t *seed,
                      double *power_w)
{
    const jk_mesh *mesh = &model->mesh;
    size_t first = mesh->cells.items[cell].first_piece;
    size_t end = mesh->cells.items[cell + 1].first_piece;
    double cell_w = jk_model_cell_w(model, unknowns, cell);
    power_w[first] = cell_w;
    double excess_j = 0;
    double freedom = 0;
    for (size_t i = first; end - first > 1 && i < end; i++) {
        const jk_piece *piece = &mesh->pieces.items[i];
        double stdev_w = piece->sliver ? piece->stdev_w : piece_stdev_w(model, piece);
        double own_s = piece->sliver ? 0 : jk_piece_length_s(mesh, i);
        double guess_w = piece->sliver ? cell_w : seed ? 0 : piece->expected_w;
        power_w[i] = piece->kind == JK_NO_KIND || piece->sliver
                         ? guess_w
                         : unknowns[model->unknowns + (size_t)piece->kind];
        power_w[i] += seed ? stdev_w * jk_random_sign(seed) : 0;
        excess_j += (cell_w - power_w[i]) * own_s;
        freedom += stdev_w * stdev_w * own_s * own_s;
    }
    for (size_t i = first; end - first > 1 && i < end; i++) {
        double stdev_w = piece_stdev_w(model, &mesh->pieces.items[i]);
        if (!mesh->pieces.items[i].sliver)
            power_w[i] += excess_j * stdev_w * stdev_w * jk_piece_length_s(mesh, i) / freedom;
    }
}

void jk_model_powers(const jk_model *model, double *power_w)
{
    for (size_t cell = 0; cell < model->mesh.cell_count; cell++)
        share_out(model, model->solution, cell, NULL, power_w);
    for (size_t i = 0; i < model->mesh.piece_count; i++)
        power_w[i] += model->input->centre_w;
}

/* Only variances are taken from the draws, so random signs do as well as normal numbers. */
void jk_model_draw(const jk_model *model, uint64_t *seed, double *scratch, double *power_w)
{
    for (size_t i = 0; i < model->unknowns + model->band.shared; i++)
        scratch[i] = jk_random_sign(seed);
    jk_band_draw(&model->band, scratch);
    for (size_t cell = 0; cell < model->mesh.cell_count; cell++)
        share_out(model, scratch, cell, seed, power_w);
}
