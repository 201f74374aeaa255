#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "energy/fit/fitting.h"

/* A short burst shows as a small bump, so the true power may be many times the highest reading. */
static const double loosest_multiple = 30;

static bool describe_readings(jk_fit_input *input, const jk_channel *channel)
{
    const jk_readings *readings = &input->readings;
    const jk_reading *all = readings->all.items;
    jk_moments power = {0};
    for (size_t i = readings->counter; i < readings->all.count; i++)
        jk_moments_add(&power, readings->counter ? (all[i].value - all[i - 1].value) /
                                                       fmax(all[i].time_s - all[i - 1].time_s,
                                                            readings->spacing_s)
                                                 : all[i].value);
    double size_w = fmax(fmax(fabs(power.max), fabs(power.min)), 1e-3);
    input->centre_w = power.mean;
    input->range_w = fmax(power.max - power.min, 0.05 * size_w);
    input->loosest_w = loosest_multiple * size_w;
    double hidden_step_w = jk_polls_hidden_step_w(input->polls);
    input->still = hidden_step_w > 0;
    input->step_w = readings->counter   ? 0
                    : channel->step > 0 ? channel->step
                                        : fmax(jk_polls_step_w(input->polls), hidden_step_w);
    return power.count > 0 && isfinite(input->loosest_w);
}

static bool solve(jk_fitting *fit)
{
    if (isnan(jk_model_solve(&fit->model)))
        return false;
    jk_model_powers(&fit->model, fit->power_w);
    return true;
}

/* Once the first fit has shown how high power goes, no segment need be thought far beyond that,
 * unless it was itself found there. */
static void tighten_guesses(jk_fitting *fit)
{
    jk_mesh *mesh = &fit->model.mesh;
    double centre_w = fit->input.centre_w;
    fit->top_w = fit->input.loosest_w / loosest_multiple;
    for (size_t i = 0; i < mesh->piece_count; i++)
        if (jk_piece_length_s(mesh, i) >= fit->input.readings.spacing_s &&
            !mesh->pieces.items[i].gap)
            fit->top_w = fmax(fit->top_w, fit->power_w[i]);
    for (size_t i = 0; i < mesh->piece_count; i++)
        mesh->pieces.items[i].stdev_w =
            fmin(fit->input.loosest_w, fmax(fit->top_w, 2 * (fit->power_w[i] - centre_w)));
    fit->model.level_stdev_w = fit->top_w;
    for (size_t k = 0; k < fit->model.band.shared; k++)
        fit->model.level_stdev_w =
            fmax(fit->model.level_stdev_w, 2 * jk_model_level_w(&fit->model, k));
}

/* Power also jumps where there is no marker. A change far beyond the usual drift is let go further,
 * so that it stays sharp and does not disturb its neighbours. Says whether there was any. */
static bool allow_jumps(jk_model *model)
{
    bool found = false;
    for (size_t i = 1; i < model->mesh.cell_count; i++) {
        jk_mesh_cell *cell = &model->mesh.cells.items[i];
        double change_w = fabs(jk_model_cell_w(model, i) - jk_model_cell_w(model, i - 1));
        bool large = cell->continues &&
                     change_w > 2 * model->spreads.drift * sqrt(jk_cell_length_s(&model->mesh, i));
        cell->jump_w = large ? change_w : 0;
        found |= large;
    }
    return found;
}

/* Where the readings cannot tell a segment from what surrounds it, the best guess is the sensor's
 * own reading there, not the noise that the fit picked up. The interval stays as wide as it was. */
