/* Scores each network by a fit to the others. The fits run side by side, and share nothing that
 * they change. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/network/model.h"

typedef struct fold {
    jk_nn_result result;
    size_t others; /* the rows that it is fitted to */
    jk_status status;
    jk_error *error;
} fold;

typedef struct task {
    const jk_nn_predictor *whole;
    const jk_nn_table *table;
    const bool *use;
    fold *folds;
} task;

void jk_nn_select_network(const jk_nn_table *table, const bool *use, const char *network,
                          bool *part)
{
    for (size_t i = 0; i < table->trees.count; i++) {
        const jk_nn_tree *tree = &table->trees.items[i];
        bool own = jk_text_equal(tree->sample.network, network);
        for (size_t row = tree->first; row < tree->first + tree->count; row++)
            part[row] = own && use[row];
    }
}

/* Selects the other networks' rows, but for measurements that they share with this one. False
 * without memory. */
static bool select_others(const task *all, fold *own, bool *part)
{
    const jk_nn_row *rows = all->table->rows.items;
    jk_map shared = {0};
    bool allocated = true;
    jk_nn_select_network(all->table, all->use, own->result.network, part);
    for (size_t i = 0; i < all->table->rows.count; i++)
        if (part[i] && rows[i].signature)
            allocated &= jk_map_set(&shared, (uintptr_t)rows[i].signature, i);
    for (size_t i = 0; i < all->table->rows.count; i++) {
        part[i] = all->use[i] && !part[i] &&
                  jk_map_get(&shared, (uintptr_t)rows[i].signature) == JK_NO_INDEX;
        own->others += part[i];
    }
    jk_map_free(&shared);
    return allocated;
}

static jk_status score_fold(const task *all, fold *own, bool *part)
{
    if (!part || !select_others(all, own, part))
        return jk_fail_memory(&own->error);
    if (own->others == 0)
        return JK_OK;
    jk_nn_predictor others = {all->whole->method, .features = all->whole->features};
    jk_status status = jk_nn_train(&others, all->table, part, &own->error);
    jk_nn_select_network(all->table, all->use, own->result.network, part);
    if (status == JK_OK)
        status = jk_nn_score(&others, all->table, part, NULL, &own->result, &own->error);
    free(others.groups.items);
    return status;
}

static void leave_out(void *context, size_t index)
{
    const task *all = context;
    bool *part = calloc(all->table->rows.count + 1, sizeof *part);
    all->folds[index].status = score_fold(all, &all->folds[index], part);
    free(part);
}

jk_status jk_nn_leave_each_out(jk_nn_model *model, const jk_nn_table *table, const bool *use,
                               const jk_nn_texts *networks, jk_error **error)
{
    task all = {&model->predictor, table, use, calloc(networks->count + 1, sizeof(fold))};
    if (!all.folds)
        return jk_fail_memory(error);
    for (size_t i = 0; i < networks->count; i++)
        all.folds[i].result.network = networks->items[i];
    jk_run_parts(leave_out, &all, networks->count);
    jk_status status = JK_OK;
    for (fold *own = all.folds; own < all.folds + networks->count; own++) {
        if (status == JK_OK && own->status != JK_OK)
            status = jk_fail(error, own->status, NULL, "without %s: %s", own->result.network,
                             jk_error_message(own->error));
        if (own->others)
            JK_TRACE_PUSH(model->notes, model->left_out, own->result);
        jk_error_free(own->error);
    }
    free(all.folds);
    return status;
}
