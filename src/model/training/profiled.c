#include "model/training/profiled.h"

#include <string.h>

#include "base/text.h"
#include "model/training/metric_units.h"

/* What one file says of how often a kernel ran. */
typedef struct jk_launch_tally {
    double launches;
    const char *first_metric;
    const char *latest_id;
} tally;

typedef struct jk_metric_meaning {
    double scale;
    bool is_duration;
    size_t column; /* of the table, or JK_NO_INDEX */
} meaning;

void jk_profile_sums_open(jk_profile_sums *sums, jk_training *training, const char *workload)
{
    jk_trace *notes = training->notes;
    *sums = (jk_profile_sums){.training = training};
    sums->workload = workload && *workload ? jk_names_keep(&notes->names, workload) : NULL;
    for (size_t i = 0; i < training->kernels.count; i++)
        if (training->kernels.items[i].workload == sums->workload)
            notes->failed |=
                !jk_map_set(&sums->kernel_places, (uintptr_t)training->kernels.items[i].name, i);
}

void jk_profile_sums_close(jk_profile_sums *sums)
{
    free(sums->tallies.items);
    free(sums->meanings.items);
    jk_map_free(&sums->kernel_places);
    jk_map_free(&sums->meaning_places);
}

jk_profiled *jk_profile_kernel(jk_profile_sums *sums, const char *name)
{
    jk_training *training = sums->training;
    jk_trace *notes = training->notes;
    /* A trace from nvprof numbers each launch: "scale(float*) [112]". */
    const char *number = strrchr(name, '[');
    bool numbered = number && number > name && number[-1] == ' ' && jk_is_digit(number[1]);
    char *own = strndup(name, numbered ? (size_t)(number - 1 - name) : strlen(name));
    name = jk_names_keep(&notes->names, own);
    free(own);
    size_t index = jk_map_get(&sums->kernel_places, (uintptr_t)name);
    if (index == JK_NO_INDEX) {
        index = training->kernels.count;
        notes->failed |= !name ||
                         !JK_PUSH(training->kernels, (jk_profiled){sums->workload, .name = name}) ||
                         !jk_map_set(&sums->kernel_places, (uintptr_t)name, index);
    }
    while (sums->tallies.count <= index && !notes->failed)
        JK_TRACE_PUSH(notes, sums->tallies, (tally){0});
    return notes->failed ? NULL : &training->kernels.items[index];
}

/* The rows of one launch share an ID. In a summary, each shape of launch has every metric once. */
void jk_profile_count_launches(jk_profile_sums *sums, jk_profiled *kernel, const char *id,
                               const char *metric, double launches)
{
    jk_names *names = &sums->training->notes->names;
    tally *own = &sums->tallies.items[kernel - sums->training->kernels.items];
    metric = jk_names_keep(names, metric);
    id = jk_names_keep(names, id);
    own->first_metric = own->first_metric ? own->first_metric : metric;
    if (*id ? id != own->latest_id : metric == own->first_metric)
        own->launches += launches;
    own->latest_id = id;
    kernel->launches = fmax(kernel->launches, own->launches);
}

/* What describes the device, and the profiler's own clocks, are no counters. */
static size_t column_for(jk_training *training, const char *name, jk_metric_unit unit)
{
    if (jk_text_starts(name, "device__") || jk_text_starts(name, "profiler__") ||
        jk_text_has(name, " frequency"))
        return JK_NO_INDEX;
    jk_heading heading;
    jk_heading_parse(&heading, name);
    bool counts = !unit.is_percent && !unit.is_ratio && !jk_text_starts(name, "launch__") &&
                  jk_heading_counts(&heading, JK_COUNTS_PER_ROW) == JK_COUNTS_PER_ROW;
    return jk_training_column_for(training, name, unit.is_percent, counts);
}

/* A file has few pairs of a metric and a unit, and many lines. NULL without memory. */
static const meaning *meaning_of(jk_profile_sums *sums, const char *metric, const char *unit_name)
{
    jk_trace *notes = sums->training->notes;
    uintptr_t key = (uintptr_t)jk_names_format(&notes->names, "%s\n%s", metric, unit_name);
    size_t index = jk_map_get(&sums->meaning_places, key);
    if (index != JK_NO_INDEX)
        return &sums->meanings.items[index];
    jk_metric_unit unit = jk_metric_unit_of(unit_name);
    bool duration = unit.is_time && jk_text_is_one_of(metric, "duration gpu__time_duration.sum");
    meaning own = {unit.scale, duration,
                   duration ? JK_NO_INDEX : column_for(sums->training, metric, unit)};
    JK_TRACE_PUSH(notes, sums->meanings, own);
    notes->failed =
        notes->failed || !jk_map_set(&sums->meaning_places, key, sums->meanings.count - 1);
    return notes->failed ? NULL : &sums->meanings.items[sums->meanings.count - 1];
}

static jk_metric *find_metric(jk_trace *notes, jk_profiled *kernel, const meaning *means)
{
    if (means->column == JK_NO_INDEX)
        return means->is_duration ? &kernel->duration_s : NULL;
    while (kernel->metrics.count <= means->column && !notes->failed)
        JK_TRACE_PUSH(notes, kernel->metrics, (jk_metric){0});
    return notes->failed ? NULL : &kernel->metrics.items[means->column];
}

void jk_profile_add_value(jk_profile_sums *sums, jk_profiled *kernel, const char *metric,
                          const char *unit, double value, double launches)
{
    const meaning *means = meaning_of(sums, metric, unit);
    jk_metric *own = means ? find_metric(sums->training->notes, kernel, means) : NULL;
    if (own) {
        own->sum += launches * value * means->scale;
        own->launches += launches;
        sums->values++;
    }
}
