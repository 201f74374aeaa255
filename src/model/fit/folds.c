#include "model/fit/folds.h"

#include "base/thread.h"

enum {
    /* Each holds its own copy of the rows' terms, so this bounds the memory. */
    AT_ONCE = 8
};

typedef struct batch {
    const jk_refitting *task;
    size_t first;
    jk_status statuses[AT_ONCE];
    jk_model *models[AT_ONCE];
} batch;

static void refit(void *context, size_t place)
{
    batch *own = context;
    const jk_refitting *task = own->task;
    jk_indexes others = {.items = malloc((task->rows->count + 1) * sizeof *others.items)};
    own->statuses[place] = JK_ERROR_MEMORY;
    if (!others.items)
        return;
    jk_rows_outside(task->folds, task->rows, own->first + place, &others);
    own->statuses[place] = task->fit(task->context, &others, &own->models[place]);
    free(others.items);
}

bool jk_refit_folds(const jk_refitting *task)
{
    bool room = true;
    for (size_t first = 0; room && first < task->folds->count; first += AT_ONCE) {
        size_t left = task->folds->count - first, count = left < AT_ONCE ? left : AT_ONCE;
        batch own = {task, .first = first};
        jk_run_parts(refit, &own, count);
        for (size_t i = 0; i < count; i++) {
            room &= own.statuses[i] != JK_ERROR_MEMORY;
            task->take(task->context, first + i, own.statuses[i] == JK_OK ? own.models[i] : NULL);
            jk_model_free(own.models[i]);
        }
    }
    return room;
}
