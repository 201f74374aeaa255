#include "trace/trace.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

enum {
    MOST_WARNINGS = 1000
};

jk_trace *jk_trace_new(void)
{
    return calloc(1, sizeof(jk_trace));
}

/* The key of the track with that id, or a free one. Ids whose hashes collide take the next key. */
static uint64_t key_of(const jk_trace *trace, const char *id)
{
    uint64_t key = crc32_z(0, (const Bytef *)id, strlen(id));
    for (size_t at; (at = jk_map_get(&trace->by_id, key)) != JK_NO_INDEX; key++)
        if (strcmp(trace->tracks.items[at].channel.id, id) == 0)
            break;
    return key;
}

const jk_track *jk_trace_find(const jk_trace *trace, const char *id)
{
    size_t at = id ? jk_map_get(&trace->by_id, key_of(trace, id)) : JK_NO_INDEX;
    return at == JK_NO_INDEX ? NULL : &trace->tracks.items[at];
}

static void index_track(jk_trace *trace, size_t index)
{
    uint64_t key = key_of(trace, trace->tracks.items[index].channel.id);
    trace->failed |= !jk_map_set(&trace->by_id, key, index);
}

void jk_trace_index_tracks(jk_trace *trace)
{
    jk_map_free(&trace->by_id);
    /* Of namesakes, which only a job's nodes bring, the first is found. */
    for (size_t i = trace->tracks.count; i-- > 0;)
        index_track(trace, i);
}

void jk_trace_truncate(jk_trace *trace, size_t series_count, size_t track_count)
{
    while (trace->tracks.count > track_count) {
        jk_track *track = &trace->tracks.items[--trace->tracks.count];
        free(track->values.items);
        free(track->floats.items);
        free(track->members.items);
        json_decref(track->formula.recipe);
    }
    while (trace->series.count > series_count) {
        jk_series *series = &trace->series.items[--trace->series.count];
        free(series->times_ns.items);
        free(series->beats.items);
        free(series->tracks.items);
    }
    jk_trace_index_tracks(trace);
}

jk_trace *jk_trace_hold(const jk_trace *trace)
{
    jk_trace *held = (jk_trace *)trace;
    atomic_fetch_add(&held->holds, 1);
    return held;
}

void jk_trace_free(jk_trace *trace)
{
    if (!trace || atomic_fetch_sub(&trace->holds, 1) > 0)
        return;
    jk_trace_truncate(trace, 0, 0);
    free(trace->series.items);
    free(trace->tracks.items);
    free(trace->regions.items);
    free(trace->work.items);
    free(trace->spans.items);
    free(trace->members.items);
    free(trace->gaps.items);
    free(trace->unavailable.items);
    free(trace->metadata.items);
    free(trace->warnings.items);
    jk_names_free(&trace->names);
    free(trace);
}

jk_status jk_trace_check(const jk_trace *trace, jk_error **error)
{
    return !trace || trace->failed || trace->names.failed ? jk_fail_memory(error) : JK_OK;
}

size_t jk_trace_add_series(jk_trace *trace)
{
    JK_TRACE_PUSH(trace, trace->series, (jk_series){0});
    return trace->failed ? JK_NO_INDEX : trace->series.count - 1;
}

static const char *numbered(jk_trace *trace, const char *id, size_t number)
{
    return number == 1 ? jk_names_keep(&trace->names, id)
                       : jk_names_format(&trace->names, "%.4096s#%zu", id, number);
}

/* Numbers are taken in order, so the next is found by doubling and then halving. */
static const char *unused_id(jk_trace *trace, const char *wanted)
{
    size_t unused = 1;
    while (jk_trace_find(trace, numbered(trace, wanted, unused)) && !trace->names.failed)
        unused *= 2;
    for (size_t taken = unused / 2; taken + 1 < unused;) {
        size_t middle = taken + (unused - taken) / 2;
        if (jk_trace_find(trace, numbered(trace, wanted, middle)))
            taken = middle;
        else
            unused = middle;
    }
    return numbered(trace, wanted, unused);
}

size_t jk_trace_add_track(jk_trace *trace, const jk_track *track)
{
    jk_track copy = {.channel = track->channel, .formula = track->formula, .twin = track->twin};
    jk_channel *channel = &copy.channel;
    copy.series = track->series;
    channel->size = sizeof *channel;
    channel->id = unused_id(trace, channel->id);
    channel->label = channel->label ? channel->label : channel->id;
    channel->device = channel->device ? channel->device : channel->id;
    const char **texts[] = {&channel->label,      &channel->host,     &channel->device,
                            &channel->parent,     &channel->response, &copy.twin,
                            &copy.formula.teacher};
    for (size_t i = 0; i < JK_LENGTH(texts); i++)
        *texts[i] = jk_names_keep(&trace->names, *texts[i]);
    for (size_t i = 0; i < JK_MOST_INPUTS; i++)
        copy.formula.inputs[i] = jk_names_keep(&trace->names, copy.formula.inputs[i]);

    size_t index = trace->tracks.count;
    JK_TRACE_PUSH(trace, trace->tracks, copy);
    if (trace->tracks.count > index) {
        json_incref(copy.formula.recipe);
        index_track(trace, index);
    }
    if (!trace->failed && copy.series != JK_NO_INDEX)
        JK_TRACE_PUSH(trace, trace->series.items[copy.series].tracks, index);
    return trace->failed ? JK_NO_INDEX : index;
}

