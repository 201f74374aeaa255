#include "table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "table/header.h"

static bool append_line(jk_table *table, const jk_line *line)
{
    if (!JK_RESERVE(table->joined, table->joined.count + line->length + 2))
        return false;
    if (table->joined.count)
        table->joined.items[table->joined.count++] = '\n';
    memcpy(table->joined.items + table->joined.count, line->text, line->length + 1);
    table->joined.count += line->length;
    return true;
}

/* Puts the whole row into `line`, where a quoted cell holds line breaks. */
static jk_status join_lines(jk_table *table, jk_line *line, jk_error **error)
{
    enum {
        MOST_LINES = 100
    };
    table->joined.count = 0;
    for (int lines = 0; line->text && lines < MOST_LINES; lines++) {
        if (!append_line(table, line))
            return jk_fail_memory(error);
        if (!jk_cells_run_on(table->joined.items, table->layout.separator)) {
            line->text = table->joined.items;
            return JK_OK;
        }
        JK_TRY(jk_input_line(table->input, line, error));
    }
    return jk_fail(error, JK_ERROR_INPUT, NULL,
                   "%s:%zu: a quotation mark is never closed, or not within %d lines", table->name,
                   table->line, MOST_LINES);
}

/* Reads the next line that has anything in it. */
static jk_status read_row(jk_table *table, jk_error **error)
{
    do {
        jk_line line;
        JK_TRY(jk_input_line(table->input, &line, error));
        table->ended = !line.text;
        table->row.texts.count = 0;
        table->line = line.number;
        if (table->ended)
            return JK_OK;
        if (line.number < table->layout.line)
            continue;
        if (jk_cells_run_on(line.text, table->layout.separator))
            JK_TRY(join_lines(table, &line, error));
        table->row_whole = line.whole;
        jk_cells_split(&table->row, line.text, table->layout.separator);
        if (table->row.overflowed)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: there are more than %d columns",
                           table->name, table->line, JK_MOST_COLUMNS);
    } while (jk_cells_width(&table->row) == 0);
    return JK_OK;
}

/* A cell that is left out costs its reader as much as any, and the file nothing. */
static jk_status count_cells(jk_table *table, jk_error **error)
{
    enum {
        FREELY_LEFT_OUT = 10000000,
        LEFT_OUT_FOR_EACH = 16
    };
    size_t given = table->row.texts.count;
    table->cells_given += given;
    table->cells_left_out += given < table->columns ? table->columns - given : 0;
    if (table->cells_left_out <= FREELY_LEFT_OUT + LEFT_OUT_FOR_EACH * table->cells_given)
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT, "Remove the columns that are not used.",
                   "%s:%zu: its rows leave out more than %d cells and %d for each that they have",
                   table->name, table->line, FREELY_LEFT_OUT, LEFT_OUT_FOR_EACH);
}

jk_status jk_table_next(jk_table *table, jk_error **error)
{
    table->under_header = false;
    JK_TRY(read_row(table, error));
    while (!table->ended && jk_header_comes_again(table)) {
        table->under_header = true;
        JK_TRY(count_cells(table, error));
        JK_TRY(read_row(table, error));
    }
    if (table->ended)
        return JK_OK;
    JK_TRY(count_cells(table, error));
    jk_header_arrange(table);
    return table->row.overflowed ? jk_fail_memory(error) : JK_OK;
}

bool jk_table_row_fits(const jk_table *table)
{
    if (table->row.texts.count >= table->columns)
        return table->row.texts.count == table->columns ||
               jk_cells_width(&table->row) <= table->columns;
    /* Between spaces, a short row cannot show which cells it lacks. */
    return table->row_whole && table->layout.separator != ' ';
}

static jk_status read_headings(jk_table *table, jk_error **error)
{
    char separator = table->layout.separator;
    table->layout.separator = table->layout.header_separator;
    JK_TRY(read_row(table, error));
    if (!jk_header_take(table))
        return jk_fail_memory(error);
    table->layout.separator = separator;
    if (table->layout.has_header) {
        JK_TRY(jk_table_next(table, error));
        if (jk_header_take_units(table))
            JK_TRY(jk_table_next(table, error));
        table->under_header = true;
    }
    jk_header_take_units_from_cells(table);
    return JK_OK;
}

