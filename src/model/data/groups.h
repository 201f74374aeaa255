/* Rows sorted into groups. */
#pragma once

#include "model/data/samples.h"
#include "model/numeric/pool.h"

typedef enum jk_grouping {
    JK_BY_NOTHING,
    JK_BY_WORKLOAD,  /* in the order that the table first names them */
    JK_BY_FREQUENCY, /* rising */
    JK_BY_SETTING    /* the core's clock, then the memory's */
} jk_grouping;

typedef struct jk_groups {
    size_t count;
    size_t *of;     /* the group of each of the rows, by its place among them */
    size_t *rows;   /* group after group, and in their old order within one */
    size_t *starts; /* in `rows`; count + 1 of them */
} jk_groups;

/* False without memory. */
bool jk_group_rows(jk_groups *groups, const jk_samples *samples, const jk_indexes *rows,
                   jk_grouping by, jk_pool *pool);

/* Fills in the rest from `count` and `of`. False without memory. */
bool jk_gather_groups(jk_groups *groups, const jk_indexes *rows, jk_pool *pool);

/* What is left out in turn: workloads, dealt into `most` folds if there are more; or with one
 * workload, five consecutive blocks of each clock setting. */
bool jk_fold_rows(jk_groups *folds, const jk_samples *samples, const jk_indexes *rows, size_t most,
                  jk_pool *pool);

/* The rows outside a group. `others` must have room for all. */
void jk_rows_outside(const jk_groups *groups, const jk_indexes *rows, size_t group,
                     jk_indexes *others);

static inline jk_indexes jk_group(const jk_groups *groups, size_t group)
{
    return (jk_indexes){.items = groups->rows + groups->starts[group],
                        .count = groups->starts[group + 1] - groups->starts[group]};
}

/* Its first row, which stands for what they share. */
static inline const jk_row *jk_group_row(const jk_groups *groups, const jk_samples *samples,
                                         size_t group)
{
    return &samples->rows.items[groups->rows[groups->starts[group]]];
}
