#include "table/header.h"

#include <stdlib.h>
#include <string.h>

#include "base/bisect.h"
#include "base/text.h"

/* In "# time power" the comment sign is a word, but no column. */
static size_t first_cell(const jk_table *table)
{
    return table->layout.separator == ' ' && strcmp(jk_cell(&table->row, 0), "#") == 0;
}

static const char *name_in(const jk_table *table, size_t column)
{
    const char *cell = jk_cell(&table->row, first_cell(table) + column);
    return cell + strspn(cell, "# ");
}

bool jk_header_take(jk_table *table)
{
    table->columns = jk_cells_width(&table->row) - first_cell(table);
    table->headings = calloc(table->columns + 1, sizeof *table->headings);
    table->order = calloc(table->columns + 1, sizeof *table->order);
    table->date_column = JK_NO_INDEX;
    if (!table->headings || !table->order)
        return false;
    for (size_t i = 0; table->layout.has_header && i < table->columns; i++) {
        jk_heading_parse(&table->headings[i], name_in(table, i));
        table->numbered_headings |= jk_is_digit(*name_in(table, i));
        if (table->layout.separator == ' ' && jk_text_is(name_in(table, i), "date") &&
            jk_text_is(name_in(table, i + 1), "time"))
            table->date_column = i;
    }
    return true;
}

static const jk_unit *unit_in(const jk_table *table, size_t column)
{
    char symbol[32];
    const char *cell = name_in(table, column);
    cell += strspn(cell, "[( ");
    return jk_unit_find(jk_format(symbol, sizeof symbol, "%.*s", (int)strcspn(cell, "])"), cell));
}

bool jk_header_take_units(jk_table *table)
{
    size_t units = 0;
    for (size_t i = 0; i < table->columns; i++) {
        if (jk_cell_is_data(name_in(table, i)))
            return false;
        units += unit_in(table, i) != NULL;
    }
    for (size_t i = 0; i < table->columns; i++)
        if (!table->headings[i].unit)
            table->headings[i].unit = unit_in(table, i);
    return units > 0;
}

void jk_header_take_units_from_cells(jk_table *table)
{
    for (size_t i = 0; i < table->columns; i++) {
        const char *cell = jk_cell(&table->row, i);
        const char *symbol = cell + strspn(cell, "+-0123456789., ");
        if (!table->headings[i].unit && symbol > cell)
            table->headings[i].unit = jk_unit_find(symbol);
    }
}

/* This runs for every row, so it looks no further than it must. */
static bool has_numbers(const jk_table *table)
{
    for (size_t i = 0; i < table->row.texts.count; i++) {
        const char *cell = table->row.texts.items[i];
        if (jk_is_digit(cell[*cell == '-']) && (!table->numbered_headings || jk_cell_is_data(cell)))
            return true;
    }
    return false;
}

typedef struct named_cell {
    const char *name;
    size_t cell;
} named_cell;

static int by_name_and_place(const void *a, const void *b)
{
    const named_cell *first = a;
    const named_cell *second = b;
    int order = strcasecmp_l(first->name, second->name, jk_c_locale());
    return order ? order : JK_COMPARE(first->cell, second->cell);
}

/* The first cell of that name that is not taken, from that place on; or JK_NO_INDEX. */
static size_t find_cell(const named_cell *sorted, size_t width, named_cell from, const bool *taken)
{
    size_t at = 0;
    JK_BISECT(at, width, by_name_and_place(&sorted[at], &from) < 0);
    while (at < width && taken[sorted[at].cell])
        at++;
    return at < width && jk_text_is(sorted[at].name, from.name) ? sorted[at].cell : JK_NO_INDEX;
}

