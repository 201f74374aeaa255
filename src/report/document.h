/* What all writers of reports and JSON documents share. */
#pragma once

#include <jansson.h>
#include <joulekit/report.h>

#include "trace/trace.h"

enum {
    JK_JSON_SCHEMA = 1,
    JK_JSON_DIGITS = 12
};

/* Fails unless there is something to write, a stream and a format. */
JK_MUST_CHECK jk_status jk_check_report(const void *subject, jk_report_format format,
                                        const FILE *stream, jk_error **error);

/* Fails if memory ran out, or anything could not be written. */
JK_MUST_CHECK jk_status jk_finish_report(bool allocated, FILE *stream, jk_error **error);

/* Both give NULL without memory. The first takes both objects over, as jk_json_append does. */
json_t *jk_json_merge(json_t *object, json_t *more);
json_t *jk_numbers_to_json(const double *values, size_t count);

/* Takes the members over, and writes them between the schema and the warnings. False without
 * memory. */
bool jk_write_document(json_t *members, const jk_trace *notes, FILE *stream);

/* A list that is made item by item as it is written, since all of it would fill the memory. */
typedef struct jk_long_list {
    const char *key; /* plain letters */
    size_t count;
    json_t *(*item)(const void *context, size_t index); /* NULL without memory */
    const void *context;
} jk_long_list;

/* The same, with the list as one more member. */
bool jk_write_long_document(json_t *members, jk_long_list list, const jk_trace *notes,
                            FILE *stream);