void jk_trace_append(jk_trace *trace, size_t series, int64_t time_ns, const double *values)
{
    if (trace->failed)
        return;
    jk_series *rows = &trace->series.items[series];
    JK_TRACE_PUSH(trace, rows->times_ns, time_ns);
    for (size_t i = 0; i < rows->tracks.count; i++)
        JK_TRACE_PUSH(trace, trace->tracks.items[rows->tracks.items[i]].values, values[i]);
}

static int by_number(const void *a, const void *b)
{
    return JK_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool jk_track_serves(const jk_track *track, uint32_t member)
{
    return member == 0 || track->members.count == 0 ||
           bsearch(&member, track->members.items, track->members.count, sizeof member, by_number);
}

bool jk_channel_is_energy(const jk_channel *channel)
{
    return channel->quantity == JK_QUANTITY_POWER || channel->quantity == JK_QUANTITY_ENERGY;
}

bool jk_trace_extent(const jk_trace *trace, int64_t *first_ns, int64_t *last_ns)
{
    bool found = false;
    *first_ns = *last_ns = trace->zero_ns;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_track *track = &trace->tracks.items[i];
        if (!jk_channel_is_energy(&track->channel))
            continue;
        /* A sum reaches no further than its terms, which are channels of energy too. */
        if (track->formula.kind != JK_FORMULA_NONE)
            track = jk_trace_find(trace, track->formula.inputs[0]);
        if (!track || jk_track_count(track) == 0)
            continue;
        const jk_series *series = &trace->series.items[track->series];
        int64_t first = jk_series_time(series, 0);
        int64_t last = jk_series_time(series, jk_track_count(track) - 1);
        *first_ns = found && *first_ns < first ? *first_ns : first;
        *last_ns = found && *last_ns > last ? *last_ns : last;
        found = true;
    }
    return found;
}

void jk_trace_set_metadata(jk_trace *trace, const char *key, const char *value)
{
    jk_fact fact = {jk_names_keep(&trace->names, key), jk_names_keep(&trace->names, value)};
    for (size_t i = 0; i < trace->metadata.count; i++)
        if (trace->metadata.items[i].key == fact.key) {
            trace->metadata.items[i] = fact;
            return;
        }
    JK_TRACE_PUSH(trace, trace->metadata, fact);
}

void jk_trace_add_unavailable(jk_trace *trace, jk_unavailable entry)
{
    entry.id = jk_names_keep(&trace->names, entry.id);
    entry.reason = jk_names_keep(&trace->names, entry.reason);
    entry.remedy = jk_names_keep(&trace->names, entry.remedy ? entry.remedy : "");
    JK_TRACE_PUSH(trace, trace->unavailable, entry);
}

const char *jk_trace_warning(const jk_trace *trace, size_t index)
{
    return index < trace->warnings.count ? trace->warnings.items[index] : NULL;
}

void jk_trace_warn(jk_trace *trace, const char *format, ...)
{
    if (trace->warnings.count > MOST_WARNINGS)
        return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *warning = jk_names_keep(&trace->names, text);
    for (size_t i = 0; i < trace->warnings.count; i++)
        if (trace->warnings.items[i] == warning)
            return;
    if (trace->warnings.count == MOST_WARNINGS)
        warning = jk_names_format(
            &trace->names, "there are more than %d warnings; the rest are left out", MOST_WARNINGS);
    JK_TRACE_PUSH(trace, trace->warnings, warning);
}

void jk_trace_copy_warnings(jk_trace *trace, const jk_trace *from)
{
    for (size_t i = 0; i < from->warnings.count; i++)
        jk_trace_warn(trace, "%s", from->warnings.items[i]);
}

void jk_trace_copy_notes(jk_trace *trace, const jk_trace *from)
{
    for (size_t i = 0; i < from->metadata.count; i++)
        jk_trace_set_metadata(trace, from->metadata.items[i].key, from->metadata.items[i].value);
    for (size_t i = 0; i < from->unavailable.count; i++)
        jk_trace_add_unavailable(trace, from->unavailable.items[i]);
    jk_trace_copy_warnings(trace, from);
    trace->lost_marks = from->lost_marks;
}

bool jk_same_device(const jk_channel *a, const jk_channel *b)
{
    return jk_text_equal(a->device, b->device) && jk_text_equal(a->host, b->host);
}