/* Finds each heading among the row's cells. Names may repeat, and most stay in their order. */
static size_t find_headings(const jk_table *table, size_t width, size_t *order, bool *taken)
{
    named_cell sorted[JK_MOST_COLUMNS];
    for (size_t cell = 0; cell < width; cell++)
        sorted[cell] = (named_cell){name_in(table, cell), cell};
    jk_sort(sorted, width, sizeof *sorted, by_name_and_place);
    size_t found = 0;
    for (size_t i = 0, next = 0; i < table->columns; i++) {
        const char *name = table->headings[i].name;
        order[i] = find_cell(sorted, width, (named_cell){name, next}, taken);
        if (order[i] == JK_NO_INDEX)
            order[i] = find_cell(sorted, width, (named_cell){name, 0}, taken);
        if (order[i] == JK_NO_INDEX)
            continue;
        taken[order[i]] = true;
        next = order[i] + 1;
        found += *name != '\0';
    }
    return found;
}

static void note_late_columns(jk_table *table, size_t width, const bool *taken)
{
    for (size_t cell = 0; cell < width && !*table->late.name; cell++) {
        jk_heading heading = {0};
        if (!taken[cell])
            jk_heading_parse(&heading, name_in(table, cell));
        if (heading.unit && heading.unit->quantity <= JK_QUANTITY_ENERGY)
            table->late = heading;
    }
}

bool jk_header_comes_again(jk_table *table)
{
    if (!table->layout.has_header || has_numbers(table))
        return false;
    size_t order[JK_MOST_COLUMNS];
    bool taken[JK_MOST_COLUMNS];
    size_t width = jk_cells_width(&table->row) - first_cell(table);
    memset(taken, 0, width);
    size_t found = find_headings(table, width, order, taken);
    bool same = true;
    for (size_t i = 0; i < table->columns; i++)
        same = same && order[i] == i;
    same = same && width == table->columns;
    /* A comment that happens to name some columns is no header. */
    bool comment = *jk_cell(&table->row, 0) == '#' && 2 * found <= width;
    if (!same &&
        (found < 2 || comment || 3 * found < (width < table->columns ? width : table->columns)))
        return false;
    memcpy(table->order, order, table->columns * sizeof *order);
    table->ordered_width = same ? 0 : width;
    note_late_columns(table, width, taken);
    return true;
}

/* White space keeps "2026-03-01 10:00:00" in one cell, but this header gives each half a column. */
static void part_date_and_time(jk_table *table)
{
    jk_cells *row = &table->row;
    size_t column = table->date_column;
    char *gap = column < row->texts.count ? strpbrk(row->texts.items[column], " \t") : NULL;
    if (!gap)
        return;
    if (!JK_PUSH(row->texts, gap)) {
        row->overflowed = true;
        return;
    }
    char **cells = row->texts.items + column + 1;
    memmove(cells + 1, cells, (row->texts.count - column - 2) * sizeof *cells);
    *cells = gap + strspn(gap, " \t");
    *gap = '\0';
}

/* A row that is too wide or cut short under its own header stays so under the first. */
static void reorder(jk_table *table)
{
    jk_cells *row = &table->row;
    jk_cells *spare = &table->spare;
    char *empty = strchr(row->texts.items[0], '\0');
    bool cut = row->texts.count < table->ordered_width &&
               (!table->row_whole || table->layout.separator == ' ');
    spare->texts.count = 0;
    spare->overflowed = !JK_RESERVE(spare->texts, table->columns + row->texts.count);
    for (size_t i = 0; !spare->overflowed && i < (cut ? 1 : table->columns); i++)
        spare->texts.items[spare->texts.count++] =
            table->order[i] < row->texts.count ? row->texts.items[table->order[i]] : empty;
    for (size_t i = table->ordered_width; !spare->overflowed && i < row->texts.count; i++)
        spare->texts.items[spare->texts.count++] = row->texts.items[i];
    jk_cells read = *row;
    *row = *spare;
    *spare = read;
}

void jk_header_arrange(jk_table *table)
{
    if (*jk_cell(&table->row, 0) == '#')
        return;
    if (table->date_column != JK_NO_INDEX)
        part_date_and_time(table);
    if (table->ordered_width && !table->row.overflowed)
        reorder(table);
}
