/* turbostat: for each interval a row for the whole machine, and perhaps one for each CPU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"
#include "formats/rows.h"
#include "table/pattern.h"

#define PLACES "package|pkg|pk|node|die|l3|core|cor|cr|cpu|apic|x2apic"

static const jk_column_rule rules[] = {
    {"PkgWatt|Pkg_W", "W", JK_KIND_MEAN, &jk_part_package},
    {"CorWatt|Cor_W", "W", JK_KIND_MEAN, &jk_part_cores},
    {"GFXWatt|GFX_W", "W", JK_KIND_MEAN, &jk_part_integrated_gpu},
    {"RAMWatt|RAM_W", "W", JK_KIND_MEAN, &jk_part_dram},
    {"SysWatt", "W", JK_KIND_MEAN, &jk_part_platform},
    {"Pkg_J", "J", JK_KIND_AMOUNT, &jk_part_package},
    {"Cor_J", "J", JK_KIND_AMOUNT, &jk_part_cores},
    {"GFX_J", "J", JK_KIND_AMOUNT, &jk_part_integrated_gpu},
    {"RAM_J", "J", JK_KIND_AMOUNT, &jk_part_dram},
    {"Sys_J", "J", JK_KIND_AMOUNT, &jk_part_platform},
    {"Avg_MHz|Bzy_MHz|GFXMHz|UncMHz", "MHz", .kind = JK_KIND_MEAN},
    {"Busy%|%Busy", "%", .kind = JK_KIND_MEAN},
    {"CoreTmp|PkgTmp|CTMP|PTMP", .unit = "C"},
    {0},
};

typedef struct reader {
    size_t place_columns[16]; /* those that say which CPU a row is about */
    size_t places;
    JK_ARRAY(size_t) headed;    /* the rows that came straight under a header */
    bool has_short_rows;        /* as those of single CPUs are */
    JK_ARRAY(double) lengths_s; /* of commands that it ran */
} reader;

/* After running a command it writes "5.011506 sec". */
static bool note_length(reader *state, jk_trace *trace, const char *text)
{
    double length_s = 0;
    if (!jk_is_like(text, "#.# sec") || !jk_number_scan(text, '.', &length_s))
        return false;
    JK_TRACE_PUSH(trace, state->lengths_s, length_s);
    return true;
}

/* Versions before 2014 align with spaces, and leave the machine's row blank where others have "-".
 */
static bool fill_in_places(jk_rows *rows, const reader *state)
{
    jk_cells *row = &rows->table.row;
    size_t count = row->texts.count;
    if (count + state->places != rows->table.columns ||
        !JK_RESERVE(row->texts, rows->table.columns))
        return false;
    memmove(row->texts.items + state->places, row->texts.items, count * sizeof(char *));
    row->texts.count += state->places;
    return true;
}

static bool names_cpu(const jk_table *table, const reader *state)
{
    for (size_t i = 0; i < state->places; i++) {
        const char *place = jk_cell(&table->row, state->place_columns[i]);
        if (*place && strcmp(place, "-") != 0)
            return true;
    }
    return false;
}

static bool is_machine_row(jk_rows *rows)
{
    reader *state = rows->context;
    const jk_table *table = &rows->table;
    size_t width = jk_cells_width(&table->row);
    if (width == 1 && note_length(state, rows->trace, jk_cell(&table->row, 0)))
        return false;
    if (width <= state->places)
        return false;
    if (state->places)
        return !names_cpu(table, state) || (table->under_header && table->layout.separator == ' ' &&
                                            fill_in_places(rows, state));
    /* The command's own output, and the description of the machine in a second run. */
    if (!jk_cell_is_data(jk_cell(&table->row, 0)))
        return false;
    if (!table->under_header && width < table->columns) {
        state->has_short_rows |= table->row_whole;
        return false;
    }
    if (table->under_header)
        JK_TRACE_PUSH(rows->trace, state->headed, rows->times_ns.count);
    return true;
}

/* With --show and no column of CPUs, the rows after the first under a header are either the
 * packages, which then add up to it, or with --Summary later intervals. */
