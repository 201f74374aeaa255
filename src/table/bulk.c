#include "table/bulk.h"

#include <math.h>

#include "base/number.h"

typedef struct plan {
    const jk_heading *headings;
    double *const *values;
    size_t columns;
    char separator;
    char decimal;
} plan;

static inline const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static inline const char *skip_cell(const char *at, char separator)
{
    while (*at != separator && *at != '"' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* Returns what follows the cell, or NULL if it is not plain. */
static inline const char *take_cell(const plan *how, const char *at, size_t column, size_t row)
{
    double value = 0;
    /* Between spaces, a word may belong with the cell before it. */
    if (!how->values[column] && how->separator != ' ')
        return skip_cell(at, how->separator);
    at = jk_number_scan_plain(skip_spaces(at), how->decimal, &value);
    const jk_unit *unit = how->headings[column].unit;
    if (!at || !(fabs(value) < JK_OVERLOAD))
        return NULL;
    if (how->values[column])
        how->values[column][row] = unit ? value * unit->scale : value;
    return how->separator == ' ' ? at : skip_spaces(at);
}

/* Returns the start of the next line, or NULL. */
static inline const char *take_row(const plan *how, const char *at, size_t row)
{
    if (*skip_spaces(at) == '#')
        return NULL;
    for (size_t column = 0;; at++) {
        at = take_cell(how, at, column, row);
        if (!at)
            return NULL;
        if (++column == how->columns)
            break;
        if (*at != how->separator)
            return NULL;
    }
    if (*at == '\n')
        return at + 1;
    at = skip_spaces(at + (*at == how->separator));
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

size_t jk_table_take_numbers(jk_table *table, double *const *values, size_t most)
{
    const plan how = {table->headings, values, table->columns, table->layout.separator,
                      jk_table_decimal(table)};
    if (table->ended || table->ordered_width || how.decimal == how.separator)
        return 0;
    size_t held = 0;
    const char *start = jk_input_head(table->input, &held);
    const char *at = start;
    size_t rows = 0;
    /* The buffer ends with a NUL, so a row that is not all there is not plain. */
    for (const char *next;
         rows < most && (next = take_row(&how, at, rows)) && next - at <= JK_LONGEST_LINE; rows++)
        at = next;
    table->line = jk_input_pass(table->input, (size_t)(at - start), rows);
    return rows;
}
