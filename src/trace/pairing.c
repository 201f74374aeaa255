#include "trace/pairing.h"

#include <math.h>
#include <stdlib.h>

#include "marks/ring.h"
#include "marks/tracing.h"

typedef struct jk_mark_event {
    int64_t time_ns;
    size_t arrival;
    jk_region region;
    const char *name;
    double amount;
    uint32_t process;
    unsigned type;
} event;

enum {
    MOST_OPEN_BY_NAME = 4096 /* of the latest, among which an end looks for its region */
};

typedef struct matcher {
    jk_trace *trace;
    jk_map by_id;             /* to open regions */
    jk_map last_frame;        /* from a name and a process to an event */
    JK_ARRAY(size_t) by_name; /* regions that are open and go by name, the latest last */
    size_t span;              /* the number of spans that have begun */
    size_t strays;            /* ends that match nothing */
    const char *stray_name;
    bool has_frames;
} matcher;

void jk_pairing_add(jk_pairing *pairing, jk_trace *trace, const uint64_t *record)
{
    uint64_t heading = record[JK_WORD_HEADING];
    char name[JK_NAME_MAX + 1] = "";
    memcpy(name, &record[JK_WORD_NAME], heading >> 8 & 0xff);
    event mark = {.time_ns = (int64_t)record[JK_WORD_TIME],
                  .arrival = pairing->events.count,
                  .region = record[JK_WORD_REGION],
                  .name = jk_names_keep(&trace->names, name),
                  .process = (uint32_t)(heading >> 32),
                  .type = heading & 0xff};
    memcpy(&mark.amount, &record[JK_WORD_AMOUNT], sizeof mark.amount);
    if (mark.time_ns < 0 || mark.time_ns >= JK_TIME_LIMIT_NS)
        trace->lost_marks++;
    else if (!isfinite(mark.amount) || mark.amount < 0)
        jk_trace_warn(trace, "work that was negative or not a number was left out");
    else if (!jk_tracing_add(&pairing->tracing, trace, record, mark.name))
        JK_TRACE_PUSH(trace, pairing->events, mark);
}

static int by_time(const void *a, const void *b)
{
    const event *first = a;
    const event *second = b;
    int order = JK_COMPARE(first->time_ns, second->time_ns);
    return order ? order : JK_COMPARE(first->arrival, second->arrival);
}

static size_t add_region(jk_trace *trace, const event *start, int64_t end_ns)
{
    JK_TRACE_PUSH(trace, trace->regions,
                  (jk_trace_region){.name = start->name,
                                    .start_ns = start->time_ns,
                                    .end_ns = end_ns,
                                    .process = start->process,
                                    .thread = (uint32_t)(start->region >> 32),
                                    .unfinished = end_ns == JK_TIME_LIMIT_NS});
    return trace->regions.count - 1;
}

/* No thread's id has the top bit. */
static uint64_t id_of(const event *mark)
{
    if (mark->type < JK_MARK_RANGE_BEGIN)
        return mark->region;
    return UINT64_C(1) << 63 | (uint64_t)mark->process << 32 | (mark->region & UINT32_MAX);
}

static void begin(matcher *state, const event *mark)
{
    size_t region = add_region(state->trace, mark, JK_TIME_LIMIT_NS);
    if (id_of(mark))
        state->trace->failed |= !jk_map_set(&state->by_id, id_of(mark), region);
    else
        JK_TRACE_PUSH(state->trace, state->by_name, region);
}

static size_t take_by_name(matcher *state, const char *name)
{
    size_t *open = state->by_name.items;
    for (size_t i = state->by_name.count;
         i-- > 0 && state->by_name.count - i <= MOST_OPEN_BY_NAME;) {
        size_t region = open[i];
        if (state->trace->regions.items[region].name == name) {
            memmove(&open[i], &open[i + 1], (--state->by_name.count - i) * sizeof *open);
            return region;
        }
    }
    return JK_NO_INDEX;
}

static void end(matcher *state, const event *mark)
{
    size_t index =
        id_of(mark) ? jk_map_get(&state->by_id, id_of(mark)) : take_by_name(state, mark->name);
    jk_trace_region *region = index == JK_NO_INDEX ? NULL : &state->trace->regions.items[index];
    if (region && region->unfinished) {
        region->end_ns = mark->time_ns;
        region->unfinished = false;
    } else if (state->strays++ == 0) {
        state->stray_name = region ? region->name : mark->name;
    }
}

static void work(matcher *state, const event *mark)
{
    size_t region = JK_NO_INDEX;
    if (mark->region)
        region = jk_map_get(&state->by_id, mark->region);
    else if (!mark->process && state->by_name.count)
        region = state->by_name.items[state->by_name.count - 1];
    JK_TRACE_PUSH(state->trace, state->trace->work,
                  (jk_trace_work){mark->name, mark->amount, mark->time_ns, .region = region});
}

static void frame(matcher *state, const event *events, size_t index)
{
    jk_trace *trace = state->trace;
    const event *mark = &events[index];
    uint64_t key = (uintptr_t)mark->name * UINT64_C(0x9e3779b97f4a7c15) + mark->process;
    size_t before = jk_map_get(&state->last_frame, key);
    if (before != JK_NO_INDEX) {
        size_t region = add_region(trace, &events[before], mark->time_ns);
        state->has_frames = true;
        const char *unit = jk_names_keep(&trace->names, "frame");
        JK_TRACE_PUSH(trace, trace->work,
                      (jk_trace_work){unit, 1, mark->time_ns, .region = region});
    }
    trace->failed |= !jk_map_set(&state->last_frame, key, index);
}

/* What one run left open must not pair with the marks of the next. */
static void pass_spans(matcher *state, int64_t time_ns)
{
    const jk_trace *trace = state->trace;
    for (; state->span < trace->spans.count && trace->spans.items[state->span].start_ns <= time_ns;
         state->span++) {
        state->by_name.count = 0;
        jk_map_free(&state->last_frame);
    }
}

void jk_pairing_finish(jk_pairing *pairing, jk_trace *trace)
{
    matcher state = {.trace = trace};
    const event *events = pairing->events.items;
    jk_sort(pairing->events.items, pairing->events.count, sizeof *events, by_time);
    for (size_t i = 0; i < pairing->events.count && !trace->failed; i++) {
        pass_spans(&state, events[i].time_ns);
        if (events[i].type == JK_MARK_BEGIN || events[i].type == JK_MARK_RANGE_BEGIN)
            begin(&state, &events[i]);
        else if (events[i].type == JK_MARK_END || events[i].type == JK_MARK_RANGE_END)
            end(&state, &events[i]);
        else if (events[i].type == JK_MARK_WORK)
            work(&state, &events[i]);
        else if (events[i].type == JK_MARK_FRAME)
            frame(&state, events, i);
    }
    if (state.strays)
        jk_trace_warn(trace, "%zu end mark(s) matched no open region%s%s", state.strays,
                      *state.stray_name ? "; the first was for " : "", state.stray_name);
    jk_tracing_finish(&pairing->tracing, trace, state.has_frames);
    jk_map_free(&state.by_id);
    jk_map_free(&state.last_frame);
    free(state.by_name.items);
    free(pairing->events.items);
    *pairing = (jk_pairing){0};
}
