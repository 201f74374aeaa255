/* Reads a rig file, and checks it against a trace. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "table/json_file.h"
#include "trace/pick.h"
#include "trace/rig.h"

enum {
    VERSION = 1,
    MOST_RAILS = 256
};

typedef struct reader {
    jk_rig *rig;
    const jk_trace *trace;
    jk_json_place place; /* of the rail in hand */
    jk_error **error;
} reader;

const jk_rail_view *jk_rail_seen_by(const jk_rail *rail, const char *sensor)
{
    for (size_t i = 0; i < rail->views.count; i++)
        if (jk_text_equal(rail->views.items[i].sensor, sensor))
            return &rail->views.items[i];
    return NULL;
}

static bool sees_some_of(const jk_rig *rig, size_t whole, const char *sensor)
{
    for (size_t i = 0; i <= whole; i++)
        for (size_t outer = i; outer <= whole; outer = rig->rails.items[outer].whole)
            if (outer == whole && jk_rail_seen_by(&rig->rails.items[i], sensor))
                return true;
    return false;
}

jk_standing jk_rail_standing(const jk_rig *rig, const jk_rail *rail, const char *sensor)
{
    const jk_rail *rails = rig->rails.items;
    for (size_t outer = rail->whole; outer != JK_NO_INDEX; outer = rails[outer].whole)
        if (jk_rail_seen_by(&rails[outer], sensor) || !sees_some_of(rig, outer, sensor))
            return JK_RAIL_ELSEWHERE;
    if (jk_rail_seen_by(rail, sensor))
        return JK_RAIL_ADDED;
    return sees_some_of(rig, (size_t)(rail - rails), sensor) ? JK_RAIL_ELSEWHERE : JK_RAIL_LACKING;
}

static jk_status pick(const reader *state, const char *name, size_t *index)
{
    jk_error *cause = NULL;
    jk_status status = jk_trace_pick(state->trace, name, true, index, &cause);
    if (status != JK_OK)
        jk_error_set(state->error, status, jk_error_remedy(cause), "%s: %s", state->place.name,
                     jk_error_message(cause));
    jk_error_free(cause);
    return status;
}

static bool is_within(const jk_trace *trace, const jk_channel *inner, const jk_channel *outer)
{
    const jk_track *parent = jk_trace_find(trace, inner->parent);
    return jk_same_device(inner, outer) || (parent && jk_same_device(&parent->channel, outer));
}

/* No watt is in two rails, or twice in one sum. Views of one rail may well be of one device. */
static jk_status check_unused(const reader *state, const jk_rail *own, const jk_rail_view *view,
                              size_t track)
{
    const jk_track *tracks = state->trace->tracks.items;
    const jk_channel *channel = &tracks[track].channel;
    for (const jk_rail *rail = state->rig->rails.items; rail <= own; rail++)
        for (size_t v = 0; v < rail->views.count; v++) {
            const jk_rail_view *other = &rail->views.items[v];
            for (size_t i = 0; i < other->count; i++) {
                const jk_channel *taken = &tracks[other->tracks[i]].channel;
                bool repeats = other->tracks[i] == track ||
                               (rail != own && jk_same_device(taken, channel)) ||
                               (other == view && (is_within(state->trace, taken, channel) ||
                                                  is_within(state->trace, channel, taken)));
                if (repeats)
                    return jk_json_fail(state->error, &state->place,
                                        "the watts of %s are in the rail '%s' already", channel->id,
                                        rail->name);
            }
        }
    return JK_OK;
}

/* A list, or a single name. */
static size_t count_names(json_t *names)
{
    return json_is_string(names) ? 1 : json_array_size(names);
}

static const char *name_at(json_t *names, size_t index)
{
    return json_string_value(json_is_string(names) ? names : json_array_get(names, index));
}

