/* A table of counters, with the power and the state of the chip in each row. */
#pragma once

#include <math.h>

#include "model/data/roles.h"
#include "table/table.h"
#include "trace/trace.h"

/* What sets the power of the whole chip. NaN is not known. */
typedef struct jk_state {
    double mhz;
    double memory_mhz;
    double volts;
    double celsius;
    double duration_s;
} jk_state;

typedef struct jk_row {
    double power_w;
    jk_state state;
    size_t workload; /* JK_NO_INDEX where its cell is empty */
    size_t line;
} jk_row;

/* Which column had a use. */
typedef struct jk_taken {
    const char *name; /* NULL if none did */
    const char *unit; /* where the column does not say; otherwise NULL */
} jk_taken;

typedef JK_ARRAY(size_t) jk_indexes;

typedef struct jk_samples {
    jk_table table; /* for its name and headings */
    jk_input *input;
    jk_trace *notes; /* the caller's: it takes the warnings and keeps the names */
    size_t columns[JK_USES];
    jk_taken taken[JK_USES];
    size_t misfits, first_misfit; /* rows whose cells do not match the columns; a line */
    size_t origin_column;
    jk_origin origin;
    struct jk_samples_column {
        const char *name; /* its number, in a table without a header */
        jk_use use;
        size_t numbers, words; /* cells of each kind */
    } * about;
    JK_ARRAY(jk_row) rows;
    JK_ARRAY(double) cells;           /* row by row, as they are written; NaN for no number */
    JK_ARRAY(const char *) workloads; /* one, "", where the table names none */
    jk_map workload_indexes;
} jk_samples;

typedef struct jk_samples_request {
    const char *path;
    const jk_read_options *read; /* or NULL */
    const jk_taken *expected;    /* NULL, or for each use the column to take if it is there */
    const char *const *bare;     /* NULL, or "ROLE ROLE..." for each width of a headless table */
    jk_counts counts;
    bool any_power; /* several power columns are no error, and none is taken */
} jk_samples_request;

/* Free the samples even after a failure. */
JK_MUST_CHECK jk_status jk_samples_read(jk_samples *samples, const jk_samples_request *request,
                                        jk_trace *notes, jk_error **error);
void jk_samples_free(jk_samples *samples);

static inline double jk_samples_cell(const jk_samples *samples, size_t row, size_t column)
{
    return samples->cells.items[row * samples->table.columns + column];
}

/* For a loop over the rows of one clock setting, which may lie too far apart for the CPU to
 * foresee: asks for the row that it will come to soon after `place`. */
static inline void jk_samples_prefetch(const jk_samples *samples, const jk_indexes *rows,
                                       size_t place)
{
    enum {
        AHEAD = 12,
        CELLS_PER_LINE = 8,
        MOST_CELLS = 32
    };
    if (place + AHEAD >= rows->count)
        return;
    size_t row = rows->items[place + AHEAD], columns = samples->table.columns;
    __builtin_prefetch(&samples->rows.items[row]);
    __builtin_prefetch(&samples->rows.items[row].workload);
    for (size_t i = 0; i < columns && i < MOST_CELLS; i += CELLS_PER_LINE)
        __builtin_prefetch(&samples->cells.items[row * columns + i]);
}

static inline bool jk_samples_have(const jk_samples *samples, jk_use use)
{
    return samples->columns[use] != JK_NO_INDEX;
}

/* A column of its own, or volts x amps. */
static inline bool jk_samples_have_power(const jk_samples *samples)
{
    return jk_samples_have(samples, JK_USE_POWER) ||
           (jk_samples_have(samples, JK_USE_VOLTAGE) && jk_samples_have(samples, JK_USE_CURRENT));
}

/* columns.c */

JK_MUST_CHECK jk_status jk_samples_find_columns(jk_samples *samples,
                                                const jk_samples_request *request,
                                                jk_error **error);

/* For jk_table_open; the context is the request. */
unsigned jk_samples_recognise(const jk_heading *heading, const void *request);

/* By name or number; JK_NO_INDEX if there is none. */
size_t jk_samples_column(const jk_samples *samples, const char *name);

/* The error for a column that is not there, which lists those that are. */
JK_MUST_CHECK jk_status jk_samples_lack(const jk_samples *samples, const char *name,
                                        jk_error **error);

/* The same for a use that no column has. */
JK_MUST_CHECK jk_status jk_samples_need(const jk_samples *samples, jk_use use, jk_error **error);

/* choice.c: the user's lists. Each adds to `found`, leaving out what is there already. */

JK_MUST_CHECK jk_status jk_samples_columns(const jk_samples *samples, const char *const *names,
                                           jk_indexes *found, jk_error **error);

/* As that, but fails for a column that cannot be a counter. */
JK_MUST_CHECK jk_status jk_samples_counters(const jk_samples *samples, const char *const *names,
                                            jk_indexes *found, jk_error **error);

/* Every column that may be a counter, but for those that the options exclude. */
JK_MUST_CHECK jk_status jk_samples_all_counters(const jk_samples *samples,
                                                const jk_model_table_options *options,
                                                jk_indexes *found, jk_error **error);

/* The rows of the options' workloads and frequencies. */
JK_MUST_CHECK jk_status jk_samples_rows(const jk_samples *samples,
                                        const jk_model_table_options *options, jk_indexes *found,
                                        jk_error **error);

/* Whatever its letter case, unless that is ambiguous; JK_NO_INDEX if there is none. */
size_t jk_samples_workload(const jk_samples *samples, const char *name);

/* The table's frequency within 2% of `mhz`, among `rows`. The error lists them. */
JK_MUST_CHECK jk_status jk_samples_frequency(const jk_samples *samples, const jk_indexes *rows,
                                             double *mhz, jk_error **error);

/* Checks and copies the caller's options, which may be NULL; `read` is then set. */
JK_MUST_CHECK jk_status jk_table_options_copy(jk_model_table_options *ours, jk_read_options *read,
                                              const jk_model_table_options *given,
                                              jk_error **error);
