#include "energy/regions/occurrences.h"

#include <math.h>
#include <stdlib.h>

#include "base/bisect.h"
#include "trace/axis.h"

struct jk_ordered_region {
    const jk_trace_region *region;
    double reach_s; /* the latest end so far: what lies wholly before a run can be skipped by it */
};

static int by_start(const void *a, const void *b)
{
    const jk_trace_region *first = ((const struct jk_ordered_region *)a)->region;
    const jk_trace_region *second = ((const struct jk_ordered_region *)b)->region;
    if (first->start_ns != second->start_ns)
        return JK_COMPARE(first->start_ns, second->start_ns);
    if (first->end_ns != second->end_ns)
        return JK_COMPARE(second->end_ns, first->end_ns);
    return JK_COMPARE(first, second);
}

/* An unfinished region belongs only to the run in which it began. */
static double reach_of(const jk_trace *trace, const jk_trace_region *region)
{
    return jk_axis_seconds(trace, region->unfinished ? region->start_ns : region->end_ns);
}

bool jk_region_order_make(jk_region_order *order, const jk_trace *trace)
{
    size_t count = trace->regions.count;
    *order = (jk_region_order){trace, calloc(count + 1, sizeof *order->entries)};
    if (!order->entries)
        return false;
    for (size_t i = 0; i < count; i++)
        order->entries[i].region = &trace->regions.items[i];
    jk_sort(order->entries, count, sizeof *order->entries, by_start);
    for (size_t i = 0; i < count; i++)
        order->entries[i].reach_s = fmax(i ? order->entries[i - 1].reach_s : -INFINITY,
                                         reach_of(trace, order->entries[i].region));
    return true;
}

static size_t first_reaching(const jk_region_order *order, double time_s)
{
    size_t first = 0;
    JK_BISECT(first, order->trace->regions.count, order->entries[first].reach_s < time_s);
    return first;
}

/* Each member has threads of its own, and a script's regions count as one more, as do a GPU's. */
static uint64_t script_of(uint32_t member)
{
    return member * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t thread_of(const jk_trace_region *region)
{
    if (region->gpu)
        return (uintptr_t)region->gpu ^ script_of(region->member);
    return ((uint64_t)region->process << 32 | region->thread) ^ script_of(region->member);
}

/* Walks out from `inner`, which began no later, to the first occurrence that holds the region. Two
 * regions with the very same times are peers. */
static size_t enclosing(const jk_occurrences *all, size_t inner, const jk_trace_region *region)
{
    for (; inner != JK_NO_INDEX; inner = all->items[inner].parent) {
        const jk_trace_region *outer = all->items[inner].region;
        bool same = outer->start_ns == region->start_ns && outer->end_ns == region->end_ns;
        if (outer->end_ns >= region->end_ns && !same)
            break;
    }
    return inner;
}

/* The parent is the innermost region around it on its own thread, or else one from a script or a
 * file: those have no thread, and enclose whatever runs meanwhile. A kernel runs after its launch,
 * so only a group encloses it. */
static size_t parent_of(const jk_occurrences *all, const jk_map *latest,
                        const jk_trace_region *region)
{
    size_t parent = enclosing(all, jk_map_get(latest, thread_of(region)), region);
    if (region->gpu ||
        (parent != JK_NO_INDEX && thread_of(all->items[parent].region) == thread_of(region)))
        return parent;
    parent = enclosing(all, jk_map_get(latest, script_of(region->member)), region);
    return parent == JK_NO_INDEX && region->member ? enclosing(all, jk_map_get(latest, 0), region)
                                                   : parent;
}

/* An unfinished region lasts as long as its run. */
static double end_of(const jk_trace *trace, const jk_trace_region *region, const jk_window *window)
{
    if (!region->unfinished)
        return reach_of(trace, region);
    if (!region->member)
        return window->time.end_s;
    int64_t end_ns = trace->members.items[region->member - 1].span.end_ns;
    return fmin(window->time.end_s, jk_axis_seconds(trace, end_ns));
}

bool jk_occurrences_add(jk_occurrences *occurrences, const jk_region_order *order,
                        const jk_window *window)
{
    const jk_trace *trace = order->trace;
    double since_s = window->span ? window->whole.start_s : -INFINITY;
    jk_map latest = {0};
    bool allocated = true;
    for (size_t i = first_reaching(order, since_s); allocated && i < trace->regions.count; i++) {
        const jk_trace_region *region = order->entries[i].region;
        double start_s = jk_axis_seconds(trace, region->start_ns);
        double end_s = end_of(trace, region, window);
        if (start_s > window->clip.end_s)
            break;
        jk_interval time = {fmax(start_s, window->clip.start_s), fmin(end_s, window->clip.end_s)};
        bool outside = time.end_s < time.start_s || (time.end_s == time.start_s && end_s > start_s);
        /* Only whole frames count. */
        bool cut_frame = region->from_pulses && (time.start_s > start_s || time.end_s < end_s);
        if (outside || cut_frame || !jk_window_has(window, region->member) ||
            reach_of(trace, region) < since_s)
            continue;
        jk_claim claim = region->group ? JK_CLAIM_GROUP
                         : region->gpu ? JK_CLAIM_KERNEL
                                       : JK_CLAIM_HOST;
        jk_occurrence found = {region,
                               time,
                               parent_of(occurrences, &latest, region),
                               .member = region->member,
                               .claim = claim,
                               .gpu = (uintptr_t)region->gpu};
        allocated = (claim == JK_CLAIM_KERNEL ||
                     jk_map_set(&latest, thread_of(region), occurrences->count)) &&
                    JK_PUSH(*occurrences, found);
    }
    jk_map_free(&latest);
    return allocated;
}
