#include "trace/recording_events.h"

#include "base/clock.h"
#include "trace/head.h"
#include "trace/words.h"

static bool is_time(int64_t time_ns)
{
    return time_ns >= 0 && time_ns < JK_TIME_LIMIT_NS;
}

static int64_t integer_at(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static const char *name_at(jk_trace *trace, json_t *object, const char *key)
{
    return jk_names_keep(&trace->names, jk_json_text_at(object, key));
}

static bool take_span(jk_trace *trace, json_t *object)
{
    int kind = jk_word_value(&jk_span_kinds, name_at(trace, object, "kind"));
    if (kind < 0)
        return true; /* a later version's, and no run */
    jk_span span = {.kind = (jk_span_kind)kind,
                    .start_ns = integer_at(object, "start_ns"),
                    .end_ns = integer_at(object, "end_ns"),
                    .finished = integer_at(object, "end_ns") >= 0,
                    .command = (unsigned)json_integer_value(json_object_get(object, "command")),
                    .exit_status = (int)integer_at(object, "exit_status"),
                    .command_cpu_s = jk_json_number_at(object, "command_cpu_s"),
                    .machine_cpu_s = jk_json_number_at(object, "machine_cpu_s")};
    if (!span.finished)
        span.end_ns = span.start_ns;
    if (!is_time(span.start_ns) || !is_time(span.end_ns) || span.end_ns < span.start_ns)
        return false;
    if (trace->spans.count && !trace->spans.items[trace->spans.count - 1].finished)
        trace->spans.count--;
    if (trace->spans.count && span.start_ns < trace->spans.items[trace->spans.count - 1].end_ns)
        return false;
    JK_TRACE_PUSH(trace, trace->spans, span);
    return true;
}

static bool take_work(jk_trace *trace, json_t *object)
{
    jk_trace_work work = {name_at(trace, object, "unit"), jk_json_number_at(object, "amount"),
                          integer_at(object, "time_ns"), JK_NO_INDEX, .of_run = true};
    if (!work.unit || !is_time(work.time_ns))
        return false;
    if (work.amount >= 0)
        JK_TRACE_PUSH(trace, trace->work, work);
    return true;
}

static bool take_gap(jk_trace *trace, json_t *object)
{
    jk_gap gap = {(size_t)integer_at(object, "series"), integer_at(object, "start_ns"),
                  integer_at(object, "end_ns"), name_at(trace, object, "cause")};
    if (!gap.cause || !is_time(gap.start_ns) || !is_time(gap.end_ns))
        return false;
    JK_TRACE_PUSH(trace, trace->gaps, gap);
    return true;
}

static bool take_loss(jk_trace *trace, json_t *object)
{
    size_t series = (size_t)integer_at(object, "series");
    if (integer_at(object, "lost_marks") >= 0)
        trace->lost_marks = (uint64_t)integer_at(object, "lost_marks");
    if (series < trace->series.count && integer_at(object, "late_ticks") >= 0)
        trace->series.items[series].late_ticks = (uint64_t)integer_at(object, "late_ticks");
    return true;
}

static bool take_note(jk_trace *trace, json_t *object)
{
    const char *warning = name_at(trace, object, "warning");
    const char *key = name_at(trace, object, "key");
    const char *value = name_at(trace, object, "value");
    if (warning)
        jk_trace_warn(trace, "%s", warning);
    if (key && value)
        jk_trace_set_metadata(trace, key, value);
    return true;
}

jk_event_taker *jk_event_taker_of(uint32_t kind)
{
    switch (kind) {
    case JK_BLOCK_SPAN:
        return take_span;
    case JK_BLOCK_WORK:
        return take_work;
    case JK_BLOCK_GAP:
        return take_gap;
    case JK_BLOCK_LOSS:
        return take_loss;
    case JK_BLOCK_NOTE:
        return take_note;
    default:
        return NULL;
    }
}
