/* A thing and its settings in one argument: "SUBJECT,key=value,key=value". The subject may have
 * commas of its own, since only what ends the text and has a key in lower case is a setting. */
#pragma once

#include <joulekit/units.h>
#include <stddef.h>

/* It points into itself, so it cannot be copied. */
typedef struct jk_spec {
    const char *whole;
    char subject[1024];
    const char *keys[8];
    const char *values[8];
    size_t count;
} jk_spec;

/* `known` lists the keys that it may have, separated by spaces. */
JK_MUST_CHECK jk_status jk_spec_parse(jk_spec *spec, const char *text, const char *known,
                                      jk_error **error);

/* NULL if it was not given. */
const char *jk_spec_text(const jk_spec *spec, const char *key);

/* Both leave the value as it is if the key was not given. `choices` ends with NULL. */
JK_MUST_CHECK jk_status jk_spec_quantity(const jk_spec *spec, const char *key, jk_quantity quantity,
                                         double *value, jk_error **error);
JK_MUST_CHECK jk_status jk_spec_choice(const jk_spec *spec, const char *key,
                                       const char *const *choices, unsigned *index,
                                       jk_error **error);
