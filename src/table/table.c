#include "table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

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
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: a quotation mark is never closed",
                   table->name, table->line);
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

static bool repeats_header(const jk_table *table)
{
    if (!table->layout.has_header || jk_is_digit(*jk_cell(&table->row, 0)))
        return false;
    for (size_t i = 0; i < table->columns; i++)
        if (!jk_text_is(jk_cell(&table->row, i), table->headings[i].name))
            return false;
    return true;
}

jk_status jk_table_next(jk_table *table, jk_error **error)
{
    do
        JK_TRY(read_row(table, error));
    while (!table->ended && repeats_header(table));
    return JK_OK;
}

static const jk_unit *unit_in_cell(const char *cell)
{
    char symbol[32];
    cell += strspn(cell, "#[( ");
    return jk_unit_find(jk_format(symbol, sizeof symbol, "%.*s", (int)strcspn(cell, "])"), cell));
}

/* Some tools give the units a row of their own, under the header. */
static bool take_row_of_units(jk_table *table)
{
    size_t units = 0;
    for (size_t i = 0; i < table->columns; i++) {
        if (jk_cell_is_data(jk_cell(&table->row, i)))
            return false;
        units += unit_in_cell(jk_cell(&table->row, i)) != NULL;
    }
    for (size_t i = 0; i < table->columns; i++)
        if (!table->headings[i].unit)
            table->headings[i].unit = unit_in_cell(jk_cell(&table->row, i));
    return units > 0;
}

/* As in nvidia-smi's "18.81 W". */
static void take_units_from_cells(jk_table *table)
{
    for (size_t i = 0; i < table->columns; i++) {
        const char *cell = jk_cell(&table->row, i);
        const char *symbol = cell + strspn(cell, "+-0123456789., ");
        if (!table->headings[i].unit && symbol > cell)
            table->headings[i].unit = jk_unit_find(symbol);
    }
}

static jk_status read_headings(jk_table *table, jk_error **error)
{
    JK_TRY(read_row(table, error));
    /* In "# time power" the comment sign is a word, but no column. */
    size_t skipped = table->layout.separator == ' ' && strcmp(jk_cell(&table->row, 0), "#") == 0;
    table->columns = jk_cells_width(&table->row) - skipped;
    table->headings = calloc(table->columns + 1, sizeof *table->headings);
    if (!table->headings)
        return jk_fail_memory(error);
    if (table->layout.has_header) {
        for (size_t i = 0; i < table->columns; i++)
            jk_heading_parse(&table->headings[i], jk_cell(&table->row, i + skipped));
        JK_TRY(jk_table_next(table, error));
        if (take_row_of_units(table))
            JK_TRY(jk_table_next(table, error));
    }
    take_units_from_cells(table);
    return JK_OK;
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
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it holds no table of numbers",
                       table->name);
    if (decimal)
        table->layout.decimal = *decimal;
    return read_headings(table, error);
}

void jk_table_close(jk_table *table)
{
    free(table->headings);
    free(table->row.texts.items);
    free(table->joined.items);
    *table = (jk_table){0};
}

static double read_number(const char *cell, char decimal, const jk_unit *unit)
{
    double value = 0;
    const char *rest = jk_number_scan(cell, decimal, &value);
    if (!rest)
        return NAN;
    if (*rest) {
        const jk_unit *own = jk_unit_find(rest + (*rest == ' '));
        if (!own || (unit && own->quantity != unit->quantity))
            return NAN;
        unit = own;
    }
    value *= unit ? unit->scale : 1;
    return isfinite(value) ? value : NAN;
}

jk_status jk_table_number(const jk_table *table, size_t column, double *value, jk_error **error)
{
    const char *cell = jk_cell(&table->row, column);
    const jk_unit *unit = table->headings[column].unit;
    /* Where the first rows left it open, semicolons go with decimal commas. */
    char usual = table->layout.separator == ';' ? ',' : '.';
    char decimal = (char)(table->layout.decimal ? table->layout.decimal : usual);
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
