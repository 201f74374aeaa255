/* The CSV that `export` writes. Its description runs down one column of the first rows, so those
 * rows wait until it is whole. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "formats/exported.h"
#include "formats/format.h"
#include "table/table.h"

enum use {
    TIME,
    SERIES,
    DESCRIPTION,
    USES
};

static const char *const own_columns[USES] = {"time_s", "series", JK_EXPORT_KEY};

typedef struct reader {
    jk_table table;
    jk_import import;
    size_t columns[USES];
    size_t *by_track; /* columns */
    JK_ARRAY(char) description;
    JK_ARRAY(int64_t) times_ns; /* of the rows that wait */
    JK_ARRAY(double) numbers;   /* all their cells */
    jk_skipped skipped;
} reader;

static bool recognises(const char *head, size_t size)
{
    const char *end = head + size;
    for (int lines = 0; head < end && lines < 100; lines++) {
        size_t length = strcspn(head, "\r\n");
        char start[64];
        char ending[64];
        jk_format(start, sizeof start, "%.*s", (int)length, head);
        size_t tail = length < sizeof ending ? length : sizeof ending - 1;
        jk_format(ending, sizeof ending, "%.*s", (int)tail, head + length - tail);
        if (jk_text_has(start, own_columns[TIME]) && jk_text_has(ending, own_columns[SERIES]) &&
            jk_text_has(ending, own_columns[DESCRIPTION]))
            return true;
        head += length + 1;
    }
    return false;
}

static unsigned uses_of(const jk_heading *heading, const void *context)
{
    (void)context;
    for (unsigned use = 0; use < USES; use++)
        if (jk_text_is(heading->name, own_columns[use]))
            return 1U << use;
    return 0;
}

/* A column serves once, since headings that are cut short or differ only in case look alike. */
static jk_status take_column(reader *state, const char *name, size_t *column, jk_error **error)
{
    char guarded[JK_HEADING_SIZE];
    jk_heading wanted;
    jk_heading_parse(&wanted, jk_format(guarded, sizeof guarded, "%s%s",
                                        jk_needs_apostrophe(name) ? "'" : "", name));
    for (*column = 0; *column < state->table.columns; ++*column) {
        jk_heading *heading = &state->table.headings[*column];
        if (jk_text_is(heading->name, wanted.name)) {
            *heading = (jk_heading){0};
            return JK_OK;
        }
    }
    return jk_import_lacks(&state->import, name, error);
}

/* False for a row without a sample. */
static bool read_time(reader *state, double seconds, int64_t *time_ns)
{
    const jk_table *table = &state->table;
    const char *cell = jk_cell(&table->row, state->columns[TIME]);
    bool cut = !table->row_whole && !*jk_cell(&table->row, state->columns[DESCRIPTION]);
    if (cut || isnan(seconds)) {
        if (*cell)
            jk_skip_line(&state->skipped, table->line);
        return false;
    }
    *time_ns = jk_nanoseconds(seconds);
    /* A double loses nanoseconds from some weeks on. */
    char *end = NULL;
    if (fabs(seconds) > 1e6 && fabs(seconds) < 9.2e9) {
        long double exact = strtold_l(cell, &end, jk_c_locale());
        *time_ns = *end ? *time_ns : llroundl(exact * 1e9L);
    }
    return true;
}

static jk_status keep_row(reader *state, const char *piece, jk_error **error)
{
    const jk_table *table = &state->table;
    size_t length = strlen(piece);
    if (!JK_RESERVE(state->description, state->description.count + length) ||
        !JK_RESERVE(state->numbers, state->numbers.count + table->columns))
        return jk_fail_memory(error);
    memcpy(state->description.items + state->description.count, piece, length);
    state->description.count += length;
    double *numbers = state->numbers.items + state->numbers.count;
    for (size_t i = 0; i < table->columns; i++)
        JK_TRY(jk_table_number(table, i, &numbers[i], error));
    int64_t time_ns = 0;
    if (!read_time(state, numbers[state->columns[TIME]], &time_ns))
        return JK_OK;
    state->numbers.count += table->columns;
    return JK_PUSH(state->times_ns, time_ns) ? JK_OK : jk_fail_memory(error);
}