static bool calm_unseen_segments(jk_fitting *fit)
{
    jk_mesh *mesh = &fit->model.mesh;
    const jk_curve *polls = fit->input.polls;
    double reach_s = 2 * fmax(fit->input.readings.spacing_s, polls->step_s);
    bool found = false;
    for (size_t i = 0; i < mesh->piece_count; i++) {
        jk_piece *piece = &mesh->pieces.items[i];
        double stdev_w = sqrt(fit->variance[i]);
        if (piece->kind != JK_NO_KIND || piece->gap || stdev_w < 0.15 * fabs(fit->power_w[i]) ||
            jk_piece_length_s(mesh, i) > reach_s)
            continue;
        jk_interval near = {mesh->piece_edge_s.items[i] - 2 * reach_s,
                            mesh->piece_edge_s.items[i + 1] + 2 * reach_s};
        jk_tally around = jk_curve_tally(polls, &near, 1);
        double around_w = around.energy_j / around.seen_s;
        if (!(stdev_w > 0.15 * around_w && fabs(fit->power_w[i] - around_w) < 3 * stdev_w))
            continue;
        piece->expected_w = around_w - fit->input.centre_w;
        piece->stdev_w = stdev_w / 4;
        found = true;
    }
    return found;
}

static bool pin_negative_cells(jk_model *model)
{
    bool found = false;
    for (size_t i = 0; i < model->mesh.cell_count; i++) {
        jk_mesh_cell *cell = &model->mesh.cells.items[i];
        bool negative = !cell->pinned && jk_model_cell_w(model, i) + model->input->centre_w <
                                             -1e-6 * model->input->range_w;
        cell->pinned |= negative;
        found |= negative;
    }
    return found;
}

/* What is still negative is set to zero, and the others of its cell give up as much. */
static void clamp_pieces(jk_fitting *fit)
{
    const jk_mesh *mesh = &fit->model.mesh;
    for (const jk_mesh_cell *cell = mesh->cells.items; cell < mesh->cells.items + mesh->cell_count;
         cell++) {
        double energy_j = 0;
        double positive_j = 0;
        for (size_t i = cell->first_piece; i < cell[1].first_piece; i++) {
            energy_j += fit->power_w[i] * jk_piece_length_s(mesh, i);
            positive_j += fmax(0, fit->power_w[i]) * jk_piece_length_s(mesh, i);
        }
        for (size_t i = cell->first_piece; i < cell[1].first_piece; i++)
            fit->power_w[i] = energy_j > 0 ? fmax(0, fit->power_w[i]) * (energy_j / positive_j) : 0;
    }
}

static bool tune(jk_fitting *fit, double factor)
{
    return !isnan(
        jk_excerpts_tune(&fit->excerpts, fit->input.response, &fit->model.spreads, factor));
}

static bool find_power(jk_fitting *fit)
{
    enum {
        JUMP_ROUNDS = 2,
        PIN_ROUNDS = 6
    };
    double range_w = fit->input.range_w;
    fit->model.spreads = (jk_spreads){0.003 * range_w, 0.1 * range_w, 0.1 * range_w};
    if (!jk_excerpts_open(&fit->excerpts, &fit->model) || !tune(fit, 4) || !solve(fit))
        return false;
    jk_fitting_update_slopes(fit);
    tighten_guesses(fit);
    bool allocated = tune(fit, 2) && solve(fit);
    for (int round = 0; allocated && round < JUMP_ROUNDS && allow_jumps(&fit->model); round++)
        allocated = solve(fit);
    /* Before any pinning, which would make the fit too sure of itself. */
    allocated = allocated && jk_fitting_doubt(fit);
    if (allocated && calm_unseen_segments(fit))
        allocated = solve(fit);
    for (int round = 0; allocated && round < PIN_ROUNDS && pin_negative_cells(&fit->model); round++)
        allocated = solve(fit);
    clamp_pieces(fit);
    return allocated;
}