static bool lists_packages(const jk_rows *rows, const reader *state)
{
    size_t end = state->headed.count > 1 ? state->headed.items[1] : rows->times_ns.count;
    size_t column = 0;
    while (column + 1 < rows->table.columns && !jk_column_is_energy(&rows->columns.items[column]))
        column++;
    const double *values = rows->values[column].items;
    double sum = 0;
    for (size_t row = 1; values && row < end; row++)
        sum += values[row];
    /* turbostat's own sums are a little off. One package is exactly the machine. */
    double slack = end == 2 && state->headed.count == 1 ? 0 : 0.1;
    return state->has_short_rows || (values && end > 1 && fabs(sum - values[0]) <= slack * sum);
}

static void keep_headed_rows(jk_rows *rows, const reader *state)
{
    const size_t *kept = state->headed.items;
    rows->times_ns.count = state->headed.count;
    for (size_t row = 0; row < state->headed.count; row++)
        rows->times_ns.items[row] = rows->times_ns.items[kept[row]];
    for (size_t i = 0; i < rows->table.columns; i++) {
        jk_values *values = &rows->values[i];
        values->count = values->count ? state->headed.count : 0;
        for (size_t row = 0; row < values->count; row++)
            values->items[row] = values->items[kept[row]];
    }
}

/* Each row closes an interval, so the log begins one interval before its first. */
static jk_status add_start(jk_rows *rows, const reader *state, jk_error **error)
{
    int64_t *times_ns = rows->times_ns.items;
    size_t count = rows->times_ns.count;
    bool ran_commands = state->lengths_s.count == count;
    if (ran_commands && (!rows->timed || count > 1)) {
        double end_s = 0;
        for (size_t row = 0; row < count; row++)
            times_ns[row] = jk_nanoseconds(end_s += state->lengths_s.items[row]);
        rows->timed = true;
        rows->stamps = (jk_stamps){0};
        if (count > 1)
            jk_trace_warn(rows->trace, "%s holds %zu runs, which are laid end to end",
                          rows->table.name, count);
    }
    double first_s = ran_commands ? state->lengths_s.items[0] : jk_median_step_s(times_ns, count);
    rows->timed &= first_s > 0;
    return jk_rows_begin_at(rows, times_ns[0] - jk_nanoseconds(first_s), error);
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    reader *state = rows->context;
    for (size_t i = 0; i < rows->table.columns; i++) {
        if (jk_is_like(rows->table.headings[i].name, PLACES) &&
            state->places < JK_LENGTH(state->place_columns))
            state->place_columns[state->places++] = i;
        rows->columns.items[i].number = JK_ALL_SOCKETS;
    }
    JK_TRY(jk_rows_read(rows, error));
    JK_TRY(jk_trace_check(rows->trace, error));
    if (state->headed.count && lists_packages(rows, state))
        keep_headed_rows(rows, state);
    JK_TRY(add_start(rows, state, error));
    return jk_rows_store(rows, error);
}

static const jk_tool turbostat = {
    .name = "turbostat",
    .header = "*PkgWatt*|*CorWatt*|*RAMWatt*|*GFXWatt*|*SysWatt*|*Bzy_MHz*|*TSC*Pkg_W*|"
              "Pkg_J*|*\tPkg_J*",
    .rules = rules,
    .times = "time*|*timestamp*|datetime|elapsed*|seconds",
    .remedy = "turbostat shows power only when it is run as root, on a processor with RAPL.",
    .period_s = 5,
    .read = read_rows,
};

static bool recognises(const char *head, size_t size)
{
    return jk_tool_recognises(&turbostat, head, size);
}

static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    reader state = {0};
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    /* The table reader passes over what stands above the header. */
    const char *header = jk_layout_line_like(head, size, turbostat.header, false);
    const char *length = jk_layout_line_like(head, size, "#.# sec", true);
    double length_s = 0;
    if (length && header && length < header && jk_number_scan(length, '.', &length_s))
        JK_TRACE_PUSH(trace, state.lengths_s, length_s);
    jk_rows rows = {&turbostat, options, trace, .is_sample = is_machine_row, .context = &state};
    jk_status status = jk_rows_take(&rows, input, error);
    free(state.headed.items);
    free(state.lengths_s.items);
    return status;
}

const jk_format_ops jk_format_turbostat = {
    .name = "turbostat",
    .recognises = recognises,
    .read = read_log,
};
