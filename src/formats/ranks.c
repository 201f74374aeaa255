/* Whether a job's recordings are all there, and each only once. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/survey.h"

/* Each that is missing is listed in the result. */
enum {
    MOST_RANKS = 1 << 20
};

/* No two commands on one host start in the same nanosecond. */
static jk_status refuse_copies(const jk_survey *survey, jk_error **error)
{
    const jk_surveyed *files = survey->files.items;
    for (const jk_surveyed *file = files; file < files + survey->files.count; file++)
        for (const jk_surveyed *before = file; before-- > files &&
                                               before->merge.host == file->merge.host &&
                                               before->first_ns == file->first_ns;)
            if (file->has_run && before->zero_ns == file->zero_ns &&
                before->merge.rank == file->merge.rank &&
                before->merge.shift_ns == file->merge.shift_ns)
                return jk_fail(error, JK_ERROR_INPUT, "Leave one of them out.",
                               "%s and %s are the same recording", before->path, file->path);
    return JK_OK;
}

/* As in "2, 5-9". */
static void name_missing(jk_survey *survey, int ranks)
{
    const int *missing = survey->missing_ranks.items;
    size_t count = survey->missing_ranks.count;
    char list[512] = "";
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && missing[last + 1] == missing[last] + 1)
            last++;
        char item[32];
        jk_text_append(list, sizeof list, ", ",
                       first == last
                           ? jk_format(item, sizeof item, "%d", missing[first])
                           : jk_format(item, sizeof item, "%d-%d", missing[first], missing[last]));
    }
    if (count)
        jk_trace_warn(survey->notes,
                      "there is no recording of rank%s %s of the job's %d, so the total lacks what "
                      "only %s measured",
                      count > 1 ? "s" : "", list, ranks, count > 1 ? "they" : "it");
    survey->incomplete |= count > 0;
}

jk_status jk_survey_check_ranks(jk_survey *survey, jk_error **error)
{
    JK_TRY(refuse_copies(survey, error));
    const jk_surveyed *files = survey->files.items;
    const jk_surveyed *first = NULL;
    for (const jk_surveyed *file = files; file < files + survey->files.count; file++) {
        if (file->ranks < 0 || file->merge.rank < 0)
            continue;
        first = first ? first : file;
        if (file->job != first->job || file->ranks != first->ranks) {
            jk_trace_warn(survey->notes,
                          "%s and %s are of different jobs or steps, which are added up; missing "
                          "ranks cannot be told",
                          first->path, file->path);
            return JK_OK;
        }
    }
    if (!first)
        return JK_OK;
    if (first->ranks > MOST_RANKS)
        return jk_fail(error, JK_ERROR_INPUT, "Analyse it alone.",
                       "%s: its job has more than %d ranks", first->path, MOST_RANKS);
    bool *present = calloc((size_t)first->ranks + 1, sizeof *present);
    if (!present)
        return jk_fail_memory(error);
    for (const jk_surveyed *file = files; file < files + survey->files.count; file++)
        if (file->merge.rank >= 0 && file->merge.rank < first->ranks && file->ranks >= 0)
            present[file->merge.rank] = true;
    for (int rank = 0; rank < first->ranks; rank++)
        if (!present[rank])
            JK_TRACE_PUSH(survey->notes, survey->missing_ranks, rank);
    free(present);
    name_missing(survey, first->ranks);
    return JK_OK;
}
