/* Reads several files as one run, all at once or node by node. */
#include <joulekit/files.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/units.h"
#include "energy/job/job.h"
#include "formats/survey.h"
#include "trace/axis.h"

/* When the files so far were measuring. */
typedef struct reach {
    const char *latest; /* the file that ends last */
    int64_t end_ns;
    bool apart; /* some file began only after all before it had ended */
} reach;

static void extend(reach *so_far, const jk_trace *trace, const jk_surveyed *file, jk_trace *notes)
{
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    if (!jk_trace_extent(trace, &first_ns, &last_ns))
        return;
    int64_t pause_ns = first_ns + file->merge.shift_ns - so_far->end_ns;
    if (so_far->latest && pause_ns > 0 && !so_far->apart)
        jk_trace_warn(notes, "%s begins %s after %s ends%s", file->path,
                      jk_show(jk_seconds(pause_ns), JK_QUANTITY_TIME).text, so_far->latest,
                      file->calendar.utc ? ""
                                         : "; its dates are taken as local time, as TZ sets it");
    so_far->apart |= so_far->latest && pause_ns > 0;
    if (!so_far->latest || last_ns + file->merge.shift_ns > so_far->end_ns)
        *so_far = (reach){file->path, last_ns + file->merge.shift_ns, so_far->apart};
}

/* The caller frees the trace, even after a failure. */
static jk_status merge_files(jk_survey *survey, size_t first, size_t end, jk_trace **trace,
                             jk_error **error)
{
    jk_merge merge = {.trace = *trace = jk_trace_new()};
    JK_TRY(jk_trace_check(*trace, error));
    merge.trace->calendar = survey->notes->calendar;
    merge.trace->zero_ns = survey->notes->zero_ns;
    jk_status status = JK_OK;
    reach so_far = {0};
    for (size_t i = first; i < end && status == JK_OK; i++) {
        const jk_surveyed *file = &survey->files.items[i];
        jk_trace *other = NULL;
        status = jk_survey_read(survey, i, &other, error);
        if (status == JK_OK) {
            so_far = i > first && file[-1].merge.host == file->merge.host ? so_far : (reach){0};
            extend(&so_far, other, file, merge.trace);
            jk_merge_add(&merge, other, &file->merge);
            status = jk_trace_check(merge.trace, error);
        }
        jk_trace_free(other);
    }
    jk_merge_finish(&merge);
    return status;
}

static jk_status check_paths(const char *const *paths, const void *out, jk_error **error)
{
    if (!paths || !*paths || !out)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "there is no file to read, or nowhere to put it");
    return JK_OK;
}

jk_status jk_trace_read_files(const char *const *paths, const jk_read_options *options,
                              jk_trace **trace, jk_error **error)
{
    JK_TRY(check_paths(paths, trace, error));
    if (!paths[1])
        return jk_trace_read(*paths, options, trace, error);
    *trace = NULL;
    jk_survey survey;
    jk_status status = jk_survey_make(&survey, paths, options, error);
    if (status == JK_OK)
        status = merge_files(&survey, 0, survey.files.count, trace, error);
    if (status == JK_OK) {
        jk_trace_copy_warnings(*trace, survey.notes);
        (*trace)->incomplete = survey.incomplete;
    } else {
        jk_trace_free(*trace);
        *trace = NULL;
    }
    jk_survey_free(&survey);
    return status;
}

/* Takes the trace over. */
static jk_status analyze_trace(jk_trace *trace, const jk_files_options *options, jk_result **result,
                               jk_error **error)
{
    jk_status status = options->prepare ? options->prepare(trace, options->context, error) : JK_OK;
    if (status == JK_OK)
        status = jk_analyze(trace, options->analysis, result, error);
    jk_trace_free(trace);
    return status;
}

static jk_status analyze_nodes(jk_survey *survey, const jk_files_options *options, jk_job *job,
                               jk_error **error)
{
    const jk_surveyed *files = survey->files.items;
    size_t count = survey->files.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && files[end].merge.host == files[first].merge.host)
            end++;
        jk_trace *trace = NULL;
        jk_result *node = NULL;
        jk_status status = merge_files(survey, first, end, &trace, error);
        if (status != JK_OK) {
            jk_trace_free(trace);
            return status;
        }
        JK_TRY(analyze_trace(trace, options, &node, error));
        if (!jk_job_add(job, node, files[first].merge.host, first == 0 && end == count))
            return jk_fail_memory(error);
    }
    return JK_OK;
}

jk_status jk_analyze_files(const char *const *paths, const jk_files_options *options,
                           jk_result **result, jk_error **error)
{
    JK_TRY(check_paths(paths, result, error));
    *result = NULL;
    jk_files_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    if (!paths[1]) {
        jk_trace *trace = NULL;
        JK_TRY(jk_trace_read(*paths, own.read, &trace, error));
        return analyze_trace(trace, &own, result, error);
    }
    jk_survey survey;
    jk_job job = {0};
    jk_status status = jk_survey_make(&survey, paths, own.read, error);
    if (status == JK_OK)
        status = analyze_nodes(&survey, &own, &job, error);
    jk_job_notes notes = {survey.notes, survey.missing_ranks.items, survey.missing_ranks.count,
                          survey.incomplete};
    if (status == JK_OK && !jk_job_finish(&job, &notes, result))
        status = jk_fail_memory(error);
    jk_job_free(&job);
    jk_survey_free(&survey);
    return status;
}

/* Files with no dates share their time by assumption, so what tells two runs is the same channel.
 */
static bool repeats_a_channel(const jk_trace *trace, jk_names *seen)
{
    size_t before = seen->texts.count;
    for (size_t i = 0; i < trace->tracks.count; i++)
        jk_names_keep(seen, trace->tracks.items[i].channel.id);
    return seen->texts.count < before + trace->tracks.count;
}

static jk_status share_time(jk_survey *survey, bool *one, jk_error **error)
{
    reach so_far = {0};
    jk_names seen = {0};
    bool undated = false;
    bool repeated = false;
    jk_status status = JK_OK;
    jk_sort(survey->files.items, survey->files.count, sizeof(jk_surveyed), jk_by_start);
    for (size_t i = 0; i < survey->files.count && status == JK_OK && !so_far.apart; i++) {
        jk_trace *trace = NULL;
        status = jk_survey_read(survey, i, &trace, error);
        if (status == JK_OK) {
            extend(&so_far, trace, &survey->files.items[i], survey->notes);
            undated |= !trace->calendar.known;
            repeated |= repeats_a_channel(trace, &seen);
        }
        jk_trace_free(trace);
    }
    *one = !so_far.apart && !(undated && repeated);
    jk_names_free(&seen);
    return status;
}

static bool is_one_job(const jk_survey *survey)
{
    const jk_surveyed *files = survey->files.items;
    for (size_t i = 0; i < survey->files.count; i++)
        if (!files[i].job || files[i].ranks < 2 || files[i].job != files->job)
            return false;
    return true;
}

jk_status jk_files_are_one_run(const char *const *paths, const jk_read_options *options, bool *one,
                               jk_error **error)
{
    JK_TRY(check_paths(paths, one, error));
    *one = !paths[1];
    for (const char *const *path = paths; *path; path++)
        *one |= strcmp(*path, "-") == 0;
    if (*one)
        return JK_OK;
    jk_survey survey;
    jk_status status = jk_survey_make(&survey, paths, options, error);
    *one = status == JK_OK && is_one_job(&survey);
    if (status == JK_OK && !*one)
        status = share_time(&survey, one, error);
    jk_survey_free(&survey);
    return status;
}
