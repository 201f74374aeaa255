#include "model/data/samples.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "base/text.h"

/* Far beyond any count, yet the product of four such is still a number. */
#define LARGEST_CELL 1e60
/* No chip comes near it, and a clock in Hz or kHz that is taken for MHz goes past it. */
#define FASTEST_MHZ 1e5

static bool means_missing(const char *cell)
{
    return !*cell || *cell == '<' || *cell == '[' || *cell == '#' ||
           jk_text_is_one_of(cell, "nan -nan na n/a null none - inf -inf");
}

static jk_status read_cell(jk_samples *samples, size_t column, double *value, jk_error **error)
{
    const jk_unit *unit = samples->table.headings[column].unit;
    struct jk_samples_column *about = &samples->about[column];
    JK_TRY(jk_table_number(&samples->table, column, value, error));
    *value = fabs(*value) < LARGEST_CELL ? *value / (unit ? unit->scale : 1) : NAN;
    about->numbers += isnan(*value) ? 0 : 1;
    about->words += isnan(*value) && !means_missing(jk_cell(&samples->table.row, column));
    return JK_OK;
}

static bool find_workload(jk_samples *samples, size_t *index)
{
    const char *name = jk_cell(&samples->table.row, samples->columns[JK_USE_WORKLOAD]);
    *index = JK_NO_INDEX;
    if (!*name && jk_samples_have(samples, JK_USE_WORKLOAD))
        return true;
    name = jk_names_keep(&samples->notes->names, jk_without_apostrophe(name));
    *index = jk_map_get(&samples->workload_indexes, (uintptr_t)name);
    if (*index != JK_NO_INDEX)
        return true;
    *index = samples->workloads.count;
    return JK_PUSH(samples->workloads, name) &&
           jk_map_set(&samples->workload_indexes, (uintptr_t)name, *index);
}

static jk_status read_row(jk_samples *samples, jk_error **error)
{
    const jk_table *table = &samples->table;
    bool fits = jk_table_row_fits(table);
    if (!fits && !samples->misfits++)
        samples->first_misfit = table->line;
    jk_row row = {.workload = JK_NO_INDEX, .line = table->line};
    if (!JK_RESERVE(samples->cells, samples->cells.count + table->columns) ||
        (fits && !find_workload(samples, &row.workload)) || !JK_PUSH(samples->rows, row))
        return jk_fail_memory(error);
    for (size_t i = 0; i < table->columns; i++) {
        double *cell = &samples->cells.items[samples->cells.count++];
        *cell = NAN;
        if (fits && samples->about[i].use != JK_USE_WORKLOAD)
            JK_TRY(read_cell(samples, i, cell, error));
    }
    const char *origin = jk_cell(&table->row, samples->origin_column);
    for (jk_origin weaker = samples->origin + 1; weaker <= JK_ORIGIN_SIMULATED; weaker++)
        if (jk_text_is(origin, jk_word(&jk_origins, weaker)))
            samples->origin = weaker;
    return JK_OK;
}

/* Whether the row, if it is the last, is a spreadsheet's sums and not one more of a workload. */
static bool is_summary(const jk_samples *samples)
{
    const char *first = jk_cell(&samples->table.row, 0);
    bool sums =
        jk_text_is_one_of(first, "total totals total: average") || jk_text_is(first, "grand total");
    return sums && samples->rows.count > 0 && jk_samples_workload(samples, first) == JK_NO_INDEX;
}

static jk_status read_rows(jk_samples *samples, jk_error **error)
{
    jk_table *table = &samples->table;
    while (!table->ended) {
        bool summary = is_summary(samples);
        size_t misfits = samples->misfits;
        JK_TRY(read_row(samples, error));
        JK_TRY(jk_table_next(table, error));
        if (summary && table->ended) {
            jk_trace_warn(samples->notes,
                          "%s:%zu: the last row sums up the others, and was left out", table->name,
                          samples->rows.items[--samples->rows.count].line);
            samples->misfits = misfits;
        }
    }
    return JK_OK;
}

static double cell_of(const jk_samples *samples, size_t row, jk_use use)
{
    return jk_samples_have(samples, use) ? jk_samples_cell(samples, row, samples->columns[use])
                                         : NAN;
}

static bool same_cell(const jk_samples *samples, size_t row, jk_use use)
{
    return !jk_samples_have(samples, use) ||
           cell_of(samples, row, use) == cell_of(samples, row - 1, use);
}

/* "time" may be a stamp or how long the row lasted. A stamp rises, at least within one run. */
static bool time_is_duration(const jk_samples *samples)
{
    size_t column = samples->columns[JK_USE_TIME];
    if (column == JK_NO_INDEX || jk_samples_have(samples, JK_USE_DURATION) ||
        !jk_heading_says_only(&samples->table.headings[column], "time t elapsed wall"))
        return false;
    size_t falls = 0, steps_within = 0, rises_within = 0;
    for (size_t i = 1; i < samples->rows.count; i++) {
        double step = cell_of(samples, i, JK_USE_TIME) - cell_of(samples, i - 1, JK_USE_TIME);
        bool within = samples->rows.items[i].workload == samples->rows.items[i - 1].workload &&
                      same_cell(samples, i, JK_USE_FREQUENCY) &&
                      same_cell(samples, i, JK_USE_MEMORY_FREQUENCY);
        falls += step < 0;
        steps_within += within;
        rises_within += within && step > 0;
    }
    return falls > 0 && 4 * rises_within <= 3 * steps_within;
}

