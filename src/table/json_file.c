#include "table/json_file.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* In memory it takes up to a hundred times as much. */
enum {
    LARGEST_MIB = 16
};

typedef struct source {
    jk_input *input;
    size_t size;
    jk_status status;
    jk_error **error;
} source;

static size_t feed(void *buffer, size_t size, void *context)
{
    source *from = context;
    size_t got = 0;
    from->status = jk_input_read(from->input, buffer, size, &got, from->error);
    from->size += got;
    if (from->size > (size_t)LARGEST_MIB << 20)
        from->status = jk_fail(from->error, JK_ERROR_INPUT, NULL,
                               "%s: it is larger than the %d MiB that such a file may be",
                               jk_input_name(from->input), LARGEST_MIB);
    return from->status == JK_OK ? got : (size_t)-1;
}

jk_status jk_json_load(jk_input *input, const char *what, const char *remedy, json_t **document,
                       jk_error **error)
{
    source from = {input, .error = error};
    json_error_t problem;
    *document = NULL;
    JK_TRY(jk_input_as_text(input, NULL, error));
    json_t *loaded = json_load_callback(feed, &from, JSON_REJECT_DUPLICATES, &problem);
    if (from.status != JK_OK) {
        json_decref(loaded);
        return from.status;
    }
    *document = loaded;
    return loaded ? JK_OK
                  : jk_fail(error, JK_ERROR_INPUT, remedy, "%s:%d: it is not a %s in JSON: %s",
                            jk_input_name(input), problem.line, what, problem.text);
}

static jk_status load(jk_input *input, const char *what, int version, json_t **document,
                      jk_error **error)
{
    const char *name = jk_input_name(input);
    JK_TRY(jk_json_load(input, what, NULL, document, error));
    double schema = json_number_value(json_object_get(*document, "schema"));
    if (schema > version)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is a %s of version %g, and this joulekit reads up to %d", name, what,
                       schema, version);
    if (schema < 1)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: a %s is an object that begins with \"schema\": %d", name, what,
                       version);
    return JK_OK;
}

jk_status jk_json_file_read(const char *path, const char *what, int version, json_t **document,
                            jk_error **error)
{
    jk_input *input = NULL;
    *document = NULL;
    JK_TRY(jk_input_open(path, &input, error));
    jk_status status = load(input, what, version, document, error);
    jk_input_close(input);
    if (status != JK_OK) {
        json_decref(*document);
        *document = NULL;
    }
    return status;
}

jk_status jk_json_check_keys(const jk_json_place *place, const char *known, jk_error **error)
{
    if (!json_is_object(place->object))
        return jk_json_fail(error, place, "it must be an object, with keys among: %s", known);
    for (void *at = json_object_iter(place->object); at;
         at = json_object_iter_next(place->object, at)) {
        const char *key = json_object_iter_key(at);
        if (!jk_text_is_one_of(key, known) || key[strspn(key, "abcdefghijklmnopqrstuvwxyz_")])
            return jk_json_fail(error, place, "there is no key '%s'; there are: %s", key, known);
    }
    return JK_OK;
}

jk_status jk_json_text(const jk_json_place *place, const char *key, const char **value,
                       jk_error **error)
{
    json_t *found = json_object_get(place->object, key);
    if (found && json_string_length(found) == 0)
        return jk_json_fail(error, place, "\"%s\" must be some text in quotes", key);
    *value = found ? json_string_value(found) : *value;
    return JK_OK;
}

jk_status jk_json_quantity(const jk_json_place *place, const char *key, jk_quantity quantity,
                           double *value, jk_error **error)
{
    json_t *found = json_object_get(place->object, key);
    if (!found)
        return JK_OK;
    if (json_is_number(found) && (quantity == JK_QUANTITY_COUNT || json_number_value(found) == 0)) {
        *value = json_number_value(found);
        return JK_OK;
    }
    if (!json_is_string(found))
        return jk_json_fail(error, place, "\"%s\" must be %s", key,
                            quantity == JK_QUANTITY_COUNT ? "a number"
                                                          : "a number with its unit, in quotes");
    jk_error *cause = NULL;
    jk_status status = jk_quantity_parse(json_string_value(found), quantity, value, &cause);
    if (status != JK_OK)
        status = jk_json_fail(error, place, "\"%s\": %s", key, jk_error_message(cause));
    jk_error_free(cause);
    return status;
}

jk_status jk_json_choice(const jk_json_place *place, const char *key, const char *const *choices,
                         unsigned *index, jk_error **error)
{
    const char *text = NULL;
    char known[256] = "";
    JK_TRY(jk_json_text(place, key, &text, error));
    for (unsigned i = 0; text && choices[i]; i++) {
        if (jk_text_is(text, choices[i])) {
            *index = i;
            return JK_OK;
        }
        jk_text_append(known, sizeof known, ", ", choices[i]);
    }
    return text ? jk_json_fail(error, place, "\"%s\" is one of: %s", key, known) : JK_OK;
}