/* Names the cause, where it is a line that is too long. */
static jk_status fail_without_table(jk_table *table, jk_error **error)
{
    jk_line line = {.text = ""};
    for (int lines = 0; lines < JK_HEADER_WITHIN && line.text; lines++)
        JK_TRY(jk_input_line(table->input, &line, error));
    if (line.text)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: it holds no table of numbers within its first %d lines", table->name,
                       JK_HEADER_WITHIN);
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it holds no table of numbers", table->name);
}

jk_status jk_table_open(jk_table *table, jk_input *input, const char *decimal,
                        jk_recogniser recogniser, jk_error **error)
{
    *table = (jk_table){.name = jk_input_name(input), .input = input};
    if (decimal && !jk_text_is_one_of(decimal, ". ,"))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the decimal mark is '.' or ',', not '%s'",
                       decimal);
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    if (!jk_layout_find(head, size, recogniser, &table->layout))
        return jk_fail_memory(error);
    /* A crash leaves NUL bytes in a log, but not in its first line. */
    size_t first_line = strcspn(head, "\r\n");
    if (first_line < size && head[first_line] == '\0')
        return jk_fail(error, JK_ERROR_INPUT, "If it is UTF-16, give --encoding UTF-16.",
                       "%s: it is neither a recording nor UTF-8 text", table->name);
    if (!table->layout.found)
        return fail_without_table(table, error);
    if (decimal)
        table->layout.decimal = *decimal;
    return read_headings(table, error);
}

void jk_table_close(jk_table *table)
{
    free(table->headings);
    free(table->row.texts.items);
    free(table->joined.items);
    free(table->order);
    free(table->spare.texts.items);
    *table = (jk_table){0};
}

/* Cells mostly repeat their column's unit, which spares the search. */
static const jk_unit *unit_after(const char *rest, const jk_unit *usual)
{
    const char *symbol = rest + (*rest == ' ');
    size_t length = strlen(symbol);
    if (usual && strncmp(usual->spellings, symbol, length) == 0 && length &&
        (usual->spellings[length] == ' ' || !usual->spellings[length]))
        return usual;
    return jk_unit_find(symbol);
}

static double read_number(const char *cell, char decimal, const jk_unit *unit)
{
    double value = 0;
    const char *rest = jk_number_scan_plain(cell, decimal, &value);
    if (!rest || (*rest && !(*rest == ' ' && jk_is_letter(rest[1]))))
        rest = jk_number_scan(cell, decimal, &value);
    if (!rest || !(fabs(value) < JK_OVERLOAD))
        return NAN;
    if (*rest) {
        const jk_unit *own = unit_after(rest, unit);
        if (!own || (unit && own->quantity != unit->quantity))
            return NAN;
        unit = own;
    }
    return unit ? value * unit->scale : value;
}

jk_status jk_table_number(const jk_table *table, size_t column, double *value, jk_error **error)
{
    const char *cell = jk_cell(&table->row, column);
    const jk_unit *unit = table->headings[column].unit;
    char decimal = jk_table_decimal(table);
    char other = decimal == '.' ? ',' : '.';
    *value = read_number(cell, decimal, unit);
    if (isnan(*value)) {
        /* It can then be read only the other way. */
        *value = read_number(cell, other, unit);
    } else if (!table->layout.decimal && strchr(cell, other) &&
               !isnan(read_number(cell, other, unit))) {
        return jk_fail(
            error, JK_ERROR_INPUT, "Give the decimal mark: --decimal . or --decimal ,",
            "%s:%zu: the mark in '%s' is ambiguous: it may be decimal or group thousands",
            table->name, table->line, cell);
    }
    return JK_OK;
}

size_t jk_table_find(const jk_table *table, const char *name)
{
    for (size_t i = 0; i < table->columns; i++)
        if (jk_heading_is(&table->headings[i], name))
            return i;
    double number = 0;
    bool valid = jk_number_parse(name, &number) && number >= 1 &&
                 number <= (double)table->columns && number == floor(number);
    return valid ? (size_t)number - 1 : JK_NO_INDEX;
}

const char *jk_table_list_columns(const jk_table *table, char *out, size_t size)
{
    if (!table->layout.has_header)
        return jk_format(out, size, "1 to %zu, with no header", table->columns);
    *out = '\0';
    for (size_t i = 0; i < table->columns; i++)
        jk_text_append(out, size, ", ", table->headings[i].name);
    return out;
}
