/* A table with a name, a start and an end for each region: anybody's, or a profiler's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "formats/regions.h"
#include "trace/axis.h"

enum use {
    NAME,
    START,
    END,
    DURATION,
    USES
};

typedef struct reader {
    jk_region_file *file;
    jk_region_table regions;
    const jk_region_dialect *dialect; /* or NULL */
    jk_skipped skipped;
} reader;

static const jk_region_dialect *const dialects[] = {&jk_dialect_nsight, &jk_dialect_tracy};

static unsigned plain_use(const jk_heading *heading)
{
    static const char *const words[USES] = {"name region label kernel phase", "start begin from",
                                            "end stop finish to", "duration dur"};
    if (heading->unit && heading->unit->quantity != JK_QUANTITY_TIME)
        return 0;
    /* "kernel_start" is a start, so times are tried first. */
    for (unsigned use = USES; use-- > 0;)
        if (jk_heading_mentions(heading, words[use]))
            return 1U << use;
    return 0;
}

static unsigned uses_of(const jk_heading *heading, const void *context)
{
    (void)context;
    unsigned uses = plain_use(heading);
    for (size_t i = 0; i < JK_LENGTH(dialects); i++)
        uses |= dialects[i]->uses(heading) << USES;
    return uses;
}

size_t jk_region_column(const jk_table *table, const char *const *labels)
{
    for (; *labels; labels++)
        for (size_t i = 0; i < table->columns; i++)
            if (jk_heading_is(&table->headings[i], *labels))
                return i;
    return JK_NO_INDEX;
}

static size_t plain_column(const jk_table *table, enum use use)
{
    size_t column = JK_NO_INDEX;
    int best = 0;
    for (size_t i = 0; i < table->columns; i++) {
        const jk_heading *heading = &table->headings[i];
        int rank =
            1 + jk_text_is_one_of(heading->words, "name start end") + (heading->unit != NULL);
        if (plain_use(heading) == 1U << use && rank > best) {
            column = i;
            best = rank;
        }
    }
    return column;
}

static jk_status find_columns(reader *state, jk_error **error)
{
    jk_region_table *regions = &state->regions;
    const jk_table *table = &regions->table;
    jk_region_row *columns = &regions->columns;
    regions->name = plain_column(table, NAME);
    *columns = (jk_region_row){.start = plain_column(table, START),
                               .end = plain_column(table, END),
                               .duration = plain_column(table, DURATION),
                               .process = JK_NO_INDEX,
                               .thread = JK_NO_INDEX,
                               .gpu = JK_NO_INDEX,
                               .width = table->columns};
    for (size_t i = 0; i < JK_LENGTH(dialects) && !state->dialect; i++)
        state->dialect = dialects[i]->recognises(table) ? dialects[i] : NULL;
    if (state->dialect) {
        state->file->profiler = state->dialect->profiler;
        JK_TRY(state->dialect->find_columns(regions, error));
    }
    if (regions->name != JK_NO_INDEX && columns->start != JK_NO_INDEX &&
        (columns->end != JK_NO_INDEX || columns->duration != JK_NO_INDEX))
        return JK_OK;
    char known[1024];
    return jk_fail(
        error, JK_ERROR_INPUT, NULL,
        "%s: a regions file needs the columns name, start_s and end_s; its columns are %s",
        table->name, jk_table_list_columns(table, known, sizeof known));
}

/* `column` is the heading's, and `cell` where this row has it. */
static jk_status read_seconds(reader *state, size_t column, size_t cell, double *seconds,
                              jk_error **error)
{
    jk_table *table = &state->regions.table;
    char **texts = table->row.texts.items;
    if (cell != column && cell < table->row.texts.count)
        texts[column] = texts[cell];
    JK_TRY(jk_table_number(table, column, seconds, error));
    if (fabs(*seconds) < jk_seconds(JK_TIME_LIMIT_NS / 2))
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: '%s' in column '%s' is not a time",
                   table->name, table->line, jk_cell(&table->row, column),
                   table->headings[column].name);
}

static jk_status read_time(reader *state, size_t column, size_t cell, int64_t *time_ns,
                           jk_error **error)
{
    const jk_table *table = &state->regions.table;
    const jk_trace *trace = state->file->trace;
    const char *text = jk_cell(&table->row, cell);
    jk_moment moment;
    if (jk_moment_parse(text, &moment)) {
        state->file->dated = true;
        if (jk_axis_from_moment(trace, &moment, time_ns))
            return JK_OK;
        return jk_fail(error, JK_ERROR_INPUT, "Give start_s and end_s on the log's own time axis.",
                       "%s:%zu: '%s' is a time of day, and the log has none", table->name,
                       table->line, text);
    }
    double seconds = 0;
    JK_TRY(read_seconds(state, column, cell, &seconds, error));
    if (!table->headings[column].unit && !state->file->options->regions_offset &&
        jk_is_serial_date(trace, seconds))
        return jk_fail(error, JK_ERROR_INPUT,
                       "Format the column as a date and time, and save it again.",
                       "%s:%zu: '%s' is a date as a spreadsheet's serial number", table->name,
                       table->line, text);
    state->file->dated |= seconds >= JK_FIRST_UNIX_S && trace->calendar.known;
    *time_ns = jk_axis_from_seconds(trace, seconds);
    return JK_OK;
}

