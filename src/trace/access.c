/* The public way into a trace, which checks what callers pass. */
#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "trace/axis.h"
#include "trace/words.h"

static bool in_range(int64_t time_ns)
{
    return time_ns > -JK_TIME_LIMIT_NS && time_ns < JK_TIME_LIMIT_NS;
}

static jk_status check_channel(const jk_trace *trace, const jk_channel *channel, jk_error **error)
{
    if (!channel->id || !*channel->id || jk_trace_find(trace, channel->id))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a channel needs an id of its own");
    if (!jk_word(&jk_quantities, channel->quantity) || !jk_word(&jk_kinds, channel->kind) ||
        !jk_word(&jk_roles, channel->role) || !jk_word(&jk_origins, channel->origin) ||
        !jk_word(&jk_countings, channel->counting))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: an enum has a value that is not known",
                       channel->id);
    return JK_OK;
}

/* As in a log. Seconds since 1970 are too large for a double to hold their nanoseconds. */
static void notice_unix_time(jk_trace *trace, int64_t first_ns)
{
    int64_t earliest_ns = 0;
    int64_t latest_ns = 0;
    if (jk_seconds(first_ns) < JK_FIRST_UNIX_S ||
        jk_trace_extent(trace, &earliest_ns, &latest_ns) || trace->calendar.known)
        return;
    trace->zero_ns = first_ns;
    trace->calendar = (jk_calendar){.known = true, .utc = true};
}

jk_status jk_trace_add_channel(jk_trace *trace, const jk_channel *channel, const int64_t *times_ns,
                               const double *values, size_t count, jk_error **error)
{
    if (!trace || !channel || (count && (!times_ns || !values)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_add_channel was given NULL");
    jk_track track = {0};
    JK_TRY(jk_sized_copy(&track.channel, sizeof track.channel, channel, error));
    JK_TRY(check_channel(trace, &track.channel, error));
    for (size_t i = 0; i < count; i++)
        if (!in_range(times_ns[i]) || (i && times_ns[i] < times_ns[i - 1]))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                           "%s: the time of sample %zu is out of order or out of range",
                           track.channel.id, i);
    if (count)
        notice_unix_time(trace, times_ns[0]);
    track.series = jk_trace_add_series(trace);
    jk_trace_add_track(trace, &track);
    for (size_t i = 0; i < count; i++)
        jk_trace_append(trace, track.series, times_ns[i], &values[i]);
    return jk_trace_check(trace, error);
}

jk_status jk_trace_add_region(jk_trace *trace, const char *name, int64_t start_ns, int64_t end_ns,
                              jk_error **error)
{
    if (!trace || !name)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_add_region was given NULL");
    if (end_ns < start_ns || !in_range(start_ns) || !in_range(end_ns))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "region '%s' %s", name,
                       end_ns < start_ns ? "ends before it starts" : "has a time out of range");
    JK_TRACE_PUSH(trace, trace->regions,
                  (jk_trace_region){.name = jk_names_keep(&trace->names, name),
                                    .start_ns = start_ns,
                                    .end_ns = end_ns,
                                    .from_file = true});
    return jk_trace_check(trace, error);
}

const jk_channel *jk_trace_channel(const jk_trace *trace, size_t index)
{
    return trace && index < trace->tracks.count ? &trace->tracks.items[index].channel : NULL;
}

size_t jk_trace_samples(const jk_trace *trace, size_t index, const int64_t **times_ns,
                        const double **values)
{
    const jk_track *track = jk_trace_channel(trace, index) ? &trace->tracks.items[index] : NULL;
    size_t count = track && jk_track_unpack(trace, track) ? track->values.count : 0;
    if (times_ns)
        *times_ns = count ? trace->series.items[track->series].times_ns.items : NULL;
    if (values)
        *values = count ? track->values.items : NULL;
    return count;
}

int64_t jk_trace_zero_ns(const jk_trace *trace)
{
    return trace ? trace->zero_ns : 0;
}

const char *jk_trace_metadata(const jk_trace *trace, const char *key)
{
    for (size_t i = 0; trace && i < trace->metadata.count; i++)
        if (jk_text_equal(trace->metadata.items[i].key, key))
            return trace->metadata.items[i].value;
    return NULL;
}

const char *jk_trace_metadata_key(const jk_trace *trace, size_t index)
{
    return trace && index < trace->metadata.count ? trace->metadata.items[index].key : NULL;
}
