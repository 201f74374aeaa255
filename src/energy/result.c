#include "energy/result.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/text.h"

jk_energy jk_energy_unknown(void)
{
    return (jk_energy){.size = sizeof(jk_energy),
                       .status = JK_ENERGY_MISSING,
                       .energy_j = NAN,
                       .raw_energy_j = NAN,
                       .mean_w = NAN,
                       .peak_w = NAN,
                       .low_j = NAN,
                       .high_j = NAN,
                       .noise_j = NAN,
                       .tolerance_pct = NAN,
                       .attributed_j = NAN,
                       .idle_w = NAN,
                       .above_idle_j = NAN,
                       .stdev_j = NAN,
                       .min_j = NAN,
                       .max_j = NAN};
}

jk_energy jk_energy_apart(const jk_channel *channel)
{
    jk_energy energy = jk_energy_unknown();
    energy.channel = channel;
    energy.origin = channel->origin;
    energy.status = JK_ENERGY_OK;
    energy.method = JK_METHOD_RAW;
    energy.energy_j = energy.raw_energy_j = energy.attributed_j = 0;
    energy.low_j = energy.high_j = energy.noise_j = 0;
    return energy;
}

bool jk_figures_are_frames(const jk_figures *region)
{
    for (size_t i = 0; i < region->work_count; i++)
        if (jk_text_equal(region->work[i].unit, "frame"))
            return region->work[i].amount == region->summary.count;
    return jk_text_is(region->summary.name, "frame");
}

bool jk_sheet_allocate(jk_sheet *sheet, size_t channels, size_t intervals)
{
    sheet->figures = calloc(sheet->count, sizeof *sheet->figures);
    sheet->energies = calloc(sheet->count * channels, sizeof *sheet->energies);
    sheet->intervals = calloc(intervals, sizeof *sheet->intervals);
    if (!sheet->figures || !sheet->energies || !sheet->intervals)
        return false;
    for (size_t i = 0; i < sheet->count; i++)
        sheet->figures[i] = (jk_figures){.summary = {.size = sizeof(jk_summary),
                                                     .start_s = NAN,
                                                     .exit_status = -1,
                                                     .command_cpu_s = NAN,
                                                     .machine_cpu_s = NAN},
                                         .channels = sheet->energies + i * channels,
                                         .channel_count = channels};
    sheet->figures->region_count = sheet->count - 1;
    return true;
}

void jk_sheet_free(jk_sheet *sheet)
{
    free(sheet->figures);
    free(sheet->footprints);
    free(sheet->energies);
    free(sheet->work);
    free(sheet->intervals);
    free(sheet->occurrences.items);
    free(sheet->edges.items);
    free(sheet->leaves.items);
    *sheet = (jk_sheet){0};
}

jk_sheet *jk_result_sheet(jk_result *result, size_t index)
{
    if (index == 0)
        return &result->sheet;
    if (index <= result->runs.count)
        return &result->runs.items[index - 1];
    index -= 1 + result->runs.count;
    return index < result->ranks.count ? &result->ranks.items[index].sheet : NULL;
}

void jk_curves_free(jk_curves *curves)
{
    jk_curve_free(&curves->raw);
    jk_curve_free(&curves->corrected);
    jk_curve_free(&curves->stored);
}

void jk_nodes_free(jk_node *nodes, size_t count) // NOLINT(misc-no-recursion): one level deep
{
    for (size_t i = 0; i < count; i++) {
        jk_result_free(nodes[i].result);
        jk_curve_free(&nodes[i].outline);
    }
    free(nodes);
}

void jk_result_free(jk_result *result) // NOLINT(misc-no-recursion)
{
    if (!result)
        return;
    for (size_t i = 0; result->curves && i < result->channel_count; i++)
        jk_curves_free(&result->curves[i]);
    jk_nodes_free(result->nodes.items, result->nodes.count);
    for (size_t i = 0; jk_result_sheet(result, i); i++)
        jk_sheet_free(jk_result_sheet(result, i));
    free(result->runs.items);
    free(result->ranks.items);
    free(result->missing_ranks.items);
    free(result->occurrences.items);
    free(result->conditions.items);
    free(result->curves);
    free(result->channel_gpus);
    jk_trace_free(result->about);
    free(result);
}

