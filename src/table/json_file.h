/* JSON files. In those that people write by hand, a key that is not known is most likely a typo. */
#pragma once

#include <jansson.h>
#include <joulekit/units.h>

#include "table/input.h"

/* Any JSON of a sane size. `what` is "rig" or the like, and `remedy`, which may be NULL, is for a
 * file that is no JSON. The caller frees the document. */
JK_MUST_CHECK jk_status jk_json_load(jk_input *input, const char *what, const char *remedy,
                                     json_t **document, jk_error **error);

/* Reads an object whose "schema" is `version` or less. */
JK_MUST_CHECK jk_status jk_json_file_read(const char *path, const char *what, int version,
                                          json_t **document, jk_error **error);

/* An object in such a file. */
typedef struct jk_json_place {
    json_t *object;
    char name[512]; /* for messages: "rig.json: rail 2" */
} jk_json_place;

/* Fails unless it is an object, with no keys but the space-separated `known`. */
JK_MUST_CHECK jk_status jk_json_check_keys(const jk_json_place *place, const char *known,
                                           jk_error **error);

/* These leave the value as it is where the key is absent. A text is never empty. A quantity is a
 * string with its unit, or a number for JK_QUANTITY_COUNT. `choices` ends with NULL. */
JK_MUST_CHECK jk_status jk_json_text(const jk_json_place *place, const char *key,
                                     const char **value, jk_error **error);
JK_MUST_CHECK jk_status jk_json_quantity(const jk_json_place *place, const char *key,
                                         jk_quantity quantity, double *value, jk_error **error);
JK_MUST_CHECK jk_status jk_json_choice(const jk_json_place *place, const char *key,
                                       const char *const *choices, unsigned *index,
                                       jk_error **error);

/* Fails with the place's name before the message. */
#define jk_json_fail(error, place, format, ...) \
    jk_fail(error, JK_ERROR_INPUT, NULL, "%s: " format, (place)->name, __VA_ARGS__)
