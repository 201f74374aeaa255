#include "table/bulk.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/thread.h"
#include "base/vector.h"
#include "table/short_number.h"

enum {
    FEWEST_SHARED_ROWS = 1 << 13,
    SHARE_BYTES = 1 << 16,
    MOST_SHARES = 2 * JK_LONGEST_LINE / SHARE_BYTES
};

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
__attribute__((noinline)) static const char *take_cell(const plan *how, const char *at,
                                                       size_t column, size_t row)
{
    double *values = how->into.values[column];
    if (column == how->into.text_column) {
        how->into.texts[row] = skip_spaces(at);
        return skip_text(at, how->separator);
    }
    /* Between spaces, a word may belong with the cell before it, so only numbers are passed over.
     */
    if (!values && how->separator != ' ')
        return skip_text(at, how->separator);
    double value = 0;
    at = jk_number_scan_padded(skip_spaces(at), how->decimal, &value);
    if (values)
        values[row] = fabs(value) < JK_OVERLOAD ? value : NAN;
    return at && *at != how->separator && *at != '\n' ? skip_unit(how, at, column) : at;
}

/* Returns the start of the next line, or NULL. `at` follows the row's last cell. */
static const char *end_row(const plan *how, const char *at)
{
    at = skip_spaces(at + (*at == how->separator));
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

/* Returns the start of the next line, or NULL. Most cells are a short number and no more, and the
 * whole import waits on how few instructions those take. */
static const char *take_row(const plan *how, const char *at, size_t row)
{
    const char separator = how->separator;
    const char decimal = how->decimal;
    double *const *values = how->into.values;
    double *const *last = values + how->columns - 1;
    if (!*values && *skip_spaces(at) == '#')
        return NULL;
    for (;; values++) {
        const char *end = *values ? jk_number_scan_word(at, decimal, *values + row) : NULL;
        if (!end || (*end != separator && *end != '\n'))
            end = take_cell(how, at, (size_t)(values - how->into.values), row);
        if (!end)
            return NULL;
        if (values == last)
            return *end == '\n' ? end + 1 : end_row(how, end);
        if (*end != separator)
            return NULL;
        at = end + 1;
    }
}

JK_VECTORISED static void convert(double *values, size_t count, double scale)
{
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
}

/* Some of the rows. Afterwards `at` and `end` are of the first that it did not take. */
typedef struct share {
    const char *at;
    size_t first;
    size_t end;
} share;

typedef struct batch {
    plan how;
    jk_input *input;
    share shares[MOST_SHARES];
    size_t count;
} batch;

static void take_share(const plan how, share *own)
{
    const char *at = own->at;
    size_t row = own->first;
    size_t end = own->end;
    /* The buffer ends with a NUL, so a row that is not all there is not plain. */
    for (const char *next;
         row < end && (next = take_row(&how, at, row)) && next - at <= JK_LONGEST_LINE; row++)
        at = next;
    for (size_t i = 0; i < how.columns; i++) {
        const jk_unit *unit = how.headings[i].unit;
        if (how.into.values[i] && unit && unit->scale != 1)
            convert(how.into.values[i] + own->first, row - own->first, unit->scale);
    }
    if (how.into.filled)
        how.into.filled(how.into.context, own->first, row);
    own->at = at;
    own->end = row;
}

/* What cannot be divided comes first, so that the shares fill the time beside it. */
static void do_part(void *context, size_t part)
{
    batch *work = context;
    if (part == 0)
        jk_input_read_ahead(work->input);
    else if (part > 1)
        take_share(work->how, &work->shares[part - 2]);
    else if (work->how.into.meanwhile)
        work->how.into.meanwhile(work->how.into.context);
}

JK_VECTORISED static size_t count_lines(const char *at, size_t size)
{
    enum {
        RUN = 224
    }; /* few enough for a byte to count them */
    size_t lines = 0;
    size_t i = 0;
    for (; i + RUN <= size; i += RUN) {
        uint8_t in_run = 0;
        for (size_t j = 0; j < RUN; j++)
            in_run = (uint8_t)(in_run + (at[i + j] == '\n'));
        lines += in_run;
    }
    for (; i < size; i++)
        lines += at[i] == '\n';
    return lines;
}

/* Cuts the text at line ends. A plain row is one line, so lines tell where a share's rows go. */
static void share_out(batch *work, const char *at, size_t held)
{
    const char *stop = at + held;
    size_t most = work->how.into.most;
    for (size_t row = 0; row < most;) {
        bool last =
            most < FEWEST_SHARED_ROWS || work->count == MOST_SHARES - 1 || stop - at <= SHARE_BYTES;
        const char *cut =
            last ? NULL : memchr(at + SHARE_BYTES, '\n', (size_t)(stop - at) - SHARE_BYTES);
        size_t end = cut ? row + count_lines(at, (size_t)(cut + 1 - at)) : most;
        work->shares[work->count++] = (share){at, row, end < most ? end : most};
        row = end;
        at = cut ? cut + 1 : stop;
    }
}

size_t jk_table_take_rows(jk_table *table, const jk_bulk *into)
{
    char separator = table->layout.separator;
    bool texts = into->text_column != JK_NO_INDEX;
    if (table->ended || table->ordered_width || jk_table_decimal(table) == separator ||
        (texts && separator == ' '))
        return 0;
    size_t held = 0;
    const char *start = jk_input_head(table->input, &held);
    batch work = {
        .how = {*into, table->headings, table->columns, separator, jk_table_decimal(table)},
        .input = table->input};
    share_out(&work, start, held);
    if (work.count > 1)
        jk_run_parts(do_part, &work, 2 + work.count);
    else
        take_share(work.how, work.shares);
    /* What follows a share that stopped short is not taken. */
    const share *last = work.shares;
    while (last + 1 < work.shares + work.count && last->end == last[1].first)
        last++;
    for (size_t row = 0; texts && row < last->end; row++)
        *(char *)skip_text(into->texts[row], separator) = '\0';
    table->line = jk_input_pass(table->input, (size_t)(last->at - start), last->end);
    table->cells_given += last->end * table->columns;
    return last->end;
}
