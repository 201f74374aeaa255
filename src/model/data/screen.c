#include "base/error.h"
#include "base/text.h"
#include "model/data/counters.h"
#include "model/numeric/gram.h"

const jk_words jk_faults = JK_WORDS("empty", "constant", "duplicate", "collinear");

/* A candidate that lacks more of its cells than this would cost too many rows. */
#define MOST_EMPTY_SHARE 0.2
/* Tables keep about six digits. */
#define SAME_WITHIN 1e-10

static bool note(jk_screening *screening, const jk_counters *counters, size_t index, jk_fault fault,
                 const char *twin)
{
    return JK_PUSH(screening->faults,
                   (jk_faulty_counter){jk_counters_name(counters, index), fault, twin});
}

/* Removes those that have a fault that leaves them out. */
static void drop_faulty(jk_counters *counters, const jk_screening *screening)
{
    size_t kept = 0, fixed = 0;
    for (size_t i = 0; i < counters->columns.count; i++) {
        bool faulty = false;
        for (size_t j = 0; j < screening->faults.count; j++) {
            const jk_faulty_counter *known = &screening->faults.items[j];
            faulty |=
                known->name == jk_counters_name(counters, i) && known->fault != JK_FAULT_COLLINEAR;
        }
        fixed += !faulty && i < counters->fixed;
        if (!faulty)
            counters->columns.items[kept++] = counters->columns.items[i];
    }
    counters->columns.count = kept;
    counters->fixed = fixed;
}

static bool find_empty(const jk_counters *counters, const jk_indexes *rows, jk_screening *screening)
{
    for (size_t j = 0; j < counters->columns.count; j++) {
        size_t empty = 0;
        for (size_t i = 0; i < rows->count; i++)
            if (isnan(
                    jk_samples_cell(counters->samples, rows->items[i], counters->columns.items[j])))
                empty++;
        bool useless = j < counters->fixed ? empty == rows->count
                                           : (double)empty > MOST_EMPTY_SHARE * (double)rows->count;
        if (useless && !note(screening, counters, j, JK_FAULT_EMPTY, NULL))
            return false;
    }
    return true;
}

/* The first column that the row lacks; JK_NO_INDEX if it is whole. */
static size_t first_gap(const jk_counters *counters, size_t index, const bool *needs)
{
    const jk_samples *samples = counters->samples;
    const jk_row *row = &samples->rows.items[index];
    const double values[] = {row->power_w,     row->state.mhz,     row->state.memory_mhz,
                             row->state.volts, row->state.celsius, row->state.duration_s};
    for (size_t use = 0; use < JK_LENGTH(values); use++)
        if (needs[use] && isnan(values[use]))
            return samples->columns[jk_samples_have(samples, (jk_use)use) ? use : JK_USE_CURRENT];
    if (row->workload == JK_NO_INDEX && jk_samples_have(samples, JK_USE_WORKLOAD))
        return samples->columns[JK_USE_WORKLOAD];
    for (size_t j = 0; j < counters->columns.count; j++)
        if (isnan(jk_samples_cell(samples, index, counters->columns.items[j])))
            return counters->columns.items[j];
    return JK_NO_INDEX;
}

static bool drop_incomplete(const jk_counters *counters, jk_indexes *rows, const bool *needs,
                            jk_screening *screening, jk_pool *pool)
{
    const jk_samples *samples = counters->samples;
    size_t *gaps = NULL, kept = 0;
    char lines[128] = "", columns[1024] = "", item[JK_HEADING_SIZE + 32];
    if (!JK_TAKE(pool, gaps, samples->table.columns))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        size_t gap = first_gap(counters, rows->items[i], needs);
        if (gap == JK_NO_INDEX) {
            rows->items[kept++] = rows->items[i];
            continue;
        }
        gaps[gap]++;
        jk_format(item, sizeof item, "%zu", samples->rows.items[rows->items[i]].line);
        if (++screening->rows_left_out <= 6)
            jk_text_append(lines, sizeof lines, ", ", screening->rows_left_out < 6 ? item : "...");
    }
    for (size_t i = 0; i < samples->table.columns; i++)
        if (gaps[i])
            jk_text_append(
                columns, sizeof columns, ", ",
                jk_format(item, sizeof item, "%s (%zu)", samples->about[i].name, gaps[i]));
    if (kept < rows->count)
        jk_trace_warn(
            samples->notes,
            "%zu of %zu rows were left out for an empty or impossible cell in %s: line %s",
            rows->count - kept, rows->count, columns, lines);
    rows->count = kept;
    return true;
}

