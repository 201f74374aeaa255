/* What the columns of a power log mean. */
#pragma once

#include "formats/tool.h"
#include "table/table.h"

enum {
    JK_MOST_PRODUCTS = 32
};

typedef enum jk_column_use {
    JK_COLUMN_UNUSED,
    JK_COLUMN_READING, /* a channel, of the column's quantity */
    JK_COLUMN_LIMIT,   /* the power that the device is held to */
} jk_column_use;

typedef struct jk_column {
    jk_column_use use;
    jk_quantity quantity;
    unsigned named;              /* by the user: its place among those named, from 1 */
    bool assumed_unit;           /* it has none, and is taken as watts */
    const jk_unit *ignored_unit; /* its heading's, where the user named it as something else */
    jk_unit given_unit;          /* with the user's factor */
    const jk_column_rule *rule;  /* or NULL */
    const jk_part *part;         /* or NULL */
    long number;                 /* of that part */
} jk_column;

typedef struct jk_product {
    size_t voltage;
    size_t current;
} jk_product;

/* Columns that are absent are JK_NO_INDEX. */
typedef struct jk_columns {
    jk_column *items; /* one for each of the table's; the caller frees them */
    size_t time;
    size_t date;                           /* where it stands apart from the time of day */
    size_t device;                         /* which GPU a row is about */
    size_t model;                          /* that GPU's name */
    size_t driver;                         /* its version */
    jk_product products[JK_MOST_PRODUCTS]; /* where power is volts x amps */
    size_t product_count;
    bool pulse_named; /* the table is then of use even without power */
    bool nvidia;
} jk_columns;

/* For jk_table_open; the context is the jk_read_options. */
unsigned jk_columns_uses(const jk_heading *heading, const void *options);

/* From the tool's rules, the headings, the first row and the user's overrides. A heading's unit and
 * label may change. */
JK_MUST_CHECK jk_status jk_columns_find(jk_columns *columns, jk_table *table, const jk_tool *tool,
                                        const jk_read_options *options, jk_error **error);

static inline bool jk_column_reads(const jk_column *column, jk_quantity quantity)
{
    return column->use == JK_COLUMN_READING && column->quantity == quantity;
}

static inline bool jk_column_is_energy(const jk_column *column)
{
    return column->use == JK_COLUMN_READING && column->quantity <= JK_QUANTITY_ENERGY;
}

/* As nvidia-smi's "power.draw", ".instant" and ".average". */
bool jk_is_power_draw(const jk_heading *heading);

/* The first column whose name matches, or JK_NO_INDEX. */
size_t jk_column_like(const jk_table *table, const char *patterns);

/* overrides.c: the columns that the user names. */
bool jk_override_names(const char *text, const jk_heading *heading);
JK_MUST_CHECK jk_status jk_overrides_apply(jk_columns *columns, jk_table *table,
                                           const char *const *overrides, jk_error **error);

/* products.c: pairs volts with amps. Fails if there are both, and no telling which go together. */
JK_MUST_CHECK jk_status jk_products_find(jk_columns *columns, const jk_table *table,
                                         jk_error **error);
