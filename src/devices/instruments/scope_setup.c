#include "devices/instruments/scope_setup.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "table/json_file.h"

enum {
    VERSION = 1
};

/* More than any of these scopes holds in a channel. */
static const double most_points = 2e8;

const jk_input_setup *jk_rail_input(const jk_scope_setup *scope, const char *rail,
                                    jk_quantity quantity)
{
    for (size_t i = 0; i < scope->input_count; i++)
        if (jk_text_equal(scope->inputs[i].rail, rail) && scope->inputs[i].quantity == quantity)
            return &scope->inputs[i];
    return NULL;
}

/* It becomes a part of an id, or of a spec. */
static jk_status read_name(const jk_json_place *place, const char *key, const char **name,
                           jk_error **error)
{
    JK_TRY(jk_json_text(place, key, name, error));
    if (*name && (strpbrk(*name, "/,") || strlen(*name) > 64))
        return jk_json_fail(error, place, "\"%s\" has no slash or comma, and 64 bytes at most",
                            key);
    return JK_OK;
}

static jk_status read_either(const jk_json_place *place, const char *key, const char *usual,
                             const char *other, unsigned *is_other, jk_error **error)
{
    return jk_json_choice(place, key, (const char *[]){usual, other, NULL}, is_other, error);
}

static jk_status read_scale(const jk_json_place *place, jk_input_setup *input, jk_error **error)
{
    const char *range = json_string_value(json_object_get(place->object, "range"));
    input->quantity = JK_QUANTITY_VOLTAGE;
    if (jk_quantity_parse(range, input->quantity, &input->range, NULL) != JK_OK)
        input->quantity = JK_QUANTITY_CURRENT;
    if (jk_quantity_parse(range, input->quantity, &input->range, NULL) != JK_OK ||
        input->range <= 0)
        return jk_json_fail(error, place, "\"range\" is the screen's height, such as %s",
                            "\"4V\" or \"40A\"");
    JK_TRY(jk_json_quantity(place, "offset", input->quantity, &input->offset, error));
    JK_TRY(jk_json_quantity(place, "zero", input->quantity, &input->zero, error));
    /* It has no default, since a wrong one would scale every joule. */
    json_t *attenuation = json_object_get(place->object, "attenuation");
    input->attenuation = json_number_value(attenuation);
    if (input->attenuation <= 0 && !jk_text_equal(json_string_value(attenuation), "auto"))
        return jk_json_fail(error, place, "\"attenuation\" is %s",
                            "10 for a 10:1 probe or a clamp of 0.1 V/A, or \"auto\" for a probe "
                            "that tells the scope itself");
    return JK_OK;
}

static jk_status read_input(const jk_json_place *place, jk_input_setup *input, jk_error **error)
{
    double number = 0;
    JK_TRY(jk_json_check_keys(place,
                              "input rail label frames range offset attenuation zero skew "
                              "impedance bandwidth polarity acquisition",
                              error));
    JK_TRY(jk_json_quantity(place, "input", JK_QUANTITY_COUNT, &number, error));
    if (number < 1 || number > JK_SCOPE_INPUTS || number != floor(number))
        return jk_json_fail(error, place, "\"input\" is a number from 1 to %d", JK_SCOPE_INPUTS);
    input->number = (unsigned)number;
    JK_TRY(read_name(place, "rail", &input->rail, error));
    JK_TRY(read_name(place, "label", &input->label, error));
    JK_TRY(read_name(place, "frames", &input->frames, error));
    JK_TRY(read_scale(place, input, error));
    JK_TRY(jk_json_quantity(place, "skew", JK_QUANTITY_TIME, &input->skew_s, error));
    JK_TRY(read_either(place, "impedance", "1MOhm", "50Ohm", &input->fifty_ohms, error));
    JK_TRY(read_either(place, "bandwidth", "full", "20MHz", &input->bandwidth_limited, error));
    JK_TRY(read_either(place, "polarity", "normal", "inverted", &input->inverted, error));
    return read_either(place, "acquisition", "sample", "high-resolution", &input->high_resolution,
                       error);
}

static jk_status check_inputs(const jk_json_place *place, const jk_scope_setup *scope,
                              jk_error **error)
{
    unsigned used = 0;
    for (const jk_input_setup *one = scope->inputs; one < scope->inputs + scope->input_count;
         one++) {
        if (used & 1U << one->number)
            return jk_json_fail(error, place, "input %u is there twice", one->number);
        used |= 1U << one->number;
        if (one->rail && (jk_rail_input(scope, one->rail, one->quantity) != one ||
                          !jk_rail_input(scope, one->rail, JK_QUANTITY_VOLTAGE) ||
                          !jk_rail_input(scope, one->rail, JK_QUANTITY_CURRENT)))
            return jk_json_fail(error, place,
                                "the rail '%s' needs one channel in volts and one in amps, both on "
                                "this scope",
                                one->rail);
    }
    return JK_OK;
}

