#include "energy/fit/identify.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"

static const double shortest_s = 0.002;
static const double longest_s = 4;
/* Where the load leaves the delay open, it is drawn towards zero by about this much. */
static const double usual_delay_s = 0.02;

typedef struct problem {
    const jk_reading *readings;
    size_t count;
    const jk_known_load *load;
    double independent; /* how many of the readings' errors are, in effect */
    double most_delay_s;
    bool constant_known;
    double *sensed_w; /* a row of readings for each shape */
    double *stdev_w;
    double *residual_w;
    bool failed;
} problem;

typedef struct candidate {
    jk_response response;
    double cost;
    double blend[JK_MOST_SHARED];
} candidate;

/* The blend is linear, so it is solved for inside. The cost is twice the negative log likelihood.
 */
static candidate attempt(problem *state, jk_response response)
{
    const jk_known_load *load = state->load;
    candidate tried = {response, INFINITY, {0}};
    bool in_range = fabs(response.delay_s) <= state->most_delay_s &&
                    (response.kind == JK_RESPONSE_NONE || (response.constant_s >= shortest_s / 2 &&
                                                           response.constant_s <= 2 * longest_s));
    jk_band band = {0};
    state->failed |= in_range && !(jk_band_open(&band, 0, load->shapes) && jk_band_shape(&band));
    for (size_t k = 0; in_range && !state->failed && k < load->shapes; k++) {
        jk_steps steps = {load->count, load->edge_s, load->power_w + k * load->count};
        double own[JK_MOST_SHARED] = {0};
        jk_sense(steps, response, state->readings, state->count, 0,
                 state->sensed_w + k * state->count);
        own[k] = 1; /* keeps a shape that no reading sees at zero */
        jk_band_add(&band, &(jk_row){.shared_weights = own, .stdev = 1e8});
    }
    for (size_t i = 0; in_range && !state->failed && i < state->count; i++) {
        double row[JK_MOST_SHARED];
        for (size_t k = 0; k < load->shapes; k++)
            row[k] = state->sensed_w[k * state->count + i];
        jk_band_add(&band, &(jk_row){.shared_weights = row,
                                     .target = state->readings[i].value,
                                     .stdev = state->stdev_w[i]});
    }
    double whole = jk_band_squares(&band);
    if (in_range && !state->failed && isfinite(jk_band_solve(&band, tried.blend)))
        tried.cost = state->independent * log(fmax(jk_band_squares(&band), 1e-12 * whole)) +
                     pow(response.delay_s / usual_delay_s, 2);
    jk_band_free(&band);
    return tried;
}

static candidate better(candidate a, candidate b)
{
    return b.cost < a.cost ? b : a;
}

static candidate scan(problem *state, jk_response response)
{
    enum {
        DELAYS = 4,
        CONSTANTS = 68
    };
    bool fixed = state->constant_known || response.kind == JK_RESPONSE_NONE;
    candidate best = {response, INFINITY, {0}};
    for (int c = 0; c < (fixed ? 1 : CONSTANTS); c++)
        for (int d = -DELAYS; d <= DELAYS; d++) {
            response.constant_s =
                fixed ? response.constant_s
                      : shortest_s * pow(longest_s / shortest_s, c / (CONSTANTS - 1.0));
            response.delay_s = state->most_delay_s * d * abs(d) / (DELAYS * DELAYS);
            best = better(best, attempt(state, response));
        }
    return best;
}

/* A longer constant and a shorter delay nearly make up for each other, so it also steps along that
 * valley. */
static candidate refine(problem *state, candidate best)
{
    static const double moves[][2] = {{0, 1}, {1, 0}, {1, -0.5}, {1, -1}};
    bool fixed = state->constant_known || best.response.kind == JK_RESPONSE_NONE;
    best = attempt(state, best.response);
    double step_s = fmax(0.004, 0.05 * best.response.constant_s);
    for (int rounds = 0; rounds < 200 && step_s > 2e-5 + 1e-4 * best.response.constant_s;
         rounds++) {
        double before = best.cost;
        for (size_t i = 0; i < (fixed ? 2 : 2 * JK_LENGTH(moves)); i++) {
            jk_response next = best.response;
            next.constant_s += (i % 2 ? step_s : -step_s) * moves[i / 2][0];
            next.delay_s += (i % 2 ? step_s : -step_s) * moves[i / 2][1];
            best = better(best, attempt(state, next));
        }
        step_s /= best.cost < before - 1e-3 ? 1 : 2;
    }
    return best;
}

/* Returns their root mean square. */
static double find_residuals(problem *state, const candidate *best)
{
    double squares = 0;
    attempt(state, best->response);
    for (size_t i = 0; i < state->count; i++) {
        state->residual_w[i] = state->readings[i].value;
        for (size_t k = 0; k < state->load->shapes; k++)
            state->residual_w[i] -= best->blend[k] * state->sensed_w[k * state->count + i];
        squares += state->residual_w[i] * state->residual_w[i];
    }
    return sqrt(squares / (double)state->count);
}

/* Readings that may be mistimed count less, and so do the few that no response explains. Errors
 * that run on from one reading to the next are fewer than they seem. */
