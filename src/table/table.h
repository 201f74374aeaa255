/* The one reader of delimited text. It takes tables as people save them: any usual separator,
 * decimal commas, a title above the header, a row of units, blank rows and repeated headers. */
#pragma once

#include "table/cells.h"
#include "table/input.h"
#include "table/layout.h"

typedef struct jk_table {
    const char *name; /* of the file */
    jk_layout layout;
    jk_heading *headings; /* without a header they are empty, but for units seen in the cells */
    size_t columns;
    jk_cells row;
    size_t line;    /* of the row */
    bool row_whole; /* false for a last row that has no line break, and so may be cut off */
    bool ended;
    bool under_header; /* the row is the first under a header, which may be a repeated one */
    jk_heading late;   /* a column of power or energy that only a later header has, or empty */
    /* The rest is the reader's own. */
    jk_input *input;
    JK_ARRAY(char) joined;  /* a row whose quoted cells span lines */
    size_t *order;          /* where the latest header has each column */
    size_t ordered_width;   /* of that header; 0 while it is the same as the first */
    size_t date_column;     /* one that is followed by the time of day, between spaces */
    bool numbered_headings; /* some begin with a digit, as "12V rail" does */
    jk_cells spare;
    uint64_t cells_given;
    uint64_t cells_left_out; /* by rows that end early */
} jk_table;

/* Leaves the first row in `row`. `decimal` is ".", "," or NULL. Close it even after a failure. */
JK_MUST_CHECK jk_status jk_table_open(jk_table *table, jk_input *input, const char *decimal,
                                      jk_recogniser recogniser, jk_error **error);
void jk_table_close(jk_table *table);

/* Moves to the next row, or sets `ended`. Rows under a later header with other columns are given in
 * the first header's order. */
JK_MUST_CHECK jk_status jk_table_next(jk_table *table, jk_error **error);

/* Whether the row's cells can be matched with the columns: it is neither too wide nor cut short. */
bool jk_table_row_fits(const jk_table *table);

/* The row with its cells where the file has them, even under a later header. */
static inline const jk_cells *jk_table_row_as_written(const jk_table *table)
{
    bool reordered = table->ordered_width && *jk_cell(&table->row, 0) != '#';
    return reordered ? &table->spare : &table->row;
}

/* The decimal mark. Where the first rows left it open, semicolons go with decimal commas. */
static inline char jk_table_decimal(const jk_table *table)
{
    char usual = table->layout.separator == ';' ? ',' : '.';
    return (char)(table->layout.decimal ? table->layout.decimal : usual);
}

/* Reads a cell of the row in the library's units, by its own unit or else its column's. Gives NaN
 * if it holds no number. Fails if the number could be read in two ways. */
JK_MUST_CHECK jk_status jk_table_number(const jk_table *table, size_t column, double *value,
                                        jk_error **error);

/* By name, label or number from 1; JK_NO_INDEX if there is none. */
size_t jk_table_find(const jk_table *table, const char *name);

/* "a, b, c", for messages. */
const char *jk_table_list_columns(const jk_table *table, char *out, size_t size);
