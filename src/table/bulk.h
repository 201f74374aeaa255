/* Reads long runs of plain rows straight from the input's buffer, without making cells of them. */
#pragma once

#include "table/table.h"

typedef struct jk_bulk {
    double **values;    /* for each column an array, or NULL to pass it over */
    size_t text_column; /* one that is wanted as text, or JK_NO_INDEX */
    const char **texts; /* its cells, which last until the next read */
    size_t most;        /* rows that the arrays have room for */
    /* May be NULL. Gets each run of rows once its numbers are there, while they are in the cache.
     * Several threads call it at once, also for rows beyond those that are taken in the end. */
    void (*filled)(void *context, size_t first, size_t end);
    /* May be NULL. Runs beside the reading of many rows, and must keep clear of them. */
    void (*meanwhile)(void *context);
    void *context;
} jk_bulk;

/* Reads rows that come after `row`, and returns how many. The values are what jk_table_number would
 * give. It stops before the first row that has more in those columns than bare numbers with their
 * usual units, which jk_table_next then reads. `line` becomes that of the last row that it read. */
size_t jk_table_take_rows(jk_table *table, const jk_bulk *into);
