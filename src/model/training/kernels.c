/* A profiler counts for each launch of a kernel, in a run that it slows many times over. Power
 * comes from another run, so that run's times turn the counts into rates. */
#include <string.h>

#include "base/text.h"
#include "model/training/training.h"

static double mean_of(const jk_profiled *kernel, size_t column)
{
    const jk_metric *metric =
        column < kernel->metrics.count ? &kernel->metrics.items[column] : NULL;
    return metric && metric->launches > 0 ? metric->sum / metric->launches : NAN;
}

static double launch_s(const jk_profiled *kernel)
{
    const jk_metric *time = &kernel->duration_s;
    return time->launches > 0 ? time->sum / time->launches : NAN;
}

/* Tools differ in whether they give the result's type and the arguments. */
static bool is_named(const jk_profiled *kernel, const char *region)
{
    const char *a = kernel->name + (jk_text_starts(kernel->name, "void ") ? 5 : 0);
    const char *b = region + (jk_text_starts(region, "void ") ? 5 : 0);
    for (; *a && *a == *b; b++)
        a++;
    return (!*a && (!*b || *b == '(' || *b == '<')) || (!*b && (*a == '(' || *a == '<'));
}

static bool has_one_workload(const jk_training *training)
{
    for (size_t i = 1; i < training->passes.count; i++)
        if (training->passes.items[i].whole.name != training->passes.items[0].whole.name)
            return false;
    return true;
}

/* `region` is NULL for the whole run. */
static bool belongs(const jk_training *training, const jk_profiled *kernel, const jk_pass *pass,
                    const char *region)
{
    if (kernel->workload && kernel->workload != pass->whole.name)
        return false;
    return region ? is_named(kernel, region) : kernel->workload || has_one_workload(training);
}

static bool is_used(const jk_training *training, const jk_profiled *kernel, bool by_region)
{
    for (size_t i = 0; i < training->passes.count; i++) {
        const jk_pass *pass = &training->passes.items[i];
        if (!by_region && belongs(training, kernel, pass, NULL))
            return true;
        for (size_t r = 0; by_region && r < pass->regions.count; r++)
            if (belongs(training, kernel, pass, pass->regions.items[r].name))
                return true;
    }
    return false;
}

bool jk_kernels_match_regions(const jk_training *training)
{
    for (size_t i = 0; i < training->kernels.count; i++)
        if (is_used(training, &training->kernels.items[i], true))
            return true;
    return false;
}

void jk_kernels_warn_of_unused(jk_training *training)
{
    char list[768] = "";
    for (size_t i = 0; i < training->kernels.count; i++)
        if (!is_used(training, &training->kernels.items[i], training->kind == JK_ROWS_REGIONS))
            jk_text_append(list, sizeof list, "; ", training->kernels.items[i].name);
    if (*list)
        jk_trace_warn(training->notes, "these kernels are in no recording, and were left out: %s",
                      list);
    if (training->kernels.count && training->kind == JK_ROWS_RUNS)
        jk_trace_warn(training->notes, "counts were added up over each run, which is right only if "
                                       "the profiler saw every launch");
}

void jk_kernels_alone(jk_training *training)
{
    training->kind = JK_ROWS_REGIONS;
    for (size_t i = 0; training->columns.count && i < training->kernels.count; i++) {
        const jk_profiled *kernel = &training->kernels.items[i];
        jk_stretch row = {kernel->name, .time_s = NAN, .duration_s = launch_s(kernel),
                          .power_w = NAN, .states = {NAN, NAN, NAN, NAN}};
        if (kernel->workload)
            row.name =
                jk_names_format(&training->notes->names, "%s: %s", kernel->workload, kernel->name);
        if (!jk_stretch_widen(training, &row, &training->row_pool))
            return;
        for (size_t column = 0; column < row.width; column++)
            row.values[column] = mean_of(kernel, column);
        JK_TRACE_PUSH(training->notes, training->rows, row);
    }
}

/* Counts add up. The rest is averaged by time, or by launches where times are not known. */
static double combine(const jk_training *training, const jk_profiled **kernels, size_t count,
                      size_t column, double *launches)
{
    bool counts = training->columns.items[column].counts, timed = !counts;
    double sum = 0, weights = 0;
    for (size_t i = 0; i < count; i++)
        timed &= launch_s(kernels[i]) > 0;
    for (size_t i = 0; i < count; i++) {
        double weight = kernels[i]->launches * (timed ? launch_s(kernels[i]) : 1);
        sum += weight * mean_of(kernels[i], column);
        weights += weight;
    }
    *launches = weights;
    return weights > 0 ? sum / weights : NAN;
}

void jk_kernels_join(jk_training *training, const jk_pass *pass, jk_stretch *row)
{
    const char *region = training->kind == JK_ROWS_REGIONS ? row->name : NULL;
    JK_ARRAY(const jk_profiled *) own = {0};
    bool exact = false;
    for (size_t i = 0; i < training->kernels.count; i++) {
        const jk_profiled *kernel = &training->kernels.items[i];
        if (kernel->metrics.count == 0 || !belongs(training, kernel, pass, region) || exact)
            continue;
        exact = kernel->name == region;
        own.count = exact ? 0 : own.count;
        JK_TRACE_PUSH(training->notes, own, kernel);
    }
    for (size_t column = 0; own.count && column < row->width; column++) {
        double launches = 0;
        double value = combine(training, own.items, own.count, column, &launches);
        if (training->columns.items[column].counts)
            value *= (region ? row->count : launches) / row->duration_s;
        row->values[column] = isnan(value) ? row->values[column] : value;
    }
    free((void *)own.items);
}
