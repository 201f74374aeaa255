/* Fills in a training table, one distinct node at a time. The table is its own checkpoint. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "jobs/nn_meter.h"
#include "model/network/prediction.h"

#define USUAL_INTERVAL_PCT 2.0
#define USUAL_LONGEST_S 10.0

enum {
    MOST_SENSOR_WARNINGS = 4
};

struct jk_nn_collector {
    jk_nn_table *table; /* its last tree is the sample; its notes have the warnings */
    char *path;
    jk_nn_truth truth; /* of the energies so far */
    jk_session_options session;
    jk_nn_texts sensors;
    jk_nn_meter meter;
    jk_nn_task task;
    bool measuring;
    bool failed;
    size_t loose; /* nodes whose interval stayed too wide */
};

static jk_nn_tree *sample_of(const jk_nn_collector *collector)
{
    return &collector->table->trees.items[collector->table->trees.count - 1];
}

static bool is_measured(const jk_nn_row *row)
{
    return !isnan(row->values[JK_NN_ENERGY]);
}

/* An absent or empty file gives an empty table. */
static jk_status read_earlier(const char *path, jk_nn_table **table, jk_error **error)
{
    struct stat file;
    if (!path || strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a training table must be a plain file");
    if (stat(path, &file) == 0 ? file.st_size > 0 : errno != ENOENT)
        return jk_nn_table_read((const char *[]){path, NULL}, NULL, table, error);
    *table = jk_nn_table_new();
    return *table ? JK_OK : jk_fail_memory(error);
}

jk_status jk_nn_is_collected(const char *path, const jk_nn_sample *sample, bool *collected,
                             jk_error **error)
{
    jk_nn_sample own;
    jk_nn_table *table = NULL;
    if (!collected)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_is_collected was given NULL");
    *collected = false;
    JK_TRY(jk_sized_copy(&own, sizeof own, sample, error));
    JK_TRY(read_earlier(path, &table, error));
    for (size_t i = 0; i < table->trees.count; i++) {
        const jk_nn_tree *tree = &table->trees.items[i];
        if (!jk_nn_same_sample(&tree->sample, &own))
            continue;
        *collected = true;
        for (size_t row = tree->first; row < tree->first + tree->count; row++)
            *collected &= is_measured(&table->rows.items[row]);
    }
    jk_nn_table_free(table);
    return JK_OK;
}

/* Gives the measurement to each node of the sample that has this signature, and has none yet. */
static void share(jk_nn_collector *collector, const char *signature, const double *values)
{
    jk_nn_tree *tree = sample_of(collector);
    for (size_t i = tree->first; i < tree->first + tree->count; i++) {
        jk_nn_row *row = &collector->table->rows.items[i];
        if (is_measured(row) || !jk_text_equal(row->signature, signature))
            continue;
        memcpy(row->values + JK_NN_LATENCY, values + JK_NN_LATENCY,
               (JK_NN_VALUES - JK_NN_LATENCY) * sizeof *values);
        tree->truth = collector->truth;
    }
}

static jk_status take_truth(jk_nn_collector *collector, jk_nn_truth truth, jk_error **error)
{
    jk_nn_truth earlier = collector->truth;
    if (earlier.pue > 0 && (earlier.origin != truth.origin || earlier.covers != truth.covers ||
                            fabs(earlier.pue - truth.pue) > 1e-9))
        return jk_fail(error, JK_ERROR_INPUT, "Collect into another file.",
                       "%s: its energies (%s) cannot be mixed with these (%s)", collector->path,
                       jk_nn_truth_phrase(earlier).text, jk_nn_truth_phrase(truth).text);
    collector->truth = earlier.pue > 0 ? earlier : truth;
    return JK_OK;
}

static jk_status keep_earlier(jk_nn_collector *collector, const jk_nn_table *earlier,
                              const jk_nn_sample *sample, jk_error **error)
{
    if (earlier->abridged)
        return jk_fail(error, JK_ERROR_INPUT, "Collect into another file; fit takes several.",
                       "%s: it has columns or rows that would be lost if it were written again",
                       collector->path);
    for (size_t i = 0; i < earlier->trees.count; i++) {
        const jk_nn_tree *tree = &earlier->trees.items[i];
        if (!jk_text_equal(tree->sample.device, sample->device))
            return jk_fail(error, JK_ERROR_INPUT, "Collect into another file.",
                           "%s: it is a table of %s, and this is %s", collector->path,
                           tree->sample.device ? tree->sample.device : "an unnamed device",
                           sample->device ? sample->device : "an unnamed device");
        if (tree->truth.pue > 0)
            JK_TRY(take_truth(collector, tree->truth, error));
        if (!jk_nn_same_sample(&tree->sample, sample))
            jk_nn_copy_tree(collector->table, earlier, i);
    }
    jk_nn_truth now = {collector->truth.origin, collector->truth.covers,
                       collector->meter.options.pue};
    return collector->truth.pue > 0 ? take_truth(collector, now, error) : JK_OK;
}

/* Takes over what was measured before, and counts the distinct nodes that are left. */
static bool plan(jk_nn_collector *collector, const jk_nn_table *earlier)
{
    const jk_nn_tree *tree = sample_of(collector);
    jk_map known = {0};
    jk_map left = {0};
    bool allocated = true;
    for (size_t i = 0; i < earlier->rows.count; i++)
        if (is_measured(&earlier->rows.items[i]) && earlier->rows.items[i].signature)
            allocated &= jk_map_set(&known, (uintptr_t)earlier->rows.items[i].signature, i);
    for (size_t i = 0; i < tree->count; i++) {
        jk_nn_row *row = &collector->table->rows.items[tree->first + i];
        /* A node that claims no likeness to others is still itself after an interruption. */
        if (!row->signature)
            row->signature =
                jk_names_format(&collector->table->notes->names, "%s %s %s %zu",
                                jk_nn_say_sample(&tree->sample).text,
                                tree->sample.input ? tree->sample.input : "", row->name, i);
        size_t found =
            jk_map_get(&known, (uintptr_t)jk_names_keep(&earlier->notes->names, row->signature));
        if (found != JK_NO_INDEX && !is_measured(row))
            share(collector, row->signature, earlier->rows.items[found].values);
        if (!is_measured(row))
            allocated &= jk_map_set(&left, (uintptr_t)row->signature, i);
    }
    collector->task = (jk_nn_task){.size = sizeof collector->task, .count = left.count};
    jk_map_free(&known);
    jk_map_free(&left);
    return allocated;
}

static jk_status take_options(jk_nn_collector *collector, const jk_nn_collect_options *given,
                              jk_error **error)
{
    jk_nn_collect_options *options = &collector->meter.options;
    jk_session_options *session = &collector->session;
    jk_trace *notes = collector->table->notes;
    JK_TRY(jk_sized_copy(options, sizeof *options, given, error));
    JK_TRY(jk_sized_copy(session, sizeof *session, options->session, error));
    options->interval_pct = options->interval_pct == 0 ? USUAL_INTERVAL_PCT : options->interval_pct;
    options->longest_s = options->longest_s == 0 ? USUAL_LONGEST_S : options->longest_s;
    options->pue = options->pue == 0 ? 1 : options->pue;
    if (!(options->pue >= 1 && options->interval_pct > 0 && options->longest_s > 0 &&
          options->fixed_s >= 0) ||
        isinf(options->pue + options->longest_s + options->fixed_s))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a PUE is 1 or more, and an interval or a time is more than 0");
    if (session->output)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "collecting keeps no recording");
    for (const char *const *sensor = session->sensors; sensor && *sensor; sensor++)
        JK_TRACE_PUSH(notes, collector->sensors, jk_names_keep(&notes->names, *sensor));
    JK_TRACE_PUSH(notes, collector->sensors, NULL);
    session->sensors = collector->sensors.items;
    options->session = session;
    return JK_OK;
}

