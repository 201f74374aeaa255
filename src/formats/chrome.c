/* Regions from Chrome's trace format: complete events (X), and pairs on a thread (B and E) or under
 * an id (b and e; S and F). Times are microseconds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/chrome_events.h"
#include "formats/exported.h"
#include "formats/regions.h"
#include "trace/axis.h"

/* One half of a pair. */
typedef struct half {
    uint64_t lane; /* an end closes what began last on its lane */
    int64_t time_ns;
    size_t arrival;
    const char *name; /* of an end, NULL if any will do */
    uint32_t process;
    uint32_t thread;
    bool begins;
} half;

typedef struct reader {
    jk_region_file *file;
    JK_ARRAY(half) halves;
    int64_t last_ns;
    int64_t base_ns; /* Unix time at the file's time 0 */
    int64_t zero_ns; /* in a timeline of ours, the log's time 0 */
    size_t untimed;
    size_t unended;
    size_t strays;
} reader;

bool jk_is_chrome_trace(const char *head)
{
    static const char spaces[] = " \t\r\n";
    head += strspn(head, spaces);
    if (*head != '{' && *head != '[')
        return false;
    /* A table's title may begin with a bracket too. */
    return strchr(*head == '{' ? "\"}" : "{[]", head[1 + strspn(head + 1, spaces)]) != NULL;
}

/* A double would lose the nanoseconds of Unix time. */
static bool parse_time(const char *text, long double ns_per_unit, int64_t *time_ns)
{
    char *end = NULL;
    long double ns = strtold_l(text, &end, jk_c_locale()) * ns_per_unit;
    if (end == text || *end || !(fabsl(ns) < (long double)JK_TIME_LIMIT_NS))
        return false;
    *time_ns = llroundl(ns);
    return true;
}

static uint32_t id_of(const char *text)
{
    return *text ? jk_region_id(text, strlen(text)) : 0;
}

static jk_trace_region region_of(reader *state, const jk_chrome_event *event)
{
    const char *const *members = event->members;
    const char *category = members[JK_CHROME_CATEGORY];
    jk_trace_region region = {.name = members[JK_CHROME_NAME],
                              .process = id_of(members[JK_CHROME_PROCESS]),
                              .thread = id_of(members[JK_CHROME_THREAD])};
    /* In PyTorch's traces, a GPU's number stands in for the process. */
    const char *process = members[JK_CHROME_PROCESS];
    if (jk_is_digit(*process) && strlen(process) <= 2 &&
        jk_text_is_one_of(category,
                          "kernel gpu_memcpy gpu_memset memcpy memset gpu_user_annotation"))
        region.gpu = jk_region_file_gpu(state->file, process);
    /* It repeats an annotation on the GPU, under the same name, around the kernels launched in it.
     */
    region.group = region.gpu && strcmp(category, "gpu_user_annotation") == 0;
    if (region.group)
        region.name = jk_names_format(&state->file->trace->names, "%.4000s (GPU)", region.name);
    /* Its span over the whole profile encloses every thread, and competes with none for energy. */
    if (strcmp(category, "Trace") == 0 && strcmp(process, "Spans") == 0)
        region.process = region.thread = 0;
    return region;
}

