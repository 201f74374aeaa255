/* The zones that `tracy-csvexport --unwrap` or `--gpu` lists. It quotes nothing, so a template's
 * name or a zone's text may spread over several cells. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/regions.h"

static const char *const files[] = {"src_file", NULL};
static const char *const starts[] = {"ns_since_start", "Time from start of program", NULL};
static const char *const durations[] = {"exec_time_ns", "GPU execution time", NULL};

static unsigned uses_of(const jk_heading *heading)
{
    return jk_heading_is(heading, *files);
}

static bool recognises(const jk_table *table)
{
    return jk_region_column(table, files) != JK_NO_INDEX &&
           (jk_region_column(table, starts) != JK_NO_INDEX ||
            jk_region_column(table, (const char *[]){"total_perc", NULL}) != JK_NO_INDEX);
}

static jk_status find_columns(jk_region_table *regions, jk_error **error)
{
    jk_table *table = &regions->table;
    jk_region_row *columns = &regions->columns;
    columns->start = jk_region_column(table, starts);
    columns->duration = jk_region_column(table, durations);
    columns->end = JK_NO_INDEX;
    columns->thread = jk_region_column(table, (const char *[]){"thread", NULL});
    columns->width = JK_MOST_COLUMNS;
    if (columns->start == JK_NO_INDEX || columns->duration == JK_NO_INDEX)
        return jk_fail(error, JK_ERROR_INPUT, "Export it with `tracy-csvexport --unwrap`.",
                       "%s: it is a summary from Tracy, which does not say when anything ran",
                       table->name);
    table->headings[columns->start].unit = table->headings[columns->duration].unit =
        jk_unit_find("ns");
    return JK_OK;
}

/* How many cells too many the name has: the numbers follow it and the source file. */
static size_t surplus(const jk_region_table *regions)
{
    const jk_table *table = &regions->table;
    const jk_cells *row = &table->row;
    size_t file = regions->name + 1;
    if (row->texts.count <= table->columns || !jk_heading_is(&table->headings[file], *files))
        return 0;
    for (size_t extra = 0; extra <= row->texts.count - table->columns; extra++) {
        size_t cell = file + 1;
        while (cell <= regions->columns.duration && jk_cell_is_data(jk_cell(row, cell + extra)))
            cell++;
        if (cell > regions->columns.duration && !jk_cell_is_data(jk_cell(row, file + extra)))
            return extra;
    }
    return 0;
}

static bool join_name(jk_region_table *regions, size_t extra)
{
    const jk_table *table = &regions->table;
    regions->text.count = 0;
    for (size_t i = 0; i <= extra; i++) {
        const char *cell = table->row.texts.items[regions->name + i];
        if (!JK_RESERVE(regions->text, regions->text.count + strlen(cell) + 3))
            return false;
        char *end = regions->text.items + regions->text.count;
        if (i)
            *end++ = table->layout.separator;
        /* The space that was trimmed from it still lies before it in the line. */
        if (i && cell[-1] == ' ')
            *end++ = ' ';
        regions->text.count = (size_t)(stpcpy(end, cell) - regions->text.items);
    }
    return true;
}

static bool adjust(jk_region_table *regions, jk_region_row *row)
{
    size_t extra = surplus(regions);
    if (extra && !join_name(regions, extra))
        return false;
    row->name = extra ? regions->text.items : row->name;
    row->start += extra;
    row->duration += extra;
    row->thread += row->thread == JK_NO_INDEX ? 0 : extra;
    const char *duration = jk_cell(&regions->table.row, row->duration);
    /* A plot's point has no duration. */
    row->ignored = !*duration && regions->table.row.texts.count >= regions->table.columns;
    /* A zone that was still open ends at -1, and is reported as a line that cannot be used. */
    if (*duration == '-')
        row->start = row->duration = JK_NO_INDEX;
    return true;
}

const jk_region_dialect jk_dialect_tracy = {"Tracy", uses_of, recognises, find_columns, adjust};
