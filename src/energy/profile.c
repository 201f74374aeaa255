#include "energy/profile.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "table/json_file.h"
#include "trace/head.h"

enum {
    SCHEMA = 1
};

const char *const jk_response_kinds[3] = {"none", "lag", "boxcar"};

static const char *constant_key(jk_response_kind kind)
{
    return kind == JK_RESPONSE_BOXCAR ? "window_s" : "tau_s";
}

json_t *jk_profile_entry_to_json(const jk_profile_entry *entry)
{
    jk_response response = entry->response;
    // clang-format off
    return json_pack("{ss ss ss? ss? ss so* sf sf sf sf sb sf sf sf ss ss?}",
        "id", entry->id, "label", entry->label, "host", entry->host, "device", entry->device,
        "kind", jk_response_kinds[response.kind],
        constant_key(response.kind), response.kind ? json_real(response.constant_s) : NULL,
        "update_s", response.update_s, "delay_s", response.delay_s,
        "gain", entry->gain, "offset_w", entry->offset_w, "metered", entry->metered,
        "step_w", entry->step_w,
        "constant_stdev_s", entry->constant_stdev_s, "delay_stdev_s", entry->delay_stdev_s,
        "response", jk_response_format(response).text, "replaces", entry->replaces);
    // clang-format on
}

static bool entry_from_json(json_t *object, jk_names *names, jk_profile_entry *entry)
{
    const char *kind = NULL;
    int metered = -1;
    jk_response *response = &entry->response;
    *entry = (jk_profile_entry){.gain = 1};
    if (json_unpack(object, "{ss ss s?F s?F s?F s?F s?b s?F s?F s?F}", "id", &entry->id, "kind",
                    &kind, "update_s", &response->update_s, "delay_s", &response->delay_s, "gain",
                    &entry->gain, "offset_w", &entry->offset_w, "metered", &metered, "step_w",
                    &entry->step_w, "constant_stdev_s", &entry->constant_stdev_s, "delay_stdev_s",
                    &entry->delay_stdev_s) != 0)
        return false;
    while (response->kind < JK_RESPONSE_BOXCAR &&
           !jk_text_equal(kind, jk_response_kinds[response->kind]))
        response->kind++;
    if (response->kind != JK_RESPONSE_NONE)
        response->constant_s =
            json_number_value(json_object_get(object, constant_key(response->kind)));
    entry->id = jk_names_keep(names, entry->id);
    entry->label = jk_names_keep(names, json_string_value(json_object_get(object, "label")));
    entry->label = entry->label ? entry->label : entry->id;
    entry->host = jk_names_keep(names, json_string_value(json_object_get(object, "host")));
    entry->device = jk_names_keep(names, json_string_value(json_object_get(object, "device")));
    entry->replaces = jk_names_keep(names, json_string_value(json_object_get(object, "replaces")));
    entry->metered = metered == 1 || entry->gain != 1 || entry->offset_w != 0;
    jk_response checked;
    double sizes = entry->gain + fabs(entry->offset_w) + entry->step_w + entry->constant_stdev_s +
                   entry->delay_stdev_s;
    return sizes < JK_OVERLOAD && jk_text_equal(kind, jk_response_kinds[response->kind]) &&
           response->constant_s >= 0 && response->update_s >= 0 && entry->gain > 0 &&
           entry->step_w >= 0 && entry->constant_stdev_s >= 0 && entry->delay_stdev_s >= 0 &&
           jk_response_parse(jk_response_format(*response).text, &checked, NULL) == JK_OK;
}

static jk_status take_document(jk_profile *profile, json_t *document, const char *path,
                               jk_error **error)
{
    json_t *channels = json_object_get(document, "channels");
    json_int_t schema = json_integer_value(json_object_get(document, "schema"));
    if (schema > SCHEMA)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is a profile of version %lld", path, (long long)schema);
    if (schema < 1 || json_array_size(channels) == 0)
        return jk_fail(error, JK_ERROR_INPUT, "`joulekit calibrate -o FILE` writes one.",
                       "%s: it is not a profile", path);
    if (json_array_size(channels) > JK_MOST_CHANNELS)
        return jk_fail_channels(error, path);
    for (size_t i = 0; i < json_array_size(channels); i++) {
        jk_profile_entry entry;
        if (!entry_from_json(json_array_get(channels, i), &profile->names, &entry))
            return jk_fail(
                error, JK_ERROR_INPUT, "`joulekit calibrate -o FILE` writes one.",
                "%s: it is not a profile: its channel %zu has no valid id, response or gain", path,
                i + 1);
        if (!JK_PUSH(profile->entries, entry) || profile->names.failed)
            return jk_fail_memory(error);
    }
    return JK_OK;
}

jk_status jk_profile_load(jk_profile *profile, FILE *file, const char *path, jk_error **error)
{
    jk_input *input = NULL;
    json_t *document = NULL;
    jk_status status = jk_input_from(fileno(file), path, &input, error);
    if (status == JK_OK)
        status = jk_json_load(input, "profile", NULL, &document, error);
    if (status == JK_OK)
        status = take_document(profile, document, path, error);
    jk_input_close(input);
    json_decref(document);
    return status;
}

jk_status jk_profile_read(jk_profile *profile, const char *path, jk_error **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot open it: %s", path,
                       jk_errno_text(errno));
    jk_status status = jk_profile_load(profile, file, path, error);
    fclose(file);
    return status;
}

void jk_profile_free(jk_profile *profile)
{
    jk_names_free(&profile->names);
    free(profile->entries.items);
    *profile = (jk_profile){0};
}

void jk_profile_entry_apply(const jk_profile_entry *entry, jk_channel *channel, jk_names *names)
{
    channel->response = jk_names_keep(names, jk_response_format(entry->response).text);
    channel->response_stdev_s = entry->constant_stdev_s;
    channel->delay_stdev_s = entry->delay_stdev_s;
    if (entry->step_w > 0)
        channel->step = entry->step_w;
    if (!entry->metered)
        return;
    channel->gain = entry->gain;
    channel->offset_w = entry->offset_w;
    channel->tolerance_pct = 0; /* it is now the meter's, which we do not know */
}
