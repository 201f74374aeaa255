/* One channel's energy in every run and region. */
#include <math.h>
#include <stdlib.h>

#include "energy/job/members.h"
#include "energy/questions.h"
#include "energy/regions/occurrences.h"

static const double z95 = 1.959964;

/* An interval whose half is wider than this part of the energy leaves it unresolved. */
static const double widest_part = 0.25;

static jk_energy_status status_of(const jk_tally *tally, const jk_curve *curve)
{
    const double instant_s = 1e-9;
    double unseen_s = tally->gap_s + tally->outside_s;
    /* One reading has a power, but no time to make an energy of. */
    bool timeless =
        !curve->count || jk_curve_time(curve, 0) == jk_curve_time(curve, curve->count - 1);
    if (timeless || isnan(tally->peak_w) || (tally->seen_s < instant_s && unseen_s > instant_s))
        return JK_ENERGY_MISSING;
    /* Channels of one log start and end a little apart, which is no gap. */
    double slack_s = fmin(curve->step_s, 0.02 * tally->seen_s) + instant_s;
    return tally->gap_s > instant_s || tally->outside_s > slack_s ? JK_ENERGY_PARTIAL
                                                                  : JK_ENERGY_OK;
}

/* The estimate is a line through the load, so its bounds are the lines at either extreme. */
static void bound_estimate(jk_energy *energy, const jk_formula *line, double seen_s)
{
    double full_load_s = 0;
    if (line->swing_w[0] > 0)
        full_load_s = fmax(0, energy->energy_j - line->idle_w[0] * seen_s) / line->swing_w[0];
    energy->low_j =
        fmin(energy->energy_j, line->idle_w[1] * seen_s + line->swing_w[1] * full_load_s);
    energy->high_j = line->idle_w[2] * seen_s + line->swing_w[2] * full_load_s;
    if (energy->channel->limit_w > 0)
        energy->high_j = fmin(energy->high_j, energy->channel->limit_w * seen_s);
    energy->high_j = fmax(energy->energy_j, energy->high_j);
}

static double most_for(const jk_channel *channel, double seconds)
{
    return channel->limit_w > 0 ? channel->limit_w * seconds : INFINITY;
}

static bool is_predicted(const jk_source *source)
{
    return source->track->formula.kind == JK_FORMULA_MODEL;
}

/* A sensor that misses no time cannot have missed the energy either: it is in the curve nearby. */
static double energy_nearby(const jk_source *source, const jk_question *question)
{
    jk_response response = source->response;
    const jk_curve *curve = jk_best_curve(source->curves);
    double spacing_s = fmax(response.update_s, source->curves->raw.step_s);
    if (is_predicted(source) ||
        (!source->curves->raw.stepped && response.constant_s < 0.9 * spacing_s))
        return INFINITY;
    double reach_s = response.constant_s + 2 * spacing_s;
    double energy_j = 0;
    double until_s = -INFINITY;
    for (size_t i = 0; i < question->interval_count; i++) {
        double from_s = fmax(until_s, question->intervals[i].start_s - reach_s);
        until_s = question->intervals[i].end_s + reach_s;
        energy_j += jk_curve_energy_at(curve, until_s) - jk_curve_energy_at(curve, from_s);
    }
    /* What comes at the very end has not reached the readings yet. */
    return jk_snap_s(until_s - reach_s + spacing_s) > jk_curve_time(curve, curve->count - 1)
               ? INFINITY
               : energy_j;
}

