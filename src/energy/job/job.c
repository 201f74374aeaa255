#include "energy/job/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "energy/footprint.h"
#include "trace/merge.h"

enum {
    OUTLINE_STEPS = 128
};

/* The total's mean power in a few steps, which is all that is kept of a node's curves. */
static bool outline(const jk_result *node, jk_curve *curve)
{
    const jk_figures *run = node->sheet.figures;
    if (!run->has_total || run->interval_count == 0)
        return true;
    double start_s = run->intervals->start_s;
    double step_s = (run->intervals[run->interval_count - 1].end_s - start_s) / OUTLINE_STEPS;
    *curve = (jk_curve){.stepped = true, .step_s = step_s};
    if (!jk_curve_reserve(curve, OUTLINE_STEPS + 1))
        return false;
    for (int i = 0; i <= OUTLINE_STEPS; i++) {
        jk_interval step = {start_s + (i - 1) * step_s, start_s + i * step_s};
        double power_w = 0;
        for (size_t c = 0; c < node->channel_count; c++) {
            jk_tally tally = jk_curve_tally(jk_best_curve(&node->curves[c]), &step, 1);
            power_w += run->channels[c].in_total ? tally.energy_j / tally.seen_s : 0;
        }
        jk_curve_add(curve, step.end_s, isfinite(power_w) ? power_w : 0, !isfinite(power_w));
    }
    jk_curve_finish(curve);
    return true;
}

/* Keeps the figures, and of their times only the run's. */
static void thin_sheet(jk_sheet *sheet)
{
    size_t kept = sheet->figures->interval_count;
    jk_interval *intervals = reallocarray(sheet->intervals, kept + 1, sizeof *intervals);
    sheet->figures->intervals = sheet->intervals = intervals ? intervals : sheet->intervals;
    for (size_t i = 1; i < sheet->count; i++) {
        sheet->figures[i].intervals = NULL;
        sheet->figures[i].interval_count = 0;
    }
    free(sheet->occurrences.items);
    sheet->occurrences = (jk_occurrences){0};
    free(sheet->edges.items);
    free(sheet->leaves.items);
    memset(&sheet->edges, 0, sizeof sheet->edges);
    memset(&sheet->leaves, 0, sizeof sheet->leaves);
}

static void thin(jk_result *node)
{
    for (size_t i = 0; i < node->channel_count; i++)
        jk_curves_free(&node->curves[i]);
    for (size_t i = 0; jk_result_sheet(node, i); i++)
        thin_sheet(jk_result_sheet(node, i));
    free(node->occurrences.items);
    node->occurrences = (jk_occurrences){0};
}

bool jk_job_add(jk_job *job, jk_result *node, const char *host, bool only)
{
    jk_node added = {{sizeof(jk_job_member), jk_names_keep(&node->about->names, host), .rank = -1,
                      .summary = jk_result_summary(node)},
                     .result = node};
    for (size_t i = 0; i < node->ranks.count; i++)
        added.member.cut_off |= node->ranks.items[i].member.cut_off;
    bool allocated = outline(node, &added.outline);
    if (!only)
        thin(node);
    if (allocated && JK_PUSH(job->nodes, added))
        return true;
    jk_curve_free(&added.outline);
    jk_result_free(node);
    return false;
}

/* A warning that several nodes give is given once. */
static void gather_warnings(jk_result *job)
{
    typedef struct shared_warning {
        const char *text;
        const char *host;
        size_t others;
    } shared_warning;
    jk_trace *about = job->about;
    JK_ARRAY(shared_warning) all = {0};
    jk_map places = {0};
    for (const jk_node *node = job->nodes.items; node < job->nodes.items + job->nodes.count;
         node++) {
        const char *text = NULL;
        for (size_t i = 0; !about->failed && (text = jk_result_warning(node->result, i)); i++) {
            text = jk_names_keep(&about->names, text);
            size_t place = jk_map_get(&places, (uintptr_t)text);
            if (place < all.count)
                all.items[place].others++;
            else
                about->failed = !jk_map_set(&places, (uintptr_t)text, all.count) ||
                                !JK_PUSH(all, (shared_warning){text, node->member.host, 0});
        }
    }
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].others)
            jk_trace_warn(about, "%s and %zu more node(s): %s", all.items[i].host,
                          all.items[i].others, all.items[i].text);
        else
            jk_trace_warn(about, "%s: %s", all.items[i].host, all.items[i].text);
    jk_map_free(&places);
    free(all.items);
}

