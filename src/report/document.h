/* What the writers of calibrations, comparisons and differences share with those of results. */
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

/* Takes the members over, and writes them between the schema and the warnings. False without
 * memory. */
bool jk_write_document(json_t *members, const jk_trace *notes, FILE *stream);
