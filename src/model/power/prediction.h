/* A model applied to the rows of a table. */
#pragma once

#include "model/power/model.h"
#include "model/power/scores.h"

/* Where a model's counters are in a table. */
typedef struct jk_binding {
    const jk_model *model;
    const jk_samples *samples;
    size_t columns[JK_MOST_COUNTERS];
} jk_binding;

/* Fails, naming it, if the table lacks something that the model needs. */
JK_MUST_CHECK jk_status jk_model_bind(jk_binding *binding, const jk_model *model,
                                      const jk_samples *samples, jk_error **error);

void jk_binding_values(const jk_binding *binding, size_t row, double *values);

/* Sets those rows' places in `power_w`. */
void jk_binding_predict(const jk_binding *binding, const jk_indexes *rows, double *power_w);

/* Warns of those rows that got no prediction or lie outside the training range, and returns how
 * many lie outside. `what` is such as "test rows". */
size_t jk_binding_warn(const jk_binding *binding, const jk_indexes *rows, const double *power_w,
                       const char *what);

/* The names of what lies outside in a row; `names` has room for JK_MOST_OUTSIDE. */
enum {
    JK_MOST_OUTSIDE = JK_MOST_COUNTERS + 5
};
size_t jk_binding_outside(const jk_binding *binding, size_t row, const char **names);

struct jk_model_prediction {
    jk_trace *notes;
    jk_pool pool;
    const char *table;
    jk_origin origin; /* of the power that the model was trained on */
    jk_taken columns[JK_USES];
    size_t rows, outside_rows;
    struct jk_predicted_row {
        size_t line;
        const char *workload;
        double measured_w;
        size_t outside_count;
        const char **outside;
    } * about;
    double *power_w;
    bool measured, adapted;
    jk_scores scores;
    jk_scores unadapted, last_sample; /* beside an adapted one */
};
