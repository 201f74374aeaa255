/* A fitting as text and as a page. */
#include "model/output/fitting.h"

#include "base/error.h"
#include "base/text.h"
#include "report/document.h"

const jk_words jk_searches = JK_WORDS("none", "forward", "backward", "exhaustive", "pearson");
const jk_words jk_criteria = JK_WORDS("error", "deviation", "max-correlation", "mean-correlation");

static void describe_side(jk_outlet *out, const char *name, const jk_side *side)
{
    char workloads[48] = "";
    if (side->workloads)
        jk_format(workloads, sizeof workloads, " of %zu workload%s", side->workloads,
                  side->workloads > 1 ? "s" : "");
    if (side->rows.count)
        jk_outlet_fact(out, name, "%zu rows%s in %s", side->rows.count, workloads,
                       side->samples->table.name);
}

static void describe_job(jk_outlet *out, const jk_model_fitting *fitting)
{
    const jk_job *job = &fitting->job;
    describe_side(out, "Training", &fitting->train);
    describe_side(out, "Test", &fitting->test);
    jk_describe_columns(out, fitting->samples.taken);
    size_t candidates = job->counters.columns.count - job->counters.fixed;
    if (job->search == JK_SEARCH_PEARSON)
        jk_outlet_fact(out, "Selection",
                       "pearson among %zu: |r| above %g with power, and below %g with each other",
                       candidates, job->min_correlation, job->max_correlation);
    else if (job->search)
        jk_outlet_fact(out, "Selection", "%s among %zu, by %s", jk_word(&jk_searches, job->search),
                       candidates, jk_word(&jk_criteria, job->criterion));
    jk_describe_model(out, fitting->trained.model);
    if (fitting->train.workloads > fitting->folds)
        jk_outlet_fact(out, "Cross-validation", "the workloads in %zu folds", fitting->folds);
    else
        jk_outlet_fact(out, "Cross-validation", "each of %zu %s left out in turn", fitting->folds,
                       fitting->train.workloads > 1 ? "workloads" : "consecutive blocks");
    jk_outlet_flush(out);
}

