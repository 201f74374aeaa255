/* Which of another trace's channels are new, which are the same again, and which nobody can tell.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "trace/merge.h"
#include "trace/stitch.h"

typedef struct jk_merged_track {
    const char *id; /* as its file has it */
    const char *file;
    bool identified; /* its device is known among all the devices that there are */
    bool watched;    /* by a bystander, so it serves every member */
    bool is_part;    /* of its own file's total */
} merged_track;

typedef struct addition {
    jk_merge *merge;
    jk_trace *other;
    const jk_merge_file *file;
    size_t tracks_before;
    size_t *places; /* of each of the other's tracks, in the merged trace */
} addition;

static bool is_identified(const jk_channel *channel)
{
    /* A simulated board follows its own command, wherever that runs. */
    return channel->origin != JK_ORIGIN_SIMULATED &&
           (channel->host || jk_text_starts(channel->device, "GPU-"));
}

static const char *host_of(const addition *state, const jk_channel *channel)
{
    return channel->host ? channel->host : state->file->host;
}

static bool is_namesake(const addition *state, size_t place, const jk_track *track)
{
    const jk_channel *known = &state->merge->trace->tracks.items[place].channel;
    return jk_text_equal(state->merge->tracks.items[place].id, track->channel.id) &&
           jk_text_equal(known->host, host_of(state, &track->channel)) &&
           known->kind == track->channel.kind && known->quantity == track->channel.quantity &&
           known->origin == track->channel.origin;
}

/* The same devices by name; or else the same columns of a log, going on later. */
static bool continues(const addition *state, const jk_series *known, const jk_series *series)
{
    if (known->tracks.count != series->tracks.count || known->even_rows || series->even_rows ||
        known->times_ns.count == 0 || series->tracks.count == 0 ||
        known->tracks.items[0] >= state->tracks_before)
        return false;
    bool identified = true;
    for (size_t i = 0; i < series->tracks.count; i++) {
        const jk_track *track = &state->other->tracks.items[series->tracks.items[i]];
        if (!is_namesake(state, known->tracks.items[i], track))
            return false;
        identified &= is_identified(&track->channel) &&
                      state->merge->tracks.items[known->tracks.items[i]].identified;
    }
    return identified || series->times_ns.count == 0 ||
           series->times_ns.items[0] >= known->times_ns.items[known->times_ns.count - 1];
}

static void add_track(addition *state, size_t index, size_t series)
{
    jk_trace *trace = state->merge->trace;
    jk_track *from = &state->other->tracks.items[index];
    jk_track track = *from;
    merged_track note = {jk_names_keep(&trace->names, from->channel.id),
                         jk_names_keep(&trace->names, state->file->name),
                         .identified = is_identified(&from->channel),
                         .is_part = from->channel.counting == JK_COUNTING_PART};
    track.series = series;
    track.channel.host = host_of(state, &from->channel);
    for (size_t i = 0; !note.identified && i < state->tracks_before; i++)
        if (jk_same_device(&trace->tracks.items[i].channel, &track.channel))
            track.channel.device =
                jk_names_format(&trace->names, "%s of %s", from->channel.device, note.file);
    JK_TRACE_PUSH(trace, state->merge->tracks, note);
    state->places[index] = jk_trace_add_track(trace, &track);
    if (trace->failed)
        return;
    jk_track *added = &trace->tracks.items[state->places[index]];
    memcpy(&added->values, &from->values, sizeof from->values);
    memcpy(&added->floats, &from->floats, sizeof from->floats);
    from->values.items = NULL;
    from->floats.items = NULL;
}

static size_t move_series(addition *state, jk_series *series)
{
    jk_trace *trace = state->merge->trace;
    size_t added = jk_trace_add_series(trace);
    if (trace->failed)
        return added;
    jk_series *own = &trace->series.items[added];
    *own = *series;
    memset(&own->tracks, 0, sizeof own->tracks);
    series->times_ns.items = NULL;
    series->beats.items = NULL;
    for (size_t i = 0; i < series->tracks.count && !trace->failed; i++)
        add_track(state, series->tracks.items[i], added);
    return added;
}

static void add_series(addition *state, size_t index)
{
    jk_trace *trace = state->merge->trace;
    jk_series *series = &state->other->series.items[index];
    int64_t covered_ns = INT64_MIN;
    size_t place = 0;
    while (place < trace->series.count && !continues(state, &trace->series.items[place], series))
        place++;
    if (place < trace->series.count) {
        const jk_series *known = &trace->series.items[place];
        covered_ns = known->times_ns.items[known->times_ns.count - 1];
        for (size_t i = 0; i < series->tracks.count; i++)
            state->places[series->tracks.items[i]] = known->tracks.items[i];
        jk_stitch(trace, place, state->other, index);
    } else {
        place = move_series(state, series);
    }
    for (size_t i = 0; i < state->other->gaps.count; i++) {
        jk_gap gap = state->other->gaps.items[i];
        if (gap.series == index && gap.end_ns > covered_ns)
            JK_TRACE_PUSH(trace, trace->gaps,
                          (jk_gap){place, gap.start_ns > covered_ns ? gap.start_ns : covered_ns,
                                   gap.end_ns, jk_names_keep(&trace->names, gap.cause)});
    }
}

/* Of the other's track with that id; JK_NO_INDEX if there is none, or it has no place yet. */
static size_t place_of(const addition *state, const char *id)
{
    const jk_track *track = jk_trace_find(state->other, id);
    return track ? state->places[track - state->other->tracks.items] : JK_NO_INDEX;
}