/* Over the polls' own time, with their gaps. */
static bool make_curve(const jk_fitting *fit, jk_curve *curve)
{
    const jk_mesh *mesh = &fit->model.mesh;
    const jk_curve *polls = fit->input.polls;
    double end_s = polls->time_s[polls->count - 1];
    *curve = (jk_curve){.stepped = true, .step_s = polls->step_s};
    if (!jk_curve_reserve(curve, mesh->piece_count + 1))
        return false;
    jk_interval extent = jk_curve_extent(fit->request->polls);
    jk_curve_add(curve, extent.start_s, 0, true);
    for (size_t i = 0; i < mesh->piece_count && mesh->piece_edge_s.items[i] < end_s; i++) {
        double edge_s = mesh->piece_edge_s.items[i + 1];
        double time_s = fmin(fmax(jk_snap_s(fit->origin_s + edge_s), extent.start_s), extent.end_s);
        if (edge_s > 0)
            jk_curve_add(curve, edge_s < end_s ? time_s : extent.end_s, fit->power_w[i],
                         mesh->pieces.items[i].gap);
    }
    jk_curve_finish(curve);
    return true;
}

static bool is_finite(const jk_fitting *fit)
{
    double sum = 0;
    for (size_t i = 0; i < fit->model.mesh.piece_count; i++)
        sum += fit->variance[i] + fit->power_w[i];
    return isfinite(sum);
}

static bool move_to_origin(jk_fitting *fit)
{
    const jk_fit_request *request = fit->request;
    fit->origin_s = request->polls->time_s[0];
    fit->polls = *request->polls;
    fit->polls.time_s = calloc(fit->polls.count, sizeof(double));
    fit->markers.kinds = request->markers->kinds;
    if (!fit->polls.time_s || !JK_RESERVE(fit->markers.all, request->markers->all.count))
        return false;
    for (size_t i = 0; i < fit->polls.count; i++)
        fit->polls.time_s[i] = jk_snap_s(request->polls->time_s[i] - fit->origin_s);
    fit->markers.all.count = request->markers->all.count;
    for (size_t i = 0; i < fit->markers.all.count; i++) {
        jk_marker *marker = &fit->markers.all.items[i];
        *marker = request->markers->all.items[i];
        marker->time_s = jk_snap_s(marker->time_s - fit->origin_s);
    }
    return true;
}

static bool run(jk_fitting *fit, jk_curve *curve, jk_misalignment *misalignment)
{
    jk_fit_input *input = &fit->input;
    const jk_curve *polls = fit->request->polls;
    if (polls->count < 2 || polls->time_s[polls->count - 1] == polls->time_s[0])
        return true;
    if (!move_to_origin(fit) || !jk_readings_make(&input->readings, input->polls, input->response))
        return false;
    if (!describe_readings(input, fit->request->channel))
        return true;
    if (!jk_model_open(&fit->model, input, 0, input->readings.all.count))
        return false;
    size_t pieces = fit->model.mesh.piece_count;
    fit->power_w = calloc(pieces + 1, sizeof(double));
    fit->variance = calloc(pieces + 1, sizeof(double));
    fit->scratch = calloc(pieces + 2 * input->readings.all.count + 1, sizeof(double));
    if (!fit->power_w || !fit->variance || !fit->scratch || !find_power(fit))
        return false;
    return !is_finite(fit) ||
           (make_curve(fit, curve) && jk_fitting_check_markers(fit, misalignment));
}

bool jk_fit(const jk_fit_request *request, jk_curve *curve, jk_misalignment *misalignment)
{
    jk_fitting *fit = calloc(1, sizeof *fit);
    *misalignment = (jk_misalignment){0};
    if (!fit)
        return false;
    fit->request = request;
    fit->input = (jk_fit_input){&fit->polls, &fit->markers, .response = request->response};
    bool allocated = run(fit, curve, misalignment);
    jk_excerpts_close(&fit->excerpts);
    jk_model_close(&fit->model);
    free(fit->input.readings.all.items);
    free(fit->polls.time_s);
    free(fit->markers.all.items);
    free(fit->power_w);
    free(fit->variance);
    free(fit->scratch);
    free(fit);
    return allocated;
}
