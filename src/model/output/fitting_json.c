#include "model/output/fitting.h"
#include "trace/head.h"

static json_t *with_intervals(json_t *document, const jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    const jk_range *interval = fitting->intervals;
    for (size_t i = 0; i < model->fit_count; i++) {
        json_t *intervals = json_array();
        for (size_t j = 0; j < model->term_count; j++, interval++)
            intervals =
                jk_json_append(intervals, isfinite(interval->high)
                                              ? json_pack("[ff]", interval->low, interval->high)
                                              : json_null());
        json_t *fit = json_array_get(json_object_get(document, "fits"), i);
        if (json_object_set_new(fit, "intervals", intervals) != 0) {
            json_decref(document);
            return NULL;
        }
    }
    return document;
}

static json_t *trials_to_json(const jk_model_fitting *fitting)
{
    const jk_trained *trained = &fitting->trained;
    json_t *trials = json_array();
    for (size_t i = 0; i < trained->trials.count; i++) {
        const jk_trial *trial = &trained->trials.items[i];
        const jk_recipe *recipe = &trial->recipe;
        json_t *counters = json_array();
        for (size_t j = 0; j < trial->set.count; j++)
            counters = jk_json_append(
                counters,
                json_string(jk_counters_name(&fitting->job.counters, trial->set.members[j])));
        trials = jk_json_append(
            trials,
            json_pack("{ss ss sb sb so so so sb}", "kind", jk_word(&jk_model_kinds, recipe->kind),
                      "weights", jk_word(&jk_weightings, recipe->weighting), "steep_static",
                      recipe->steep, "memory_terms", recipe->memory_terms, "anchor_mhz",
                      jk_json_number(recipe->anchor_mhz > 0 ? recipe->anchor_mhz : NAN), "counters",
                      counters, "score_pct", jk_json_number(trial->error_pct), "chosen",
                      i == trained->chosen));
    }
    return trials;
}

static json_t *selection_to_json(const jk_job *job)
{
    if (!job->search)
        return json_null();
    json_t *lists[] = {json_array(), json_array()};
    for (size_t i = 0; i < job->counters.columns.count; i++) {
        json_t **list = &lists[i >= job->counters.fixed];
        *list = jk_json_append(*list, json_string(jk_counters_name(&job->counters, i)));
    }
    return json_pack("{ss ss? so so}", "method", jk_word(&jk_searches, job->search), "criterion",
                     job->search == JK_SEARCH_PEARSON ? NULL
                                                      : jk_word(&jk_criteria, job->criterion),
                     "fixed", lists[0], "candidates", lists[1]);
}

static json_t *forms_to_json(const jk_model_fitting *fitting)
{
    json_t *forms = json_array();
    for (size_t i = 0; i < fitting->compared.count; i++) {
        const jk_compared_form *form = &fitting->compared.items[i];
        json_t *counters = json_array();
        for (size_t j = 0; j < form->counter_count; j++)
            counters = jk_json_append(counters, json_string(form->counters[j]));
        forms = jk_json_append(
            forms, json_pack("{ss sb sI so so so}", "form", jk_word(&jk_model_forms, form->form),
                             "temperature", form->temperature, "terms", (json_int_t)form->terms,
                             "counters", counters, "cv",
                             form->cv.rows ? jk_errors_to_json(&form->cv) : json_null(), "test",
                             form->test.rows ? jk_errors_to_json(&form->test) : json_null()));
    }
    return forms;
}

json_t *jk_fitting_to_json(const jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    json_t *collinearity = json_pack("{so so so}", "inflation",
                                     jk_numbers_to_json(fitting->inflation, model->counter_count),
                                     "max_correlation", jk_json_number(fitting->max_correlation),
                                     "mean_correlation", jk_json_number(fitting->mean_correlation));
    json_t *own = json_pack(
        "{so so so sI sI so so so so}", "train", jk_scores_to_json(&fitting->in_sample), "cv",
        jk_scores_to_json(&fitting->cv), "test",
        fitting->test.rows.count ? jk_scores_to_json(&fitting->tested) : json_null(), "folds",
        (json_int_t)fitting->folds, "test_rows_outside", (json_int_t)fitting->test_rows_outside,
        "collinearity", collinearity, "selection", selection_to_json(&fitting->job), "tried",
        trials_to_json(fitting), "forms", forms_to_json(fitting));
    return jk_json_merge(jk_json_merge(with_intervals(jk_model_to_json(model), fitting), own),
                         jk_screening_to_json(&fitting->screening));
}