static jk_status read_scope(const jk_json_place *place, jk_scope_setup *scope, jk_error **error)
{
    JK_TRY(jk_json_check_keys(place, "name resource delay channels", error));
    JK_TRY(read_name(place, "name", &scope->name, error));
    JK_TRY(jk_json_text(place, "resource", &scope->resource, error));
    JK_TRY(jk_json_quantity(place, "delay", JK_QUANTITY_TIME, &scope->delay_s, error));
    json_t *channels = json_object_get(place->object, "channels");
    size_t count = json_array_size(channels);
    if (!scope->resource || count == 0 || count > JK_SCOPE_INPUTS)
        return jk_json_fail(error, place, "it needs a \"resource\", and 1 to %d \"channels\"",
                            JK_SCOPE_INPUTS);
    if (fabs(scope->delay_s) > 10)
        return jk_json_fail(error, place, "its \"delay\" is over %s", "10s");
    for (; scope->input_count < count; scope->input_count++) {
        jk_json_place inner = {.object = json_array_get(channels, scope->input_count)};
        jk_format(inner.name, sizeof inner.name, "%s, channel %zu", place->name,
                  scope->input_count + 1);
        JK_TRY(read_input(&inner, &scope->inputs[scope->input_count], error));
    }
    return check_inputs(place, scope, error);
}

static jk_status read_trigger(const jk_json_place *place, jk_chain_setup *setup, jk_error **error)
{
    JK_TRY(jk_json_text(place, "trigger", &setup->trigger, error));
    JK_TRY(jk_json_text(place, "frame_pin", &setup->frame_pin, error));
    JK_TRY(jk_json_quantity(place, "trigger_level", JK_QUANTITY_VOLTAGE, &setup->trigger_level_v,
                            error));
    JK_TRY(
        jk_json_quantity(place, "chain_level", JK_QUANTITY_VOLTAGE, &setup->chain_level_v, error));
    JK_TRY(read_either(place, "trigger_slope", "rising", "falling", &setup->trigger_falls, error));
    JK_TRY(
        jk_json_quantity(place, "trigger_input", JK_QUANTITY_COUNT, &setup->trigger_input, error));
    bool listed = setup->trigger_input == 0;
    for (size_t i = 0; i < setup->scopes->input_count; i++)
        listed |= setup->scopes->inputs[i].number == setup->trigger_input;
    if (!listed)
        return jk_json_fail(error, place, "\"trigger_input\" %g is no channel of the first scope",
                            setup->trigger_input);
    return JK_OK;
}

jk_status jk_chain_setup_read(jk_chain_setup *setup, const char *path, jk_error **error)
{
    *setup = (jk_chain_setup){
        .rate_hz = 1e6, .trigger = "scpi", .trigger_level_v = 2.5, .chain_level_v = 1};
    JK_TRY(jk_json_file_read(path, "scope setup", VERSION, &setup->document, error));
    jk_json_place place = {.object = setup->document};
    jk_format(place.name, sizeof place.name, "%s", path);
    JK_TRY(jk_json_check_keys(&place,
                              "schema comment duration rate trigger trigger_input trigger_level "
                              "trigger_slope chain_level frame_pin scopes",
                              error));
    JK_TRY(jk_json_quantity(&place, "duration", JK_QUANTITY_TIME, &setup->duration_s, error));
    JK_TRY(jk_json_quantity(&place, "rate", JK_QUANTITY_FREQUENCY, &setup->rate_hz, error));
    double points = setup->duration_s * setup->rate_hz;
    if (setup->duration_s <= 0 || setup->duration_s > 86400 || points < 10 || points > most_points)
        return jk_json_fail(error, &place,
                            "it needs a \"duration\" of a day at most, which at its \"rate\" is 10 "
                            "to %.0f million samples",
                            most_points / 1e6);
    json_t *scopes = json_object_get(setup->document, "scopes");
    if (json_array_size(scopes) == 0 || json_array_size(scopes) > JK_MOST_SCOPES)
        return jk_json_fail(error, &place, "it needs a list of 1 to %d \"scopes\"", JK_MOST_SCOPES);
    for (; setup->scope_count < json_array_size(scopes); setup->scope_count++) {
        jk_json_place inner = {.object = json_array_get(scopes, setup->scope_count)};
        jk_format(inner.name, sizeof inner.name, "%s: scope %zu", path, setup->scope_count + 1);
        JK_TRY(read_scope(&inner, &setup->scopes[setup->scope_count], error));
    }
    return read_trigger(&place, setup, error);
}
