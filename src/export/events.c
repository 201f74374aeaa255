#include "export/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/digits.h"

static void begin_event(jk_events *events)
{
    fputs_unlocked(events->count++ ? ",\n" : "\n", events->stream);
}

/* Takes the members over, and leaves the event open. */
static void put_members(jk_events *events, json_t *members)
{
    begin_event(events);
    fputc('{', events->stream);
    events->failed |= !members;
    json_dumpf(members, events->stream, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(10));
    json_decref(members);
}

static void put_microseconds(jk_events *events, const char *before, int64_t time_ns)
{
    char digits[JK_DIGITS_SIZE];
    fputs_unlocked(before, events->stream);
    /* Tracy multiplies by 1000 and rounds down, which would start 1.001 at 1000 ns: inside the
     * region before it. A tenth of a nanosecond more keeps it in its place. */
    bool slips = time_ns < INT64_MAX / 10 && (int64_t)((double)time_ns / 1000 * 1000) < time_ns;
    size_t length =
        slips ? jk_digits_fixed(digits, 10 * time_ns + 1, 4) : jk_digits_fixed(digits, time_ns, 3);
    fwrite_unlocked(digits, 1, length, events->stream);
}

static void add_name(jk_events *events, const char *kind, size_t thread, const char *name)
{
    put_members(events, json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name", kind, "pid",
                                  (json_int_t)events->process, "tid", (json_int_t)thread, "args",
                                  "name", name));
    fputc('}', events->stream);
}

/* Perfetto takes a thread with its process's number for the main one, so no number serves twice. */
void jk_events_add_process(jk_events *events, const char *name)
{
    events->process = ++events->thread;
    add_name(events, "process_name", events->process, name);
}

size_t jk_events_add_thread(jk_events *events, const char *name)
{
    add_name(events, "thread_name", ++events->thread, name);
    return events->thread;
}

void jk_events_add_slice(jk_events *events, jk_event_slice slice)
{
    put_members(events, json_pack("{ss ss ss sI sI so*}", "ph", "X", "name", slice.name, "cat",
                                  slice.category, "pid", (json_int_t)events->process, "tid",
                                  (json_int_t)slice.thread, "args", slice.details));
    put_microseconds(events, ",\"ts\":", slice.start_ns - events->first_ns);
    put_microseconds(events, ",\"dur\":", slice.end_ns - slice.start_ns);
    fputc('}', events->stream);
}

char *jk_events_counter(jk_events *events, const char *name, const char *key)
{
    json_t *event = json_pack("{ss ss sI s{si}}", "ph", "C", "name", name, "pid",
                              (json_int_t)events->process, "args", key, 0);
    char *text = json_dumps(event, JSON_COMPACT | JSON_PRESERVE_ORDER);
    json_decref(event);
    if (text)
        text[strlen(text) - strlen("0}}")] = '\0';
    events->failed |= !text;
    return text;
}

void jk_events_add_value(jk_events *events, const char *counter, int64_t time_ns, double value)
{
    char digits[JK_DIGITS_SIZE];
    if (!counter || !isfinite(value))
        return;
    begin_event(events);
    fputs_unlocked(counter, events->stream);
    fwrite_unlocked(digits, 1, jk_digits_exact(digits, jk_digits_round(value)), events->stream);
    put_microseconds(events,
                     "},\"ts\":", time_ns > events->first_ns ? time_ns - events->first_ns : 0);
    putc_unlocked('}', events->stream);
}
