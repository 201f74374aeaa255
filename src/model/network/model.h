/* A fitted model from the inside. */
#pragma once

#include "model/network/predictor.h"
#include "report/phrases.h"

/* How a predictor did on one network, by level. NaN where it had no such node. */
typedef struct jk_nn_result {
    const char *network;
    size_t rows;
    size_t extrapolated;
    double mape[JK_NN_LEVELS];
    double factor[JK_NN_LEVELS];       /* 95% of its nodes were off by less; may be infinite */
    double coverage_pct[JK_NN_LEVELS]; /* of a test: nodes inside their interval */
} jk_nn_result;

typedef JK_ARRAY(jk_nn_result) jk_nn_results;
typedef JK_ARRAY(const char *) jk_nn_texts;

struct jk_nn_model {
    jk_trace *notes; /* its strings and warnings */
    jk_nn_predictor predictor;
    jk_nn_truth truth;
    jk_nn_texts networks;
    jk_nn_texts devices;         /* IrEne's files name none */
    double factor[JK_NN_LEVELS]; /* an interval is from energy / factor to energy x factor */
    jk_nn_results left_out;
    jk_nn_results test;
};

/* NULL without memory. */
jk_nn_model *jk_nn_model_new(void);

/* Adds the model's copy of `text`, unless that is NULL or there already. */
void jk_nn_add_text(jk_nn_model *model, jk_nn_texts *texts, const char *text);

/* Warns if the sample did not run on the model's device. */
void jk_nn_check_device(const jk_nn_model *model, const jk_nn_sample *sample, jk_trace *notes);

/* Warns unless the model was fitted to measurements. */
void jk_nn_check_origin(const jk_nn_model *model, jk_trace *notes);

/* Warns unless enough networks were left out. */
void jk_nn_check_intervals(const jk_nn_model *model, jk_trace *notes);

/* Fails, and names the column, unless the table has what the model needs. */
JK_MUST_CHECK jk_status jk_nn_check_features(const jk_nn_model *model, const jk_nn_table *table,
                                             jk_error **error);

/* "simulated; CPU + GPU; times a PUE of 1.2". */
jk_phrase jk_nn_truth_phrase(jk_nn_truth truth);

/* score.c */

/* Scores the rows with `use`, which are of one network. `factors` may be NULL. */
JK_MUST_CHECK jk_status jk_nn_score(const jk_nn_predictor *predictor, const jk_nn_table *table,
                                    const bool *use, const double *factors, jk_nn_result *result,
                                    jk_error **error);

/* Each figure's mean over the networks, but the largest factor and the sum of the counts. */
jk_nn_result jk_nn_summarise(const jk_nn_results *results);

/* leave_out.c */

/* Sets `part` for the rows with `use` that are of that network. */
void jk_nn_select_network(const jk_nn_table *table, const bool *use, const char *network,
                          bool *part);

/* Adds to the model's `left_out` how each network fares in a fit to the others. */
JK_MUST_CHECK jk_status jk_nn_leave_each_out(jk_nn_model *model, const jk_nn_table *table,
                                             const bool *use, const jk_nn_texts *networks,
                                             jk_error **error);

/* model_json.c */

#define JK_NN_MODEL_FORMAT "joulekit-nn"

/* Both are NULL without memory. */
json_t *jk_nn_model_to_json(const jk_nn_model *model);
json_t *jk_nn_errors_to_json(const jk_nn_model *model);

/* {"model": ..., "module": ..., "primitive": ...} */
json_t *jk_nn_levels_to_json(const double *values);