/* In sums over the runs. */
static void bound_reading(jk_energy *energy, const jk_source *source, const jk_question *question,
                          double seen_s)
{
    const jk_doubt *doubt = &question->doubt;
    double gain = jk_gain_of(source->channel);
    double half_j = gain * (z95 * sqrt(doubt->noise_j2 + doubt->response_j2) + doubt->bias_j);
    double centre_j = energy->energy_j;
    if (source->method == JK_METHOD_FIT && energy->status == JK_ENERGY_OK)
        centre_j = gain * doubt->centre_j + source->channel->offset_w * seen_s;
    /* Where the fit's own centre and the best guess differ, the interval takes in both. */
    energy->low_j = fmin(energy->energy_j, fmax(0, fmin(centre_j, energy->energy_j) - half_j));
    energy->high_j = fmax(centre_j, energy->energy_j) + half_j;
    /* A correction can overshoot to below zero, where no device goes. That figure is kept, so that
     * regions still add up, but all that is known is that the truth is small. */
    bool overshot = source->method != JK_METHOD_RAW && energy->energy_j < 0;
    if (!overshot &&
        fmax(half_j, (energy->high_j - energy->low_j) / 2) <= widest_part * fabs(energy->energy_j))
        return;
    energy->status = energy->status == JK_ENERGY_OK ? JK_ENERGY_UNRESOLVED : energy->status;
    if (doubt->blind_s > question->duration_s / 2)
        energy->high_j = most_for(source->channel, question->duration_s);
    energy->high_j = fmax(energy->energy_j, fmin(energy->high_j, energy_nearby(source, question)));
    if (overshot) {
        energy->low_j = 0;
        energy->high_j = fmax(energy->high_j, fmax(half_j, energy->raw_energy_j));
    }
}

static void divide(jk_energy *energy, double runs)
{
    double *sums[] = {&energy->energy_j, &energy->raw_energy_j, &energy->low_j,
                      &energy->high_j,   &energy->noise_j,      &energy->above_idle_j};
    for (size_t i = 0; i < JK_LENGTH(sums); i++)
        *sums[i] /= runs;
}

static jk_energy describe(const jk_source *source)
{
    const jk_channel *channel = source->channel;
    jk_energy energy = jk_energy_unknown();
    energy.channel = channel;
    energy.origin = channel->origin;
    energy.method = source->method;
    energy.shared = channel->shared;
    energy.covers = JK_ROLE_BIT(channel->role) | channel->also_covers;
    energy.tolerance_pct = channel->tolerance_pct > 0 ? channel->tolerance_pct : NAN;
    return energy;
}

/* From what the best curve and the raw one hold over the question's time. */
static jk_energy measure(const jk_source *source, const jk_question *question, jk_tally tally,
                         double raw_j, double idle_w)
{
    jk_energy energy = describe(source);
    energy.status = status_of(&tally, &source->curves->raw);
    if (!isfinite(tally.energy_j + raw_j))
        energy.status = JK_ENERGY_MISSING;
    if (energy.status == JK_ENERGY_MISSING)
        return energy;
    energy.energy_j = tally.energy_j;
    energy.raw_energy_j = raw_j;
    energy.mean_w = tally.seen_s > 0 ? energy.energy_j / tally.seen_s : tally.peak_w;
    energy.peak_w = fmax(tally.peak_w, energy.mean_w);
    energy.idle_w = idle_w;
    energy.above_idle_j = energy.energy_j - idle_w * tally.seen_s;
    energy.noise_j = jk_gain_of(source->channel) *
                     (z95 * sqrt(question->doubt.noise_j2) + question->doubt.bias_j);
    if (source->track->formula.kind == JK_FORMULA_LOAD_LINE)
        bound_estimate(&energy, &source->track->formula, tally.seen_s);
    else
        bound_reading(&energy, source, question, tally.seen_s);
    if (energy.status == JK_ENERGY_PARTIAL)
        energy.high_j += most_for(source->channel, tally.gap_s + tally.outside_s);
    return energy;
}

/* The result's sheets as one source sees them. */
typedef struct outlook {
    jk_analysis *analysis;
    jk_source *source;
    size_t index;
    jk_sheet *narrow; /* one for each, which takes its place unless it is empty */
    jk_question *questions;
    jk_tally *sensed;    /* for each of those, of the raw curve */
    jk_tally *corrected; /* NULL where there is no such curve */
} outlook;

static jk_sheet *sheet_at(outlook *view, size_t s)
{
    jk_sheet *whole = jk_result_sheet(view->analysis->result, s);
    return whole && view->narrow[s].count ? &view->narrow[s] : whole;
}