static jk_status read_view(const reader *state, jk_rail *rail, const char *sensor, json_t *names,
                           bool applied)
{
    size_t count = count_names(names);
    if (!JK_PUSH(rail->views, (jk_rail_view){.sensor = sensor}))
        return jk_fail_memory(state->error);
    jk_rail_view *view = &rail->views.items[rail->views.count - 1];
    for (size_t i = 0; i < count && count <= JK_MOST_INPUTS && name_at(names, i); i++) {
        size_t track = 0;
        JK_TRY(pick(state, name_at(names, i), &track));
        if (!applied)
            JK_TRY(check_unused(state, rail, view, track));
        view->tracks[view->count++] = track;
    }
    if (count == 0 || view->count < count || !*sensor)
        return jk_json_fail(state->error, &state->place,
                            "the sensor \"%s\" needs a name, and those of 1 to %d channels", sensor,
                            JK_MOST_INPUTS);
    return JK_OK;
}

static jk_rail *find_rail(const jk_rig *rig, const char *name)
{
    for (size_t i = 0; i < rig->rails.count; i++)
        if (jk_text_equal(rig->rails.items[i].name, name))
            return &rig->rails.items[i];
    return NULL;
}

/* If that sensor sees every part, it sees their sum. */
static jk_status add_view_of_parts(const reader *state, size_t whole, const char *sensor)
{
    jk_rail *rails = state->rig->rails.items;
    jk_rail_view sum = {sensor, .of_parts = true};
    for (size_t i = 0; i < whole; i++) {
        const jk_rail_view *part = jk_rail_seen_by(&rails[i], sensor);
        if (rails[i].whole != whole)
            continue;
        if (!part)
            return JK_OK;
        if (sum.count + part->count > JK_MOST_INPUTS)
            return jk_json_fail(state->error, &state->place, "it adds more than %d channels",
                                JK_MOST_INPUTS);
        memcpy(sum.tracks + sum.count, part->tracks, part->count * sizeof *part->tracks);
        sum.count += part->count;
    }
    return JK_PUSH(rails[whole].views, sum) ? JK_OK : jk_fail_memory(state->error);
}

static jk_status read_parts(const reader *state, size_t whole, json_t *names)
{
    jk_rail *rails = state->rig->rails.items;
    jk_rail *part = NULL;
    if (json_array_size(names) < 2)
        return jk_json_fail(state->error, &state->place, "\"adds\" lists %s", "two rails or more");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = name_at(names, i);
        part = find_rail(state->rig, name);
        if (!part || part == &rails[whole])
            return jk_json_fail(state->error, &state->place, "no rail above it is called '%s'",
                                name ? name : "");
        if (part->whole != JK_NO_INDEX)
            return jk_json_fail(state->error, &state->place, "'%s' is a part of '%s' already", name,
                                rails[part->whole].name);
        part->whole = whole;
    }
    for (size_t i = 0; part && i < part->views.count; i++)
        if (!jk_rail_seen_by(&rails[whole], part->views.items[i].sensor))
            JK_TRY(add_view_of_parts(state, whole, part->views.items[i].sensor));
    return JK_OK;
}

