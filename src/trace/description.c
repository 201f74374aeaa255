#include "trace/description.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "trace/head.h"
#include "trace/words.h"

enum {
    ENTRY_BYTES = 100 /* roughly, without its texts */
};

enum region_flag {
    UNFINISHED = 1,
    FROM_FILE = 2,
    FROM_PULSES = 4
};

/* A name that many regions share is written once. */
typedef struct part_writer {
    json_t *names;
    jk_map places;
    size_t bytes;
} part_writer;

static json_int_t place_of(part_writer *part, const char *name)
{
    size_t place = jk_map_get(&part->places, (uintptr_t)name);
    part->bytes += ENTRY_BYTES;
    if (place != JK_NO_INDEX)
        return (json_int_t)place;
    place = json_array_size(part->names);
    part->bytes += strlen(name);
    bool kept = jk_map_set(&part->places, (uintptr_t)name, place);
    part->names = jk_json_append(part->names, kept ? json_string(name) : NULL);
    return (json_int_t)place;
}

static json_t *span_to_json(const jk_span *span)
{
    return json_pack("{ss si sI sI sb si so so}", "kind", jk_word(&jk_span_kinds, span->kind),
                     "command", (int)span->command, "start_ns", (json_int_t)span->start_ns,
                     "end_ns", (json_int_t)span->end_ns, "finished", span->finished, "exit_status",
                     span->exit_status, "command_cpu_s", jk_json_number(span->command_cpu_s),
                     "machine_cpu_s", jk_json_number(span->machine_cpu_s));
}

static json_t *start_to_json(const jk_trace *trace)
{
    const jk_calendar *calendar = &trace->calendar;
    json_t *spans = json_array();
    json_t *late = json_array();
    for (size_t i = 0; i < trace->spans.count; i++)
        spans = jk_json_append(spans, span_to_json(&trace->spans.items[i]));
    for (size_t i = 0; i < trace->series.count; i++)
        late = jk_json_append(late, json_integer((json_int_t)trace->series.items[i].late_ticks));
    return json_pack("{sI s{sb sb s[II] sI} so so sI sb}", "zero_ns", (json_int_t)trace->zero_ns,
                     "calendar", "known", calendar->known, "utc", calendar->utc, "epoch_ns",
                     (json_int_t)calendar->epoch_ns[0], (json_int_t)calendar->epoch_ns[1],
                     "cycle_ns", (json_int_t)calendar->cycle_ns, "spans", spans, "late_ticks", late,
                     "lost_marks", (json_int_t)trace->lost_marks, "cut_off", trace->cut_off);
}

static json_t *gap_to_json(part_writer *part, const jk_gap *gap)
{
    return json_pack("[IIII]", place_of(part, gap->cause), (json_int_t)gap->start_ns,
                     (json_int_t)gap->end_ns, (json_int_t)gap->series);
}

static json_t *region_to_json(part_writer *part, const jk_trace_region *region)
{
    int flags = (region->unfinished ? UNFINISHED : 0) | (region->from_file ? FROM_FILE : 0) |
                (region->from_pulses ? FROM_PULSES : 0);
    return json_pack("[IIIIIi]", place_of(part, region->name), (json_int_t)region->start_ns,
                     (json_int_t)(region->unfinished ? region->start_ns : region->end_ns),
                     (json_int_t)region->process, (json_int_t)region->thread, flags);
}

static json_t *work_to_json(part_writer *part, const jk_trace_work *work)
{
    json_int_t region = work->region == JK_NO_INDEX ? -1 : (json_int_t)work->region;
    return json_pack("[IIoIb]", place_of(part, work->unit), (json_int_t)work->time_ns,
                     jk_json_number(work->amount), region, work->of_run);
}

json_t *jk_description_to_json(const jk_trace *trace, jk_description_place *place,
                               size_t most_bytes)
{
    part_writer part = {.names = json_array()};
    json_t *gaps = json_array();
    json_t *regions = json_array();
    json_t *work = json_array();
    /* Work names its region by number, so it comes last. */
    while (part.bytes < most_bytes && !place->ended) {
        if (place->gaps < trace->gaps.count)
            gaps = jk_json_append(gaps, gap_to_json(&part, &trace->gaps.items[place->gaps++]));
        else if (place->regions < trace->regions.count)
            regions = jk_json_append(
                regions, region_to_json(&part, &trace->regions.items[place->regions++]));
        else if (place->work < trace->work.count)
            work = jk_json_append(work, work_to_json(&part, &trace->work.items[place->work++]));
        else
            place->ended = true;
    }
    jk_map_free(&part.places);
    json_t *lists = json_pack("{so so so so}", "names", part.names, "gaps", gaps, "regions",
                              regions, "work", work);
    json_t *whole = place->begun ? json_object() : start_to_json(trace);
    place->begun = true;
    bool allocated = json_object_update(whole, lists) == 0;
    json_decref(lists);
    if (!allocated)
        json_decref(whole);
    return allocated ? whole : NULL;
}

static bool is_time(json_int_t time_ns)
{
    return time_ns >= -JK_TIME_LIMIT_NS && time_ns <= JK_TIME_LIMIT_NS;
}

static bool is_stretch(json_int_t start_ns, json_int_t end_ns)
{
    return is_time(start_ns) && is_time(end_ns) && start_ns <= end_ns;
}

