#include "table/bulk.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

typedef struct plan {
    jk_bulk into;
    const jk_heading *headings;
    size_t columns;
    char separator;
    char decimal;
} plan;

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Stops at whatever the reader of lines and cells would treat specially. */
static const char *skip_text(const char *at, char separator)
{
    while (*at != separator && *at != '"' && *at != '\xc2' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* Passes white space after a number, and its column's own unit, as in "18.81 W". */
static const char *skip_unit(const plan *how, const char *at, size_t column)
{
    const jk_unit *unit = how->headings[column].unit;
    if (!unit || how->separator == ' ')
        return skip_spaces(at);
    const char *symbol = unit->spellings;
    const char *end = at + (*at == ' ');
    for (; *symbol && *symbol != ' ' && *symbol == *end; symbol++)
        end++;
    return skip_spaces(!*symbol || *symbol == ' ' ? end : at);
}

/* Returns what follows the cell, or NULL if it is not plain. */
static const char *take_cell(const plan *how, const char *at, size_t column, size_t row)
{
    double *values = how->into.values[column];
    if (column == how->into.text_column)
        how->into.texts[row] = (char *)skip_spaces(at);
    /* Between spaces, a word may belong with the cell before it, so only numbers are passed over.
     */
    if (!values && how->separator != ' ')
        return skip_text(at, how->separator);
    double value = 0;
    at = jk_number_scan_plain(skip_spaces(at), how->decimal, &value);
    if (values)
        values[row] = value;
    return at && *at != how->separator && *at != '\n' ? skip_unit(how, at, column) : at;
}

/* Returns the start of the next line, or NULL. */
static const char *take_row(const plan *how, const char *at, size_t row)
{
    if (!how->into.values[0] && *skip_spaces(at) == '#')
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

static void convert(double *values, size_t count, const jk_unit *unit)
{
    double scale = unit ? unit->scale : 1;
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i]) < JK_OVERLOAD ? values[i] * scale : NAN;
}

size_t jk_table_take_rows(jk_table *table, const jk_bulk *into)
{
    const plan how = {*into, table->headings, table->columns, table->layout.separator,
                      jk_table_decimal(table)};
    bool has_text = into->text_column != JK_NO_INDEX;
    if (table->ended || table->ordered_width || how.decimal == how.separator ||
        (has_text && how.separator == ' '))
        return 0;
    size_t held = 0;
    const char *start = jk_input_head(table->input, &held);
    const char *at = start;
    size_t rows = 0;
    /* The buffer ends with a NUL, so a row that is not all there is not plain. */
    for (const char *next;
         rows < how.into.most && (next = take_row(&how, at, rows)) && next - at <= JK_LONGEST_LINE;
         rows++)
        at = next;
    for (size_t i = 0; i < table->columns; i++)
        if (into->values[i])
            convert(into->values[i], rows, table->headings[i].unit);
    for (size_t row = 0; has_text && row < rows; row++)
        into->texts[row][strcspn(into->texts[row], (char[]){how.separator, '\r', '\n', '\0'})] =
            '\0';
    table->line = jk_input_pass(table->input, (size_t)(at - start), rows);
    return rows;
}