static jk_status start(jk_nn_collector *collector, const jk_nn_table *earlier,
                       const jk_nn_table *profile, jk_error **error)
{
    JK_TRY(jk_draft_check(collector->path, false, error));
    JK_TRY(keep_earlier(collector, earlier, &profile->trees.items->sample, error));
    jk_nn_copy_tree(collector->table, profile, 0);
    JK_TRY(jk_trace_check(collector->table->notes, error));
    if (!plan(collector, earlier))
        return jk_fail_memory(error);
    return jk_trace_check(collector->table->notes, error);
}

jk_status jk_nn_collector_open(const char *path, const jk_nn_table *profile,
                               const jk_nn_collect_options *options, jk_nn_collector **collector,
                               jk_error **error)
{
    if (!collector || !profile || profile->trees.count != 1 || profile->trees.items->truth.pue > 0)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "collecting needs a profile of one sample, without energies");
    *collector = NULL;
    jk_nn_table *earlier = NULL;
    JK_TRY(read_earlier(path, &earlier, error));
    jk_nn_collector *made = calloc(1, sizeof *made);
    jk_status status = made && (made->table = jk_nn_table_new()) && (made->path = strdup(path))
                           ? take_options(made, options, error)
                           : jk_fail_memory(error);
    if (status == JK_OK)
        status = start(made, earlier, profile, error);
    jk_nn_table_free(earlier);
    if (status == JK_OK)
        *collector = made;
    else
        jk_nn_collector_close(made);
    return status;
}