static jk_status read_description(reader *state, jk_error **error)
{
    jk_table *table = &state->table;
    while (!table->ended) {
        const char *piece = jk_cell(&table->row, state->columns[DESCRIPTION]);
        if (!*piece || strcmp(piece, JK_EXPORT_NO_PIECE) == 0)
            break;
        JK_TRY(keep_row(state, jk_without_apostrophe(piece), error));
        JK_TRY(jk_table_next(table, error));
    }
    json_error_t fault;
    json_t *description = json_loadb(state->description.items, state->description.count, 0, &fault);
    jk_status status = jk_import_begin(&state->import, description, error);
    json_decref(description);
    return status;
}

static jk_status add_kept_rows(reader *state, jk_error **error)
{
    jk_import *import = &state->import;
    size_t count = import->trace->tracks.count;
    state->by_track = calloc(count + 1, sizeof *state->by_track);
    if (!state->by_track)
        return jk_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (import->columns[i])
            JK_TRY(take_column(state, import->columns[i], &state->by_track[i], error));
    for (size_t row = 0; row < state->times_ns.count; row++) {
        const double *numbers = state->numbers.items + row * state->table.columns;
        for (size_t i = 0; i < count; i++)
            import->values[i] = import->columns[i] ? numbers[state->by_track[i]] : NAN;
        JK_TRY(jk_import_row(import, state->times_ns.items[row], numbers[state->columns[SERIES]],
                             error));
    }
    return JK_OK;
}

static jk_status add_row(reader *state, jk_error **error)
{
    const jk_table *table = &state->table;
    jk_import *import = &state->import;
    double seconds = 0;
    double series = 0;
    int64_t time_ns = 0;
    if (*jk_cell(&table->row, state->columns[DESCRIPTION]) == '{')
        return jk_fail(error, JK_ERROR_INPUT, "Give each as a file of its own.",
                       "%s:%zu: another export begins here", table->name, table->line);
    JK_TRY(jk_table_number(table, state->columns[TIME], &seconds, error));
    if (!read_time(state, seconds, &time_ns))
        return JK_OK;
    JK_TRY(jk_table_number(table, state->columns[SERIES], &series, error));
    for (size_t i = 0; i < import->trace->tracks.count; i++)
        if (import->columns[i])
            JK_TRY(jk_table_number(table, state->by_track[i], &import->values[i], error));
    return jk_import_row(import, time_ns, series, error);
}

static jk_status read_rows(reader *state, jk_input *input, const char *decimal, jk_error **error)
{
    jk_table *table = &state->table;
    JK_TRY(jk_table_open(table, input, decimal, (jk_recogniser){.uses = uses_of}, error));
    if (!table->layout.decimal && table->layout.separator == ',')
        table->layout.decimal = '.';
    for (size_t i = 0; i < table->columns; i++)
        table->headings[i].unit = NULL;
    for (unsigned use = 0; use < USES; use++)
        JK_TRY(take_column(state, own_columns[use], &state->columns[use], error));
    JK_TRY(read_description(state, error));
    JK_TRY(add_kept_rows(state, error));
    while (!table->ended) {
        JK_TRY(add_row(state, error));
        JK_TRY(jk_table_next(table, error));
    }
    jk_warn_skipped(state->import.trace, table->name, state->skipped);
    return jk_import_finish(&state->import, error);
}

static jk_status read_own_csv(jk_input *input, const jk_read_options *options, jk_trace *trace,
                              jk_error **error)
{
    /* Whoever names columns wants those, and not what the description says. */
    if (options->columns && *options->columns)
        return jk_format_csv.read(input, options, trace, error);
    reader state = {.import = {.name = jk_input_name(input), .trace = trace}};
    jk_status status = read_rows(&state, input, options->decimal, error);
    jk_table_close(&state.table);
    jk_import_free(&state.import);
    free(state.by_track);
    free(state.description.items);
    free(state.times_ns.items);
    free(state.numbers.items);
    return status;
}

const jk_format_ops jk_format_own_csv = {
    .name = "joulekit-csv", .recognises = recognises, .read = read_own_csv};
