/* Applies a rig to a trace. A rail becomes a device whose views are the sensors that see it, and
 * the parent of whatever it adds, so that the total counts each watt once. */
#include "trace/rig.h"

#include <joulekit/rig.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "trace/pulses.h"

/* The metadata keeps what a rig has changed, as {ID: [device, parent, role, counting]}. */
#define BEFORE_KEY "rig_replaced"

static jk_channel *channel_at(jk_trace *trace, size_t track)
{
    return &trace->tracks.items[track].channel;
}

static void keep_json(jk_trace *trace, const char *key, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    trace->failed |= !text;
    if (text)
        jk_trace_set_metadata(trace, key, text);
    free(text);
}

static void remove_track(jk_trace *trace, size_t index)
{
    for (size_t i = index + 1; i < trace->tracks.count; i++)
        trace->tracks.items[i - 1] = trace->tracks.items[i];
    trace->tracks.count--;
    for (size_t s = 0; s < trace->series.count; s++)
        for (size_t i = 0; i < trace->series.items[s].tracks.count; i++)
            trace->series.items[s].tracks.items[i] -=
                trace->series.items[s].tracks.items[i] > index;
}

static void undo_earlier_rig(jk_trace *trace)
{
    const char *text = jk_trace_metadata(trace, BEFORE_KEY);
    json_t *before = text ? json_loads(text, 0, NULL) : NULL;
    for (size_t i = trace->tracks.count; before && i-- > 0;) {
        jk_channel *channel = channel_at(trace, i);
        json_t *was = json_object_get(before, channel->id);
        const char *device = json_string_value(json_array_get(was, 0));
        json_int_t role = json_integer_value(json_array_get(was, 2));
        json_int_t counting = json_integer_value(json_array_get(was, 3));
        if (device && role >= 0 && role <= JK_ROLE_SYSTEM && counting >= 0 &&
            counting <= JK_COUNTING_NEVER) {
            channel->device = jk_names_keep(&trace->names, device);
            channel->parent =
                jk_names_keep(&trace->names, json_string_value(json_array_get(was, 1)));
            channel->role = (jk_role)role;
            channel->counting = (jk_counting)counting;
        }
        if (jk_text_starts(channel->id, "rig/") && trace->tracks.items[i].series == JK_NO_INDEX)
            remove_track(trace, i);
    }
    jk_trace_index_tracks(trace);
    json_decref(before);
}

static void keep_changes(jk_trace *trace, const jk_channel *before, size_t count)
{
    json_t *changes = json_object();
    for (size_t i = 0; i < count; i++) {
        const jk_channel *now = channel_at(trace, i);
        if (now->device != before[i].device || now->parent != before[i].parent ||
            now->role != before[i].role || now->counting != before[i].counting)
            trace->failed |=
                json_object_set_new(changes, now->id,
                                    json_pack("[s s? i i]", before[i].device, before[i].parent,
                                              (int)before[i].role, (int)before[i].counting)) != 0;
    }
    keep_json(trace, BEFORE_KEY, changes);
    json_decref(changes);
}

/* Parts that respond alike make a sum that responds so too. */
static void add_to_sum(jk_trace *trace, jk_channel *sum, const jk_channel *part)
{
    bool lags = part->response && !jk_text_starts(part->response, "none");
    if (!jk_text_equal(part->response, sum->response))
        sum->response = NULL;
    if (part->gain > 0 || part->offset_w != 0 || (lags && !sum->response))
        jk_trace_warn(trace,
                      "%s adds the raw readings of %s; calibrate the sum itself to correct it",
                      sum->id, part->id);
    sum->origin = part->origin > sum->origin ? part->origin : sum->origin;
    sum->shared |= part->shared;
    sum->response_stdev_s = fmax(sum->response_stdev_s, part->response_stdev_s);
    sum->delay_stdev_s = fmax(sum->delay_stdev_s, part->delay_stdev_s);
    sum->tolerance_pct = part->tolerance_pct > 0 && sum->tolerance_pct > 0
                             ? fmax(sum->tolerance_pct, part->tolerance_pct)
                             : 0;
    sum->limit_w = part->limit_w > 0 && sum->limit_w >= 0 ? sum->limit_w + part->limit_w : -1;
}

static void add_sum(jk_trace *trace, const jk_rail *rail, const jk_rail_view *view,
                    const char *device)
{
    const jk_channel *first = channel_at(trace, view->tracks[0]);
    jk_track sum = {{.id = view->id,
                     .label = jk_names_format(&trace->names, "%s (%s)", rail->name, view->sensor),
                     .host = first->host,
                     .device = device,
                     .response = first->response,
                     .tolerance_pct = first->tolerance_pct},
                    {.kind = JK_FORMULA_SUM},
                    .series = JK_NO_INDEX};
    for (size_t i = 0; i < view->count; i++) {
        sum.formula.inputs[i] = channel_at(trace, view->tracks[i])->id;
        add_to_sum(trace, &sum.channel, channel_at(trace, view->tracks[i]));
    }
    sum.channel.limit_w = fmax(0, sum.channel.limit_w);
    jk_trace_add_track(trace, &sum);
}

/* What becomes of a channel, and so of every other view of its device. */
typedef struct placing {
    const char *device; /* NULL to leave it, as is the parent */
    const char *parent;
    jk_role role;
} placing;