/* Its rows would be read by the wrong columns. */
static bool begins_other_table(const jk_table *table)
{
    unsigned uses = 0;
    for (size_t i = 0; i < table->row.texts.count; i++) {
        jk_heading heading;
        jk_heading_parse(&heading, jk_cell(&table->row, i));
        uses |= plain_use(&heading);
    }
    return (uses & 1U << NAME) && (uses & 1U << START) && uses >= 1U << END;
}

static jk_status skip_row(reader *state, jk_error **error)
{
    const jk_table *table = &state->regions.table;
    if (*jk_cell(&table->row, 0) == '#')
        return JK_OK;
    if (begins_other_table(table))
        return jk_fail(error, JK_ERROR_INPUT, "Give each table as a file of its own.",
                       "%s:%zu: a table with other columns begins here", table->name, table->line);
    jk_skip_line(&state->skipped, table->line);
    return JK_OK;
}

static uint32_t id_in(const jk_table *table, size_t cell)
{
    const char *text = jk_cell(&table->row, cell);
    return cell == JK_NO_INDEX ? 0 : jk_region_id(text, strlen(text));
}

/* As in "0" or "NVIDIA RTX A4500 (0)". */
static const char *gpu_in(reader *state, size_t cell)
{
    const char *text = jk_cell(&state->regions.table.row, cell);
    const char *bracket = strrchr(text, '(');
    text = bracket ? bracket + 1 : text;
    return jk_is_digit(*text) ? jk_region_file_gpu(state->file, text) : NULL;
}

static jk_status read_region(reader *state, jk_error **error)
{
    const jk_table *table = &state->regions.table;
    const jk_region_row *columns = &state->regions.columns;
    jk_region_row row = *columns;
    row.name = jk_without_apostrophe(jk_cell(&table->row, state->regions.name));
    if (state->dialect && !state->dialect->adjust(&state->regions, &row))
        return jk_fail_memory(error);
    size_t ending = row.end == JK_NO_INDEX ? row.duration : row.end;
    if (row.ignored)
        return JK_OK;
    /* A profiler that was stopped while it wrote leaves part of a name or a number. */
    if ((state->dialect && !table->row_whole && table->row.texts.count < table->columns) ||
        (!jk_cell_is_data(jk_cell(&table->row, row.start)) &&
         !jk_cell_is_data(jk_cell(&table->row, ending))))
        return skip_row(state, error);
    if (jk_cells_width(&table->row) > row.width)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Put quotation marks around a name with a separator in it.",
                       "%s:%zu: the row has more cells than the header", table->name, table->line);
    jk_trace_region region = {.name = row.name,
                              .process = id_in(table, row.process),
                              .thread = id_in(table, row.thread),
                              .gpu = gpu_in(state, row.gpu)};
    double duration_s = 0;
    JK_TRY(read_time(state, columns->start, row.start, &region.start_ns, error));
    JK_TRY(row.end == JK_NO_INDEX
               ? read_seconds(state, columns->duration, row.duration, &duration_s, error)
               : read_time(state, columns->end, row.end, &region.end_ns, error));
    if (row.end == JK_NO_INDEX)
        region.end_ns = region.start_ns + jk_nanoseconds(duration_s);
    if (region.end_ns < region.start_ns)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: region '%s' ends before it starts",
                       table->name, table->line, row.name);
    jk_region_file_add(state->file, region);
    return JK_OK;
}

static jk_status read_regions(reader *state, jk_error **error)
{
    jk_region_file *file = state->file;
    jk_table *table = &state->regions.table;
    JK_TRY(jk_table_open(table, file->input, file->options->decimal,
                         (jk_recogniser){.uses = uses_of}, error));
    JK_TRY(find_columns(state, error));
    while (!table->ended) {
        JK_TRY(read_region(state, error));
        JK_TRY(jk_table_next(table, error));
    }
    JK_TRY(jk_trace_check(file->trace, error));
    if (file->trace->regions.count == file->first)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: no row has a start and an end that can be read", table->name);
    jk_warn_skipped(file->trace, table->name, state->skipped);
    if (!state->dialect)
        jk_check_typed_regions(file);
    return JK_OK;
}

jk_status jk_read_region_table(jk_region_file *file, jk_error **error)
{
    reader state = {.file = file};
    jk_status status = read_regions(&state, error);
    jk_table_close(&state.regions.table);
    free(state.regions.text.items);
    return status;
}