static bool draws_on(const outlook *view, const jk_sheet *sheet, const jk_figures *figures)
{
    return figures->interval_count && jk_track_serves(view->source->track, sheet->member);
}

/* One for each of the figures that draw on the source, in their order. */
static jk_question *ask(outlook *view, size_t *count)
{
    jk_sheet *sheet = NULL;
    size_t most = 1;
    for (size_t s = 0; (sheet = sheet_at(view, s)); s++)
        most += sheet->count;
    jk_question *questions = calloc(most, sizeof *questions);
    for (size_t s = 0; questions && (sheet = sheet_at(view, s)); s++)
        for (const jk_figures *one = sheet->figures; one < sheet->figures + sheet->count; one++)
            if (draws_on(view, sheet, one))
                questions[(*count)++] =
                    (jk_question){one->intervals, one->interval_count,
                                  .duration_s = one->summary.duration_s * sheet->runs};
    return questions;
}

static bool tally_questions(outlook *view, size_t count)
{
    const jk_curves *curves = view->source->curves;
    view->sensed = jk_tally_questions(&curves->raw, view->questions, count);
    if (curves->corrected.count)
        view->corrected = jk_tally_questions(&curves->corrected, view->questions, count);
    return view->sensed && (view->corrected || !curves->corrected.count);
}

static bool fill_sheets(outlook *view)
{
    jk_analysis *analysis = view->analysis;
    const jk_source *source = view->source;
    const jk_curve *curve = jk_best_curve(source->curves);
    jk_tally idle = jk_curve_tally(curve, &analysis->baseline, 1);
    double idle_w = idle.seen_s > 0 ? idle.energy_j / idle.seen_s : NAN;
    const jk_tally *best = view->corrected ? view->corrected : view->sensed;
    jk_sheet *sheet = NULL;
    for (size_t s = 0, q = 0; (sheet = sheet_at(view, s)); s++) {
        for (size_t i = 0; i < sheet->count; i++) {
            jk_energy *energy = &sheet->figures[i].channels[view->index];
            bool asked = draws_on(view, sheet, &sheet->figures[i]);
            *energy = asked ? measure(source, &view->questions[q], best[q],
                                      view->sensed[q].energy_j, idle_w)
                            : jk_energy_apart(source->channel);
            q += asked;
            divide(energy, sheet->runs);
            /* Any region may be the one that lost its marks. */
            if (i > 0 && analysis->trace->lost_marks && energy->status == JK_ENERGY_OK)
                energy->status = JK_ENERGY_PARTIAL;
        }
        if (jk_track_serves(source->track, sheet->member) &&
            !jk_attribute(sheet, view->index, curve))
            return false;
    }
    return jk_share_among_ranks(analysis, view->index, curve);
}

bool jk_measure_source(jk_analysis *analysis, size_t index)
{
    jk_result *result = analysis->result;
    size_t sheets = 1 + result->runs.count + result->ranks.count;
    outlook view = {analysis, &analysis->sources.items[index], index,
                    .narrow = calloc(sheets, sizeof(jk_sheet))};
    bool allocated = view.narrow != NULL;
    for (size_t s = 0; allocated && s < sheets; s++)
        allocated = jk_narrow_sheet(analysis, index, jk_result_sheet(result, s), &view.narrow[s]);
    size_t count = 0;
    view.questions = allocated ? ask(&view, &count) : NULL;
    allocated = view.questions && jk_correct_source(analysis, view.source, view.questions, count) &&
                (!is_predicted(view.source) ||
                 jk_weigh_prediction(analysis, view.source, view.questions, count)) &&
                tally_questions(&view, count) && fill_sheets(&view);
    free(view.questions);
    free(view.sensed);
    free(view.corrected);
    for (size_t s = 0; view.narrow && s < sheets; s++)
        jk_sheet_free(&view.narrow[s]);
    free(view.narrow);
    return allocated;
}
