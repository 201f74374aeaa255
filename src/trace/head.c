#include "trace/head.h"

#include <math.h>

#include "base/clock.h"
#include "base/number.h"
#include "trace/words.h"

json_t *jk_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

const char *jk_json_text_at(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double jk_json_number_at(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *jk_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *jk_roles_to_json(unsigned roles)
{
    json_t *names = json_array();
    for (unsigned role = 0; role < jk_roles.count; role++)
        if (roles & JK_ROLE_BIT(role))
            names = jk_json_append(names, json_string(jk_word(&jk_roles, role)));
    return names;
}

json_t *jk_metadata_to_json(const jk_trace *trace)
{
    json_t *facts = json_object();
    for (size_t i = 0; facts && i < trace->metadata.count; i++) {
        const jk_fact *fact = &trace->metadata.items[i];
        if (json_object_set_new(facts, fact->key, json_string(fact->value)) != 0) {
            json_decref(facts);
            facts = NULL;
        }
    }
    return facts;
}

json_t *jk_unavailable_to_json(const jk_trace *trace)
{
    json_t *list = json_array();
    for (size_t i = 0; i < trace->unavailable.count; i++) {
        const jk_unavailable *entry = &trace->unavailable.items[i];
        list = jk_json_append(list,
                              json_pack("{ss ss ss sb}", "id", entry->id, "reason", entry->reason,
                                        "remedy", entry->remedy, "absent", entry->absent));
    }
    return list;
}

json_t *jk_warnings_to_json(const jk_trace *trace)
{
    json_t *list = json_array();
    for (size_t i = 0; i < trace->warnings.count; i++)
        list = jk_json_append(list, json_string(trace->warnings.items[i]));
    return list;
}

static json_t *formula_to_json(const jk_formula *formula)
{
    const char *kind = jk_word(&jk_formula_kinds, formula->kind);
    const double *idle = formula->idle_w;
    const double *swing = formula->swing_w;
    if (formula->kind == JK_FORMULA_NONE)
        return json_null();
    json_t *inputs = json_array();
    for (size_t i = 0; i < JK_MOST_INPUTS && formula->inputs[i]; i++)
        inputs = jk_json_append(inputs, json_string(formula->inputs[i]));
    if (formula->kind == JK_FORMULA_MODEL)
        return json_pack("{ss so ss? sO?}", "kind", kind, "inputs", inputs, "teacher",
                         formula->teacher, "recipe", formula->recipe);
    if (formula->kind != JK_FORMULA_LOAD_LINE)
        return json_pack("{ss so}", "kind", kind, "inputs", inputs);
    return json_pack("{ss so s[fff] s[fff]}", "kind", kind, "inputs", inputs, "idle_w", idle[0],
                     idle[1], idle[2], "swing_w", swing[0], swing[1], swing[2]);
}

static json_t *track_to_json(const jk_track *track)
{
    const jk_channel *c = &track->channel;
    json_int_t series = track->series == JK_NO_INDEX ? -1 : (json_int_t)track->series;
    // clang-format off
    return json_pack("{ss ss ss? ss ss? ss? ss ss ss ss ss so sb sf sf sf sf sf sf sf sf sI ss? so}",
        "id", c->id, "label", c->label, "host", c->host, "device", c->device, "parent", c->parent,
        "response", c->response,
        "quantity", jk_word(&jk_quantities, c->quantity),
        "kind", jk_word(&jk_kinds, c->kind),
        "role", jk_word(&jk_roles, c->role),
        "origin", jk_word(&jk_origins, c->origin),
        "counting", jk_word(&jk_countings, c->counting),
        "also_covers", jk_roles_to_json(c->also_covers), "shared", c->shared,
        "step", c->step, "wrap", c->wrap, "limit_w", c->limit_w, "tolerance_pct", c->tolerance_pct,
        "response_stdev_s", c->response_stdev_s, "delay_stdev_s", c->delay_stdev_s,
        "gain", c->gain, "offset_w", c->offset_w,
        "series", series, "twin", track->twin, "formula", formula_to_json(&track->formula));
    // clang-format on
}

json_t *jk_head_to_json(const jk_trace *trace)
{
    json_t *series = json_array();
    json_t *channels = json_array();
    for (size_t i = 0; i < trace->series.count; i++) {
        const jk_series *rows = &trace->series.items[i];
        series = jk_json_append(series, json_pack("{sb sI}", "polled", rows->polled, "period_ns",
                                                  (json_int_t)rows->period_ns));
    }
    for (size_t i = 0; i < trace->tracks.count; i++)
        channels = jk_json_append(channels, track_to_json(&trace->tracks.items[i]));
    return json_pack(
        "{sI so so so so so}", "utc_offset_ns", (json_int_t)trace->calendar.epoch_ns[0], "metadata",
        jk_metadata_to_json(trace), "series", series, "channels", channels, "unavailable",
        jk_unavailable_to_json(trace), "warnings", jk_warnings_to_json(trace));
}

static double size_at(json_t *object, const char *key)
{
    return fmax(0, json_number_value(json_object_get(object, key)));
}

/* Whether the numbers among an object's members, or within their lists, are of a sane size. */
static bool has_sane_numbers(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        double largest = fabs(json_number_value(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            largest = fmax(largest, fabs(json_number_value(json_array_get(value, i))));
        if (largest >= JK_OVERLOAD)
            return false;
    }
    return true;
}

static int word_at(json_t *object, const char *key, const jk_words *words)
{
    return jk_word_value(words, jk_json_text_at(object, key));
}

static bool formula_from_json(json_t *object, jk_formula *formula)
{
    if (!json_is_object(object))
        return true;
    int kind = word_at(object, "kind", &jk_formula_kinds);
    formula->kind = kind < 0 ? JK_FORMULA_NONE : (jk_formula_kind)kind;
    formula->recipe = json_object_get(object, "recipe");
    formula->teacher = jk_json_text_at(object, "teacher");
    for (size_t i = 0; i < JK_MOST_INPUTS; i++)
        formula->inputs[i] =
            json_string_value(json_array_get(json_object_get(object, "inputs"), i));
    for (size_t i = 0; i < 3; i++) {
        formula->idle_w[i] =
            json_number_value(json_array_get(json_object_get(object, "idle_w"), i));
        formula->swing_w[i] =
            json_number_value(json_array_get(json_object_get(object, "swing_w"), i));
    }
    return kind >= 0 && has_sane_numbers(object) &&
           json_array_size(json_object_get(object, "inputs")) <= JK_MOST_INPUTS;
}

static unsigned roles_from_json(json_t *names)
{
    unsigned roles = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        int role = jk_word_value(&jk_roles, json_string_value(json_array_get(names, i)));
        roles |= role < 0 ? 0 : JK_ROLE_BIT(role);
    }
    return roles;
}

static bool channel_from_json(json_t *object, jk_channel *channel)
{
    int quantity = word_at(object, "quantity", &jk_quantities);
    int kind = word_at(object, "kind", &jk_kinds);
    int role = word_at(object, "role", &jk_roles);
    int origin = word_at(object, "origin", &jk_origins);
    int counting = word_at(object, "counting", &jk_countings);
    if (quantity < 0 || kind < 0 || role < 0 || origin < 0 || counting < 0)
        return false;
    *channel = (jk_channel){.id = jk_json_text_at(object, "id"),
                            .label = jk_json_text_at(object, "label"),
                            .host = jk_json_text_at(object, "host"),
                            .device = jk_json_text_at(object, "device"),
                            .parent = jk_json_text_at(object, "parent"),
                            .response = jk_json_text_at(object, "response"),
                            .quantity = (jk_quantity)quantity,
                            .kind = (jk_kind)kind,
                            .role = (jk_role)role,
                            .origin = (jk_origin)origin,
                            .counting = (jk_counting)counting,
                            .also_covers = roles_from_json(json_object_get(object, "also_covers")),
                            .shared = json_is_true(json_object_get(object, "shared")),
                            .step = size_at(object, "step"),
                            .wrap = size_at(object, "wrap"),
                            .limit_w = size_at(object, "limit_w"),
                            .tolerance_pct = size_at(object, "tolerance_pct"),
                            .response_stdev_s = size_at(object, "response_stdev_s"),
                            .delay_stdev_s = size_at(object, "delay_stdev_s"),
                            .gain = size_at(object, "gain"),
                            .offset_w = json_number_value(json_object_get(object, "offset_w"))};
    return channel->id && has_sane_numbers(object);
}

static bool track_from_json(json_t *object, jk_trace *trace)
{
    json_int_t series = json_integer_value(json_object_get(object, "series"));
    jk_track track = {.twin = jk_json_text_at(object, "twin"),
                      .series = series < 0 ? JK_NO_INDEX : (size_t)series};
    if (series >= (json_int_t)trace->series.count || !channel_from_json(object, &track.channel) ||
        !formula_from_json(json_object_get(object, "formula"), &track.formula) ||
        jk_trace_find(trace, track.channel.id))
        return false;
    jk_trace_add_track(trace, &track);
    return true;
}

static void notes_from_json(json_t *head, jk_trace *trace)
{
    json_t *facts = json_object_get(head, "metadata");
    for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at))
        if (json_is_string(json_object_iter_value(at)))
            jk_trace_set_metadata(trace, json_object_iter_key(at),
                                  json_string_value(json_object_iter_value(at)));
    json_t *list = json_object_get(head, "unavailable");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        jk_unavailable entry = {jk_json_text_at(item, "id"), jk_json_text_at(item, "reason"),
                                jk_json_text_at(item, "remedy"),
                                json_is_true(json_object_get(item, "absent"))};
        if (entry.id && entry.reason)
            jk_trace_add_unavailable(trace, entry);
    }
    list = json_object_get(head, "warnings");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            jk_trace_warn(trace, "%s", json_string_value(json_array_get(list, i)));
}

