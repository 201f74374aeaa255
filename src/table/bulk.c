#include "table/bulk.h"

#include <math.h>
#include <string.h>

#include "base/thread.h"
#include "table/short_number.h"

enum {
    LEAST_SHARE_BYTES = 1 << 17
};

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

/* The lowest top bit that is set marks the first byte under `limit`. */
static uint64_t bytes_under(uint64_t word, char limit)
{
    return (word - JK_EACH_BYTE(limit)) & ~word & JK_EACH_BYTE(0x80);
}

/* Stops at whatever the reader of lines and cells would treat specially, eight bytes at a time. */
static const char *skip_text(const char *at, char separator)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = jk_word_at(at);
        uint64_t stops = bytes_under(word, ' ') | bytes_under(word ^ JK_EACH_BYTE(separator), 1) |
                         bytes_under(word ^ JK_EACH_BYTE('"'), 1) |
                         bytes_under(word ^ JK_EACH_BYTE(0xc2), 1);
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
    at = jk_number_scan_padded(skip_spaces(at), how->decimal, &value);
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

/* Some of the rows, and where they go. */
typedef struct share {
    const jk_table *table;
    const jk_bulk *into;
    const char *at;
    size_t first;
    size_t end; /* the row that it may not reach; afterwards, the one that it did not */
} share;

static void *take_share(void *argument)
{
    share *own = argument;
    const jk_table *table = own->table;
    char *text_end = NULL;
    const plan how = {*own->into,
                      table->headings,
                      table->columns,
                      table->layout.separator,
                      jk_table_decimal(table),
                      &text_end};
    const char *at = own->at;
    size_t row = own->first;
    /* The buffer ends with a NUL, so a row that is not all there is not plain. */
    for (const char *next;
         row < own->end && (next = take_row(&how, at, row)) && next - at <= JK_LONGEST_LINE;
         row++) {
        at = next;
        if (text_end)
            *text_end = '\0';
    }
    for (size_t i = 0; i < table->columns; i++)
        if (how.into.values[i])
            convert(how.into.values[i] + own->first, row - own->first, table->headings[i].unit);
    own->at = at;
    own->end = row;
    return NULL;
}

static size_t count_lines(const char *at, size_t size)
{
    size_t lines = 0;
    size_t i = 0;
    for (; i + sizeof(uint64_t) <= size; i += sizeof(uint64_t)) {
        uint64_t word = jk_word_at(at + i) ^ JK_EACH_BYTE('\n');
        uint64_t others = ((word & JK_EACH_BYTE(0x7f)) + JK_EACH_BYTE(0x7f)) | word;
        lines += ((~others & JK_EACH_BYTE(0x80)) >> 7) * JK_EACH_BYTE(1) >> 56;
    }
    for (; i < size; i++)
        lines += at[i] == '\n';
    return lines;
}

/* Leaves the later half of many rows to a second share. Texts are ended in the buffer itself, which
 * could not be taken back if the first share stopped short, so those are not split. */
static void split(share *first, share *second, size_t held)
{
    const char *line_end = memchr(first->at, '\n', held);
    if (!line_end || first->into->text_column != JK_NO_INDEX)
        return;
    size_t wanted = (size_t)(line_end + 1 - first->at) * first->end;
    size_t half = (wanted < held ? wanted : held) / 2;
    line_end = half >= LEAST_SHARE_BYTES ? memchr(first->at + half, '\n', held - half) : NULL;
    size_t rows =
        line_end ? count_lines(first->at, (size_t)(line_end + 1 - first->at)) : first->end;
    if (rows >= first->end)
        return;
    *second = (share){first->table, first->into, line_end + 1, rows, first->end};
    first->end = rows;
}

size_t jk_table_take_rows(jk_table *table, const jk_bulk *into)
{
    char separator = table->layout.separator;
    if (table->ended || table->ordered_width || jk_table_decimal(table) == separator ||
        (into->text_column != JK_NO_INDEX && separator == ' '))
        return 0;
    size_t held = 0;
    const char *start = jk_input_head(table->input, &held);
    share first = {table, into, start, 0, into->most};
    share second = {table, into, NULL, 0, 0};
    split(&first, &second, held);
    const char *middle = second.at;
    jk_run_both(take_share, &first, &second, middle != NULL);
    const share *last = first.at == middle ? &second : &first;
    table->line = jk_input_pass(table->input, (size_t)(last->at - start), last->end);
    return last->end;
}