static void place(jk_trace *trace, const char *id, placing to)
{
    const jk_track *named = jk_trace_find(trace, id);
    jk_channel was = named ? named->channel : (jk_channel){0};
    for (size_t i = 0; named && i < trace->tracks.count; i++) {
        jk_channel *channel = channel_at(trace, i);
        if (!jk_same_device(channel, &was) || !jk_channel_is_energy(channel))
            continue;
        channel->device = to.device ? to.device : channel->device;
        channel->parent = to.parent ? jk_names_keep(&trace->names, to.parent) : channel->parent;
        channel->role = channel->role == JK_ROLE_OTHER ? to.role : channel->role;
        if (channel->counting == JK_COUNTING_UNKNOWN)
            channel->counting = JK_COUNTING_PART;
    }
}

/* A built-in sensor's device stays what it is, since a GPU's regions go by that. */
static const char *adopt_device(jk_trace *trace, jk_rail *rail)
{
    const char *device = NULL;
    for (size_t i = 0; i < rail->views.count; i++) {
        const jk_channel *first = channel_at(trace, rail->views.items[i].tracks[0]);
        bool alone = rail->views.items[i].count == 1;
        if (alone && rail->role == JK_ROLE_OTHER)
            rail->role = first->role;
        if (alone && !device && first->counting == JK_COUNTING_PART)
            device = first->device;
    }
    return device ? device : jk_names_format(&trace->names, "rig/%s", rail->name);
}

static void place_rail(jk_trace *trace, const jk_rig *rig, jk_rail *rail)
{
    const jk_rail *whole = rail->whole == JK_NO_INDEX ? NULL : &rig->rails.items[rail->whole];
    placing own = {adopt_device(trace, rail), whole ? whole->views.items->id : NULL, rail->role};
    if (whole && rail->role == JK_ROLE_OTHER)
        own.role = rail->role = whole->role;
    for (const jk_rail_view *view = rail->views.items; view < rail->views.items + rail->views.count;
         view++) {
        for (size_t i = 0; view->count > 1 && !view->of_parts && i < view->count; i++)
            place(trace, channel_at(trace, view->tracks[i])->id,
                  (placing){NULL, view->id, own.role});
        if (view->count > 1)
            add_sum(trace, rail, view, own.device);
        place(trace, view->id, own);
    }
}

/* Where the reference sees a rail, the total takes its word. */
static void prefer_reference(jk_trace *trace, const jk_rig *rig, const jk_rail *rail)
{
    const jk_rail_view *view = jk_rail_seen_by(rail, rig->reference);
    const jk_track *truth = view ? jk_trace_find(trace, view->id) : NULL;
    if (!truth || truth->channel.counting != JK_COUNTING_PART)
        return;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        jk_channel *channel = channel_at(trace, i);
        if (channel != &truth->channel && channel->counting == JK_COUNTING_PART &&
            jk_same_device(channel, &truth->channel))
            channel->counting = JK_COUNTING_NEVER;
    }
}

static bool is_in_rig(jk_trace *trace, const jk_rig *rig, const jk_channel *channel)
{
    for (const jk_rail *rail = rig->rails.items; rail < rig->rails.items + rig->rails.count; rail++)
        for (size_t v = 0; v < rail->views.count; v++)
            for (size_t i = 0; i < rail->views.items[v].count; i++)
                if (jk_same_device(channel, channel_at(trace, rail->views.items[v].tracks[i])))
                    return true;
    return false;
}

/* A sensor that the rig does not name is still added, but only where it cannot see a rail's watts.
 */
static void keep_others_out(jk_trace *trace, const jk_rig *rig, size_t count)
{
    const unsigned apart =
        JK_ROLE_BIT(JK_ROLE_CPU) | JK_ROLE_BIT(JK_ROLE_GPU) | JK_ROLE_BIT(JK_ROLE_DRAM);
    unsigned taken = 0;
    for (size_t i = 0; i < rig->rails.count; i++)
        taken |= JK_ROLE_BIT(rig->rails.items[i].role);
    for (size_t i = 0; i < count; i++) {
        jk_channel *channel = channel_at(trace, i);
        unsigned roles = JK_ROLE_BIT(channel->role) | channel->also_covers;
        if (channel->counting == JK_COUNTING_PART && !is_in_rig(trace, rig, channel) &&
            (roles & taken || (roles | taken) & ~apart))
            channel->counting = JK_COUNTING_NEVER;
    }
}

static jk_status apply(jk_trace *trace, jk_rig *rig, jk_error **error)
{
    size_t count = trace->tracks.count;
    jk_channel *before = calloc(count, sizeof *before);
    if (!before)
        return jk_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        before[i] = *channel_at(trace, i);
    /* The wholes first, since their parts take their roles. */
    for (size_t i = rig->rails.count; i-- > 0 && !trace->failed;)
        place_rail(trace, rig, &rig->rails.items[i]);
    for (size_t i = 0; i < rig->rails.count; i++)
        prefer_reference(trace, rig, &rig->rails.items[i]);
    keep_others_out(trace, rig, count);
    keep_changes(trace, before, count);
    keep_json(trace, JK_RIG_KEY, rig->document);
    free(before);
    JK_TRY(jk_trace_check(trace, error));
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    if (!rig->pulses)
        return JK_OK;
    return jk_trace_extent(trace, &first_ns, &last_ns)
               ? jk_trace_add_frames(trace, rig->pulses, error)
               : jk_trace_declare_pulses(trace, rig->pulses, error);
}

jk_status jk_trace_apply_rig(jk_trace *trace, const char *path, jk_error **error)
{
    if (!trace || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_apply_rig was given NULL");
    jk_rig rig = {0};
    undo_earlier_rig(trace);
    jk_status status = jk_rig_read(&rig, path, trace, error);
    if (status == JK_OK)
        status = apply(trace, &rig, error);
    jk_rig_free(&rig);
    return status;
}
