/* What the writers of models, fittings, predictions and clusters share. */
#pragma once

#include "model/data/counters.h"
#include "model/output/outlet.h"
#include "model/power/file.h"
#include "model/power/scores.h"
#include "report/document.h"

/* describe.c */

void jk_describe_columns(jk_outlet *out, const jk_taken *columns);
void jk_describe_model(jk_outlet *out, const jk_model *model);

/* `intervals` may be NULL. */
void jk_describe_coefficients(jk_outlet *out, const jk_model *model, const jk_range *intervals);

/* errors.c */

typedef struct jk_named_scores {
    const char *name;
    const jk_scores *scores;
} jk_named_scores;

/* A row for each, and then the errors by workload and by frequency. */
void jk_describe_errors(jk_outlet *out, const jk_named_scores *all, size_t count);
void jk_describe_breakdowns(jk_outlet *out, const jk_named_scores *all, size_t count);

/* For a page: a card, and a plot of predicted against measured power. */
void jk_page_error_card(jk_page *page, jk_named_scores named);
void jk_page_agreement(jk_page *page, jk_named_scores named);

/* These give NULL without memory. */
json_t *jk_errors_to_json(const jk_model_errors *errors);
json_t *jk_scores_to_json(const jk_scores *scores);
json_t *jk_screening_to_json(const jk_screening *screening);