static jk_status read_rail(const reader *state, bool applied)
{
    static const char *const roles[] = {"other", "cpu",    "gpu",    "dram",
                                        "soc",   "module", "system", NULL};
    const jk_json_place *place = &state->place;
    jk_rig *rig = state->rig;
    const char *name = NULL;
    unsigned role = JK_ROLE_OTHER;
    JK_TRY(jk_json_check_keys(place, "name role sensors adds", state->error));
    JK_TRY(jk_json_text(place, "name", &name, state->error));
    JK_TRY(jk_json_choice(place, "role", roles, &role, state->error));
    if (!name || find_rail(rig, name))
        return jk_json_fail(state->error, place, "it needs a \"name\" %s", "of its own");
    if (!JK_PUSH(rig->rails, (jk_rail){name, (jk_role)role, .whole = JK_NO_INDEX}))
        return jk_fail_memory(state->error);
    jk_rail *rail = &rig->rails.items[rig->rails.count - 1];
    json_t *sensors = json_object_get(place->object, "sensors");
    json_t *parts = json_object_get(place->object, "adds");
    if (sensors && !json_is_object(sensors))
        return jk_json_fail(state->error, place, "\"sensors\" is an object, such as %s",
                            "{\"bricklets\": [\"Ab1\", \"Ab2\"]}");
    for (void *at = json_object_iter(sensors); at; at = json_object_iter_next(sensors, at))
        JK_TRY(
            read_view(state, rail, json_object_iter_key(at), json_object_iter_value(at), applied));
    if (parts)
        JK_TRY(read_parts(state, rig->rails.count - 1, parts));
    if (rail->views.count == 0)
        return jk_json_fail(state->error, place, "no sensor sees all of '%s'", name);
    for (jk_rail_view *view = rail->views.items; view < rail->views.items + rail->views.count;
         view++)
        view->id = view->count == 1 ? state->trace->tracks.items[view->tracks[0]].channel.id
                                    : jk_names_format(&rig->names, "rig/%s/%s", name, view->sensor);
    return rig->names.failed ? jk_fail_memory(state->error) : JK_OK;
}

static jk_status read_references(reader *state)
{
    jk_rig *rig = state->rig;
    const char *wall = NULL;
    JK_TRY(jk_json_text(&state->place, "reference", &rig->reference, state->error));
    JK_TRY(jk_json_text(&state->place, "wall", &wall, state->error));
    JK_TRY(jk_json_text(&state->place, "pulses", &rig->pulses, state->error));
    bool seen = !rig->reference;
    for (size_t i = 0; i < rig->rails.count; i++)
        seen |= jk_rail_seen_by(&rig->rails.items[i], rig->reference) != NULL;
    if (!seen)
        return jk_json_fail(state->error, &state->place,
                            "its \"reference\", '%s', is no sensor of any rail", rig->reference);
    size_t track = 0;
    if (wall) {
        JK_TRY(pick(state, wall, &track));
        rig->wall = state->trace->tracks.items[track].channel.id;
    }
    return JK_OK;
}

/* Once it has been applied, the trace shows the overlaps that the rig itself has declared. */
static jk_status take_document(jk_rig *rig, const char *name, const jk_trace *trace, bool applied,
                               jk_error **error)
{
    reader top = {rig, trace, {.object = rig->document}, error};
    jk_format(top.place.name, sizeof top.place.name, "%s", name);
    JK_TRY(jk_json_check_keys(&top.place, "schema comment rails reference wall pulses", error));
    json_t *rails = json_object_get(rig->document, "rails");
    if (json_array_size(rails) == 0 || json_array_size(rails) > MOST_RAILS)
        return jk_json_fail(error, &top.place, "it needs a list of 1 to %d \"rails\"", MOST_RAILS);
    for (size_t i = 0; i < json_array_size(rails); i++) {
        reader inner = {rig, trace, {.object = json_array_get(rails, i)}, error};
        jk_format(inner.place.name, sizeof inner.place.name, "%s: rail %zu", name, i + 1);
        JK_TRY(read_rail(&inner, applied));
    }
    return read_references(&top);
}

jk_status jk_rig_read(jk_rig *rig, const char *path, const jk_trace *trace, jk_error **error)
{
    JK_TRY(jk_json_file_read(path, "rig", VERSION, &rig->document, error));
    return take_document(rig, path, trace, false, error);
}

jk_status jk_rig_of(jk_rig *rig, const jk_trace *trace, jk_error **error)
{
    const char *text = jk_trace_metadata(trace, JK_RIG_KEY);
    rig->document = text ? json_loads(text, 0, NULL) : NULL;
    return take_document(rig, "the recording's rig", trace, true, error);
}

void jk_rig_free(jk_rig *rig)
{
    for (size_t i = 0; i < rig->rails.count; i++)
        free(rig->rails.items[i].views.items);
    free(rig->rails.items);
    jk_names_free(&rig->names);
    json_decref(rig->document);
    *rig = (jk_rig){0};
}