/* A channel with no samples of its own is known if what it is made from is. */
static void add_derived(addition *state, size_t index)
{
    const jk_track *track = &state->other->tracks.items[index];
    size_t input = place_of(state, track->formula.inputs[0]);
    const jk_track *known = state->merge->trace->tracks.items;
    for (size_t i = 0; i < state->tracks_before; i++)
        if (known[i].series == JK_NO_INDEX && is_namesake(state, i, track) &&
            jk_text_equal(known[i].formula.inputs[0],
                          input == JK_NO_INDEX ? NULL : known[input].channel.id))
            state->places[index] = i;
    if (state->places[index] == JK_NO_INDEX)
        add_track(state, index, JK_NO_INDEX);
}

/* Ids that were taken have been given numbers. */
static void follow_renaming(const addition *state, const char **id)
{
    size_t place = place_of(state, *id);
    if (place != JK_NO_INDEX)
        *id = state->merge->trace->tracks.items[place].channel.id;
}

static bool may_overlap(const jk_channel *a, const jk_channel *b)
{
    const unsigned wide =
        JK_ROLE_BIT(JK_ROLE_MODULE) | JK_ROLE_BIT(JK_ROLE_SYSTEM) | JK_ROLE_BIT(JK_ROLE_OTHER);
    unsigned first = JK_ROLE_BIT(a->role) | a->also_covers;
    unsigned second = JK_ROLE_BIT(b->role) | b->also_covers;
    return jk_channel_is_energy(a) && jk_channel_is_energy(b) && jk_text_equal(a->host, b->host) &&
           !jk_same_device(a, b) && a->origin == JK_ORIGIN_MEASURED &&
           b->origin == JK_ORIGIN_MEASURED && ((first & second) || ((first | second) & wide));
}

static void doubt_file(jk_merge *merge, const char *file)
{
    for (size_t i = 0; i < merge->tracks.count; i++) {
        jk_channel *channel = &merge->trace->tracks.items[i].channel;
        if (merge->tracks.items[i].file == file && !merge->tracks.items[i].identified &&
            channel->counting == JK_COUNTING_PART)
            channel->counting = JK_COUNTING_UNKNOWN;
    }
}

/* Two logs of "GPU 0" may be of one card or of two, so neither is added to the total unasked. */
static void doubt_overlaps(const addition *state)
{
    jk_trace *trace = state->merge->trace;
    const merged_track *notes = state->merge->tracks.items;
    for (size_t added = state->tracks_before; added < trace->tracks.count; added++)
        for (size_t known = 0; known < state->tracks_before; known++) {
            if ((notes[known].identified && notes[added].identified) || !notes[known].is_part ||
                !notes[added].is_part ||
                !may_overlap(&trace->tracks.items[known].channel,
                             &trace->tracks.items[added].channel))
                continue;
            doubt_file(state->merge, notes[known].file);
            doubt_file(state->merge, notes[added].file);
            jk_trace_warn(trace,
                          "%s and %s may have measured the same device, so what does not say which "
                          "it is stays out of the total; --total A+B adds channels",
                          notes[known].file, notes[added].file);
        }
}

/* Every view of the device serves the member, whichever of them it recorded. */
static void note_member(const addition *state, size_t place, uint32_t member)
{
    jk_trace *trace = state->merge->trace;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        jk_track *view = &trace->tracks.items[i];
        merged_track *note = &state->merge->tracks.items[i];
        if (!jk_same_device(&view->channel, &trace->tracks.items[place].channel))
            continue;
        note->watched |= member == 0;
        if (note->watched)
            view->members.count = 0;
        else if (!view->members.count || view->members.items[view->members.count - 1] != member)
            JK_TRACE_PUSH(trace, view->members, member);
    }
}

static void settle(addition *state, size_t index, uint32_t member)
{
    size_t place = state->places[index];
    jk_track *track = &state->merge->trace->tracks.items[place];
    if (place >= state->tracks_before) {
        follow_renaming(state, &track->channel.parent);
        follow_renaming(state, &track->twin);
        follow_renaming(state, &track->formula.teacher);
        for (size_t i = 0; i < JK_MOST_INPUTS; i++)
            follow_renaming(state, &track->formula.inputs[i]);
    } else if (state->other->tracks.items[index].channel.counting == JK_COUNTING_NEVER) {
        /* That recording has another sensor for the same watts. */
        track->channel.counting = JK_COUNTING_NEVER;
    }
    note_member(state, place, member);
}

void jk_merge_channels(jk_merge *merge, jk_trace *other, const jk_merge_file *file, uint32_t member)
{
    jk_trace *trace = merge->trace;
    size_t count = other->tracks.count;
    addition state = {merge, other, file, trace->tracks.count, calloc(count + 1, sizeof(size_t))};
    trace->failed |= !state.places;
    for (size_t i = 0; state.places && i < count; i++)
        state.places[i] = JK_NO_INDEX;
    for (size_t i = 0; !trace->failed && i < other->series.count; i++)
        add_series(&state, i);
    for (size_t i = 0; !trace->failed && i < count; i++)
        if (state.places[i] == JK_NO_INDEX)
            add_derived(&state, i);
    for (size_t i = 0; !trace->failed && i < count; i++)
        settle(&state, i, member);
    if (!trace->failed)
        doubt_overlaps(&state);
    free(state.places);
}
