#include "formats/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef struct reader {
    jk_rows *rows;
    jk_trace *trace;
    double time_scale; /* for a time column with no unit; 0 until its first number is seen */
    jk_skipped skipped;
} reader;

/* Unix time gives its own unit away by its size. */
static jk_status choose_time_scale(reader *state, double first, jk_error **error)
{
    const jk_table *table = &state->rows->table;
    const jk_heading *heading = &table->headings[state->rows->columns.time];
    state->time_scale = 1;
    if (heading->unit)
        return JK_OK;
    if (first > 36526 && first < 73050 && first != floor(first) &&
        jk_heading_mentions(heading, "date datetime timestamp"))
        return jk_fail(
            error, JK_ERROR_INPUT, "Give its unit: --column time=NAME:s, or NAME:days.",
            "%s:%zu: the time '%s' is ambiguous: it may be seconds, or a spreadsheet's days",
            table->name, table->line, jk_cell(&table->row, state->rows->columns.time));
    state->time_scale = first >= 1e18 ? 1e-9 : first >= 1e15 ? 1e-6 : first >= 1e12 ? 1e-3 : 1;
    if (first < 1e9)
        jk_trace_warn(state->trace, "%s: the time column has no unit, and is taken as seconds",
                      table->name);
    return JK_OK;
}

static jk_status read_time(reader *state, int64_t *time_ns, bool *found, jk_error **error)
{
    jk_rows *rows = state->rows;
    const jk_cells *row = &rows->table.row;
    const char *cell = jk_cell(row, rows->columns.time);
    char both[256];
    if (rows->columns.date != JK_NO_INDEX)
        cell = jk_format(both, sizeof both, "%s %s", jk_cell(row, rows->columns.date), cell);
    *found =
        rows->columns.time == JK_NO_INDEX || jk_stamps_take_moment(&rows->stamps, cell, time_ns);
    if (*found || rows->stamps.moments.started)
        return JK_OK;
    double time = 0;
    JK_TRY(jk_table_number(&rows->table, rows->columns.time, &time, error));
    if (isnan(time))
        return JK_OK;
    if (state->time_scale == 0)
        JK_TRY(choose_time_scale(state, time, error));
    *found = jk_stamps_take_seconds(&rows->stamps, time * state->time_scale, time_ns);
    return JK_OK;
}

/* "Active", "Not Active", or a mask of which only some reasons slow the GPU against its will. */
static double read_throttle(const char *cell)
{
    if (jk_text_starts(cell, "0x"))
        return (strtoull(cell, NULL, 16) & 0xec) != 0;
    return jk_text_is(cell, "Active") ? 1 : jk_text_is(cell, "Not Active") ? 0 : NAN;
}

static jk_status read_values(jk_rows *rows, jk_error **error)
{
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_column *column = &rows->columns.items[i];
        double value = 0;
        if (column->use == JK_COLUMN_UNUSED)
            continue;
        if (column->quantity == JK_QUANTITY_THROTTLE)
            value = read_throttle(jk_cell(&rows->table.row, i));
        else
            JK_TRY(jk_table_number(&rows->table, i, &value, error));
        if (!JK_PUSH(rows->values[i], value))
            return jk_fail_memory(error);
    }
    return JK_OK;
}

/* A column that has a new value in every row is a row number, not a device. */
static void forget_devices(jk_rows *rows)
{
    rows->columns.device = JK_NO_INDEX;
    rows->device_of_row.count = 0;
    rows->device_count = 1;
    rows->devices[0].key = "";
}

static bool note_device(reader *state)
{
    jk_rows *rows = state->rows;
    const jk_cells *row = &rows->table.row;
    jk_names *names = &state->trace->names;
    const char *key = jk_cell(row, rows->columns.device);
    size_t device = 0;
    while (device < rows->device_count && strcmp(rows->devices[device].key, key) != 0)
        device++;
    if (device == JK_MOST_LOG_DEVICES) {
        jk_trace_warn(state->trace,
                      "%s: column '%s' has over %d values, so it is not taken to "
                      "name devices",
                      rows->table.name, rows->table.headings[rows->columns.device].name,
                      JK_MOST_LOG_DEVICES);
        forget_devices(rows);
        return true;
    }
    if (device == rows->device_count) {
        rows->devices[rows->device_count++] = (jk_log_device){
            jk_names_keep(names, key), jk_names_keep(names, jk_cell(row, rows->columns.model))};
        rows->driver = jk_names_keep(names, jk_cell(row, rows->columns.driver));
    }
    return rows->columns.device == JK_NO_INDEX || JK_PUSH(rows->device_of_row, (uint8_t)device);
}

/* With too many cells, or too few in a row that cannot show which are missing, values would land
 * in the wrong columns. */
static bool has_right_width(const jk_table *table)
{
    if (table->row.texts.count >= table->columns)
        return table->row.texts.count == table->columns ||
               jk_cells_width(&table->row) <= table->columns;
    return table->row_whole && table->layout.separator != ' ';
}

static jk_status read_row(reader *state, jk_error **error)
{
    jk_rows *rows = state->rows;
    int64_t time_ns = 0;
    bool usable = has_right_width(&rows->table);
    if (*jk_cell(&rows->table.row, 0) == '#')
        return JK_OK;
    if (usable)
        JK_TRY(read_time(state, &time_ns, &usable, error));
    if (!usable) {
        jk_skip_line(&state->skipped, rows->table.line);
        return JK_OK;
    }
    if (!JK_PUSH(rows->times_ns, time_ns) || !note_device(state))
        return jk_fail_memory(error);
    return read_values(rows, error);
}

jk_status jk_rows_read(jk_rows *rows, jk_trace *trace, jk_error **error)
{
    reader state = {.rows = rows, .trace = trace};
    const char *file = rows->table.name;
    rows->values = calloc(rows->table.columns + 1, sizeof *rows->values);
    if (!rows->values)
        return jk_fail_memory(error);
    while (!rows->table.ended) {
        JK_TRY(read_row(&state, error));
        JK_TRY(jk_table_next(&rows->table, error));
    }
    if (rows->times_ns.count == 0 && state.skipped.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: there are no rows under its header", file);
    if (state.skipped.count > rows->times_ns.count)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s:%zu: this row and most others have no time that can be read, or another "
                       "number of cells than the header",
                       file, state.skipped.first_line);
    if (rows->device_count == rows->times_ns.count &&
        rows->times_ns.items[rows->times_ns.count - 1] - rows->times_ns.items[0] > JK_NS_PER_S / 10)
        forget_devices(rows);
    jk_warn_skipped(trace, file, state.skipped);
    return JK_OK;
}

void jk_rows_free(jk_rows *rows)
{
    for (size_t i = 0; rows->values && i < rows->table.columns; i++)
        free(rows->values[i].items);
    free(rows->values);
    free(rows->times_ns.items);
    free(rows->device_of_row.items);
    free(rows->columns.items);
    jk_table_close(&rows->table);
}
