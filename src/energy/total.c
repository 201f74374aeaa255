/* Adds the parts up, for every run and region. */
#include <math.h>
#include <stdlib.h>

#include "energy/analysis.h"
#include "energy/curve_sum.h"

/* How badly a view serves, roughly as the half-width that it leaves: the lowest counts. */
static double demerit(const jk_source *view, const jk_energy *energy, bool preferred)
{
    if (energy->status == JK_ENERGY_MISSING)
        return 1e4;
    if (view->distrusted)
        return 1e3;
    double part =
        fmin(10, (energy->high_j - energy->low_j) / 2 / fmax(fabs(energy->energy_j), 1e-12));
    /* Differences of under a percent are no reason to choose, and a meter's gain is worth more. */
    part = fmax(part, 0.01) + (view->channel->gain > 0 ? 0 : view->channel->tolerance_pct / 500);
    double slowness = 1e-6 * (view->response.constant_s + view->response.update_s);
    return (energy->status == JK_ENERGY_PARTIAL ? 100 : 0) + (preferred ? part / 2 : part) +
           slowness;
}

/* For a run, a counter is preferred, since it misses nothing between readings. For a region, the
 * run's view is, so that the two agree. Another takes over only if it resolves it twice as well. */
static jk_energy *best_view(const jk_analysis *analysis, jk_figures *figures, const jk_figures *run,
                            size_t part)
{
    jk_energy *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *view = &analysis->sources.items[i];
        bool preferred =
            figures == run ? view->channel->kind == JK_KIND_CUMULATIVE : run->channels[i].in_total;
        if (view->part == part &&
            (!best || demerit(view, &figures->channels[i], preferred) < least)) {
            best = &figures->channels[i];
            least = demerit(view, best, preferred);
        }
    }
    return best;
}

static size_t run_view(const jk_analysis *analysis, jk_figures *run, size_t part)
{
    return (size_t)(best_view(analysis, run, run, part) - run->channels);
}

/* Two views differ a little, which must not make a region cost more than its run, or the regions'
 * shares add up to something else. */
static jk_energy agreeing_with_run(jk_energy view, const jk_figures *figures, const jk_figures *run,
                                   size_t own)
{
    const jk_energy *whole = &run->channels[own];
    if (figures->channels[own].in_total || figures->channels[own].status == JK_ENERGY_MISSING)
        return view;
    view.attributed_j = figures->channels[own].attributed_j;
    if (whole->status == JK_ENERGY_OK && view.energy_j > whole->energy_j) {
        view.mean_w *= whole->energy_j / view.energy_j;
        view.above_idle_j -= view.energy_j - whole->energy_j;
        view.energy_j = whole->energy_j;
        view.low_j = fmin(view.low_j, view.energy_j);
    }
    return view;
}

static unsigned roles_lacking(unsigned covers)
{
    const unsigned whole = JK_ROLE_BIT(JK_ROLE_MODULE) | JK_ROLE_BIT(JK_ROLE_SYSTEM);
    const unsigned usual =
        JK_ROLE_BIT(JK_ROLE_CPU) | JK_ROLE_BIT(JK_ROLE_GPU) | JK_ROLE_BIT(JK_ROLE_DRAM);
    /* Of a column that could be anything, nobody can say what it leaves out. */
    return covers & whole || covers == JK_ROLE_BIT(JK_ROLE_OTHER) ? 0 : usual & ~covers;
}

static void add_numbers(jk_energy *total, const jk_energy *part)
{
    /* Bounds are added as they are, since the parts' errors may well go the same way. */
    total->low_j += part->low_j;
    total->high_j += part->high_j;
    total->noise_j += part->noise_j;
    total->energy_j += part->energy_j;
    total->raw_energy_j += part->raw_energy_j;
    total->mean_w += part->mean_w;
    total->attributed_j += part->attributed_j;
    total->idle_w += part->idle_w;
    total->above_idle_j += part->above_idle_j;
    total->tolerance_pct = isnan(part->tolerance_pct) || isnan(total->tolerance_pct)
                               ? NAN
                               : fmax(total->tolerance_pct, part->tolerance_pct);
}

static void add_part(jk_energy *total, jk_energy part)
{
    if (total->status == JK_ENERGY_MISSING) {
        *total = part;
        total->channel = NULL;
        return;
    }
    add_numbers(total, &part);
    total->covers |= part.covers;
    total->status = part.status > total->status ? part.status : total->status;
    total->method = part.method == total->method ? part.method : JK_METHOD_AUTO;
}

static void add_total(const jk_analysis *analysis, jk_figures *figures, jk_figures *run,
                      const jk_curve *sum)
{
    jk_energy total = jk_energy_unknown();
    jk_origin origin = JK_ORIGIN_MEASURED;
    bool shared = false;
    bool incomplete = false;
    for (size_t part = 0; part < analysis->part_count; part++) {
        jk_energy *view = best_view(analysis, figures, run, part);
        view->in_total = true;
        origin = view->origin > origin ? view->origin : origin;
        shared |= view->shared;
        incomplete |= view->status == JK_ENERGY_MISSING;
        if (view->status != JK_ENERGY_MISSING)
            add_part(&total, agreeing_with_run(*view, figures, run, run_view(analysis, run, part)));
    }
    if (incomplete && total.status == JK_ENERGY_OK)
        total.status = JK_ENERGY_PARTIAL;
    if (incomplete && total.status != JK_ENERGY_MISSING)
        total.high_j = INFINITY;
    /* The parts need not peak at the same moment. */
    if (sum->count && total.status != JK_ENERGY_MISSING)
        total.peak_w = fmax(
            total.mean_w, jk_curve_tally(sum, figures->intervals, figures->interval_count).peak_w);
    total.origin = origin;
    total.shared = shared;
    total.in_total = true;
    total.lacks = roles_lacking(total.covers);
    figures->total = total;
    figures->has_total = true;
}

static const jk_curve *curve_of_part(const jk_analysis *analysis, size_t part)
{
    return jk_best_curve(
        &analysis->result->curves[run_view(analysis, analysis->result->sheet.figures, part)]);
}

static bool sum_curves(const jk_analysis *analysis, jk_curve *sum)
{
    const jk_curve **parts = calloc(analysis->part_count, sizeof(const jk_curve *));
    for (size_t part = 0; parts && part < analysis->part_count; part++)
        parts[part] = curve_of_part(analysis, part);
    bool allocated = parts && jk_curve_sum_known(parts, analysis->part_count, sum);
    free((void *)parts);
    return allocated;
}

bool jk_add_totals(jk_analysis *analysis)
{
    if (analysis->part_count == 0)
        return true;
    jk_curve sum = {0};
    bool allocated = analysis->part_count == 1 || sum_curves(analysis, &sum);
    jk_sheet *sheet = NULL;
    for (size_t s = 0; allocated && (sheet = jk_result_sheet(analysis->result, s)); s++)
        for (size_t i = 0; i < sheet->count; i++)
            add_total(analysis, &sheet->figures[i], sheet->figures, &sum);
    jk_curve_free(&sum);
    return allocated;
}
