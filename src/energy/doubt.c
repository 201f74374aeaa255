/* The errors of integrating a curve that was made with no knowledge of the markers. */
#include "energy/doubt.h"

#include <math.h>
#include <stdlib.h>

#include "energy/curves/derivative.h"
#include "energy/curves/scatter.h"
#include "energy/questions.h"

typedef struct doubter {
    const jk_curve *raw;
    const jk_curve *curve;
    double blur_s;      /* how far the method smears an edge, beyond one step */
    double stale_s;     /* how old a counter's value may be */
    double lag_s;       /* that is not corrected, or only may be there */
    double lag_stdev_s; /* of the part that is corrected */
    double *scatter_j2; /* up to each block, from what happens between instant readings */
    jk_question *questions;
    double *lag_w; /* for each of those: the sum of lag_effect_w */
} doubter;

static double power_near(const jk_curve *curve, double time_s)
{
    time_s = jk_snap_s(time_s);
    double power_w = jk_curve_power_at(curve, time_s);
    if (isnan(power_w)) {
        size_t i = jk_curve_find(curve, time_s);
        power_w = jk_curve_power(curve, i < curve->count ? i : i - 1);
    }
    return isnan(power_w) ? 0 : power_w;
}

/* Power may jump at the edge, by as much as the curve does around it. Where the interval is too
 * short to show its own power, the jump may be all of it. `side` is 1 at a start and -1 at an end.
 */
static void doubt_edge(const doubter *state, double time_s, double side, double length_s,
                       jk_doubt *doubt)
{
    const jk_curve *curve = state->curve;
    size_t next = jk_curve_find(curve, side > 0 ? nextafter(time_s, INFINITY) : time_s);
    if (next == 0 || next >= curve->count || jk_curve_gap_before(curve, next))
        return;
    double step_s = jk_snap_s(jk_curve_time(curve, next) - jk_curve_time(curve, next - 1));
    double inside_s = fmin(length_s, jk_snap_s(side > 0 ? jk_curve_time(curve, next) - time_s
                                                        : time_s - jk_curve_time(curve, next - 1)));
    double reach_s = state->blur_s + (curve->stepped ? step_s / 2 : 0);
    double before_w = power_near(curve, jk_curve_time(curve, next - 1) - reach_s);
    double after_w = power_near(curve, jk_curve_time(curve, next) + reach_s);
    double own_w = fabs(power_near(curve, time_s));
    double jump_w = fmax(fabs(after_w - before_w),
                         curve->stepped ? fabs(own_w - (side > 0 ? before_w : after_w)) : 0);
    bool unseen = length_s < (curve->stepped ? step_s : inside_s + 1e-12) + state->blur_s &&
                  length_s < step_s + state->blur_s;
    jump_w = unseen ? fmax(jump_w, own_w) : jump_w;
    double smeared_s = curve->stepped ? inside_s * (step_s - inside_s) / step_s
                                      : inside_s * inside_s / (2 * step_s);
    if (unseen && !curve->stepped)
        smeared_s = length_s / 2;
    doubt->bias_j += jump_w * (smeared_s + fmin(state->blur_s / 4, length_s / 2));
    doubt->noise_j2 += pow(own_w * state->stale_s, 2) / 12;
}

/* What each second of lag moves across the interval's edges. */
static double lag_effect_w(const doubter *state, jk_interval time)
{
    const jk_curve *raw = state->raw;
    double start_w = power_near(raw, time.start_s);
    double at_edges_w = power_near(raw, time.end_s) - start_w;
    double later_w =
        power_near(raw, time.end_s + state->lag_s) - power_near(raw, time.start_s + state->lag_s);
    /* Something short shows only afterwards, as a bump spread over twice the lag. */
    jk_interval after = {time.start_s, jk_snap_s(time.end_s + 2 * state->lag_s)};
    if (jk_snap_s(time.end_s - time.start_s) < jk_snap_s(state->lag_s))
        return fmax(fabs(at_edges_w), 2 * (jk_curve_tally(raw, &after, 1).peak_w - start_w));
    return fabs(later_w) > fabs(at_edges_w) ? later_w : at_edges_w;
}

static void doubt_interval(void *context, size_t question, size_t interval)
{
    const doubter *state = context;
    jk_interval time = state->questions[question].intervals[interval];
    jk_doubt *doubt = &state->questions[question].doubt;
    double length_s = jk_snap_s(time.end_s - time.start_s);
    doubt_edge(state, time.start_s, 1, length_s, doubt);
    doubt_edge(state, time.end_s, -1, length_s, doubt);
    if (state->lag_s > 0 || state->lag_stdev_s > 0)
        state->lag_w[question] += lag_effect_w(state, time);
    if (state->scatter_j2)
        doubt->noise_j2 += jk_scatter_over(state->raw, state->scatter_j2, time);
}

static void answer(doubter *state, const jk_channel *channel, size_t count)
{
    jk_each_interval(state->questions, count, doubt_interval, state);
    for (size_t i = 0; i < count; i++) {
        jk_question *question = &state->questions[i];
        /* That is the error itself, so the bound needs some room beyond it. */
        question->doubt.bias_j += 1.25 * fabs(state->lag_w[i]) * state->lag_s;
        question->doubt.response_j2 += pow(state->lag_w[i] * state->lag_stdev_s, 2);
        if (!state->raw->stepped)
            question->doubt.noise_j2 += pow(channel->step * question->duration_s, 2) / 12;
    }
}

bool jk_doubt_integrals(const jk_curve *raw, const jk_curve *curve, const jk_channel *channel,
                        jk_response response, jk_question *questions, size_t count)
{
    doubter state = {raw, curve, .scatter_j2 = raw->stepped ? NULL : jk_scatter_sums(raw),
                     .questions = questions, .lag_w = calloc(count + 1, sizeof(double))};
    if (curve != raw) {
        state.blur_s = jk_derivative_blur_s(response);
        state.lag_stdev_s = hypot(channel->response_stdev_s, channel->delay_stdev_s);
    } else {
        state.lag_s =
            channel->response ? fabs(jk_response_trailing_s(response)) : channel->response_stdev_s;
        /* Steps do not lag, unless they were resampled from readings that may have. */
        if (raw->stepped && response.kind == JK_RESPONSE_NONE)
            state.lag_s = channel->response ? channel->response_stdev_s : 0;
    }
    /* Even RAPL moves only each millisecond, and the kernel's load in ticks of ten. */
    if (channel->kind == JK_KIND_CUMULATIVE)
        state.stale_s =
            fmax(response.update_s / 4,
                 channel->origin == JK_ORIGIN_ESTIMATED ? 0.01 : fmin(1e-3, raw->step_s));
    bool allocated = state.lag_w && (raw->stepped || state.scatter_j2);
    if (allocated && raw->count)
        answer(&state, channel, count);
    free(state.scatter_j2);
    free(state.lag_w);
    return allocated;
}
