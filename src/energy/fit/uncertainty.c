/* How far the fitted energy of each run and region may be from the truth. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "energy/fit/fitting.h"

enum {
    DRAWS = 128
};

/* A host's marker and the device's own change of power are this far apart, even when fenced. */
static const double marker_stdev_s = 50e-6;

/* An edge of one of the questions' intervals, on the mesh. */
typedef struct place {
    size_t piece;
    double into_s;
} place;

/* Integrates any power that is given for each piece, over each question's time. */
typedef struct integrator {
    const jk_fitting *fit;
    place *places;
    double *until_j; /* each piece */
    double *sums_j;  /* for each question */
} integrator;

static place place_of(const jk_mesh *mesh, double time_s)
{
    const jk_curve edges = {.count = mesh->piece_count, .time_s = mesh->piece_edge_s.items};
    size_t next = jk_curve_find(&edges, time_s);
    size_t piece = next ? next - 1 : 0;
    return (place){piece,
                   fmin(fmax(0, time_s - edges.time_s[piece]), jk_piece_length_s(mesh, piece))};
}

static bool open_integrator(integrator *sums, const jk_fitting *fit)
{
    const jk_fit_request *request = fit->request;
    size_t edges = 0;
    for (size_t q = 0; q < request->question_count; q++)
        edges += 2 * request->questions[q].interval_count;
    *sums = (integrator){fit, calloc(edges + 1, sizeof(place)),
                         calloc(fit->model.mesh.piece_count + 1, sizeof(double)),
                         calloc(request->question_count + 1, sizeof(double))};
    place *next = sums->places;
    for (size_t q = 0; next && q < request->question_count; q++)
        for (size_t i = 0; i < request->questions[q].interval_count; i++) {
            *next++ = place_of(&fit->model.mesh, request->questions[q].intervals[i].start_s);
            *next++ = place_of(&fit->model.mesh, request->questions[q].intervals[i].end_s);
        }
    return sums->places && sums->until_j && sums->sums_j;
}

static void close_integrator(integrator *sums)
{
    free(sums->places);
    free(sums->until_j);
    free(sums->sums_j);
}

/* Gaps are left out, as they are of the energy. */
static const double *integrate(integrator *sums, double *power_w)
{
    const jk_mesh *mesh = &sums->fit->model.mesh;
    const jk_fit_request *request = sums->fit->request;
    for (size_t i = 0; i < mesh->piece_count; i++) {
        power_w[i] = mesh->pieces.items[i].gap ? 0 : power_w[i];
        sums->until_j[i + 1] = sums->until_j[i] + power_w[i] * jk_piece_length_s(mesh, i);
    }
    const place *at = sums->places;
    for (size_t q = 0; q < request->question_count; q++) {
        double sum_j = 0;
        for (size_t i = 0; i < request->questions[q].interval_count; i++, at += 2)
            sum_j += sums->until_j[at[1].piece] - sums->until_j[at[0].piece] +
                     power_w[at[1].piece] * at[1].into_s - power_w[at[0].piece] * at[0].into_s;
        sums->sums_j[q] = sum_j;
    }
    return sums->sums_j;
}

static void add_marker_timing(const integrator *sums)
{
    const jk_fitting *fit = sums->fit;
    const place *at = sums->places;
    for (size_t q = 0; q < fit->request->question_count; q++) {
        jk_question *question = &fit->request->questions[q];
        for (size_t i = 0; i < 2 * question->interval_count; i++, at++) {
            size_t next = at->piece + (at->piece + 1 < fit->model.mesh.piece_count);
            question->doubt.noise_j2 +=
                pow((fit->power_w[next] - fit->power_w[at->piece]) * marker_stdev_s, 2);
        }
    }
}

