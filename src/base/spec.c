#include "base/spec.h"

#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

jk_status jk_spec_parse(jk_spec *spec, const char *text, const char *known, jk_error **error)
{
    *spec = (jk_spec){.whole = text};
    if (strlen(text) >= sizeof spec->subject)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%.40s...' is longer than %zu bytes", text,
                       sizeof spec->subject - 1);
    jk_format(spec->subject, sizeof spec->subject, "%s", text);
    for (char *comma; (comma = strrchr(spec->subject, ','));) {
        char *key = comma + 1;
        size_t length = strspn(key, "abcdefghijklmnopqrstuvwxyz");
        if (!length || key[length] != '=')
            break;
        *comma = key[length] = '\0';
        if (!jk_text_is_one_of(key, known))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                           "%s: there is no setting '%s'; there are: %s", text, key, known);
        if (jk_spec_text(spec, key) || spec->count == JK_LENGTH(spec->keys))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: '%s' is given twice", text, key);
        spec->keys[spec->count] = key;
        spec->values[spec->count++] = key + length + 1;
    }
    return JK_OK;
}

const char *jk_spec_text(const jk_spec *spec, const char *key)
{
    for (size_t i = 0; i < spec->count; i++)
        if (strcmp(spec->keys[i], key) == 0)
            return spec->values[i];
    return NULL;
}

jk_status jk_spec_quantity(const jk_spec *spec, const char *key, jk_quantity quantity,
                           double *value, jk_error **error)
{
    const char *text = jk_spec_text(spec, key);
    jk_error *cause = NULL;
    jk_status status = text ? jk_quantity_parse(text, quantity, value, &cause) : JK_OK;
    if (status != JK_OK)
        jk_error_set(error, status, NULL, "%s: %s: %s", spec->whole, key, jk_error_message(cause));
    jk_error_free(cause);
    return status;
}

jk_status jk_spec_choice(const jk_spec *spec, const char *key, const char *const *choices,
                         unsigned *index, jk_error **error)
{
    const char *text = jk_spec_text(spec, key);
    char known[256] = "";
    if (!text)
        return JK_OK;
    for (unsigned i = 0; choices[i]; i++) {
        if (jk_text_is(text, choices[i])) {
            *index = i;
            return JK_OK;
        }
        jk_text_append(known, sizeof known, ", ", choices[i]);
    }
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: %s is one of: %s", spec->whole, key, known);
}