static void reweigh(problem *state, const candidate *best)
{
    double usual_w = fmax(find_residuals(state, best), 1e-9);
    double squares = 1e-30;
    double neighbours = 0;
    for (size_t i = 0; i < state->count; i++) {
        double expected_w = hypot(usual_w, state->readings[i].slope * state->readings[i].timing_s);
        state->stdev_w[i] = fmax(expected_w, sqrt(expected_w * fabs(state->residual_w[i]) / 1.5));
        state->residual_w[i] /= state->stdev_w[i];
        squares += state->residual_w[i] * state->residual_w[i];
        neighbours += i ? state->residual_w[i] * state->residual_w[i - 1] : 0;
    }
    double likeness = fmax(0, neighbours / squares);
    state->independent = fmax(10, (double)state->count * (1 - likeness) / (1 + likeness));
}

static double cost_at(problem *state, jk_response response, double constant_s, double delay_s)
{
    response.constant_s += constant_s;
    response.delay_s += delay_s;
    return attempt(state, response).cost;
}

/* From the cost's curvature. Where there is none to speak of, they are as large as makes sense. */
static void find_stdevs(problem *state, const candidate *best, jk_identified *found)
{
    jk_response at = best->response;
    double c = 0.03 * at.constant_s + 5e-4;
    double d = 0.002;
    double cc =
        (cost_at(state, at, c, 0) + cost_at(state, at, -c, 0) - 2 * best->cost) / (2 * c * c);
    double dd =
        (cost_at(state, at, 0, d) + cost_at(state, at, 0, -d) - 2 * best->cost) / (2 * d * d);
    double cd = (cost_at(state, at, c, d) + cost_at(state, at, -c, -d) - cost_at(state, at, c, -d) -
                 cost_at(state, at, -c, d)) /
                (8 * c * d);
    bool fixed = state->constant_known || at.kind == JK_RESPONSE_NONE;
    double determinant = cc * dd - cd * cd;
    /* fmin passes over the NaN that a flat or broken curvature gives. */
    found->constant_stdev_s =
        fixed ? 0 : fmax(0.005 * at.constant_s, fmin(0.3 * at.constant_s, sqrt(dd / determinant)));
    found->delay_stdev_s =
        fmax(3e-4, fmin(usual_delay_s / 2, sqrt(fixed ? 1 / dd : cc / determinant)));
}

static void choose(problem *state, const candidate kinds[3], double poll_s, jk_identified *found)
{
    /* The evidence that one more parameter needs, or that tells two kinds apart. */
    const double margin = 8;
    bool boxcar_wins = kinds[JK_RESPONSE_BOXCAR].cost <= kinds[JK_RESPONSE_LAG].cost;
    const candidate *best = &kinds[boxcar_wins ? JK_RESPONSE_BOXCAR : JK_RESPONSE_LAG];
    const candidate *other = &kinds[boxcar_wins ? JK_RESPONSE_LAG : JK_RESPONSE_BOXCAR];
    /* A sensor that updates seldom needs some window, or the fit could not say what it misses. */
    bool may_be_none = best->response.update_s == 0 && !state->constant_known;
    bool none = may_be_none && (kinds[JK_RESPONSE_NONE].cost < best->cost + margin ||
                                best->response.constant_s < poll_s / 4);
    best = none ? &kinds[JK_RESPONSE_NONE] : best;
    found->response = best->response;
    found->has_rival = !none && other->cost < best->cost + margin;
    found->rival = other->response;
    memcpy(found->blend, best->blend, sizeof found->blend);
    find_stdevs(state, best, found);
    found->residual_w = find_residuals(state, best);
}

static void search(problem *state, jk_response known, double poll_s, jk_identified *found)
{
    candidate kinds[3];
    candidate best = {known, INFINITY, {0}};
    for (jk_response_kind kind = 0; kind < 3; kind++) {
        jk_response start = {kind, known.constant_s, known.update_s, 0};
        kinds[kind] = (candidate){start, INFINITY, {0}};
        if (!state->constant_known || kind == known.kind)
            kinds[kind] = refine(state, scan(state, start));
        best = better(best, kinds[kind]);
    }
    for (int round = 0; round < 2; round++) {
        reweigh(state, &best);
        best.cost = INFINITY;
        for (size_t kind = 0; kind < 3; kind++) {
            kinds[kind] = isfinite(kinds[kind].cost) ? refine(state, kinds[kind]) : kinds[kind];
            best = better(best, kinds[kind]);
        }
    }
    choose(state, kinds, poll_s, found);
}

bool jk_identify(const jk_reading *readings, size_t count, const jk_known_load *load,
                 jk_response known, double poll_s, jk_identified *found)
{
    problem state = {readings,
                     count,
                     load,
                     .independent = (double)count / 2,
                     .most_delay_s = fmax(0.08, fmax(known.update_s, poll_s)),
                     .constant_known = known.kind != JK_RESPONSE_NONE};
    double *room = calloc((load->shapes + 2) * count, sizeof *room);
    if (!room)
        return false;
    state.stdev_w = room;
    state.residual_w = room + count;
    state.sensed_w = room + 2 * count;
    jk_moments values = {0};
    for (size_t i = 0; i < count; i++) {
        state.stdev_w[i] = 1;
        jk_moments_add(&values, readings[i].value);
    }
    *found = (jk_identified){0};
    search(&state, known, poll_s, found);
    double stdev_w = jk_moments_stdev(&values);
    found->explained =
        stdev_w > 1e-6 * fabs(values.mean) ? 1 - pow(found->residual_w / stdev_w, 2) : 0;
    free(room);
    return !state.failed;
}