/* What to multiply the column's cells by. */
static double settle_unit(jk_samples *samples, jk_use use)
{
    if (!jk_samples_have(samples, use))
        return NAN;
    const jk_unit *unit = samples->table.headings[samples->columns[use]].unit;
    if (unit)
        return unit->scale;
    double largest = 0;
    for (size_t i = 0; i < samples->rows.count; i++)
        largest = fmax(largest, cell_of(samples, i, use));
    samples->taken[use].unit = jk_use_usual_unit(use, largest);
    return jk_unit_find(samples->taken[use].unit)->scale;
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

/* To the kHz, so that one setting is one number whatever its unit. */
static double mhz_of(double hz)
{
    return positive(round(hz / 1e3) / 1e3);
}

static void fill_rows(jk_samples *samples)
{
    double scales[JK_USE_TIME], v[JK_USE_TIME];
    for (jk_use use = 0; use < JK_USE_TIME; use++)
        scales[use] = settle_unit(samples, use);
    for (size_t i = 0; i < samples->rows.count; i++) {
        for (jk_use use = 0; use < JK_USE_TIME; use++)
            v[use] = cell_of(samples, i, use) * scales[use];
        jk_row *row = &samples->rows.items[i];
        row->power_w = positive(jk_samples_have(samples, JK_USE_POWER)
                                    ? v[JK_USE_POWER]
                                    : v[JK_USE_VOLTAGE] * v[JK_USE_CURRENT]);
        row->state = (jk_state){mhz_of(v[JK_USE_FREQUENCY]), mhz_of(v[JK_USE_MEMORY_FREQUENCY]),
                                positive(v[JK_USE_VOLTAGE]), v[JK_USE_TEMPERATURE],
                                positive(v[JK_USE_DURATION])};
    }
}

static jk_status check_clocks(const jk_samples *samples, jk_error **error)
{
    for (size_t i = 0; i < samples->rows.count; i++) {
        const jk_row *row = &samples->rows.items[i];
        bool core = row->state.mhz >= FASTEST_MHZ;
        if (core || row->state.memory_mhz >= FASTEST_MHZ)
            return jk_fail(error, JK_ERROR_INPUT,
                           "Check the column's unit. --column ROLE=NAME:UNIT gives another.",
                           "%s:%zu: no clock runs at the %.6g MHz that '%s' gives",
                           samples->table.name, row->line,
                           core ? row->state.mhz : row->state.memory_mhz,
                           samples->taken[core ? JK_USE_FREQUENCY : JK_USE_MEMORY_FREQUENCY].name);
    }
    return JK_OK;
}

static void forget(jk_samples *samples, jk_use use)
{
    samples->columns[use] = JK_NO_INDEX;
    samples->taken[use] = (jk_taken){0};
}

static void settle_columns(jk_samples *samples, jk_counts counts)
{
    if (counts == JK_COUNTS_PER_ROW && time_is_duration(samples)) {
        samples->columns[JK_USE_DURATION] = samples->columns[JK_USE_TIME];
        samples->taken[JK_USE_DURATION] = samples->taken[JK_USE_TIME];
        samples->about[samples->columns[JK_USE_TIME]].use = JK_USE_DURATION;
        forget(samples, JK_USE_TIME);
    }
    for (jk_use use = JK_USE_FREQUENCY; use < JK_USE_TIME; use++)
        if (jk_samples_have(samples, use) && !samples->about[samples->columns[use]].numbers) {
            jk_trace_warn(samples->notes, "%s: '%s' holds no number, so the %s is not known",
                          samples->table.name, samples->taken[use].name, jk_word(&jk_uses, use));
            forget(samples, use);
        }
    if (jk_samples_have(samples, JK_USE_POWER))
        forget(samples, JK_USE_CURRENT);
}

jk_status jk_samples_read(jk_samples *samples, const jk_samples_request *request, jk_trace *notes,
                          jk_error **error)
{
    *samples = (jk_samples){.notes = notes, .origin_column = JK_NO_INDEX};
    for (jk_use use = 0; use < JK_USES; use++)
        forget(samples, use);
    const jk_read_options *read = request->read ? request->read : &(jk_read_options){0};
    jk_table *table = &samples->table;
    JK_TRY(jk_input_open(request->path, &samples->input, error));
    jk_input_watch(samples->input, read->on_progress, read->context);
    JK_TRY(jk_input_as_text(samples->input, read->encoding, error));
    JK_TRY(jk_table_open(table, samples->input, read->decimal,
                         (jk_recogniser){jk_samples_recognise, .context = request}, error));
    JK_TRY(jk_samples_find_columns(samples, request, error));
    JK_TRY(read_rows(samples, error));
    if (jk_input_is_cut(samples->input))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: the compressed file is cut off",
                       table->name);
    if (samples->rows.count == samples->misfits)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it has no rows%s", table->name,
                       samples->misfits ? " with as many cells as its header" : "");
    if (samples->misfits)
        jk_trace_warn(notes, "%s:%zu: rows with too many cells or too few count as empty: %zu",
                      table->name, samples->first_misfit, samples->misfits);
    settle_columns(samples, request->counts);
    fill_rows(samples);
    return notes->names.failed ? jk_fail_memory(error) : check_clocks(samples, error);
}

void jk_samples_free(jk_samples *samples)
{
    jk_table_close(&samples->table);
    jk_input_close(samples->input);
    free(samples->about);
    free(samples->rows.items);
    free(samples->cells.items);
    free(samples->workloads.items);
    jk_map_free(&samples->workload_indexes);
    *samples = (jk_samples){0};
}
