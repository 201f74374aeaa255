#include "export/lanes.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
    MOST_LANES = 4096
};

static int in_drawing_order(const void *a, const void *b)
{
    const jk_slice *first = a;
    const jk_slice *second = b;
    if (first->region->member != second->region->member)
        return JK_COMPARE(first->region->member, second->region->member);
    if (first->region->gpu != second->region->gpu)
        return strcmp(first->region->gpu ? first->region->gpu : "",
                      second->region->gpu ? second->region->gpu : "");
    if (!jk_same_process(first, second))
        return JK_COMPARE(first->region->process, second->region->process);
    if (first->region->thread != second->region->thread)
        return JK_COMPARE(first->region->thread, second->region->thread);
    if (first->start_ns != second->start_ns)
        return JK_COMPARE(first->start_ns, second->start_ns);
    if (first->end_ns != second->end_ns)
        return JK_COMPARE(second->end_ns, first->end_ns);
    return JK_COMPARE(first->region, second->region);
}

static int64_t end_of_run(const jk_trace *trace, const jk_trace_region *region)
{
    int64_t time_ns = region->start_ns;
    if (region->member && trace->members.items[region->member - 1].span.end_ns >= time_ns)
        return trace->members.items[region->member - 1].span.end_ns;
    for (size_t i = 0; i < trace->spans.count; i++)
        if (trace->spans.items[i].end_ns >= time_ns)
            return trace->spans.items[i].end_ns;
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    jk_trace_extent(trace, &first_ns, &last_ns);
    return last_ns > time_ns ? last_ns : time_ns;
}

static jk_status deal_out(jk_slices *slices, jk_error **error)
{
    JK_ARRAY(size_t) innermost = {0}; /* of each lane */
    jk_slice *all = slices->items;
    bool allocated = true;
    for (size_t i = 0; allocated && innermost.count <= MOST_LANES && i < slices->count; i++) {
        if (i && !jk_same_thread(&all[i - 1], &all[i]))
            innermost.count = 0;
        size_t lane = 0;
        for (; lane < innermost.count; lane++) {
            size_t *open = &innermost.items[lane];
            while (*open != JK_NO_INDEX && all[*open].end_ns <= all[i].start_ns)
                *open = all[*open].outer;
            if (*open == JK_NO_INDEX || all[*open].end_ns >= all[i].end_ns)
                break;
        }
        allocated = lane < innermost.count || JK_PUSH(innermost, JK_NO_INDEX);
        if (allocated) {
            all[i].lane = lane;
            all[i].outer = innermost.items[lane];
            innermost.items[lane] = i;
        }
    }
    free(innermost.items);
    if (innermost.count > MOST_LANES)
        return jk_fail(error, JK_ERROR_INPUT,
                       "A timeline cannot show that; a table of regions can.",
                       "more than %d regions overlap on one thread without nesting", MOST_LANES);
    return allocated ? JK_OK : jk_fail_memory(error);
}

jk_status jk_slices_make(jk_slices *slices, const jk_selection *selection, jk_error **error)
{
    const jk_trace *trace = selection->trace;
    for (size_t i = 0; i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        int64_t end_ns = region->unfinished ? end_of_run(trace, region) : region->end_ns;
        jk_slice slice = {.region = region,
                          .start_ns = jk_selected_time(selection, region->start_ns),
                          .end_ns = jk_selected_time(selection, end_ns)};
        if (region->start_ns <= selection->to_ns && end_ns >= selection->from_ns &&
            !JK_PUSH(*slices, slice))
            return jk_fail_memory(error);
    }
    jk_sort(slices->items, slices->count, sizeof *slices->items, in_drawing_order);
    return deal_out(slices, error);
}
