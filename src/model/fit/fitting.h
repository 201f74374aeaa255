/* A model with all that was learnt in fitting it. */
#pragma once

#include "model/fit/train.h"
#include "model/power/scores.h"

typedef struct jk_compared_form {
    jk_model_form form;
    bool temperature;
    size_t terms; /* 0 if it could not be fitted */
    const char *counters[JK_MOST_COUNTERS];
    size_t counter_count;
    jk_model_errors cv, test;
} jk_compared_form;

typedef struct jk_side {
    const jk_samples *samples;
    jk_indexes rows;
    size_t workloads;
} jk_side;

struct jk_model_fitting {
    jk_trace *notes;
    jk_pool pool;
    jk_samples samples, second; /* the table, and that of the test if it has its own */
    jk_job job;
    jk_side train, test; /* without test data, no rows */
    jk_screening screening;
    jk_trained trained;
    size_t folds;
    jk_scores in_sample, cv, tested;
    size_t test_rows_outside;
    jk_range *intervals; /* for each fit, one for each term; NaN where too few workloads tell */
    double *inflation;   /* each counter's variance inflation factor */
    double max_correlation, mean_correlation; /* between the counters; NaN with one */
    JK_ARRAY(jk_compared_form) compared;
    void (*on_progress)(size_t fits_done, size_t fits, void *context);
    void *context;
    size_t fits_done, fits;
};

static inline const jk_trial *jk_fitting_trial(const jk_model_fitting *fitting)
{
    return &fitting->trained.trials.items[fitting->trained.chosen];
}

/* request.c: reads the files, and sets the job and both sides. */
JK_MUST_CHECK jk_status jk_fitting_prepare(jk_model_fitting *fitting, const char *table,
                                           const jk_model_fit_options *options, jk_error **error);

/* sides.c: the part of that which divides the rows. */
JK_MUST_CHECK jk_status jk_fitting_divide(jk_model_fitting *fitting,
                                          const jk_model_fit_options *options, jk_error **error);

/* diagnose.c: intervals and collinearity, and warnings on the model. */
JK_MUST_CHECK jk_status jk_fitting_diagnose(jk_model_fitting *fitting, jk_error **error);
