/* Adds the parts up, for every run and region. */
#include <math.h>
#include <stdlib.h>

#include "energy/analysis.h"
#include "energy/curves/curve_sum.h"

/* How badly a view serves, roughly as the half-width that it leaves: the lowest counts. */
static double demerit(const jk_source *view, const jk_energy *energy, bool preferred)
{
    if (jk_is_apart(energy))
        return 1e5;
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
    if (view.status == JK_ENERGY_MISSING || figures->channels[own].in_total ||
        figures->channels[own].status == JK_ENERGY_MISSING)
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

/* A kernel's GPU may be no part of the total, but inside one, as a Jetson's rail is in its module.
 */
static jk_energy *inner_view(const jk_analysis *analysis, jk_figures *figures)
{
    jk_energy *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *view = &analysis->sources.items[i];
        double own = demerit(view, &figures->channels[i], false);
        if (!jk_is_apart(&figures->channels[i]) && own < least) {
            best = &figures->channels[i];
            least = own;
        }
    }
    return best;
}

static void add_total(const jk_analysis *analysis, const jk_sheet *sheet, jk_figures *figures,
                      const jk_curve *sum)
{
    jk_figures *run = sheet->figures;
    jk_total parts = {0};
    bool together = true; /* every part counts, and over the same time */
    for (size_t part = 0; part < analysis->part_count; part++) {
        jk_energy *view = best_view(analysis, figures, run, part);
        const jk_track *track = analysis->sources.items[view - figures->channels].track;
        together &= !jk_is_apart(view) && (sheet->member || track->members.count == 0);
        if (jk_is_apart(view))
            continue;
        view->in_total = true;
        jk_energy own = agreeing_with_run(*view, figures, run, run_view(analysis, run, part));
        jk_total_add(&parts, &own);
    }
    jk_energy *inner = figures->summary.on_gpu && !parts.count && !parts.incomplete
                           ? inner_view(analysis, figures)
                           : NULL;
    if (inner) {
        inner->in_total = true;
        jk_total_add(&parts, inner);
    }
    jk_energy total = jk_total_finish(&parts);
    if (!together && parts.count > 1) {
        total.mean_w = figures->summary.duration_s > 0
                           ? total.energy_j / figures->summary.duration_s
                           : total.mean_w;
        total.peak_w = NAN;
    }
    /* The parts need not peak at the same moment. */
    if (together && sum->count && total.status != JK_ENERGY_MISSING)
        total.peak_w = fmax(
            total.mean_w, jk_curve_tally(sum, figures->intervals, figures->interval_count).peak_w);
    figures->total = total;
    figures->has_total = true;
}

static const jk_curve *curve_of_part(const jk_analysis *analysis, size_t part)
{
    return jk_best_curve(
        &analysis->result->curves[run_view(analysis, analysis->result->sheet.figures, part)]);
}

static bool sum_curves(const jk_analysis *analysis, size_t intervals, jk_curve *sum)
{
    const jk_curve **parts = calloc(analysis->part_count, sizeof(const jk_curve *));
    for (size_t part = 0; parts && part < analysis->part_count; part++)
        parts[part] = curve_of_part(analysis, part);
    bool allocated = parts && jk_curve_sum_known(parts, analysis->part_count, sum);
    free((void *)parts);
    return allocated && (!jk_curve_is_worth_storing(sum, intervals) || jk_curve_store(sum));
}

/* The doubts at a thousand edges add up to more than the whole run can have drawn. */
static void bound_by_run(jk_figures *region, const jk_figures *run)
{
    for (size_t i = 0; i < region->channel_count; i++) {
        jk_energy *own = &region->channels[i];
        if (own->status == JK_ENERGY_UNRESOLVED && isfinite(own->high_j))
            own->high_j = fmax(own->energy_j, fmin(own->high_j, run->channels[i].high_j));
    }
}

bool jk_add_totals(jk_analysis *analysis)
{
    jk_sheet *sheet = NULL;
    size_t intervals = 0;
    for (size_t s = 0; (sheet = jk_result_sheet(analysis->result, s)); s++)
        for (size_t i = 1; i < sheet->count; i++) {
            bound_by_run(&sheet->figures[i], sheet->figures);
            intervals += sheet->figures[i].interval_count;
        }
    if (analysis->part_count == 0)
        return true;
    jk_curve sum = {0};
    bool allocated = analysis->part_count == 1 || sum_curves(analysis, intervals, &sum);
    for (size_t s = 0; allocated && (sheet = jk_result_sheet(analysis->result, s)); s++)
        for (size_t i = 0; i < sheet->count; i++)
            add_total(analysis, sheet, &sheet->figures[i], &sum);
    jk_curve_free(&sum);
    return allocated;
}
