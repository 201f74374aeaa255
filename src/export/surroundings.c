/* What a selection takes over from its trace beside the channels, cut to its time. */
#include <math.h>

#include "base/clock.h"
#include "export/selection.h"

static void copy_notes(jk_trace *about, const jk_trace *trace)
{
    jk_trace_copy_notes(about, trace);
    about->calendar = trace->calendar;
    about->zero_ns = trace->zero_ns;
    about->cut_off = trace->cut_off;
    about->incomplete = trace->incomplete;
}

static void copy_series(jk_trace *about, const jk_trace *trace)
{
    for (size_t i = 0; i < trace->series.count; i++) {
        const jk_series *series = &trace->series.items[i];
        JK_TRACE_PUSH(about, about->series,
                      (jk_series){.polled = series->polled,
                                  .period_ns = series->period_ns,
                                  .late_ticks = series->late_ticks});
    }
    for (size_t i = 0; i < trace->gaps.count; i++) {
        jk_gap gap = trace->gaps.items[i];
        gap.cause = jk_names_keep(&about->names, gap.cause);
        JK_TRACE_PUSH(about, about->gaps, gap);
    }
}

static bool is_cut(const jk_selection *selection, const jk_span *span)
{
    return span->start_ns < selection->from_ns || span->end_ns > selection->to_ns;
}

/* What was counted over a whole run says nothing about a part of it. */
static jk_span cut_span(const jk_selection *selection, jk_span span)
{
    if (is_cut(selection, &span))
        span.command_cpu_s = span.machine_cpu_s = NAN;
    span.start_ns = jk_selected_time(selection, span.start_ns);
    span.end_ns = jk_selected_time(selection, span.end_ns);
    return span;
}

static void copy_spans(jk_selection *selection)
{
    const jk_trace *trace = selection->trace;
    jk_trace *about = selection->about;
    for (size_t i = 0; i < trace->spans.count; i++) {
        jk_span span = trace->spans.items[i];
        if (span.start_ns <= selection->to_ns && span.end_ns >= selection->from_ns)
            JK_TRACE_PUSH(about, about->spans, cut_span(selection, span));
    }
    for (size_t i = 0; i < trace->members.count; i++) {
        jk_trace_member member = trace->members.items[i];
        member.file = jk_names_keep(&about->names, member.file);
        member.host = jk_names_keep(&about->names, member.host);
        member.span = cut_span(selection, member.span);
        JK_TRACE_PUSH(about, about->members, member);
    }
    /* The samples reach a little beyond the cut, and what is read back must not. */
    bool cut = selection->from_ns > -JK_TIME_LIMIT_NS || selection->to_ns < JK_TIME_LIMIT_NS;
    if (!cut || trace->spans.count)
        return;
    const jk_interval *time = selection->result->sheet.figures->intervals;
    JK_TRACE_PUSH(about, about->spans,
                  (jk_span){.start_ns = trace->zero_ns + jk_nanoseconds(time->start_s),
                            .end_ns = trace->zero_ns + jk_nanoseconds(time->end_s),
                            .finished = true,
                            .exit_status = -1,
                            .command_cpu_s = NAN,
                            .machine_cpu_s = NAN});
}

static bool is_of_cut_run(const jk_selection *selection, const jk_trace_work *work)
{
    for (size_t i = 0; work->of_run && i < selection->trace->spans.count; i++) {
        const jk_span *span = &selection->trace->spans.items[i];
        if (span->start_ns <= work->time_ns && work->time_ns <= span->end_ns)
            return is_cut(selection, span);
    }
    return false;
}

static void copy_regions(jk_selection *selection)
{
    const jk_trace *trace = selection->trace;
    jk_trace *about = selection->about;
    for (size_t i = 0; i < trace->regions.count; i++) {
        jk_trace_region region = trace->regions.items[i];
        region.name = jk_names_keep(&about->names, region.name);
        region.gpu = jk_names_keep(&about->names, region.gpu);
        JK_TRACE_PUSH(about, about->regions, region);
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        jk_trace_work work = trace->work.items[i];
        work.unit = jk_names_keep(&about->names, work.unit);
        if (!is_of_cut_run(selection, &work))
            JK_TRACE_PUSH(about, about->work, work);
    }
}

void jk_select_surroundings(jk_selection *selection)
{
    copy_notes(selection->about, selection->trace);
    copy_spans(selection);
    copy_regions(selection);
    if (!selection->period_ns)
        copy_series(selection->about, selection->trace);
}