/* The energy of an idle GPU says nothing about work on the CPU, and the other way round. */
static jk_status check_sight(const jk_nn_collector *collector, jk_error **error)
{
    const jk_nn_reading *reading = &collector->meter.reading;
    bool on_gpu = collector->meter.options.on_gpu;
    unsigned blind = JK_ROLE_BIT(on_gpu ? JK_ROLE_CPU : JK_ROLE_GPU) | JK_ROLE_BIT(JK_ROLE_DRAM);
    if (reading->truth.origin != JK_ORIGIN_SIMULATED && !(reading->truth.covers & ~blind))
        return jk_fail(error, JK_ERROR_SENSOR, "`joulekit list` shows why, and what to do.",
                       "the network runs on the %s, which no sensor sees (%s)",
                       on_gpu ? "GPU" : "CPU", jk_nn_truth_phrase(reading->truth).text);
    return JK_OK;
}

static jk_status take_reading(jk_nn_collector *collector, jk_error **error)
{
    const jk_nn_reading *reading = &collector->meter.reading;
    jk_trace *notes = collector->table->notes;
    const jk_nn_row *row =
        &collector->table->rows.items[sample_of(collector)->first + collector->task.node];
    JK_TRY(check_sight(collector, error));
    JK_TRY(take_truth(collector, reading->truth, error));
    share(collector, row->signature, reading->values);
    collector->loose +=
        collector->meter.options.fixed_s == 0 &&
        100 * reading->values[JK_NN_INTERVAL] > collector->meter.options.interval_pct;
    if (reading->truth.origin != JK_ORIGIN_MEASURED || reading->lacks)
        jk_trace_warn(notes, "the table's energies are: %s",
                      jk_nn_truth_phrase(reading->truth).text);
    for (size_t i = 0; jk_trace_warning(reading->notes, i); i++)
        if (notes->warnings.count < MOST_SENSOR_WARNINGS)
            jk_trace_warn(notes, "%s", jk_trace_warning(reading->notes, i));
    return jk_nn_table_replace(collector->table, collector->path, error);
}

static jk_status advance(jk_nn_collector *collector, const jk_nn_task **next, jk_error **error)
{
    jk_nn_task *task = &collector->task;
    const jk_nn_tree *tree = sample_of(collector);
    if (collector->measuring) {
        JK_TRY(jk_nn_meter_step(&collector->meter, &task->repeats, error));
        if (task->repeats == 0)
            JK_TRY(take_reading(collector, error));
    }
    while (task->node < tree->count &&
           is_measured(&collector->table->rows.items[tree->first + task->node]))
        task->node++;
    collector->measuring = task->node < tree->count;
    if (collector->measuring) {
        task->number += task->repeats == 0;
        *next = task;
        return JK_OK;
    }
    if (collector->loose)
        jk_trace_warn(collector->table->notes,
                      "%s: %zu of %zu nodes did not reach ±%g%% in %s; see the column interval_pct",
                      jk_nn_say_sample(&tree->sample).text, collector->loose, task->count,
                      collector->meter.options.interval_pct,
                      jk_duration(collector->meter.options.longest_s).text);
    /* Earlier samples may have had all its nodes. */
    return task->count ? JK_OK : jk_nn_table_replace(collector->table, collector->path, error);
}

jk_status jk_nn_collector_next(jk_nn_collector *collector, const jk_nn_task **task,
                               jk_error **error)
{
    if (!collector || !task || collector->failed)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the collector is not running");
    *task = NULL;
    jk_status status = advance(collector, task, error);
    collector->failed = status != JK_OK;
    return status;
}

const char *jk_nn_collector_warning(const jk_nn_collector *collector, size_t index)
{
    return collector ? jk_trace_warning(collector->table->notes, index) : NULL;
}

void jk_nn_collector_close(jk_nn_collector *collector)
{
    if (!collector)
        return;
    jk_nn_meter_free(&collector->meter);
    jk_nn_table_free(collector->table);
    free(collector->sensors.items);
    free(collector->path);
    free(collector);
}
