/* How far the fitted energy of each run and region may be from the truth. */
#include <math.h>
#include <stdlib.h>

#include "energy/fit/fitting.h"

/* A host's marker and the device's own change of power are this far apart, even when fenced. */
static const double marker_stdev_s = 50e-6;

static void add_marker_timing(const jk_fitting *fit, const jk_places *places)
{
    for (size_t i = 0; i + 1 < fit->model.mesh.piece_count; i++) {
        double moved_j = (fit->power_w[i + 1] - fit->power_w[i]) * marker_stdev_s;
        for (size_t k = places->first[i]; k < places->first[i + 1]; k++)
            fit->request->questions[places->all[k].question].doubt.noise_j2 += moved_j * moved_j;
    }
}

/* The part of a piece's power that is only the guess, from 0 to 1. The guess is wrong in the same
 * way for every occurrence, so this error does not average out. */
static double blindness(const jk_fitting *fit, size_t i)
{
    const jk_piece *piece = &fit->model.mesh.pieces.items[i];
    if (piece->kind == JK_NO_KIND || piece->sliver)
        return fmin(1, fit->variance[i] / (piece->stdev_w * piece->stdev_w));
    return fmin(1, fit->level_variance[piece->kind] / pow(fit->model.level_stdev_w, 2));
}

static void add_unseen(jk_fitting *fit, jk_places *places)
{
    for (size_t i = 0; i < fit->model.mesh.piece_count; i++)
        fit->scratch[i] = blindness(fit, i);
    const double *blind_s = jk_places_integrate(places, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++) {
        jk_question *question = &fit->request->questions[q];

        question->doubt.blind_s = fmax(0, blind_s[q]);
        /* Pieces may each be unknown while their sum is not, as within a long region. */
        question->doubt.bias_j +=
            fmin(question->doubt.blind_s * fit->top_w,
                 2 * sqrt(question->doubt.noise_j2 * (double)question->interval_count));
    }
}

/* While the reading stands still, every one is off by the same part of a step. */
static void add_steps(jk_fitting *fit, jk_places *places)
{
    const jk_mesh *mesh = &fit->model.mesh;
    const jk_readings *readings = &fit->input.readings;
    const jk_reading *all = readings->all.items;
    double long_s = fmax(fit->input.response.constant_s / 2, 2 * readings->spacing_s);
    for (size_t i = 0, first = 0, last = 0; i < mesh->piece_count; i++) {
        double time_s = mesh->piece_edge_s.items[i + 1];
        while (last + 1 < readings->all.count &&
               (all[last].time_s < time_s || all[last + 1].value == all[last].value)) {
            last++;
            first = all[last].value == all[first].value ? first : last;
        }
        bool still = all[last].time_s - all[first].time_s >= long_s &&
                     all[first].time_s <= mesh->piece_edge_s.items[i];
        fit->scratch[i] = still || first == 0;
    }
    const double *still_s = jk_places_integrate(places, fit->scratch);
    /* If it never moves, a burst that the response spreads thinner than a step does not show. */
    double hidden_j = fit->input.still ? fit->input.step_w * fit->input.response.constant_s : 0;
    for (size_t q = 0; q < fit->request->question_count; q++) {
        jk_question *question = &fit->request->questions[q];
        question->doubt.noise_j2 += (pow(fit->input.step_w * still_s[q], 2) +
                                     hidden_j * hidden_j * (double)question->interval_count) /
                                    12;
    }
}

/* Later steps move the estimate, where it is poorly known, but must not move its interval. */
static void note_centres(jk_fitting *fit, jk_places *places)
{
    const double *centres_j = jk_places_integrate(places, fit->power_w);
    for (size_t q = 0; q < fit->request->question_count; q++)
        fit->request->questions[q].doubt.centre_j = centres_j[q];
}

typedef struct locked {
    double error_j;
    double blind_s;
} locked;

static void note_locked(jk_fitting *fit, jk_places *places, const double *error_w, locked *worst)
{
    const jk_mesh *mesh = &fit->model.mesh;
    for (size_t i = 0; i < mesh->piece_count; i++)
        fit->scratch[i] =
            mesh->pieces.items[i].kind == JK_NO_KIND ? 0 : error_w[mesh->pieces.items[i].kind];
    const double *errors_j = jk_places_integrate(places, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        worst[q].error_j = fmax(worst[q].error_j, fabs(errors_j[q]));
    /* A level that may be off by all the power that was ever seen has not been seen itself. */
    for (size_t i = 0; i < mesh->piece_count; i++)
        fit->scratch[i] = fit->scratch[i] >= fit->top_w;
    const double *blind_s = jk_places_integrate(places, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        worst[q].blind_s = fmax(worst[q].blind_s, blind_s[q]);
}

/* Kinds that are locked together repeat each other's errors, so each question takes its worst. */
static bool add_locking(jk_fitting *fit, jk_places *places)
{
    double errors_w[JK_MOST_KINDS][JK_MOST_KINDS] = {{0}};
    locked *worst = calloc(fit->request->question_count + 1, sizeof *worst);
    bool allocated = worst && jk_fitting_locked_w(fit, errors_w);
    for (size_t k = 0; allocated && k < JK_MOST_KINDS; k++)
        if (errors_w[k][k] > 0)
            note_locked(fit, places, errors_w[k], worst);
    for (size_t q = 0; allocated && q < fit->request->question_count; q++) {
        fit->request->questions[q].doubt.noise_j2 += worst[q].error_j * worst[q].error_j;
        fit->request->questions[q].doubt.blind_s += worst[q].blind_s;
    }
    free(worst);
    return allocated;
}

/* Half of the variance comes from each side of the response's doubt. */
static bool add_response(jk_fitting *fit, jk_places *places)
{
    const jk_channel *channel = fit->request->channel;
    jk_model *model = &fit->model;
    bool changed = false;
    for (int side = 0; side < 4; side++) {
        double sign = side % 2 ? 1 : -1;
        model->response = fit->input.response;
        if (side < 2)
            model->response.constant_s +=
                sign * fmin(channel->response_stdev_s, model->response.constant_s / 2);
        else
            model->response.delay_s += sign * jk_fitting_delay_stdev_s(fit);
        if (model->response.constant_s == fit->input.response.constant_s &&
            model->response.delay_s == fit->input.response.delay_s)
            continue;
        if (isnan(jk_model_solve(model)))
            return false;
        jk_model_powers(model, fit->scratch);
        for (size_t i = 0; i < model->mesh.piece_count; i++)
            fit->scratch[i] -= fit->power_w[i];
        const double *changes_j = jk_places_integrate(places, fit->scratch);
        for (size_t q = 0; q < fit->request->question_count; q++)
            fit->request->questions[q].doubt.response_j2 += changes_j[q] * changes_j[q] / 2;
        changed = true;
    }
    model->response = fit->input.response;
    return !changed || !isnan(jk_model_solve(model));
}

bool jk_fitting_doubt(jk_fitting *fit)
{
    jk_places places;
    bool allocated = jk_places_find(&places, &fit->model.mesh, fit->origin_s,
                                    fit->request->questions, fit->request->question_count) &&
                     jk_fitting_draw(fit, &places);
    if (allocated) {
        add_marker_timing(fit, &places);
        note_centres(fit, &places);
        add_unseen(fit, &places);
        add_steps(fit, &places);
    }
    allocated = allocated && add_locking(fit, &places) && add_response(fit, &places);
    jk_places_free(&places);
    return allocated;
}
