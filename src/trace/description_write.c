#include <string.h>

#include "trace/description.h"
#include "trace/head.h"
#include "trace/words.h"

enum {
    ENTRY_BYTES = 100 /* roughly, without its texts */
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

static json_t *members_to_json(const jk_trace *trace)
{
    json_t *members = json_array();
    for (uint32_t i = 0; i < trace->members.count; i++) {
        const jk_trace_member *member = &trace->members.items[i];
        json_t *channels = json_array();
        for (size_t k = 0; k < trace->tracks.count; k++)
            if (trace->tracks.items[k].members.count &&
                jk_track_serves(&trace->tracks.items[k], i + 1))
                channels = jk_json_append(channels, json_integer((json_int_t)k));
        members = jk_json_append(
            members, json_pack("{ss? ss? si sb so so}", "file", member->file, "host", member->host,
                               "rank", member->rank, "cut_off", member->cut_off, "span",
                               span_to_json(&member->span), "channels", channels));
    }
    return members;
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
    return json_pack("{sI s{sb sb s[II] sI} so so sI sb sb so}", "zero_ns",
                     (json_int_t)trace->zero_ns, "calendar", "known", calendar->known, "utc",
                     calendar->utc, "epoch_ns", (json_int_t)calendar->epoch_ns[0],
                     (json_int_t)calendar->epoch_ns[1], "cycle_ns", (json_int_t)calendar->cycle_ns,
                     "spans", spans, "late_ticks", late, "lost_marks",
                     (json_int_t)trace->lost_marks, "cut_off", trace->cut_off, "incomplete",
                     trace->incomplete, "members", members_to_json(trace));
}

static json_t *gap_to_json(part_writer *part, const jk_gap *gap)
{
    return json_pack("[IIII]", place_of(part, gap->cause), (json_int_t)gap->start_ns,
                     (json_int_t)gap->end_ns, (json_int_t)gap->series);
}

static json_t *region_to_json(part_writer *part, const jk_trace_region *region)
{
    int flags = (region->unfinished ? JK_REGION_UNFINISHED : 0) |
                (region->from_file ? JK_REGION_FROM_FILE : 0) |
                (region->from_pulses ? JK_REGION_FROM_PULSES : 0) |
                (region->group ? JK_REGION_GROUP : 0);
    json_int_t gpu = region->gpu ? place_of(part, region->gpu) : -1;
    return json_pack("[IIIIIiII]", place_of(part, region->name), (json_int_t)region->start_ns,
                     (json_int_t)(region->unfinished ? region->start_ns : region->end_ns),
                     (json_int_t)region->process, (json_int_t)region->thread, flags,
                     (json_int_t)region->member, gpu);
}

static json_t *work_to_json(part_writer *part, const jk_trace_work *work)
{
    json_int_t region = work->region == JK_NO_INDEX ? -1 : (json_int_t)work->region;
    return json_pack("[IIoIbI]", place_of(part, work->unit), (json_int_t)work->time_ns,
                     jk_json_number(work->amount), region, work->of_run, (json_int_t)work->member);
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
