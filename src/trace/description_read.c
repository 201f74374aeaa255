#include "base/clock.h"
#include "trace/description.h"
#include "trace/head.h"
#include "trace/words.h"

static bool is_time(json_int_t time_ns)
{
    return time_ns >= -JK_TIME_LIMIT_NS && time_ns <= JK_TIME_LIMIT_NS;
}

static bool is_stretch(json_int_t start_ns, json_int_t end_ns)
{
    return is_time(start_ns) && is_time(end_ns) && start_ns <= end_ns;
}

static bool read_span(json_t *object, jk_span *span)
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
        !is_stretch(start_ns, end_ns))
        return false;
    int kind = jk_word_value(&jk_span_kinds, word);
    *span = (jk_span){.kind = (jk_span_kind)kind,
                      .start_ns = start_ns,
                      .end_ns = end_ns,
                      .finished = finished,
                      .command = (unsigned)command,
                      .exit_status = exit_status,
                      .command_cpu_s = jk_json_number_at(object, "command_cpu_s"),
                      .machine_cpu_s = jk_json_number_at(object, "machine_cpu_s")};
    return kind >= 0;
}

static bool take_spans(jk_trace *trace, json_t *spans)
{
    for (size_t i = 0; i < json_array_size(spans); i++) {
        jk_span span;
        if (!read_span(json_array_get(spans, i), &span) ||
            (trace->spans.count &&
             span.start_ns < trace->spans.items[trace->spans.count - 1].end_ns))
            return false;
        JK_TRACE_PUSH(trace, trace->spans, span);
    }
    return true;
}

static bool take_member(jk_trace *trace, json_t *object)
{
    json_t *channels = json_object_get(object, "channels");
    jk_trace_member member = {.file = jk_names_keep(&trace->names, jk_json_text_at(object, "file")),
                              .host = jk_names_keep(&trace->names, jk_json_text_at(object, "host")),
                              .rank = (int)json_integer_value(json_object_get(object, "rank")),
                              .cut_off = json_is_true(json_object_get(object, "cut_off"))};
    if (!member.file || !read_span(json_object_get(object, "span"), &member.span))
        return false;
    JK_TRACE_PUSH(trace, trace->members, member);
    for (size_t i = 0, least = 0; i < json_array_size(channels); i++) {
        size_t track = (size_t)json_integer_value(json_array_get(channels, i));
        if (track < least || track >= trace->tracks.count)
            return false;
        JK_TRACE_PUSH(trace, trace->tracks.items[track].members, (uint32_t)trace->members.count);
        least = track + 1;
    }
    return true;
}

static bool take_members(jk_trace *trace, json_t *members)
{
    for (size_t i = 0; i < json_array_size(members); i++)
        if (!take_member(trace, json_array_get(members, i)))
            return false;
    return trace->members.count == 0 || trace->spans.count == 1;
}

static bool is_member(const jk_trace *trace, json_int_t number)
{
    return number >= 0 && number <= (json_int_t)trace->members.count;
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
    trace->incomplete = json_is_true(json_object_get(part, "incomplete"));
    return take_spans(trace, spans) && take_members(trace, json_object_get(part, "members"));
}

/* NULL if there is none at that place. */
static const char *name_at(jk_trace *trace, json_t *names, json_int_t place)
{
    return jk_names_keep(&trace->names, json_string_value(json_array_get(names, (size_t)place)));
}

static bool take_gap(jk_trace *trace, json_t *names, json_t *entry)
{
    json_int_t at[4] = {0};
    if (json_unpack(entry, "[IIII]", &at[0], &at[1], &at[2], &at[3]) != 0 || !is_time(at[1]) ||
        !is_time(at[2]))
        return false;
    JK_TRACE_PUSH(trace, trace->gaps,
                  (jk_gap){.series = (size_t)at[3],
                           .start_ns = at[1],
                           .end_ns = at[2],
                           .cause = name_at(trace, names, at[0])});
    return true;
}

static bool take_region(jk_trace *trace, json_t *names, json_t *entry)
{
    json_int_t at[8] = {0};
    if (json_unpack(entry, "[IIIIIIII]", &at[0], &at[1], &at[2], &at[3], &at[4], &at[5], &at[6],
                    &at[7]) != 0 ||
        !is_member(trace, at[6]) || !is_stretch(at[1], at[2]))
        return false;
    JK_TRACE_PUSH(
        trace, trace->regions,
        (jk_trace_region){.name = name_at(trace, names, at[0]),
                          .gpu = name_at(trace, names, at[7]),
                          .start_ns = at[1],
                          .end_ns = at[5] & JK_REGION_UNFINISHED ? JK_TIME_LIMIT_NS : at[2],
                          .process = (uint32_t)at[3],
                          .thread = (uint32_t)at[4],
                          .member = (uint32_t)at[6],
                          .unfinished = at[5] & JK_REGION_UNFINISHED,
                          .from_file = at[5] & JK_REGION_FROM_FILE,
                          .group = at[5] & JK_REGION_GROUP,
                          .from_pulses = at[5] & JK_REGION_FROM_PULSES});
    return true;
}

static bool take_work(jk_trace *trace, json_t *names, json_t *entry)
{
    json_int_t place = 0;
    json_int_t time_ns = 0;
    json_int_t region = 0;
    json_int_t member = 0;
    double amount = 0;
    int of_run = 0;
    if (json_unpack(entry, "[IIFIbI]", &place, &time_ns, &amount, &region, &of_run, &member) != 0 ||
        !is_member(trace, member) || !is_time(time_ns) || amount < 0 ||
        region >= (json_int_t)trace->regions.count)
        return false;
    JK_TRACE_PUSH(trace, trace->work,
                  (jk_trace_work){.unit = name_at(trace, names, place),
                                  .amount = amount,
                                  .time_ns = time_ns,
                                  .region = region < 0 ? JK_NO_INDEX : (size_t)region,
                                  .of_run = of_run,
                                  .member = (uint32_t)member});
    return true;
}

/* Every entry begins with the place of its name. */
static bool take_list(jk_trace *trace, json_t *part, const char *key,
                      bool (*take)(jk_trace *, json_t *, json_t *))
{
    json_t *names = json_object_get(part, "names");
    json_t *list = json_object_get(part, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        size_t place = (size_t)json_integer_value(json_array_get(entry, 0));
        if (!json_is_string(json_array_get(names, place)) || !take(trace, names, entry))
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
