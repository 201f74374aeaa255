#include "formats/survey.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "trace/axis.h"
#include "trace/recording.h"

static int count_at(const jk_trace *trace, const char *key)
{
    const char *text = jk_trace_metadata(trace, key);
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    return text && end != text && !*end && value >= 0 && value <= INT_MAX ? (int)value : -1;
}

static void describe(jk_surveyed *file, const jk_trace *trace, jk_names *names)
{
    const char *job = jk_trace_metadata(trace, "job");
    const char *step = jk_trace_metadata(trace, "step");
    file->merge.host = jk_names_keep(names, jk_trace_metadata(trace, "host"));
    file->merge.rank = count_at(trace, "rank");
    file->ranks = count_at(trace, "ranks");
    file->job =
        job && step ? jk_names_format(names, "%s.%s", job, step) : jk_names_keep(names, job);
    file->has_command = jk_trace_metadata(trace, "command") != NULL;
    for (size_t i = 0; i < trace->spans.count; i++)
        file->has_run |= trace->spans.items[i].kind == JK_SPAN_RUN;
    file->calendar = trace->calendar;
    file->zero_ns = trace->zero_ns;
    int64_t last_ns = 0;
    jk_trace_extent(trace, &file->first_ns, &last_ns);
}

/* Leaves the trace NULL if it is no recording, or cannot be opened twice. A recorder that was
 * killed at once leaves a file with no head, and `*fault` then says so. */
static jk_status peek(const char *path, jk_trace **trace, jk_error **fault, jk_error **error)
{
    struct stat file;
    jk_input *input = NULL;
    size_t size = 0;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return JK_OK;
    if (file.st_size == 0) {
        (void)!jk_fail(fault, JK_ERROR_INPUT, NULL, "%s: it is empty", path);
        return JK_OK;
    }
    JK_TRY(jk_input_open(path, &input, error));
    const char *head = jk_input_head(input, &size);
    jk_status status = JK_OK;
    if (jk_is_recording(head, size))
        status =
            (*trace = jk_trace_new()) ? jk_recording_peek(input, *trace, fault) : JK_ERROR_MEMORY;
    jk_input_close(input);
    return status == JK_ERROR_MEMORY ? jk_fail_memory(error) : JK_OK;
}

static jk_status look_at(jk_survey *survey, const char *path, jk_error **error)
{
    jk_surveyed file = {.path = path, .merge.name = path, .order = survey->files.count};
    jk_trace *start = NULL;
    jk_error *fault = NULL;
    jk_status status = peek(path, &start, &fault, error);
    if (status == JK_OK && !start && !fault)
        status = jk_trace_read(path, &survey->options, &file.whole, error);
    if (status == JK_OK && !fault)
        describe(&file, start ? start : file.whole, &survey->notes->names);
    if (file.has_command && !file.has_run)
        (void)!jk_fail(&fault, JK_ERROR_INPUT, NULL, "%s: it ends before its run begins", path);
    if (fault)
        jk_trace_warn(survey->notes, "%s, so it is left out", jk_error_message(fault));
    survey->incomplete |= fault != NULL;
    if (status == JK_OK && !fault && !JK_PUSH(survey->files, file))
        status = jk_fail_memory(error);
    if (status != JK_OK || fault)
        jk_trace_free(file.whole);
    jk_trace_free(start);
    jk_error_free(fault);
    return status;
}

/* Beside recordings of commands, those of none only watched, as logs do. */
static void give_roles(jk_survey *survey)
{
    jk_surveyed *files = survey->files.items;
    bool commands = false;
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        commands |= files[i].has_command;
    for (size_t i = 0; i < survey->files.count; i++)
        count += files[i].has_run && files[i].has_command == commands;
    for (size_t i = 0; i < survey->files.count; i++)
        if (files[i].has_run && files[i].has_command == commands)
            files[i].merge.role = count > 1 ? JK_MERGE_MEMBER : JK_MERGE_RUN;
}

static jk_status give_hosts(jk_survey *survey, jk_error **error)
{
    jk_surveyed *files = survey->files.items;
    const char *host = NULL;
    bool several = false;
    for (size_t i = 0; i < survey->files.count; i++) {
        several |= host && files[i].merge.host && files[i].merge.host != host;
        host = host ? host : files[i].merge.host;
    }
    for (size_t i = 0; i < survey->files.count; i++) {
        if (several && !files[i].merge.host)
            return jk_fail(error, JK_ERROR_INPUT, "Analyse it alone, or with its own node's files.",
                           "%s: it does not say which of the nodes it is from", files[i].path);
        files[i].merge.host = files[i].merge.host ? files[i].merge.host : host;
    }
    return JK_OK;
}

