/* From an exported table of samples and its description back to the trace. */
#pragma once

#include <jansson.h>

#include "trace/trace.h"

enum {
    JK_EXPORT_VERSION = 1
};

/* The CSV column, and the key of Parquet's metadata, that holds the description. */
#define JK_EXPORT_KEY "joulekit"

/* Fills the rest of that column. pandas would warn of mixed types if it were empty. */
#define JK_EXPORT_NO_PIECE "."

/* In a timeline: the category of slices that are no regions, and where the trace's time 0 lies. */
#define JK_EXPORT_NOTE "joulekit"
#define JK_EXPORT_ZERO_KEY "joulekitZeroNanoseconds"

typedef struct jk_import {
    /* The caller sets these two, and owns the trace. */
    const char *name;
    jk_trace *trace;
    /* For each track. */
    const char **columns; /* the name of the column with its samples, or NULL */
    double *values;       /* of the next row, for the caller to fill in */
    /* The rest is the import's own. */
    double *row;
    bool resampled;
    size_t rows;
    size_t described_rows;
    int64_t before_ns;
} jk_import;

/* Free it even after a failure. A description that could not be parsed is NULL. */
JK_MUST_CHECK jk_status jk_import_begin(jk_import *import, json_t *description, jk_error **error);
void jk_import_free(jk_import *import);

/* The time is since the trace's zero. */
JK_MUST_CHECK jk_status jk_import_row(jk_import *import, int64_t time_ns, double series,
                                      jk_error **error);
JK_MUST_CHECK jk_status jk_import_finish(jk_import *import, jk_error **error);

/* The error for a column that the table should have. */
JK_MUST_CHECK jk_status jk_import_lacks(const jk_import *import, const char *column,
                                        jk_error **error);
