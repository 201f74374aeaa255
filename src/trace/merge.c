#include "trace/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static void shift(jk_trace *trace, int64_t by_ns)
{
    for (jk_series *series = trace->series.items;
         series && series < trace->series.items + trace->series.count; series++) {
        for (size_t i = 0; by_ns && i < series->times_ns.count; i++)
            series->times_ns.items[i] += by_ns;
        for (size_t i = 0; i < series->beats.count; i++)
            series->beats.items[i].beat.start_ns += by_ns;
    }
    for (size_t i = 0; i < trace->gaps.count; i++) {
        trace->gaps.items[i].start_ns += by_ns;
        trace->gaps.items[i].end_ns += by_ns;
    }
    for (size_t i = 0; i < trace->spans.count; i++) {
        trace->spans.items[i].start_ns += by_ns;
        trace->spans.items[i].end_ns += by_ns;
    }
}

static void add_marks(jk_trace *trace, const jk_trace *other, int64_t shift_ns, uint32_t member)
{
    size_t regions_before = trace->regions.count;
    for (size_t i = 0; i < other->regions.count; i++) {
        jk_trace_region region = other->regions.items[i];
        region.name = jk_names_keep(&trace->names, region.name);
        region.gpu = jk_names_keep(&trace->names, region.gpu);
        region.start_ns += shift_ns;
        region.end_ns += region.unfinished ? 0 : shift_ns;
        region.member = member;
        JK_TRACE_PUSH(trace, trace->regions, region);
    }
    for (size_t i = 0; i < other->work.count; i++) {
        jk_trace_work work = other->work.items[i];
        work.unit = jk_names_keep(&trace->names, work.unit);
        work.time_ns += shift_ns;
        work.region += work.region == JK_NO_INDEX ? 0 : regions_before;
        work.member = member;
        JK_TRACE_PUSH(trace, trace->work, work);
    }
    trace->lost_marks += other->lost_marks;
}

/* Makes `whole` reach over `part` too. The first failure stands. */
static void widen(jk_span *whole, const jk_span *part)
{
    whole->start_ns = part->start_ns < whole->start_ns ? part->start_ns : whole->start_ns;
    whole->end_ns = part->end_ns > whole->end_ns ? part->end_ns : whole->end_ns;
    whole->finished &= part->finished;
    whole->exit_status =
        whole->exit_status > 0 || part->exit_status < 0 ? whole->exit_status : part->exit_status;
    whole->command_cpu_s += part->command_cpu_s;
    whole->machine_cpu_s = NAN;
}

static void add_member(jk_trace *trace, const jk_trace *other, const jk_merge_file *file)
{
    jk_trace_member member = {.file = jk_names_keep(&trace->names, file->name),
                              .host = jk_names_keep(&trace->names, file->host),
                              .rank = file->rank,
                              .cut_off = other->cut_off};
    size_t runs = 0;
    for (size_t i = 0; i < other->spans.count; i++) {
        const jk_span *span = &other->spans.items[i];
        if (span->kind == JK_SPAN_RUN && runs++ == 0)
            member.span = *span;
        else if (span->kind == JK_SPAN_RUN)
            widen(&member.span, span);
    }
    if (runs > 1)
        jk_trace_warn(trace,
                      "repeated runs count as one here, from the first's start to the last's "
                      "end; analyse one file alone for its mean per run");
    member.span.command = 0;
    JK_TRACE_PUSH(trace, trace->members, member);
    if (trace->spans.count)
        widen(trace->spans.items, &member.span);
    else
        JK_TRACE_PUSH(trace, trace->spans, member.span);
}

void jk_merge_notes(jk_trace *trace, const jk_trace *other)
{
    for (size_t i = 0; i < other->metadata.count; i++) {
        const jk_fact *fact = &other->metadata.items[i];
        const char *own = jk_trace_metadata(trace, fact->key);
        if (!own)
            jk_trace_set_metadata(trace, fact->key, fact->value);
        else if (jk_text_equal(fact->key, "started"))
            jk_trace_set_metadata(trace, fact->key,
                                  strcmp(own, fact->value) < 0 ? own : fact->value);
        else if (!jk_text_equal(own, fact->value))
            jk_trace_set_metadata(trace, fact->key, "several");
    }
    for (size_t i = 0; i < other->unavailable.count; i++) {
        const jk_unavailable *entry = &other->unavailable.items[i];
        bool known = false;
        for (size_t k = 0; k < trace->unavailable.count; k++)
            known |= jk_text_equal(trace->unavailable.items[k].id, entry->id) &&
                     jk_text_equal(trace->unavailable.items[k].reason, entry->reason);
        if (!known)
            jk_trace_add_unavailable(trace, *entry);
    }
}

void jk_merge_add(jk_merge *merge, jk_trace *other, const jk_merge_file *file)
{
    jk_trace *trace = merge->trace;
    shift(other, file->shift_ns);
    if (file->role == JK_MERGE_MEMBER)
        add_member(trace, other, file);
    for (size_t i = 0; file->role == JK_MERGE_RUN && i < other->spans.count; i++)
        JK_TRACE_PUSH(trace, trace->spans, other->spans.items[i]);
    uint32_t member = file->role == JK_MERGE_MEMBER ? (uint32_t)trace->members.count : 0;
    jk_merge_channels(merge, other, file, member);
    add_marks(trace, other, file->shift_ns, member);
    jk_merge_notes(trace, other);
    jk_trace_copy_warnings(trace, other);
}

void jk_merge_finish(jk_merge *merge)
{
    jk_trace *trace = merge->trace;
    for (size_t i = 0; trace && i < trace->tracks.count; i++) {
        jk_track *track = &trace->tracks.items[i];
        if (track->members.count == trace->members.count)
            track->members.count = 0;
    }
    free(merge->tracks.items);
    *merge = (jk_merge){0};
}
