#include "formats/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rows_reader.h"

/* Unix time gives its own unit away by its size. */
static jk_status choose_time_scale(jk_rows_reader *state, double first, jk_error **error)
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
        jk_trace_warn(state->rows->trace,
                      "%s: the time column has no unit, and is taken as seconds", table->name);
    return JK_OK;
}

static jk_status read_time(jk_rows_reader *state, int64_t *time_ns, bool *found, jk_error **error)
{
    jk_rows *rows = state->rows;
    const jk_cells *row = &rows->table.row;
    const char *cell = jk_cell(row, rows->columns.time);
    char both[256];
    const char *date = jk_cell(row, rows->columns.date);
    if (*date && strlen(date) + strlen(cell) + 2 <= sizeof both) {
        stpcpy(stpcpy(stpcpy(both, date), " "), cell);
        cell = both;
    }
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

/* A word, a number, or NVIDIA's mask, of which only some reasons slow a GPU against its will. */
static double read_throttle(const char *cell)
{
    if (jk_text_starts(cell, "0x"))
        return (strtoull(cell, NULL, 16) & 0xec) != 0;
    if (jk_is_digit(*cell))
        return cell[strspn(cell, "0., %")] != '\0';
    if (jk_text_is_one_of(cell, "active yes throttled"))
        return 1;
    return jk_text_is(cell, "Not Active") || jk_text_is_one_of(cell, "no unthrottled") ? 0 : NAN;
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

static bool note_device(jk_rows_reader *state)
{
    jk_rows *rows = state->rows;
    const jk_cells *row = &rows->table.row;
    jk_names *names = &state->rows->trace->names;
    const char *key = jk_cell(row, rows->columns.device);
    size_t device = 0;
    while (device < rows->device_count && strcmp(rows->devices[device].key, key) != 0)
        device++;
    if (device == JK_MOST_LOG_DEVICES) {
        jk_trace_warn(state->rows->trace,
                      "%s: column '%s' has over %d values, so it is not taken to "
                      "name devices",
                      rows->table.name, rows->table.headings[rows->columns.device].name,
                      JK_MOST_LOG_DEVICES);
        forget_devices(rows);
        return true;
    }
    if (device == rows->device_count) {
        rows->devices[rows->device_count++] =
            (jk_log_device){.key = jk_names_keep(names, key),
                            .model = jk_names_keep(names, jk_cell(row, rows->columns.model))};
        rows->driver = jk_names_keep(names, jk_cell(row, rows->columns.driver));
    }
    return rows->columns.device == JK_NO_INDEX || JK_PUSH(rows->device_of_row, (uint8_t)device);
}

static jk_status read_row(jk_rows_reader *state, jk_error **error)
{
    jk_rows *rows = state->rows;
    int64_t time_ns = 0;
    if (*jk_cell(&rows->table.row, 0) == '#' || (rows->is_sample && !rows->is_sample(rows)))
        return JK_OK;
    bool usable = jk_table_row_fits(&rows->table) ||
                  (rows->tool->wide_rows && rows->table.row.texts.count > rows->table.columns);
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

static jk_status read_all(jk_rows_reader *state, jk_error **error)
{
    while (!state->rows->table.ended) {
        JK_TRY(read_row(state, error));
        JK_TRY(jk_rows_read_in_bulk(state, error));
        JK_TRY(jk_table_next(&state->rows->table, error));
    }
    return JK_OK;
}

static jk_status check_rows(jk_rows_reader *state, jk_error **error)
{
    jk_rows *rows = state->rows;
    const char *file = rows->table.name;
    if (rows->times_ns.count == 0 && state->skipped.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: there are no rows under its header", file);
    if (state->skipped.count > rows->times_ns.count)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s:%zu: this row and most others have no time that can be read, or another "
                       "number of cells than the header",
                       file, state->skipped.first_line);
    if (rows->device_count == rows->times_ns.count && !rows->tool->devices &&
        rows->times_ns.items[rows->times_ns.count - 1] - rows->times_ns.items[0] > JK_NS_PER_S / 10)
        forget_devices(rows);
    jk_warn_skipped(rows->trace, file, state->skipped);
    if (rows->table.layout.rows_above)
        jk_trace_warn(rows->trace,
                      "%s: %zu row(s) above the header were left out, the first being line %zu",
                      file, rows->table.layout.rows_above, rows->table.layout.first_row_above);
    if (*rows->table.late.name)
        jk_trace_warn(rows->trace,
                      "%s: a later header has columns that the first lacks, such as '%s'; they "
                      "are left out",
                      file, rows->table.late.name);
    return JK_OK;
}

jk_status jk_rows_read(jk_rows *rows, jk_error **error)
{
    jk_rows_reader state = {.rows = rows};
    rows->values = calloc(rows->table.columns + 1, sizeof *rows->values);
    if (!rows->values)
        return jk_fail_memory(error);
    /* Without memory for this, rows are just read one by one. */
    if (jk_rows_suit_bulk(rows))
        state.targets = calloc(rows->table.columns + 1, sizeof *state.targets);
    jk_status status = read_all(&state, error);
    free(state.targets);
    free(state.seconds.items);
    free((void *)state.moments.items);
    return status == JK_OK ? check_rows(&state, error) : status;
}

jk_status jk_rows_begin_at(jk_rows *rows, int64_t time_ns, jk_error **error)
{
    size_t count = rows->times_ns.count;
    if (!JK_PUSH(rows->times_ns, 0))
        return jk_fail_memory(error);
    memmove(rows->times_ns.items + 1, rows->times_ns.items, count * sizeof(int64_t));
    rows->times_ns.items[0] = time_ns;
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_column *column = &rows->columns.items[i];
        jk_values *values = &rows->values[i];
        if (column->use == JK_COLUMN_UNUSED)
            continue;
        if (!JK_PUSH(*values, 0))
            return jk_fail_memory(error);
        memmove(values->items + 1, values->items, count * sizeof(double));
        values->items[0] = column->quantity == JK_QUANTITY_ENERGY ? 0 : NAN;
    }
    return JK_OK;
}