static bool find_dependent(const jk_counters *counters, const jk_indexes *rows,
                           jk_screening *screening, jk_pool *pool)
{
    size_t count = counters->columns.count, order = count + 1;
    double *r = jk_counters_correlate(counters, rows, JK_BY_NOTHING, pool), *shares = NULL;
    jk_gram_solver *solver = jk_gram_solver_new(count);
    bool room = r && solver && JK_TAKE(pool, shares, count);
    if (room)
        jk_gram_own_shares(solver, r, count, shares);
    free(solver);
    /* A few rows make any counter a sum of the others. */
    size_t freedom = rows->count - 1;
    for (size_t j = 0, independent = 0; room && j < count; j++) {
        size_t twin = 0;
        while (twin < j && (r[j * order + twin] < 1 - SAME_WITHIN || freedom < 2))
            twin++;
        if (r[j * order + j] == 0)
            room = note(screening, counters, j, JK_FAULT_CONSTANT, NULL);
        else if (twin < j)
            room =
                note(screening, counters, j, JK_FAULT_DUPLICATE, jk_counters_name(counters, twin));
        else if (shares[j] < SAME_WITHIN && independent + 2 < freedom)
            room = note(screening, counters, j, JK_FAULT_COLLINEAR, NULL);
        independent += shares[j] >= SAME_WITHIN;
    }
    return room;
}

static void warn_of(jk_trace *notes, const jk_screening *screening, jk_fault fault)
{
    static const char *const outcomes[] = {"left out for empty cells", "constant, and left out",
                                           "a duplicate, and left out",
                                           "collinear with those before"};
    char list[1800] = "", item[2 * JK_HEADING_SIZE + 8];
    size_t count = 0;
    for (size_t i = 0; i < screening->faults.count; i++) {
        const jk_faulty_counter *counter = &screening->faults.items[i];
        if (counter->fault != fault)
            continue;
        count++;
        jk_text_append(
            list, sizeof list, ", ",
            counter->twin ? jk_format(item, sizeof item, "%s (of %s)", counter->name, counter->twin)
                          : counter->name);
    }
    if (count)
        jk_trace_warn(notes, "%zu %s %s: %s", count,
                      count == 1 ? "counter is" : "counters are each", outcomes[fault], list);
}

static jk_status fail_for_nothing_left(const jk_counters *counters, size_t rows, jk_error **error)
{
    const jk_trace *notes = counters->samples->notes;
    char causes[1800] = "";
    for (size_t i = 0; i < notes->warnings.count; i++)
        jk_text_append(causes, sizeof causes, "; ", notes->warnings.items[i]);
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: %s%s%s", counters->samples->table.name,
                   rows < 2 ? "too few rows can be used" : "it has no counter that can be used",
                   *causes ? ": " : "", causes);
}

jk_status jk_counters_screen(jk_counters *counters, jk_indexes *rows, const bool *needs,
                             jk_screening *screening, jk_error **error)
{
    jk_pool pool = {0};
    bool room = find_empty(counters, rows, screening);
    drop_faulty(counters, screening);
    room = room && drop_incomplete(counters, rows, needs, screening, &pool) &&
           (rows->count < 2 || find_dependent(counters, rows, screening, &pool));
    drop_faulty(counters, screening);
    jk_pool_free(&pool);
    if (!room)
        return jk_fail_memory(error);
    for (jk_fault fault = 0; fault < JK_FAULTS; fault++)
        warn_of(counters->samples->notes, screening, fault);
    return rows->count < 2 || counters->columns.count == 0
               ? fail_for_nothing_left(counters, rows->count, error)
               : JK_OK;
}
