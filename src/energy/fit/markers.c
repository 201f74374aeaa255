#include "energy/fit/markers.h"

#include <stdlib.h>

#include "base/bisect.h"
#include "trace/axis.h"

typedef struct event {
    int64_t time_ns;
    uint64_t name; /* a hash, so that the sum of those open stands for the set */
    bool opens;
    bool of_region;
} event;

typedef JK_ARRAY(event) events;

static uint64_t mix(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static bool add_pair(events *all, int64_t start_ns, int64_t end_ns, uint64_t name, bool of_region)
{
    return end_ns <= start_ns || (JK_PUSH(*all, (event){start_ns, mix(name), true, of_region}) &&
                                  JK_PUSH(*all, (event){end_ns, mix(name), false, of_region}));
}

static int64_t end_of(const jk_trace *trace, const jk_trace_region *region)
{
    if (region->unfinished && region->member)
        return trace->members.items[region->member - 1].span.end_ns;
    for (size_t i = 0; region->unfinished && i < trace->spans.count; i++)
        if (trace->spans.items[i].end_ns > region->start_ns)
            return trace->spans.items[i].end_ns;
    return region->end_ns;
}

static int by_time(const void *a, const void *b)
{
    return JK_COMPARE(((const event *)a)->time_ns, ((const event *)b)->time_ns);
}

static bool collect(events *all, const jk_trace *trace, const jk_track *track, uintptr_t gpu)
{
    bool allocated = JK_RESERVE(*all, 2 * (trace->regions.count + trace->spans.count));
    for (size_t i = 0; allocated && i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        if (!track || (jk_track_serves(track, region->member) && !region->group &&
                       (!region->gpu || (uintptr_t)region->gpu == gpu)))
            allocated = add_pair(all, region->start_ns, end_of(trace, region),
                                 (uintptr_t)region->name, true);
    }
    /* A baseline is as idle as the time around it. */
    size_t members = trace->members.count;
    for (size_t i = 0; allocated && i < (members ? members : trace->spans.count); i++) {
        const jk_span *span = members ? &trace->members.items[i].span : &trace->spans.items[i];
        if (span->kind != JK_SPAN_BASELINE && span->finished &&
            (!track || jk_track_serves(track, (uint32_t)i + 1)))
            allocated =
                add_pair(all, span->start_ns, span->end_ns, 4 * span->command + span->kind, false);
    }
    jk_sort(all->items, all->count, sizeof *all->items, by_time);
    return allocated;
}

static bool merge(jk_markers *markers, const events *all, const jk_trace *trace)
{
    uint64_t open = 0;
    size_t open_regions = 0;
    for (size_t i = 0; i < all->count;) {
        int64_t time_ns = all->items[i].time_ns;
        jk_marker marker = {.time_s = jk_axis_seconds(trace, time_ns), .kind = JK_NO_KIND};
        uint64_t ended = 0;
        for (const event *now; i < all->count && (now = &all->items[i])->time_ns == time_ns; i++) {
            open += now->opens ? now->name : -now->name;
            ended += now->opens ? 0 : now->name;
            open_regions += now->of_region && now->opens;
            open_regions -= now->of_region && !now->opens;
            marker.of_region |= now->of_region;
        }
        marker.key = open + mix(ended);
        marker.in_region = open_regions > 0;
        if (!JK_PUSH(markers->all, marker))
            return false;
    }
    return true;
}

typedef struct key_count {
    size_t occurrences;
    int kind;
} key_count;

/* The commonest key that has no kind yet, if it occurs often enough. */
static key_count *commonest(key_count *keys, size_t count, size_t least)
{
    key_count *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (keys[i].kind == JK_NO_KIND && keys[i].occurrences >= least) {
            best = &keys[i];
            least = best->occurrences + 1;
        }
    return best;
}

static bool name_kinds(jk_markers *markers, size_t least)
{
    /* What follows the last marker has no end, so it is like nothing else. */
    size_t segments = markers->all.count ? markers->all.count - 1 : 0;
    jk_marker *all = markers->all.items;
    jk_map places = {0};
    key_count *keys = calloc(segments + 1, sizeof *keys);
    size_t count = 0;
    bool allocated = keys != NULL;
    for (size_t i = 0; allocated && i < segments; i++) {
        size_t place = jk_map_get(&places, all[i].key);
        if (place == JK_NO_INDEX) {
            place = count++;
            allocated = jk_map_set(&places, all[i].key, place);
        }
        keys[place] = (key_count){keys[place].occurrences + 1, JK_NO_KIND};
    }
    for (key_count *next; markers->kinds < JK_MOST_KINDS && (next = commonest(keys, count, least));)
        next->kind = markers->kinds++;
    for (size_t i = 0; allocated && i < segments; i++)
        all[i].kind = keys[jk_map_get(&places, all[i].key)].kind;
    jk_map_free(&places);
    free(keys);
    return allocated;
}

bool jk_markers_make(jk_markers *markers, const jk_trace *trace, const jk_track *track,
                     uintptr_t gpu, size_t least)
{
    events all = {0};
    *markers = (jk_markers){0};
    bool allocated = collect(&all, trace, track, gpu) && merge(markers, &all, trace) &&
                     name_kinds(markers, least);
    free(all.items);
    return allocated;
}

size_t jk_markers_after(const jk_markers *markers, double time_s)
{
    size_t next = 0;
    JK_BISECT(next, markers->all.count, markers->all.items[next].time_s <= time_s);
    return next;
}
