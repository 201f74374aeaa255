/* One channel's energy in every run and region. */
#include <math.h>

#include "base/units.h"
#include "energy/derivative.h"
#include "energy/occurrences.h"
#include "energy/raw.h"

static void warn_about_faults(jk_analysis *analysis, const jk_source *source, jk_faults faults)
{
    const jk_curve *raw = &source->curves->raw;
    const char *id = source->channel->id;
    if (faults.bad_reads)
        jk_trace_warn(analysis->notes, "%s: %zu failed reading(s) were skipped", id,
                      faults.bad_reads);
    if (faults.gaps)
        jk_trace_warn(analysis->notes, "%s: %zu gap(s), %s in all, were left out: %s", id,
                      faults.gaps, jk_show(raw->gap_s[raw->count - 1], JK_QUANTITY_TIME).text,
                      faults.cause);
}

static bool make_curves(jk_analysis *analysis, jk_source *source)
{
    jk_samples samples;
    jk_faults faults;
    jk_curves *curves = source->curves;
    bool allocated = jk_samples_open(&samples, analysis->trace, source->track) &&
                     jk_raw_curve(&samples, source->response.update_s, &curves->raw, &faults);
    jk_samples_close(&samples);
    if (!allocated)
        return false;
    warn_about_faults(analysis, source, faults);
    return source->method != JK_METHOD_DERIVATIVE ||
           jk_derivative_curve(&curves->raw, source->response, &curves->corrected);
}

static jk_energy_status status_of(const jk_tally *tally, const jk_curve *curve)
{
    const double instant_s = 1e-9;
    double unseen_s = tally->gap_s + tally->outside_s;
    if (isnan(tally->peak_w) || (tally->seen_s < instant_s && unseen_s > instant_s))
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
    energy->low_j = line->idle_w[1] * seen_s + line->swing_w[1] * full_load_s;
    energy->high_j = line->idle_w[2] * seen_s + line->swing_w[2] * full_load_s;
    if (energy->channel->limit_w > 0)
        energy->high_j =
            fmax(energy->energy_j, fmin(energy->high_j, energy->channel->limit_w * seen_s));
}

static jk_energy measure(const jk_source *source, const jk_figures *figures, double runs,
                         double idle_w)
{
    const jk_channel *channel = source->channel;
    const jk_curve *raw = &source->curves->raw;
    const jk_curve *curve = jk_best_curve(source->curves);
    jk_tally sensed = jk_curve_tally(raw, figures->intervals, figures->interval_count);
    jk_tally tally =
        curve == raw ? sensed : jk_curve_tally(curve, figures->intervals, figures->interval_count);
    jk_energy energy = jk_energy_unknown();
    energy.channel = channel;
    energy.origin = channel->origin;
    energy.method = source->method;
    energy.shared = channel->shared;
    energy.covers = JK_ROLE_BIT(channel->role) | channel->also_covers;
    energy.tolerance_pct = channel->tolerance_pct > 0 ? channel->tolerance_pct : NAN;
    energy.status = status_of(&tally, raw);
    if (energy.status == JK_ENERGY_MISSING)
        return energy;
    /* Noise can take the derivative below zero, where no device goes. */
    energy.energy_j = (curve == raw ? tally.energy_j : fmax(0, tally.energy_j)) / runs;
    energy.raw_energy_j = sensed.energy_j / runs;
    energy.mean_w = tally.seen_s > 0 ? energy.energy_j * runs / tally.seen_s : tally.peak_w;
    energy.peak_w = fmax(tally.peak_w, energy.mean_w);
    energy.idle_w = idle_w;
    energy.above_idle_j = energy.energy_j - idle_w * tally.seen_s / runs;
    if (source->track->formula.kind == JK_FORMULA_LOAD_LINE)
        bound_estimate(&energy, &source->track->formula, tally.seen_s / runs);
    return energy;
}

bool jk_measure_source(jk_analysis *analysis, size_t index)
{
    jk_source *source = &analysis->sources.items[index];
    if (!make_curves(analysis, source))
        return false;
    const jk_curve *curve = jk_best_curve(source->curves);
    jk_tally idle = jk_curve_tally(curve, &analysis->baseline, 1);
    double idle_w = idle.seen_s > 0 ? idle.energy_j / idle.seen_s : NAN;
    jk_sheet *sheet = NULL;
    for (size_t s = 0; (sheet = jk_result_sheet(analysis->result, s)); s++) {
        for (size_t i = 0; i < sheet->count; i++) {
            jk_energy *energy = &sheet->figures[i].channels[index];
            *energy = measure(source, &sheet->figures[i], sheet->runs, idle_w);
            /* Any region may be the one that lost its marks. */
            if (i > 0 && analysis->trace->lost_marks && energy->status == JK_ENERGY_OK)
                energy->status = JK_ENERGY_PARTIAL;
        }
        if (!jk_attribute(sheet, index, curve))
            return false;
    }
    return true;
}