static int certainty(const jk_calendar *calendar)
{
    bool dated = calendar->known && !calendar->cycle_ns;
    return calendar->known + dated + (dated && calendar->epoch_ns[0] == calendar->epoch_ns[1]) +
           (dated && calendar->utc);
}

/* Time 0 is the first run's start, or else that of the first file's own axis. */
static void line_up(jk_survey *survey)
{
    jk_surveyed *files = survey->files.items;
    jk_trace *axis = survey->notes;
    const jk_surveyed *surest = files;
    for (size_t i = 1; i < survey->files.count; i++)
        if (certainty(&files[i].calendar) > certainty(&surest->calendar))
            surest = &files[i];
    axis->calendar = surest->calendar;
    axis->zero_ns = surest->zero_ns;
    int64_t zero_ns = axis->zero_ns;
    const jk_surveyed *first = NULL;
    for (jk_surveyed *file = files; file < files + survey->files.count; file++) {
        int64_t own_ns = 0;
        if (!jk_axis_from_calendar(axis, &file->calendar, file->zero_ns, &own_ns))
            continue;
        file->merge.shift_ns = own_ns - file->zero_ns;
        bool ran = file->merge.role != JK_MERGE_BYSTANDER;
        if (!first || (ran && (first->merge.role == JK_MERGE_BYSTANDER || own_ns < zero_ns))) {
            first = file;
            zero_ns = own_ns;
        }
    }
    axis->zero_ns = zero_ns;
    for (jk_surveyed *file = files; file < files + survey->files.count; file++) {
        if (file->calendar.known)
            continue;
        file->merge.shift_ns = zero_ns - file->zero_ns;
        if (file != files || first)
            jk_trace_warn(axis, "%s has no dates, so its time 0 is taken to be that of %s",
                          file->path, (first ? first : files)->path);
    }
}

int jk_by_start(const void *a, const void *b)
{
    const jk_surveyed *first = a;
    const jk_surveyed *second = b;
    int order = JK_COMPARE(first->first_ns + first->merge.shift_ns,
                           second->first_ns + second->merge.shift_ns);
    return order ? order : JK_COMPARE(first->order, second->order);
}

static int by_host_and_start(const void *a, const void *b)
{
    const char *host = ((const jk_surveyed *)a)->merge.host;
    int order = host ? strverscmp(host, ((const jk_surveyed *)b)->merge.host) : 0;
    return order ? order : jk_by_start(a, b);
}

jk_status jk_survey_make(jk_survey *survey, const char *const *paths,
                         const jk_read_options *options, jk_error **error)
{
    *survey = (jk_survey){.notes = jk_trace_new()};
    JK_TRY(jk_trace_check(survey->notes, error));
    JK_TRY(jk_sized_copy(&survey->options, sizeof survey->options, options, error));
    for (const char *const *path = paths; *path; path++)
        JK_TRY(look_at(survey, *path, error));
    JK_TRY(jk_trace_check(survey->notes, error));
    if (survey->files.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: it holds no run, nor does any of the others", *paths);
    give_roles(survey);
    JK_TRY(give_hosts(survey, error));
    line_up(survey);
    jk_sort(survey->files.items, survey->files.count, sizeof(jk_surveyed), by_host_and_start);
    JK_TRY(jk_survey_check_ranks(survey, error));
    return jk_trace_check(survey->notes, error);
}

jk_status jk_survey_read(jk_survey *survey, size_t index, jk_trace **trace, jk_error **error)
{
    jk_surveyed *file = &survey->files.items[index];
    jk_read_options options = survey->options;
    options.format = "jk"; /* a format that was named is the logs' */
    *trace = file->whole;
    file->whole = NULL;
    return *trace ? JK_OK : jk_trace_read(file->path, &options, trace, error);
}

void jk_survey_free(jk_survey *survey)
{
    for (size_t i = 0; i < survey->files.count; i++)
        jk_trace_free(survey->files.items[i].whole);
    free(survey->files.items);
    free(survey->missing_ranks.items);
    jk_trace_free(survey->notes);
}
