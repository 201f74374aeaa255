/* From rows to a model. Training sees only the rows that it is given, and makes every choice anew
 * from them, so it can be run on each fold of a cross-validation. */
#pragma once

#include "model/data/counters.h"
#include "model/data/lists.h"
#include "model/power/model.h"

/* Static power at one voltage. */
typedef struct jk_leakage {
    double watts, volts;
    double celsius; /* at which it is `watts`; NaN if not known */
    double watts_per_c;
} jk_leakage;

/* What the user asked for. */
typedef struct jk_job {
    const jk_samples *samples;
    jk_counters counters;
    jk_model_kind kind;
    jk_model_form form;
    bool temperature;
    jk_model_search search; /* JK_SEARCH_DEFAULT: none, the fixed counters are all */
    jk_model_criterion criterion;
    size_t most_counters;
    double min_correlation, max_correlation;
    jk_together together;
    jk_voltage_curve voltages; /* the user's table */
    double anchor_mhz;         /* 0 to choose one */
    jk_leakage leakage;        /* its volts are NaN for those of the anchor */
} jk_job;

typedef enum jk_weighting {
    JK_WEIGH_WORKLOADS, /* each the same, whatever its number of rows */
    JK_WEIGH_ROWS,
    JK_WEIGH_RELATIVE /* as the first, on relative error */
} jk_weighting;

extern const jk_words jk_weightings;

/* One way to do the job. */
typedef struct jk_recipe {
    jk_model_kind kind;
    jk_weighting weighting;
    bool steep;        /* physical: static power as 1, V^2, V^4 and V^6, not V^2 alone */
    bool memory_terms; /* physical: a counter may be a share of the memory's cycles */
    double anchor_mhz;
} jk_recipe;

/* Places among the job's counters. */
typedef struct jk_set {
    size_t count;
    uint16_t members[JK_MOST_COUNTERS];
} jk_set;

typedef struct jk_trial {
    jk_recipe recipe;
    jk_set set;
    double error_pct; /* on the training workloads left out in turn; NaN if nothing was compared */
} jk_trial;

/* Free the model and the trials' items, even after a failure. */
typedef struct jk_trained {
    jk_model *model;
    JK_ARRAY(jk_trial) trials;
    size_t chosen;
} jk_trained;

JK_MUST_CHECK jk_status jk_train(const jk_job *job, const jk_indexes *rows, jk_trained *trained,
                                 jk_error **error);
void jk_trained_free(jk_trained *trained);

/* shape.c */

/* A model with the terms that have no counter, and no coefficients. NULL without memory. */
jk_model *jk_shape_model(const jk_job *job, jk_recipe recipe, const jk_indexes *rows);

/* How many terms the model's form makes of so many counters. */
size_t jk_form_terms(const jk_model *model, size_t counters);

/* Writes those terms, of the counters 0 to count - 1. */
void jk_form_expand(const jk_model *model, size_t counters, jk_term *terms);

/* Adds the counters and their terms to a model that has none. False without memory. */
bool jk_shape_counters(jk_model *model, const jk_job *job, const jk_set *set,
                       const jk_indexes *rows);

/* coefficients.c */

/* The groups of rows that have coefficients of their own. */
jk_grouping jk_recipe_parts(jk_recipe recipe);

/* One for each of the rows, in their order; 0 off a unified model's anchor. NULL without memory. */
double *jk_weigh_rows(const jk_samples *samples, jk_recipe recipe, const jk_indexes *rows,
                      jk_pool *pool);

/* The model's terms in one row. */
void jk_row_terms(const jk_job *job, const jk_model *model, const jk_set *set, size_t row,
                  jk_operating_point *point, double *terms);

/* Sets the model's fits, in place of any that it has. Fails if one has too few rows. */
JK_MUST_CHECK jk_status jk_fit_coefficients(jk_model *model, const jk_job *job,
                                            const jk_trial *trial, const jk_indexes *rows,
                                            jk_error **error);

/* voltage.c */

bool jk_voltages_cover(const jk_voltage_curve *curve, double mhz);

/* The mean voltage at each frequency, or in `most` ranges of them. False without memory. */
bool jk_measure_voltages(jk_voltage_curve *curve, const jk_samples *samples, const jk_indexes *rows,
                         size_t most, jk_pool *pool);

/* Replaces a learnt curve by the one with which the model's terms fit the rows best. False without
 * memory. */
bool jk_learn_voltages(jk_model *model, const jk_job *job, const jk_trial *trial,
                       const jk_indexes *rows);

/* sweeps.c: small tables with a row for each frequency. */

JK_MUST_CHECK jk_status jk_voltages_read(jk_job *job, const char *path, const jk_read_options *read,
                                         jk_pool *pool, jk_error **error);

/* Sets the job's leakage, and its voltages if it has none from elsewhere. */
JK_MUST_CHECK jk_status jk_idle_read(jk_job *job, const jk_indexes *training,
                                     const char *const *paths, const jk_read_options *read,
                                     jk_pool *pool, jk_error **error);
