/* A trace's channels and metadata as JSON: the first block of a recording. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "trace/trace.h"

/* Analysis holds each channel against each other one. */
enum {
    JK_MOST_CHANNELS = 8192,
    JK_MOST_FACTS = 16384
};

#define jk_fail_channels(error, name) \
    jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it has more than %d channels", name, JK_MOST_CHANNELS)
#define jk_fail_facts(error, name)                                                       \
    jk_fail(error, JK_ERROR_INPUT, NULL, "%s: its metadata has more than %d keys", name, \
            JK_MOST_FACTS)

/* Comes before jk_head_from_json, and before a head is written. */
JK_MUST_CHECK jk_status jk_head_check_size(json_t *head, const char *name, jk_error **error);

/* NULL without memory. */
json_t *jk_head_to_json(const jk_trace *trace);

/* False if the document is not what we write. */
bool jk_head_from_json(json_t *head, jk_trace *trace);

/* Results have these as well. */
json_t *jk_metadata_to_json(const jk_trace *trace);
json_t *jk_unavailable_to_json(const jk_trace *trace);
json_t *jk_warnings_to_json(const jk_trace *trace);

/* The names of a set of JK_ROLE_BITs. */
json_t *jk_roles_to_json(unsigned roles);

/* NULL, or NaN, unless the object has one under that key. */
const char *jk_json_text_at(json_t *object, const char *key);
double jk_json_number_at(json_t *object, const char *key);

/* null for what is not a finite number. */
json_t *jk_json_number(double value);

/* Appends, and on failure frees both and gives NULL, so that failures need one check at the end. */
json_t *jk_json_append(json_t *array, json_t *item);
