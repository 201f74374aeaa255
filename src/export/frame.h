/* A table of typed columns, whose rows are made one by one as it is written. */
#pragma once

#include <joulekit/error.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

#define JK_NO_INTEGER INT64_MIN

typedef enum jk_field_type {
    JK_FIELD_NUMBER,  /* `number`; missing unless it is finite */
    JK_FIELD_INTEGER, /* `integer`; missing if JK_NO_INTEGER */
    JK_FIELD_SECONDS, /* the same, in nanoseconds; written as seconds, in CSV without rounding */
    JK_FIELD_TEXT,    /* `text`, in UTF-8; missing if NULL */
} jk_field_type;

typedef struct jk_field {
    const char *name;
    jk_field_type type;
} jk_field;

typedef union jk_value {
    double number;
    int64_t integer;
    const char *text; /* need last only until the next row */
} jk_value;

typedef struct jk_frame {
    const jk_field *fields;
    size_t field_count;
    /* Fills in a value for each field. False past the last row. */
    bool (*next)(void *context, jk_value *row);
    void *context;
} jk_frame;

/* Both stop at the first failed write, which shows in the stream. */
JK_MUST_CHECK jk_status jk_frame_write_csv(const jk_frame *frame, FILE *stream, jk_error **error);

/* `metadata` is keys and values in turn, then NULL. */
JK_MUST_CHECK jk_status jk_frame_write_parquet(const jk_frame *frame, const char *const *metadata,
                                               FILE *stream, jk_error **error);
