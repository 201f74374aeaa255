/* How well a set of counters predicts training workloads that are left out in turn. */
#pragma once

#include "model/fit/train.h"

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

/* The most counters that the rows can give coefficients for. */
size_t jk_scorer_most_counters(const jk_scorer *scorer);

/* Infinite for too many counters, and once memory has run out. */
jk_grade jk_scorer_grade(jk_scorer *scorer, const jk_set *set);
bool jk_scorer_failed(const jk_scorer *scorer);

/* Gram matrices over all the rows, one for each set of coefficients. Their columns are the terms
 * without a counter, then every counter's linear term, then power. */
typedef struct jk_grams {
    size_t parts;
    size_t state_terms;
    size_t order;
    double *values; /* matrix after matrix */
} jk_grams;

/* They live as long as the scorer. NULL without memory. */
const jk_grams *jk_scorer_grams(jk_scorer *scorer);

/* The squared error that the set's linear terms leave in the training rows. Needs the grams. */
double jk_scorer_squares(jk_scorer *scorer, const jk_set *set);
