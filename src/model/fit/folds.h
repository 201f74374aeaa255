/* Fitting again without each fold, side by side. */
#pragma once

#include "model/fit/train.h"

typedef struct jk_refitting {
    const jk_groups *folds;
    const jk_indexes *rows; /* that the folds divide */
    /* Runs on any thread, so it changes nothing that is shared. Its model is freed afterwards, even
     * after a failure. */
    jk_status (*fit)(const void *context, const jk_indexes *others, jk_model **model);
    /* Runs on the caller's thread, in the order of the folds, so that nothing depends on how many
     * cores there are. The model is NULL where the fit failed. */
    void (*take)(void *context, size_t fold, const jk_model *model);
    void *context;
} jk_refitting;

/* False without memory. */
bool jk_refit_folds(const jk_refitting *task);