static void describe_forms(jk_outlet *out, const jk_model_fitting *fitting)
{
    if (fitting->compared.count == 0)
        return;
    jk_outlet_heading(out, "Mean error of each form");
    jk_outlet_table(out, "Form|Temperature|>Terms|>Cross-validation|>Test|Counters");
    for (size_t i = 0; i < fitting->compared.count; i++) {
        const jk_compared_form *form = &fitting->compared.items[i];
        char list[2048] = "";
        for (size_t j = 0; j < form->counter_count; j++)
            jk_text_append(list, sizeof list, ", ", form->counters[j]);
        jk_outlet_text(out, "%s", jk_word(&jk_model_forms, form->form));
        jk_outlet_text(out, "%s", form->temperature ? "with" : "without");
        jk_outlet_number(out, form->terms ? (double)form->terms : NAN, 6);
        jk_outlet_percent(out, form->cv.mape);
        jk_outlet_percent(out, form->test.mape);
        jk_outlet_text(out, "%s", form->terms ? list : "these rows cannot fit it");
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

static void describe_trials(jk_outlet *out, const jk_model_fitting *fitting)
{
    const jk_trained *trained = &fitting->trained;
    if (trained->trials.count < 2)
        return;
    jk_outlet_heading(out, "Models tried. These errors guided the choice, so they run low");
    jk_outlet_table(out,
                    "Kind|Static power|Memory terms|Weights|>Anchor MHz|>Error|Chosen|Counters");
    for (size_t i = 0; i < trained->trials.count; i++) {
        const jk_trial *trial = &trained->trials.items[i];
        const jk_recipe *recipe = &trial->recipe;
        char list[2048] = "";
        for (size_t j = 0; fitting->job.search && j < trial->set.count; j++)
            jk_text_append(list, sizeof list, ", ",
                           jk_counters_name(&fitting->job.counters, trial->set.members[j]));
        jk_outlet_text(out, "%s", jk_word(&jk_model_kinds, recipe->kind));
        jk_outlet_text(out, "%s",
                       recipe->kind != JK_MODEL_PHYSICAL ? ""
                       : recipe->steep                   ? "1, V^2, V^4, V^6"
                                                         : "V^2");
        jk_outlet_text(out, "%s", recipe->memory_terms ? "yes" : "");
        jk_outlet_text(out, "%s", jk_word(&jk_weightings, recipe->weighting));
        jk_outlet_number(out, recipe->anchor_mhz > 0 ? recipe->anchor_mhz : NAN, 7);
        jk_outlet_percent(out, isfinite(trial->error_pct) ? trial->error_pct : NAN);
        jk_outlet_text(out, "%s", i == trained->chosen ? "yes" : "");
        jk_outlet_text(out, "%s", list);
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

static void describe_counters(jk_outlet *out, const jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    jk_outlet_heading(out, "Counters in training; an inflation above 10 is collinear");
    jk_outlet_table(out, "Counter|>Lowest|>Highest|>Variance inflation");
    for (size_t i = 0; i < model->counter_count; i++) {
        jk_outlet_text(out, "%s", model->counters[i].name);
        jk_outlet_number(out, model->counters[i].range.low, 4);
        jk_outlet_number(out, model->counters[i].range.high, 4);
        jk_outlet_number(out, fitting->inflation[i], 3);
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

/* The most telling comes first, and the training rows' own last. Returns how many there are. */
static size_t list_scores(const jk_model_fitting *fitting, jk_named_scores all[static 3])
{
    size_t count = 0;
    if (fitting->test.rows.count)
        all[count++] = (jk_named_scores){"Test", &fitting->tested};
    all[count++] = (jk_named_scores){"Cross-validation", &fitting->cv};
    all[count++] = (jk_named_scores){"Training", &fitting->in_sample};
    return count;
}

static void describe_results(jk_outlet *out, const jk_model_fitting *fitting)
{
    jk_named_scores all[3];
    size_t count = list_scores(fitting, all);
    jk_describe_errors(out, all, count);
    describe_forms(out, fitting);
    if (out->verbose || fitting->compared.count == 0) {
        jk_describe_breakdowns(out, all, out->verbose ? count - 1 : 1);
        jk_describe_coefficients(out, fitting->trained.model, fitting->intervals);
        describe_counters(out, fitting);
    }
    if (out->verbose)
        describe_trials(out, fitting);
}

jk_status jk_model_fitting_write(const jk_model_fitting *fitting, jk_report_format format,
                                 FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(fitting, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(
            jk_write_document(jk_fitting_to_json(fitting), fitting->notes, stream), stream, error);
    jk_outlet out = {stream, .verbose = format == JK_REPORT_VERBOSE_TEXT};
    describe_job(&out, fitting);
    describe_results(&out, fitting);
    jk_outlet_warnings(&out, fitting->notes);
    return jk_finish_report(!out.failed, stream, error);
}

jk_status jk_model_fitting_write_html(const jk_model_fitting *fitting, FILE *stream,
                                      jk_error **error)
{
    JK_TRY(jk_check_report(fitting, JK_REPORT_TEXT, stream, error));
    jk_page page;
    jk_outlet out = {.page = &page, .verbose = true};
    jk_named_scores all[3];
    size_t count = list_scores(fitting, all);
    jk_page_begin(&page, stream, "Power model", fitting->samples.table.name);
    for (size_t i = 0; i < count; i++)
        jk_page_error_card(&page, all[i]);
    jk_outlet_warnings(&out, fitting->notes);
    jk_page_heading(&page, "Predicted against measured power");
    for (size_t i = 0; i < 2; i++)
        jk_page_agreement(&page, all[i]);
    jk_page_heading(&page, "Data and model");
    describe_job(&out, fitting);
    describe_results(&out, fitting);
    return jk_page_end(&page, error);
}