/* The channels keep their ids, which their hosts tell apart. Their texts stay the nodes'. */
static void gather(jk_result *job, const jk_result *node)
{
    jk_trace *about = job->about;
    for (size_t i = 0; i < node->channel_count; i++)
        JK_TRACE_PUSH(about, about->tracks, node->about->tracks.items[i]);
    for (size_t i = 0; i < node->conditions.count; i++)
        JK_TRACE_PUSH(about, job->conditions, node->conditions.items[i]);
    for (size_t i = 0; i < node->ranks.count; i++)
        JK_TRACE_PUSH(about, job->ranks, (jk_rank){.member = node->ranks.items[i].member});
    jk_merge_notes(about, node->about);
    job->channel_count += node->channel_count;
    job->late_ticks += node->late_ticks;
    job->tariff = node->tariff;
    about->lost_marks += node->about->lost_marks;
}

static bool add_up(jk_result *job)
{
    job->about = jk_trace_new();
    if (!job->about)
        return false;
    for (size_t i = 0; i < job->nodes.count; i++)
        gather(job, job->nodes.items[i].result);
    jk_trace_index_tracks(job->about);
    jk_sort(job->ranks.items, job->ranks.count, sizeof(jk_rank), jk_by_rank);
    gather_warnings(job);
    job->curves = calloc(job->channel_count + 1, sizeof *job->curves);
    return job->curves && !job->about->failed && jk_add_up_nodes(job);
}

bool jk_job_finish(jk_job *job, const jk_job_notes *notes, jk_result **result)
{
    bool several = job->nodes.count > 1;
    jk_result *whole = several ? calloc(1, sizeof *whole) : job->nodes.items->result;
    if (!whole)
        return false;
    if (!several)
        job->nodes.items->result = NULL;
    if (several || whole->ranks.count) {
        memcpy(&whole->nodes, &job->nodes, sizeof job->nodes);
        *job = (jk_job){0};
    }
    bool allocated = !several || add_up(whole);
    for (size_t i = 0; allocated && i < notes->missing_count; i++)
        allocated = JK_PUSH(whole->missing_ranks, notes->missing_ranks[i]);
    if (allocated && notes->incomplete)
        jk_mark_incomplete(whole);
    if (allocated)
        jk_trace_copy_warnings(whole->about, notes->warnings);
    allocated =
        allocated && jk_add_footprints(whole) && jk_trace_check(whole->about, NULL) == JK_OK;
    if (!allocated)
        jk_result_free(whole);
    *result = allocated ? whole : NULL;
    return allocated;
}

static double energy_of(const jk_job_member *node)
{
    return jk_figures_of(node->summary)->total.energy_j;
}

jk_imbalance jk_imbalance_of(const jk_result *result)
{
    jk_imbalance found = {NAN, NAN, NULL, NULL};
    jk_moments energies = {0};
    jk_moments durations = {0};
    for (size_t i = 0; i < result->nodes.count && result->sheet.figures->has_total; i++) {
        const jk_job_member *node = &result->nodes.items[i].member;
        jk_moments_add(&energies, energy_of(node));
        jk_moments_add(&durations, node->summary->duration_s);
        found.most = energy_of(node) == energies.max ? node : found.most;
        found.least = energy_of(node) == energies.min ? node : found.least;
    }
    if (energies.count < 2 || !(energies.mean > 0))
        return (jk_imbalance){NAN, NAN, NULL, NULL};
    found.energy_pct = 100 * (energies.max / energies.mean - 1);
    found.duration_pct = 100 * (durations.max / durations.mean - 1);
    return found;
}

void jk_job_free(jk_job *job)
{
    jk_nodes_free(job->nodes.items, job->nodes.count);
}