const jk_summary *jk_result_summary(const jk_result *result)
{
    return result ? &result->sheet.figures->summary : NULL;
}

const jk_summary *jk_result_run(const jk_result *result, size_t index)
{
    if (!result || result->runs.count == 0)
        return index == 0 ? jk_result_summary(result) : NULL;
    return index < result->runs.count ? &result->runs.items[index].figures->summary : NULL;
}

const jk_job_member *jk_result_node(const jk_result *result, size_t index)
{
    return result && index < result->nodes.count ? &result->nodes.items[index].member : NULL;
}

const jk_job_member *jk_result_rank(const jk_result *result, size_t index)
{
    return result && index < result->ranks.count ? &result->ranks.items[index].member : NULL;
}

int jk_result_missing_rank(const jk_result *result, size_t index)
{
    return result && index < result->missing_ranks.count ? result->missing_ranks.items[index] : -1;
}

double jk_result_imbalance_pct(const jk_result *result)
{
    return result ? jk_imbalance_of(result).energy_pct : NAN;
}

const jk_condition *jk_result_condition(const jk_result *result, size_t index)
{
    return result && index < result->conditions.count ? &result->conditions.items[index] : NULL;
}

const char *jk_result_warning(const jk_result *result, size_t index)
{
    return result ? jk_trace_warning(result->about, index) : NULL;
}

/* A long curve has no arrays until they are asked for. */
static const jk_curve *stored_curve(jk_curves *curves)
{
    /* To its callers the result is unchanged, so several threads may ask at once. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const jk_curve *best = jk_best_curve(curves);
    if (!best->view)
        return best;
    pthread_mutex_lock(&lock);
    if (!curves->stored.count && !jk_curve_scale(best, 1, 0, &curves->stored))
        jk_curve_free(&curves->stored);
    pthread_mutex_unlock(&lock);
    return &curves->stored;
}

size_t jk_result_curve(const jk_result *result, size_t index, const double **times_s,
                       const double **power_w)
{
    static const jk_curve none;
    bool exists = result && index < result->channel_count;
    const jk_curve *curve = exists ? stored_curve(&result->curves[index]) : &none;
    if (times_s)
        *times_s = curve->time_s;
    if (power_w)
        *power_w = curve->power_w;
    return curve->count;
}

const jk_energy *jk_summary_total(const jk_summary *summary)
{
    const jk_figures *figures = jk_figures_of(summary);
    return figures && figures->has_total ? &figures->total : NULL;
}

const jk_energy *jk_summary_channel(const jk_summary *summary, size_t index)
{
    const jk_figures *figures = jk_figures_of(summary);
    return figures && index < figures->channel_count ? &figures->channels[index] : NULL;
}

const jk_work_done *jk_summary_work(const jk_summary *summary, size_t index)
{
    const jk_figures *figures = jk_figures_of(summary);
    return figures && index < figures->work_count ? &figures->work[index] : NULL;
}

const jk_footprint *jk_summary_footprint(const jk_summary *summary)
{
    return summary ? jk_figures_of(summary)->footprint : NULL;
}

const jk_summary *jk_summary_region(const jk_summary *summary, size_t index)
{
    const jk_figures *figures = jk_figures_of(summary);
    return figures && index < figures->region_count ? &figures[1 + index].summary : NULL;
}

const jk_summary *jk_summary_find_region(const jk_summary *summary, const char *name)
{
    const jk_summary *region = NULL;
    for (size_t i = 0; (region = jk_summary_region(summary, i)); i++)
        if (jk_text_equal(region->name, name))
            break;
    return region;
}