jk_status jk_head_check_size(json_t *head, const char *name, jk_error **error)
{
    if (json_array_size(json_object_get(head, "channels")) > JK_MOST_CHANNELS ||
        json_array_size(json_object_get(head, "series")) > JK_MOST_CHANNELS)
        return jk_fail_channels(error, name);
    if (json_object_size(json_object_get(head, "metadata")) > JK_MOST_FACTS)
        return jk_fail_facts(error, name);
    return JK_OK;
}

bool jk_head_from_json(json_t *head, jk_trace *trace)
{
    json_t *series = json_object_get(head, "series");
    json_t *channels = json_object_get(head, "channels");
    int64_t offset = json_integer_value(json_object_get(head, "utc_offset_ns"));
    if (!json_is_array(series) || !json_is_array(channels) || offset <= -JK_TIME_LIMIT_NS ||
        offset >= JK_TIME_LIMIT_NS)
        return false;
    trace->calendar = (jk_calendar){.known = true, .utc = true, .epoch_ns = {offset, offset}};
    for (size_t i = 0; i < json_array_size(series); i++) {
        json_t *item = json_array_get(series, i);
        jk_series added = {.polled = json_is_true(json_object_get(item, "polled")),
                           .period_ns = json_integer_value(json_object_get(item, "period_ns"))};
        if (added.period_ns < 0 || added.period_ns > JK_TIME_LIMIT_NS)
            return false;
        JK_TRACE_PUSH(trace, trace->series, added);
    }
    for (size_t i = 0; i < json_array_size(channels); i++)
        if (!track_from_json(json_array_get(channels, i), trace))
            return false;
    notes_from_json(head, trace);
    return true;
}
