#include "table/bulk.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

typedef struct plan {
    jk_bulk into;
    const jk_heading *headings;
    size_t columns;
    char separator;
    char decimal;
    char **text_end; /* of the latest row */
} plan;

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* The lowest top bit that is set marks the first byte under `limit`. */
static uint64_t bytes_under(uint64_t word, char limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Stops at whatever the reader of lines and cells would treat specially, eight bytes at a time. */
static const char *skip_text(const char *at, char separator)
{
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t stops = bytes_under(word, ' ') | bytes_under(word ^ EACH_BYTE(separator), 1) |
                         bytes_under(word ^ EACH_BYTE('"'), 1) |
                         bytes_under(word ^ EACH_BYTE(0xc2), 1);
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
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
    if (column == how->into.text_column) {
        how->into.texts[row] = skip_spaces(at);
        return *how->text_end = (char *)skip_text(at, how->separator);
    }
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
    char *text_end = NULL;
    const plan how = {
        *into,    table->headings, table->columns, table->layout.separator, jk_table_decimal(table),
        &text_end};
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
         rows++) {
        at = next;
        if (text_end)
            *text_end = '\0';
    }
    for (size_t i = 0; i < table->columns; i++)
        if (into->values[i])
            convert(into->values[i], rows, table->headings[i].unit);
    table->line = jk_input_pass(table->input, (size_t)(at - start), rows);
    return rows;
}
