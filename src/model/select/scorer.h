/* How well a set of counters predicts training workloads that are left out in turn. */
#pragma once

#include "model/fit/train.h"

enum {
    JK_GRADED_AT_ONCE = 16
};

typedef struct jk_scorer jk_scorer;

/* Of the absolute percentage errors, with each workload weighing the same. */
typedef struct jk_grade {
    double mean_pct;
    double deviation_pct;
} jk_grade;

/* `model` has no counters yet, and must outlive it. NULL without memory. */
jk_scorer *jk_scorer_new(const jk_job *job, jk_recipe recipe, const jk_model *model,
                         const jk_indexes *rows);
void jk_scorer_free(jk_scorer *scorer);

/* Goes on with other terms or weights, and keeps what it has worked out that still holds. The new
 * model must give each row the operating point that the old one did. False without memory. */
bool jk_scorer_take_recipe(jk_scorer *scorer, jk_recipe recipe, const jk_model *model);

/* The most counters that the rows can give coefficients for. */
size_t jk_scorer_most_counters(const jk_scorer *scorer);

/* Grades 1 to JK_GRADED_AT_ONCE sets of one size, in one pass over the rows. A grade is infinite
 * for too many counters, and once memory has run out. */
void jk_scorer_grade(jk_scorer *scorer, const jk_set *sets, size_t count, jk_grade *grades);
bool jk_scorer_failed(const jk_scorer *scorer);

/* Gram matrices over all the rows, one for each set of coefficients. Their columns are the terms
 * without a counter, then every counter's linear term, then power. */
typedef struct jk_grams {
    size_t parts;
    size_t state_terms;
    size_t order;
    double *values; /* matrix after matrix */
} jk_grams;

/* They live until the scorer's recipe changes. NULL without memory. */
const jk_grams *jk_scorer_grams(jk_scorer *scorer);

/* The squared error that the set's linear terms leave in the training rows. Needs the grams. */
double jk_scorer_squares(jk_scorer *scorer, const jk_set *set);