static double number_or_nan(json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool take_span(jk_trace *trace, json_t *object)
{
    const char *word = NULL;
    json_int_t start_ns = 0;
    json_int_t end_ns = 0;
    int command = 0;
    int finished = 0;
    int exit_status = -1;
    if (json_unpack(object, "{ss si sI sI sb si}", "kind", &word, "command", &command, "start_ns",
                    &start_ns, "end_ns", &end_ns, "finished", &finished, "exit_status",
                    &exit_status) != 0 ||
        !is_stretch(start_ns, end_ns) ||
        (trace->spans.count && start_ns < trace->spans.items[trace->spans.count - 1].end_ns))
        return false;
    int kind = jk_word_value(&jk_span_kinds, word);
    jk_span span = {.kind = (jk_span_kind)kind,
                    .start_ns = start_ns,
                    .end_ns = end_ns,
                    .finished = finished,
                    .command = (unsigned)command,
                    .exit_status = exit_status,
                    .command_cpu_s = number_or_nan(json_object_get(object, "command_cpu_s")),
                    .machine_cpu_s = number_or_nan(json_object_get(object, "machine_cpu_s"))};
    if (kind >= 0)
        JK_TRACE_PUSH(trace, trace->spans, span);
    return true;
}

static bool take_start(jk_trace *trace, json_t *part)
{
    json_int_t zero_ns = 0;
    json_int_t epoch_ns[2] = {0, 0};
    json_int_t cycle_ns = 0;
    json_int_t lost = 0;
    int known = 0;
    int utc = 0;
    json_t *spans = NULL;
    json_t *late = NULL;
    if (json_unpack(part, "{sI s{sb sb s[II] sI} so so sI}", "zero_ns", &zero_ns, "calendar",
                    "known", &known, "utc", &utc, "epoch_ns", &epoch_ns[0], &epoch_ns[1],
                    "cycle_ns", &cycle_ns, "spans", &spans, "late_ticks", &late, "lost_marks",
                    &lost) != 0 ||
        !is_time(zero_ns) || !is_time(epoch_ns[0]) || !is_time(epoch_ns[1]) ||
        !is_stretch(0, cycle_ns))
        return false;
    trace->zero_ns = zero_ns;
    trace->calendar = (jk_calendar){
        .known = known, .utc = utc, .epoch_ns = {epoch_ns[0], epoch_ns[1]}, .cycle_ns = cycle_ns};
    trace->lost_marks = (uint64_t)lost;
    trace->cut_off = json_is_true(json_object_get(part, "cut_off"));
    for (size_t i = 0; i < trace->series.count; i++)
        trace->series.items[i].late_ticks = (uint64_t)json_integer_value(json_array_get(late, i));
    for (size_t i = 0; i < json_array_size(spans); i++)
        if (!take_span(trace, json_array_get(spans, i)))
            return false;
    return true;
}

static bool take_gap(jk_trace *trace, const char *cause, json_t *entry)
{
    json_int_t at[4] = {0};
    if (json_unpack(entry, "[IIII]", &at[0], &at[1], &at[2], &at[3]) != 0 || !is_time(at[1]) ||
        !is_time(at[2]))
        return false;
    JK_TRACE_PUSH(
        trace, trace->gaps,
        (jk_gap){.series = (size_t)at[3], .start_ns = at[1], .end_ns = at[2], .cause = cause});
    return true;
}

static bool take_region(jk_trace *trace, const char *name, json_t *entry)
{
    json_int_t at[6] = {0};
    if (json_unpack(entry, "[IIIIII]", &at[0], &at[1], &at[2], &at[3], &at[4], &at[5]) != 0 ||
        !is_stretch(at[1], at[2]))
        return false;
    JK_TRACE_PUSH(trace, trace->regions,
                  (jk_trace_region){.name = name,
                                    .start_ns = at[1],
                                    .end_ns = at[5] & UNFINISHED ? JK_TIME_LIMIT_NS : at[2],
                                    .process = (uint32_t)at[3],
                                    .thread = (uint32_t)at[4],
                                    .unfinished = at[5] & UNFINISHED,
                                    .from_file = at[5] & FROM_FILE,
                                    .from_pulses = at[5] & FROM_PULSES});
    return true;
}

static bool take_work(jk_trace *trace, const char *unit, json_t *entry)
{
    json_int_t place = 0;
    json_int_t time_ns = 0;
    json_int_t region = 0;
    double amount = 0;
    int of_run = 0;
    if (json_unpack(entry, "[IIFIb]", &place, &time_ns, &amount, &region, &of_run) != 0 ||
        !is_time(time_ns) || amount < 0 || region >= (json_int_t)trace->regions.count)
        return false;
    JK_TRACE_PUSH(trace, trace->work,
                  (jk_trace_work){.unit = unit,
                                  .amount = amount,
                                  .time_ns = time_ns,
                                  .region = region < 0 ? JK_NO_INDEX : (size_t)region,
                                  .of_run = of_run});
    return true;
}

/* Every entry begins with the place of its name. */
static bool take_list(jk_trace *trace, json_t *part, const char *key,
                      bool (*take)(jk_trace *, const char *, json_t *))
{
    json_t *names = json_object_get(part, "names");
    json_t *list = json_object_get(part, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        size_t place = (size_t)json_integer_value(json_array_get(entry, 0));
        const char *name = json_string_value(json_array_get(names, place));
        if (!name || !take(trace, jk_names_keep(&trace->names, name), entry))
            return false;
    }
    return true;
}

bool jk_description_from_json(jk_trace *trace, json_t *part)
{
    return (!json_object_get(part, "zero_ns") || take_start(trace, part)) &&
           take_list(trace, part, "gaps", take_gap) &&
           take_list(trace, part, "regions", take_region) &&
           take_list(trace, part, "work", take_work);
}
