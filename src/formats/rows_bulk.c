/* The fast way through a long log: its numbers go straight into their arrays. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "formats/rows_reader.h"
#include "table/bulk.h"

enum {
    LEAST_BLOCK_ROWS = 1024,
    MOST_BLOCK_ROWS = 1 << 18,
    MANY_ROWS = 1 << 19
};

bool jk_rows_suit_bulk(const jk_rows *rows)
{
    for (size_t i = 0; i < rows->table.columns; i++)
        if (jk_column_reads(&rows->columns.items[i], JK_QUANTITY_THROTTLE))
            return false;
    return !rows->is_sample && rows->columns.device == JK_NO_INDEX &&
           rows->columns.date == JK_NO_INDEX;
}

/* Faulting in small pages takes nearly as long as parsing what goes into them. */
static void prefer_huge_pages(void *items, size_t size)
{
    size_t before = (uintptr_t)items % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)items - before, before + size, MADV_HUGEPAGE);
}

/* A long log gets room for all that the rest of its file seems to hold, so that it seldom moves. */
static bool make_room(jk_rows *rows, size_t more)
{
    size_t count = rows->times_ns.count;
    size_t wanted = count + more;
    bool grows_large = wanted > rows->times_ns.capacity && count >= MANY_ROWS;
    if (grows_large)
        wanted +=
            (size_t)((double)count * fmin(63, 1.02 / jk_input_part_taken(rows->table.input) - 1));
    for (size_t i = 0; i < rows->table.columns; i++) {
        jk_values *values = &rows->values[i];
        if (rows->columns.items[i].use == JK_COLUMN_UNUSED)
            continue;
        if (!JK_RESERVE(*values, wanted))
            return false;
        if (grows_large)
            prefer_huge_pages(values->items, values->capacity * sizeof(double));
    }
    if (!JK_RESERVE(rows->times_ns, wanted))
        return false;
    if (grows_large)
        prefer_huge_pages(rows->times_ns.items, rows->times_ns.capacity * sizeof(int64_t));
    return true;
}

/* Threads that come to a new page together would each clear one. */
static void touch_next_pages(void *context)
{
    jk_rows *rows = ((jk_rows_reader *)context)->rows;
    size_t row = rows->times_ns.count + MOST_BLOCK_ROWS;
    if (row < rows->times_ns.capacity)
        rows->times_ns.items[row] = 0;
    for (size_t i = 0; i < rows->table.columns; i++)
        if (row < rows->values[i].capacity)
            rows->values[i].items[row] = 0;
}

static void move_row(const jk_rows_reader *state, size_t from, size_t to)
{
    for (size_t i = 0; i < state->rows->table.columns; i++)
        if (state->targets[i])
            state->targets[i][to] = state->targets[i][from];
}

static void take_seconds(void *context, size_t first, size_t end)
{
    jk_rows_reader *state = context;
    const double *seconds = state->seconds.items;
    double scale = state->time_scale;
    int64_t unix_ns = state->rows->stamps.unix_ns;
    int64_t *times_ns = state->rows->times_ns.items + state->rows->times_ns.count;
    for (size_t row = first; row < end; row++) {
        if (jk_stamp_fits(seconds[row] * scale))
            times_ns[row] = jk_stamp_ns(seconds[row] * scale) - unix_ns;
        else
            atomic_store(&state->odd_seconds, true);
    }
}

/* Keeps the rows whose times can be read, which is nearly always all of them. */
static size_t take_times(jk_rows_reader *state, size_t count)
{
    jk_rows *rows = state->rows;
    int64_t *restrict times_ns = rows->times_ns.items + rows->times_ns.count;
    if (rows->stamps.numeric && !atomic_exchange(&state->odd_seconds, false))
        return count;
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        bool taken = !rows->timed;
        times_ns[kept] = 0;
        if (rows->stamps.numeric)
            taken = jk_stamps_take_seconds(
                &rows->stamps, state->seconds.items[row] * state->time_scale, &times_ns[kept]);
        else if (rows->timed)
            taken =
                jk_stamps_take_moment(&rows->stamps, state->moments.items[row], &times_ns[kept]);
        if (!taken)
            jk_skip_line(&state->skipped, rows->table.line + 1 - count + row);
        else if (kept++ < row)
            move_row(state, row, kept - 1);
    }
    return kept;
}

jk_status jk_rows_read_in_bulk(jk_rows_reader *state, jk_error **error)
{
    jk_rows *rows = state->rows;
    const jk_column *columns = rows->columns.items;
    bool dated = rows->stamps.moments.started;
    /* The first row that can be used settles what the times are, and makes the device. */
    if (!state->targets || rows->times_ns.count == 0)
        return JK_OK;
    /* Blocks grow while rows are plain, since little of one is used when they are not. */
    size_t most = LEAST_BLOCK_ROWS + 2 * state->last_run;
    most = most < MOST_BLOCK_ROWS ? most : MOST_BLOCK_ROWS;
    if (!(dated ? JK_RESERVE(state->moments, most) : JK_RESERVE(state->seconds, most)))
        return jk_fail_memory(error);
    jk_bulk into = {.values = state->targets,
                    .text_column = dated ? rows->columns.time : JK_NO_INDEX,
                    .texts = state->moments.items,
                    .most = most,
                    .filled = rows->stamps.numeric ? take_seconds : NULL,
                    .meanwhile = touch_next_pages,
                    .context = state};
    state->last_run = 0;
    for (size_t count = most; count == most; state->last_run += count) {
        if (!make_room(rows, most))
            return jk_fail_memory(error);
        for (size_t i = 0; i < rows->table.columns; i++)
            if (columns[i].use != JK_COLUMN_UNUSED)
                state->targets[i] = rows->values[i].items + rows->values[i].count;
        if (rows->stamps.numeric)
            state->targets[rows->columns.time] = state->seconds.items;
        count = jk_table_take_rows(&rows->table, &into);
        size_t kept = take_times(state, count);
        rows->times_ns.count += kept;
        for (size_t i = 0; i < rows->table.columns; i++)
            rows->values[i].count += columns[i].use != JK_COLUMN_UNUSED ? kept : 0;
    }
    if (rows->stamps.numeric)
        state->targets[rows->columns.time] = NULL;
    return JK_OK;
}
