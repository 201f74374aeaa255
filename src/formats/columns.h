/* What the columns of a power log mean. */
#pragma once

#include <joulekit/read.h>

#include "table/table.h"

typedef enum jk_column_use {
    JK_COLUMN_UNUSED,
    JK_COLUMN_READING, /* a channel, of the column's quantity */
    JK_COLUMN_LIMIT,   /* the power that the device is held to */
} jk_column_use;

typedef struct jk_column {
    jk_column_use use;
    jk_quantity quantity;
    bool named;        /* by the user */
    bool assumed_unit; /* it has none, and is taken as watts */
} jk_column;

/* Columns that are absent are JK_NO_INDEX. */
typedef struct jk_columns {
    jk_column *items; /* one for each of the table's; the caller frees them */
    size_t time;
    size_t date;    /* where it stands apart from the time of day */
    size_t device;  /* which GPU a row is about */
    size_t model;   /* that GPU's name */
    size_t driver;  /* its version */
    size_t voltage; /* with `current`, where power is their product */
    size_t current;
    bool nvidia;
} jk_columns;

/* For jk_table_open; the context is the jk_read_options. */
unsigned jk_columns_uses(const jk_heading *heading, const void *options);

/* From the headings, the first row and the user's overrides, which may change a heading's unit. */
JK_MUST_CHECK jk_status jk_columns_find(jk_columns *columns, jk_table *table,
                                        const jk_read_options *options, jk_error **error);

/* As nvidia-smi's "power.draw", ".instant" and ".average". */
bool jk_is_power_draw(const jk_heading *heading);
