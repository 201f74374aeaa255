#include "energy/job/members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "energy/regions/occurrences.h"
#include "trace/axis.h"

jk_window jk_member_window(const jk_analysis *analysis, size_t index)
{
    const jk_trace *trace = analysis->trace;
    const jk_span *span = &trace->members.items[index].span;
    jk_interval limits = analysis->windows.items->time;
    jk_interval whole = {jk_axis_seconds(trace, span->start_ns),
                         jk_axis_seconds(trace, span->end_ns)};
    jk_interval time = {fmin(fmax(whole.start_s, limits.start_s), limits.end_s),
                        fmin(fmax(whole.end_s, limits.start_s), limits.end_s)};
    return (jk_window){time, whole, time, span, .in_mean = true, .member = (uint32_t)index + 1};
}

size_t jk_members_time(const jk_analysis *analysis, const jk_track *track, jk_interval *intervals)
{
    size_t count = 0;
    for (size_t i = 0; i < analysis->trace->members.count; i++) {
        jk_window window = jk_member_window(analysis, i);
        if ((!track || jk_track_serves(track, window.member)) &&
            window.time.end_s > window.time.start_s)
            intervals[count++] = window.time;
    }
    return jk_unite(intervals, count);
}

/* The ranks' runs share a device as regions that are open side by side do. */
bool jk_share_among_ranks(jk_analysis *analysis, size_t channel, const jk_curve *curve)
{
    const jk_result *result = analysis->result;
    jk_sheet sheet = {.runs = 1, .count = 1 + result->ranks.count};
    jk_occurrences runs = {0};
    bool allocated = (sheet.figures = calloc(sheet.count, sizeof *sheet.figures)) != NULL;
    for (size_t i = 0; allocated && i < result->ranks.count; i++) {
        const jk_figures *run = result->ranks.items[i].sheet.figures;
        sheet.figures[1 + i].channels = run->channels;
        if (!jk_is_apart(&run->channels[channel]))
            allocated = JK_PUSH(
                runs,
                (jk_occurrence){.time = *run->intervals, .parent = JK_NO_INDEX, .figures = 1 + i});
    }
    allocated = allocated && jk_find_leaves(&sheet, &runs) && jk_attribute(&sheet, channel, curve);
    free(runs.items);
    jk_sheet_free(&sheet);
    return allocated;
}

static void keep_own_channels(const jk_analysis *analysis, jk_sheet *sheet)
{
    for (jk_figures *one = sheet->figures; one < sheet->figures + sheet->count; one++) {
        one->channel_count = 0;
        for (size_t i = 0; i < analysis->sources.count; i++)
            if (jk_track_serves(analysis->sources.items[i].track, sheet->member))
                one->channels[one->channel_count++] = one->channels[i];
    }
}

int jk_by_rank(const void *a, const void *b)
{
    const jk_job_member *first = a;
    const jk_job_member *second = b;
    int order = JK_COMPARE((unsigned)first->rank, (unsigned)second->rank);
    return order ? order : strverscmp(first->file, second->file);
}

void jk_finish_ranks(jk_analysis *analysis)
{
    jk_result *result = analysis->result;
    jk_trace *notes = analysis->notes;
    for (size_t i = 0; i < result->ranks.count; i++) {
        const jk_trace_member *member = &analysis->trace->members.items[i];
        jk_rank *rank = &result->ranks.items[i];
        keep_own_channels(analysis, &rank->sheet);
        rank->member = (jk_job_member){sizeof(jk_job_member),
                                       jk_names_keep(&notes->names, member->host),
                                       jk_names_keep(&notes->names, member->file),
                                       member->rank,
                                       member->cut_off || !member->span.finished,
                                       &rank->sheet.figures->summary};
        const char *who = member->rank < 0 ? member->file
                                           : jk_names_format(&notes->names, "rank %d (%s)",
                                                             member->rank, member->file);
        if (!member->span.finished)
            jk_trace_warn(
                notes,
                "%s was killed or is still running, and counts only as far as its recording goes",
                who);
        else if (member->span.exit_status > 0)
            jk_trace_warn(notes, "%s failed, with exit status %d", who, member->span.exit_status);
        if (!member->span.finished)
            jk_mark_partial(&result->sheet.figures->total);
    }
    jk_sort(result->ranks.items, result->ranks.count, sizeof(jk_rank), jk_by_rank);
}