static uint64_t hash_on(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

static bool add_half(reader *state, const jk_chrome_event *event, const jk_trace_region *region)
{
    const char *const *members = event->members;
    char phase = *members[JK_CHROME_PHASE];
    bool on_thread = phase == 'B' || phase == 'E';
    half one = {.lane = (uint64_t)region->process << 32 | region->thread,
                .time_ns = region->start_ns,
                .arrival = state->halves.count,
                .process = region->process,
                .thread = region->thread,
                .begins = phase == 'B' || phase == 'b' || phase == 'S'};
    if (one.begins || (!on_thread && *region->name))
        one.name = jk_names_keep(&state->file->trace->names, region->name);
    if (!on_thread) {
        one.lane = hash_on(UINT64_C(0xcbf29ce484222325), members[JK_CHROME_CATEGORY]);
        one.lane = hash_on(hash_on(one.lane, members[JK_CHROME_SCOPE]), members[JK_CHROME_ID]);
        one.lane = hash_on(one.lane, event->local_id ? members[JK_CHROME_PROCESS] : "");
        one.thread = (uint32_t)(one.lane ^ one.lane >> 32) | JK_FIRST_MADE_UP_ID;
    }
    return JK_PUSH(state->halves, one);
}

static bool take_event(void *context, const jk_chrome_event *event)
{
    reader *state = context;
    const char *const *members = event->members;
    const char *phase = members[JK_CHROME_PHASE];
    if (!*phase) {
        parse_time(members[JK_CHROME_BASE_TIME], 1, &state->base_ns);
        parse_time(members[JK_CHROME_ZERO], 1, &state->zero_ns);
    }
    if (!*phase || phase[1] || !strchr("XBEbeSF", *phase) ||
        strcmp(members[JK_CHROME_CATEGORY], JK_EXPORT_NOTE) == 0)
        return true;
    jk_trace_region region = region_of(state, event);
    int64_t duration_ns = 0;
    if (!parse_time(members[JK_CHROME_TIME], 1000, &region.start_ns) ||
        (*phase == 'X' &&
         (!parse_time(members[JK_CHROME_DURATION], 1000, &duration_ns) || duration_ns < 0))) {
        state->untimed++;
        return true;
    }
    region.end_ns = region.start_ns + duration_ns;
    state->last_ns = region.end_ns > state->last_ns ? region.end_ns : state->last_ns;
    if (*phase != 'X')
        return add_half(state, event, &region);
    jk_region_file_add(state->file, region);
    return !state->file->trace->failed;
}

static int by_lane_and_time(const void *a, const void *b)
{
    const half *first = a;
    const half *second = b;
    if (first->lane != second->lane)
        return JK_COMPARE(first->lane, second->lane);
    int order = JK_COMPARE(first->time_ns, second->time_ns);
    return order ? order : JK_COMPARE(first->arrival, second->arrival);
}

static void add_pair(reader *state, const half *begin, int64_t end_ns)
{
    jk_region_file_add(state->file, (jk_trace_region){.name = begin->name,
                                                      .start_ns = begin->time_ns,
                                                      .end_ns = end_ns,
                                                      .process = begin->process,
                                                      .thread = begin->thread});
}

/* The begins that are open are kept as a stack, in the places of halves that are done with. */
static jk_status pair_halves(reader *state, jk_error **error)
{
    enum {
        MOST_OPEN = 4096
    };
    half *all = state->halves.items;
    size_t count = state->halves.count;
    size_t open = 0;
    jk_sort(all, count, sizeof *all, by_lane_and_time);
    for (size_t i = 0; i < count; i++) {
        half one = all[i];
        size_t match = open;
        while (!one.begins && one.name && match && all[match - 1].name != one.name)
            match--;
        if (one.begins && open == MOST_OPEN)
            return jk_fail(error, JK_ERROR_INPUT, NULL,
                           "%s: more than %d events are open at once on one thread or id",
                           jk_input_name(state->file->input), MOST_OPEN);
        if (one.begins) {
            all[open++] = one;
        } else if (match) {
            add_pair(state, &all[match - 1], one.time_ns);
            memmove(&all[match - 1], &all[match], (open-- - match) * sizeof *all);
        } else {
            state->strays++;
        }
        for (; open && (i + 1 == count || all[i + 1].lane != one.lane); state->unended++)
            add_pair(state, &all[--open], state->last_ns);
    }
    return JK_OK;
}

/* By the calendar if the file and the log both have one; else times are on the log's own axis. */
static jk_status place_regions(reader *state, jk_error **error)
{
    jk_region_file *file = state->file;
    const jk_trace *trace = file->trace;
    int64_t first_ns = trace->regions.items[file->first].start_ns;
    jk_moment moment = {.time_ns = state->base_ns + first_ns, .has_zone = true};
    int64_t placed_ns = 0;
    file->dated = jk_seconds(moment.time_ns) >= JK_FIRST_UNIX_S &&
                  moment.time_ns < JK_TIME_LIMIT_NS &&
                  jk_axis_from_moment(trace, &moment, &placed_ns);
    return jk_region_file_shift(
        file, file->dated ? placed_ns - first_ns : trace->zero_ns - state->zero_ns, error);
}

static void warn_about_faults(const reader *state, bool cut_off)
{
    jk_trace *trace = state->file->trace;
    const char *name = jk_input_name(state->file->input);
    if (cut_off)
        jk_trace_warn(trace, "%s: it is cut off, and was read as far as it goes", name);
    if (state->untimed)
        jk_trace_warn(trace, "%s: %zu event(s) have no time or duration that can be used", name,
                      state->untimed);
    if (state->strays)
        jk_trace_warn(trace, "%s: %zu end event(s) matched no begin", name, state->strays);
    if (state->unended)
        jk_trace_warn(trace, "%s: %zu region(s) never end, and count until its last event", name,
                      state->unended);
}

jk_status jk_read_chrome_trace(jk_region_file *file, jk_error **error)
{
    reader state = {.file = file, .last_ns = INT64_MIN};
    jk_chrome_reader events = {.take = take_event, .context = &state};
    jk_status status = jk_chrome_read_events(file->input, &events, error);
    if (status == JK_OK)
        status = pair_halves(&state, error);
    free(state.halves.items);
    JK_TRY(status);
    JK_TRY(jk_trace_check(file->trace, error));
    if (file->trace->regions.count == file->first)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: it has no event with a start and an end (phases X, B and E, b and e)",
                       jk_input_name(file->input));
    warn_about_faults(&state, events.cut_off);
    return place_regions(&state, error);
}
