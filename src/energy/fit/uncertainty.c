/* How far the fitted energy of each run and region may be from the truth. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* A doubt about the response, which is tried to either side. */
typedef struct trial {
    double constant_s;
    double delay_s;
    double deviations; /* that those amount to */
    double to_worse;   /* from 0, where both sides count alike, to 1, where only the worse does */
} trial;

/* Each question's change of energy; NULL without memory. */
static const double *refit(jk_fitting *fit, jk_places *places, trial tried, double side)
{
    jk_model *model = &fit->model;
    model->response.constant_s += side * tried.constant_s;
    model->response.delay_s += side * tried.delay_s;
    bool allocated = !isnan(jk_model_solve(model));
    if (allocated)
        jk_model_powers(model, fit->scratch);
    model->response = fit->input.response;
    for (size_t i = 0; i < model->mesh.piece_count; i++)
        fit->scratch[i] -= fit->power_w[i];
    return allocated ? jk_places_integrate(places, fit->scratch) : NULL;
}

static bool add_trial(jk_fitting *fit, jk_places *places, trial tried)
{
    if (tried.constant_s == 0 && tried.delay_s == 0)
        return true;
    size_t count = fit->request->question_count;
    double *below_j = calloc(count + 1, sizeof *below_j);
    const double *changes_j = below_j ? refit(fit, places, tried, -1) : NULL;
    if (changes_j) {
        memcpy(below_j, changes_j, count * sizeof *below_j);
        changes_j = refit(fit, places, tried, 1);
    }
    for (size_t q = 0; changes_j && q < count; q++) {
        double below_j2 = pow(below_j[q] / tried.deviations, 2);
        double above_j2 = pow(changes_j[q] / tried.deviations, 2);
        fit->request->questions[q].doubt.response_j2 +=
            (below_j2 + above_j2 + tried.to_worse * fabs(below_j2 - above_j2)) / 2;
    }
    free(below_j);
    return changes_j != NULL;
}

/* Polls in step with the updates leave their time anywhere in a range, and as likely at its ends,
 * so the interval must reach the fits at both of those. */
static bool add_response(jk_fitting *fit, jk_places *places)
{
    const jk_channel *channel = fit->request->channel;
    double polls_s = fit->input.readings.shared_timing_s;
    double stdev_s = jk_fitting_delay_stdev_s(fit);
    trial constant = {fmin(channel->response_stdev_s, fit->input.response.constant_s / 2),
                      .deviations = 1};
    trial delay = {.delay_s = hypot(channel->delay_stdev_s, sqrt(3) * polls_s)};
    if (constant.constant_s == 0 && stdev_s == 0)
        return true;
    /* As the range nears the response's own length, the change stops growing with the shift. */
    double growth = fmax(0, 1 - delay.delay_s / jk_fitting_response(fit).constant_s);
    delay.deviations = 1 + (delay.delay_s / stdev_s - 1) * growth;
    delay.to_worse = pow(polls_s / stdev_s, 2);
    return add_trial(fit, places, constant) && add_trial(fit, places, delay) &&
           !isnan(jk_model_solve(&fit->model));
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
