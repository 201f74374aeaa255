/* A regions file: a table with a name, a start and an end for each region. */
#include <math.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "formats/format.h"
#include "table/table.h"
#include "trace/axis.h"

enum use {
    NAME,
    START,
    END,
    DURATION,
    USES
};

typedef struct reader {
    jk_table table;
    jk_trace *trace;
    size_t columns[USES];
    jk_skipped skipped;
} reader;

static unsigned uses_of(const jk_heading *heading, const void *context)
{
    static const char *const words[USES] = {"name region label kernel phase", "start begin from",
                                            "end stop finish to", "duration"};
    (void)context;
    if (heading->unit && heading->unit->quantity != JK_QUANTITY_TIME)
        return 0;
    /* "kernel_start" is a start, so times are tried first. */
    for (unsigned use = USES; use-- > 0;)
        if (jk_heading_mentions(heading, words[use]))
            return 1U << use;
    return 0;
}

static jk_status find_columns(reader *state, jk_error **error)
{
    const jk_table *table = &state->table;
    size_t *columns = state->columns;
    for (unsigned use = 0; use < USES; use++) {
        columns[use] = JK_NO_INDEX;
        int best = 0;
        for (size_t i = 0; i < table->columns; i++) {
            const jk_heading *heading = &table->headings[i];
            int rank =
                1 + jk_text_is_one_of(heading->words, "name start end") + (heading->unit != NULL);
            if (uses_of(heading, NULL) == 1U << use && rank > best) {
                columns[use] = i;
                best = rank;
            }
        }
    }
    if (columns[NAME] != JK_NO_INDEX && columns[START] != JK_NO_INDEX &&
        (columns[END] != JK_NO_INDEX || columns[DURATION] != JK_NO_INDEX))
        return JK_OK;
    char known[1024];
    return jk_fail(
        error, JK_ERROR_INPUT, NULL,
        "%s: a regions file needs the columns name, start_s and end_s; its columns are %s",
        table->name, jk_table_list_columns(table, known, sizeof known));
}

static jk_status read_time(reader *state, enum use use, int64_t *time_ns, jk_error **error)
{
    const jk_table *table = &state->table;
    const char *cell = jk_cell(&table->row, state->columns[use]);
    jk_moment moment;
    if (use != DURATION && jk_moment_parse(cell, &moment)) {
        if (jk_axis_from_moment(state->trace, &moment, time_ns))
            return JK_OK;
        return jk_fail(error, JK_ERROR_INPUT, "Give start_s and end_s on the log's own time axis.",
                       "%s:%zu: '%s' is a time of day, and the log has none", table->name,
                       table->line, cell);
    }
    double seconds = 0;
    JK_TRY(jk_table_number(table, state->columns[use], &seconds, error));
    if (!(fabs(seconds) < jk_seconds(JK_TIME_LIMIT_NS / 2)))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: '%s' in column '%s' is not a time",
                       table->name, table->line, cell, table->headings[state->columns[use]].name);
    *time_ns =
        use == DURATION ? jk_nanoseconds(seconds) : jk_axis_from_seconds(state->trace, seconds);
    return JK_OK;
}

static jk_status read_region(reader *state, jk_error **error)
{
    const jk_table *table = &state->table;
    const char *name = jk_cell(&table->row, state->columns[NAME]);
    enum use ending = state->columns[END] == JK_NO_INDEX ? DURATION : END;
    bool timed = jk_cell_is_data(jk_cell(&table->row, state->columns[START])) ||
                 jk_cell_is_data(jk_cell(&table->row, state->columns[ending]));
    if (!timed) {
        if (*jk_cell(&table->row, 0) != '#')
            jk_skip_line(&state->skipped, table->line);
        return JK_OK;
    }
    if (jk_cells_width(&table->row) > table->columns)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Put quotation marks around a name with a separator in it.",
                       "%s:%zu: the row has more cells than the header", table->name, table->line);
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    JK_TRY(read_time(state, START, &start_ns, error));
    JK_TRY(read_time(state, ending, &end_ns, error));
    end_ns += ending == DURATION ? start_ns : 0;
    if (end_ns < start_ns)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: region '%s' ends before it starts",
                       table->name, table->line, name);
    return jk_trace_add_region(state->trace, name, start_ns, end_ns, error);
}

static jk_status read_regions(reader *state, jk_input *input, const jk_read_options *options,
                              jk_error **error)
{
    size_t before = state->trace->regions.count;
    JK_TRY(jk_input_as_text(input, options->encoding, error));
    JK_TRY(jk_table_open(&state->table, input, options->decimal, (jk_recogniser){.uses = uses_of},
                         error));
    JK_TRY(find_columns(state, error));
    while (!state->table.ended) {
        JK_TRY(read_region(state, error));
        JK_TRY(jk_table_next(&state->table, error));
    }
    if (state->trace->regions.count == before)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: no row has a start and an end that can be read", state->table.name);
    jk_warn_skipped(state->trace, state->table.name, state->skipped);
    return jk_trace_check(state->trace, error);
}

jk_status jk_trace_read_regions(jk_trace *trace, const char *path, const jk_read_options *options,
                                jk_error **error)
{
    if (!trace || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_read_regions was given NULL");
    jk_read_options own;
    jk_input *input = NULL;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    JK_TRY(jk_input_open(path, &input, error));
    reader state = {.trace = trace};
    size_t before = trace->regions.count;
    jk_status status = read_regions(&state, input, &own, error);
    if (status != JK_OK)
        trace->regions.count = before;
    jk_table_close(&state.table);
    jk_input_close(input);
    return status;
}
