#include <joulekit/export.h>
#include <joulekit/report.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "export/writers.h"
#include "trace/head.h"

typedef struct job {
    const jk_trace *trace;
    const char *path;
    jk_export_options options;
    jk_analysis_options analysis;
    jk_result *result;
} job;

static jk_status choose_format(job *task, jk_error **error)
{
    static const char *const endings[] = {NULL, ".parquet .pq", ".csv", ".json", ".jk"};
    const char *ending = strrchr(task->path, '.');
    for (unsigned i = 1; !task->options.format && ending && i < JK_LENGTH(endings); i++)
        if (jk_text_is_one_of(ending, endings[i]))
            task->options.format = (jk_export_format)i;
    if (task->options.format)
        return JK_OK;
    return jk_fail(error, JK_ERROR_ARGUMENT,
                   "End it with .parquet, .csv, .json or .jk, or give --output-format.",
                   "%s: its name does not say what to write", task->path);
}

static jk_status check_options(job *task, jk_error **error)
{
    const jk_export_options *options = &task->options;
    if ((unsigned)options->format > JK_EXPORT_RECORDING ||
        (unsigned)options->table > JK_EXPORT_REGIONS)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "there is no such format or table to export");
    JK_TRY(choose_format(task, error));
    if (options->resample_s != 0 && !(options->resample_s >= 1e-9 && options->resample_s <= 1e9))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the period to resample to must be from 1 ns to 10^9 s");
    if (options->table != JK_EXPORT_REGIONS)
        return JK_OK;
    if (options->format != JK_EXPORT_PARQUET && options->format != JK_EXPORT_CSV)
        return jk_fail(error, JK_ERROR_ARGUMENT,
                       "A timeline and a recording hold the regions beside the samples.",
                       "the table of regions can be written only as Parquet or CSV");
    if (options->resample_s != 0)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the table of regions cannot be resampled");
    if (task->trace->regions.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Mark some in the program, or give --regions FILE.",
                       "there are no regions to export");
    return JK_OK;
}

static bool changes_trace(const job *task)
{
    const jk_analysis_options *analysis = &task->analysis;
    return task->options.resample_s != 0 || analysis->total || analysis->from || analysis->to ||
           analysis->profile || (analysis->responses && *analysis->responses) ||
           (analysis->channels && *analysis->channels);
}

static bool needs_analysis(const job *task)
{
    if (changes_trace(task) || task->options.table == JK_EXPORT_REGIONS)
        return true;
    for (size_t i = 0; task->options.format != JK_EXPORT_RECORDING && i < task->trace->tracks.count;
         i++)
        if (jk_channel_is_energy(&task->trace->tracks.items[i].channel))
            return true;
    return false;
}

/* We write nothing that we would refuse to read back. */
static jk_status check_channels(const job *task, const jk_trace *written, jk_error **error)
{
    if (task->options.format == JK_EXPORT_PERFETTO || written->tracks.count <= JK_MOST_CHANNELS)
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT,
                   "Pick some with --channel, or export fewer files at once.",
                   "%s: it would have more than %d channels", task->path, JK_MOST_CHANNELS);
}

static jk_status write_rows(const job *task, jk_walk *walk, FILE *stream, jk_error **error)
{
    JK_TRY(check_channels(task, walk->selection->about, error));
    if (task->options.format == JK_EXPORT_RECORDING)
        return jk_export_selection(walk, task->path, stream, error);
    if (task->options.format == JK_EXPORT_PERFETTO)
        return jk_export_timeline(walk, stream, error);
    return jk_export_samples(walk, task->options.format, stream, error);
}

static jk_status write_export(job *task, FILE *stream, jk_error **error)
{
    const jk_export_options *options = &task->options;
    if (options->table == JK_EXPORT_SAMPLES)
        task->analysis.each = options->format == JK_EXPORT_PERFETTO;
    if (needs_analysis(task))
        JK_TRY(jk_analyze(task->trace, &task->analysis, &task->result, error));
    if (options->table == JK_EXPORT_REGIONS)
        return jk_export_regions(task->result, task->analysis.each, options->format, stream, error);
    if (options->format == JK_EXPORT_RECORDING && !changes_trace(task)) {
        JK_TRY(check_channels(task, task->trace, error));
        return jk_export_trace(task->trace, task->path, stream, error);
    }
    jk_selection selection;
    jk_walk walk = {0};
    jk_status status = jk_select(&selection, task->trace, task->result, &task->analysis,
                                 jk_nanoseconds(options->resample_s), error);
    if (status == JK_OK)
        status = jk_walk_open(&walk, &selection, error);
    if (status == JK_OK)
        status = write_rows(task, &walk, stream, error);
    jk_walk_close(&walk);
    jk_selection_free(&selection);
    return status;
}

static void tell_warnings(const job *task)
{
    const jk_trace *notes = task->result ? task->result->about : task->trace;
    for (size_t i = 0; i < notes->warnings.count; i++) {
        char text[4096];
        task->options.on_warning(jk_text_printable(text, sizeof text, notes->warnings.items[i]),
                                 task->options.context);
    }
}

jk_status jk_export(const jk_trace *trace, const char *path, const jk_export_options *options,
                    jk_error **error)
{
    if (!trace || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_export was given NULL");
    job task = {.trace = trace, .path = path};
    jk_draft *draft = NULL;
    JK_TRY(jk_sized_copy(&task.options, sizeof task.options, options, error));
    JK_TRY(jk_sized_copy(&task.analysis, sizeof task.analysis, task.options.analysis, error));
    task.analysis.size = sizeof task.analysis;
    JK_TRY(check_options(&task, error));
    JK_TRY(jk_draft_open(path, task.options.overwrite, task.options.as_root, &draft, error));
    jk_status status =
        jk_draft_close(draft, write_export(&task, jk_draft_stream(draft), error), error);
    if (status == JK_OK && task.options.on_warning)
        tell_warnings(&task);
    jk_result_free(task.result);
    return status;
}