static bool add_draws(jk_fitting *fit, integrator *sums)
{
    const jk_model *model = &fit->model;
    double *drawn_w = calloc(model->mesh.piece_count + 1, sizeof *drawn_w);
    if (!drawn_w)
        return false;
    uint64_t seed = 1;
    for (int draw = 0; draw < DRAWS; draw++) {
        jk_model_draw(model, &seed, fit->scratch, drawn_w);
        const double *errors_j = integrate(sums, drawn_w);
        for (size_t i = 0; i < model->mesh.piece_count; i++)
            fit->variance[i] += drawn_w[i] * drawn_w[i] / DRAWS;
        for (size_t k = 0; k < model->band.shared; k++)
            fit->level_variance[k] += pow(fit->scratch[model->unknowns + k], 2) / DRAWS;
        for (size_t q = 0; q < fit->request->question_count; q++)
            fit->request->questions[q].doubt.noise_j2 += errors_j[q] * errors_j[q] / DRAWS;
    }
    free(drawn_w);
    return true;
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

static void add_unseen(jk_fitting *fit, integrator *sums)
{
    for (size_t i = 0; i < fit->model.mesh.piece_count; i++)
        fit->scratch[i] = blindness(fit, i);
    const double *blind_s = integrate(sums, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++) {
        jk_question *question = &fit->request->questions[q];

        question->doubt.blind_s = blind_s[q];
        /* Pieces may each be unknown while their sum is not, as within a long region. */
        question->doubt.bias_j +=
            fmin(blind_s[q] * fit->top_w,
                 2 * sqrt(question->doubt.noise_j2 * (double)question->interval_count));
    }
}

/* While the reading stands still, every one is off by the same part of a step. */
static void add_steps(jk_fitting *fit, integrator *sums)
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
    const double *still_s = integrate(sums, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        fit->request->questions[q].doubt.noise_j2 += pow(fit->input.step_w * still_s[q], 2) / 12;
}

/* Later steps move the estimate, where it is poorly known, but must not move its interval. */
static void note_centres(jk_fitting *fit, integrator *sums)
{
    memcpy(fit->scratch, fit->power_w, fit->model.mesh.piece_count * sizeof *fit->scratch);
    const double *centres_j = integrate(sums, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        fit->request->questions[q].doubt.centre_j = centres_j[q];
}

typedef struct locked {
    double error_j;
    double blind_s;
} locked;

static void note_locked(jk_fitting *fit, integrator *sums, const double *error_w, locked *worst)
{
    const jk_mesh *mesh = &fit->model.mesh;
    for (size_t i = 0; i < mesh->piece_count; i++)
        fit->scratch[i] =
            mesh->pieces.items[i].kind == JK_NO_KIND ? 0 : error_w[mesh->pieces.items[i].kind];
    const double *errors_j = integrate(sums, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        worst[q].error_j = fmax(worst[q].error_j, fabs(errors_j[q]));
    /* A level that may be off by all the power that was ever seen has not been seen itself. */
    for (size_t i = 0; i < mesh->piece_count; i++)
        fit->scratch[i] = fit->scratch[i] >= fit->top_w;
    const double *blind_s = integrate(sums, fit->scratch);
    for (size_t q = 0; q < fit->request->question_count; q++)
        worst[q].blind_s = fmax(worst[q].blind_s, blind_s[q]);
}

/* Kinds that are locked together repeat each other's errors, so each question takes its worst. */
static bool add_locking(jk_fitting *fit, integrator *sums)
{
    double errors_w[JK_MOST_KINDS][JK_MOST_KINDS] = {{0}};
    locked *worst = calloc(fit->request->question_count + 1, sizeof *worst);
    bool allocated = worst && jk_fitting_locked_w(fit, errors_w);
    for (size_t k = 0; allocated && k < JK_MOST_KINDS; k++)
        if (errors_w[k][k] > 0)
            note_locked(fit, sums, errors_w[k], worst);
    for (size_t q = 0; allocated && q < fit->request->question_count; q++) {
        fit->request->questions[q].doubt.noise_j2 += worst[q].error_j * worst[q].error_j;
        fit->request->questions[q].doubt.blind_s += worst[q].blind_s;
    }
    free(worst);
    return allocated;
}

/* Half of the variance comes from each side of the response's doubt. */
static bool add_response(jk_fitting *fit, integrator *sums)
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
        const double *changes_j = integrate(sums, fit->scratch);
        for (size_t q = 0; q < fit->request->question_count; q++)
            fit->request->questions[q].doubt.response_j2 += changes_j[q] * changes_j[q] / 2;
        changed = true;
    }
    model->response = fit->input.response;
    return !changed || !isnan(jk_model_solve(model));
}

bool jk_fitting_doubt(jk_fitting *fit)
{
    integrator sums;
    bool allocated = open_integrator(&sums, fit) && add_draws(fit, &sums);
    if (allocated) {
        add_marker_timing(&sums);
        note_centres(fit, &sums);
        add_unseen(fit, &sums);
        add_steps(fit, &sums);
    }
    allocated = allocated && add_locking(fit, &sums) && add_response(fit, &sums);
    close_integrator(&sums);
    return allocated;
}
