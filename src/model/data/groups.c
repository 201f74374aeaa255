#include "model/data/groups.h"

enum {
    BLOCKS = 5
};

static uint64_t kilohertz(double mhz)
{
    return mhz > 0 && mhz < 4e6 ? (uint64_t)(1e3 * mhz + 0.5) : 0;
}

static uint64_t key_of(const jk_row *row, jk_grouping by)
{
    if (by == JK_BY_NOTHING || by == JK_BY_WORKLOAD)
        return by == JK_BY_WORKLOAD ? row->workload + 1 : 0;
    return kilohertz(row->state.mhz) << 32 |
           (by == JK_BY_SETTING ? kilohertz(row->state.memory_mhz) : 0);
}

static int compare_keys(const void *a, const void *b)
{
    return JK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool jk_gather_groups(jk_groups *groups, const jk_indexes *rows, jk_pool *pool)
{
    if (!JK_TAKE(pool, groups->rows, rows->count) ||
        !JK_TAKE(pool, groups->starts, groups->count + 2))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        groups->starts[groups->of[i] + 2]++;
    for (size_t group = 2; group < groups->count + 2; group++)
        groups->starts[group] += groups->starts[group - 1];
    for (size_t i = 0; i < rows->count; i++)
        groups->rows[groups->starts[groups->of[i] + 1]++] = rows->items[i];
    return true;
}

bool jk_group_rows(jk_groups *groups, const jk_samples *samples, const jk_indexes *rows,
                   jk_grouping by, jk_pool *pool)
{
    JK_ARRAY(uint64_t) keys = {0};
    jk_map places = {0};
    bool room = JK_TAKE(pool, groups->of, rows->count);
    uint64_t before = 0;
    for (size_t i = 0; room && i < rows->count; i++) {
        uint64_t key = key_of(&samples->rows.items[rows->items[i]], by);
        groups->of[i] = i > 0 && key == before ? groups->of[i - 1] : jk_map_get(&places, key);
        before = key;
        if (groups->of[i] == JK_NO_INDEX) {
            groups->of[i] = keys.count;
            room = jk_map_set(&places, key, keys.count) && JK_PUSH(keys, key);
        }
    }
    /* So far they are numbered as they came. */
    size_t *ranks = NULL;
    room = room && JK_TAKE(pool, ranks, keys.count);
    jk_sort(keys.items, keys.count, sizeof *keys.items, compare_keys);
    for (size_t i = 0; room && i < keys.count; i++)
        ranks[jk_map_get(&places, keys.items[i])] = i;
    for (size_t i = 0; room && i < rows->count; i++)
        groups->of[i] = ranks[groups->of[i]];
    groups->count = keys.count;
    free(keys.items);
    jk_map_free(&places);
    return room && jk_gather_groups(groups, rows, pool);
}

/* Blocks of the whole table would leave out whole frequencies, if it is in their order. */
static bool cut_blocks(jk_groups *folds, const jk_samples *samples, const jk_indexes *rows,
                       jk_pool *pool)
{
    jk_groups settings;
    size_t *seen = NULL;
    if (!jk_group_rows(&settings, samples, rows, JK_BY_SETTING, pool) ||
        !JK_TAKE(pool, seen, settings.count))
        return false;
    bool each = true;
    for (size_t i = 0; i < settings.count; i++)
        each &= jk_group(&settings, i).count >= BLOCKS;
    folds->count = rows->count < BLOCKS ? rows->count : BLOCKS;
    for (size_t i = 0; i < rows->count; i++) {
        size_t setting = settings.of[i];
        folds->of[i] = each ? BLOCKS * seen[setting]++ / jk_group(&settings, setting).count
                            : folds->count * i / rows->count;
    }
    return true;
}

bool jk_fold_rows(jk_groups *folds, const jk_samples *samples, const jk_indexes *rows, size_t most,
                  jk_pool *pool)
{
    if (!jk_group_rows(folds, samples, rows, JK_BY_WORKLOAD, pool))
        return false;
    if (folds->count == 1)
        return cut_blocks(folds, samples, rows, pool) && jk_gather_groups(folds, rows, pool);
    if (folds->count <= most)
        return true;
    folds->count = most;
    for (size_t i = 0; i < rows->count; i++)
        folds->of[i] %= most;
    return jk_gather_groups(folds, rows, pool);
}

void jk_rows_outside(const jk_groups *groups, const jk_indexes *rows, size_t group,
                     jk_indexes *others)
{
    others->count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (groups->of[i] != group)
            others->items[others->count++] = rows->items[i];
}
