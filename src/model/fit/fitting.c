/* Training, and finding out how good the result is. */
#include "model/fit/fitting.h"

#include "base/error.h"
#include "base/sized.h"
#include "model/fit/folds.h"
#include "model/power/prediction.h"

enum {
    /* Where each fold makes choices of its own, more workloads than this share folds. */
    MOST_SEARCHED_FOLDS = 64,
    MOST_FOLDS = 1024,
    FORMS = 2 * JK_FORM_QMLR_I
};

static void count_fit(jk_model_fitting *fitting)
{
    if (fitting->on_progress)
        fitting->on_progress(fitting->fits_done++, fitting->fits, fitting->context);
}

static jk_status train(jk_model_fitting *fitting, const jk_job *job, jk_trained *trained,
                       jk_error **error)
{
    count_fit(fitting);
    return jk_train(job, &fitting->train.rows, trained, error);
}

static double *unknown_powers(const jk_samples *samples, jk_pool *pool)
{
    double *power_w = NULL;
    for (size_t i = JK_TAKE(pool, power_w, samples->rows.count) ? samples->rows.count : 0; i-- > 0;)
        power_w[i] = NAN;
    return power_w;
}

/* `outside` is NULL, or gets how many rows lie outside the training range, with a warning. */
static jk_status score_side(const jk_model *model, const jk_side *side, jk_scores *scores,
                            size_t *outside, jk_pool *pool, jk_error **error)
{
    jk_binding binding;
    double *power_w = unknown_powers(side->samples, pool);
    if (!power_w)
        return jk_fail_memory(error);
    JK_TRY(jk_model_bind(&binding, model, side->samples, error));
    jk_binding_predict(&binding, &side->rows, power_w);
    if (outside)
        *outside = jk_binding_warn(&binding, &side->rows, power_w, "test rows");
    return jk_score_rows(scores, side->samples, &side->rows, power_w, pool) ? JK_OK
                                                                            : jk_fail_memory(error);
}

typedef struct validation {
    jk_model_fitting *fitting;
    const jk_job *job;
    const jk_groups *folds;
    double *power_w;
} validation;

static jk_status train_fold(const void *context, const jk_indexes *others, jk_model **model)
{
    const validation *state = context;
    jk_trained trained;
    jk_status status = jk_train(state->job, others, &trained, NULL);
    *model = trained.model;
    free(trained.trials.items);
    return status;
}

static void predict_fold(void *context, size_t fold, const jk_model *model)
{
    validation *state = context;
    jk_binding binding;
    jk_indexes left_out = jk_group(state->folds, fold);
    count_fit(state->fitting);
    if (model && jk_model_bind(&binding, model, state->job->samples, NULL) == JK_OK)
        jk_binding_predict(&binding, &left_out, state->power_w);
}

/* Each fold is predicted by a model whose counters, kind and voltages were chosen without it. A
 * fold that leaves too few rows goes unscored. */
static jk_status cross_validate(jk_model_fitting *fitting, const jk_job *job,
                                const jk_groups *folds, jk_scores *scores, jk_pool *pool,
                                jk_error **error)
{
    const jk_indexes *rows = &fitting->train.rows;
    validation state = {fitting, job, folds, unknown_powers(job->samples, pool)};
    return state.power_w &&
                   jk_refit_folds(&(jk_refitting){folds, rows, train_fold, predict_fold, &state}) &&
                   jk_score_rows(scores, job->samples, rows, state.power_w, pool)
               ? JK_OK
               : jk_fail_memory(error);
}

static jk_status compare_form(jk_model_fitting *fitting, const jk_groups *folds,
                              jk_compared_form *form, jk_error **error)
{
    jk_job job = fitting->job;
    job.form = form->form;
    job.temperature = form->temperature;
    job.leakage.watts_per_c *= form->temperature;
    jk_pool pool = {0};
    jk_trained trained;
    jk_scores cv = {.errors = form->cv}, test = {.errors = form->test};
    jk_status status = train(fitting, &job, &trained, NULL);
    if (status == JK_OK && trained.model->needs[JK_USE_TEMPERATURE] == form->temperature) {
        const jk_set *set = &trained.trials.items[trained.chosen].set;
        form->terms = trained.model->term_count;
        for (; form->counter_count < set->count; form->counter_count++)
            form->counters[form->counter_count] =
                jk_counters_name(&job.counters, set->members[form->counter_count]);
        status = cross_validate(fitting, &job, folds, &cv, &pool, NULL);
        if (status == JK_OK && fitting->test.rows.count)
            status = score_side(trained.model, &fitting->test, &test, NULL, &pool, NULL);
    }
    form->cv = cv.errors;
    form->test = test.errors;
    jk_trained_free(&trained);
    jk_pool_free(&pool);
    return status == JK_ERROR_MEMORY ? jk_fail_memory(error) : JK_OK;
}

static jk_status compare_forms(jk_model_fitting *fitting, const jk_groups *folds, jk_error **error)
{
    const jk_model_errors none = {sizeof none, 0, NAN, NAN, NAN};
    for (unsigned i = 0; i < FORMS; i++) {
        jk_compared_form form = {JK_FORM_SLR + i / 2, i % 2, .cv = none, .test = none};
        if (form.temperature && !jk_samples_have(&fitting->samples, JK_USE_TEMPERATURE))
            continue;
        JK_TRY(compare_form(fitting, folds, &form, error));
        if (!JK_PUSH(fitting->compared, form))
            return jk_fail_memory(error);
    }
    return JK_OK;
}

static bool count_workloads(jk_side *side, jk_pool *pool)
{
    jk_groups workloads = {0};
    bool room = jk_group_rows(&workloads, side->samples, &side->rows, JK_BY_WORKLOAD, pool);
    side->workloads = jk_samples_have(side->samples, JK_USE_WORKLOAD) ? workloads.count : 0;
    return room;
}

static jk_status fit(jk_model_fitting *f, bool compare, jk_error **error)
{
    const jk_job *job = &f->job;
    bool chooses = job->search || (job->kind != JK_MODEL_PER_FREQUENCY && job->anchor_mhz == 0);
    jk_groups folds;
    if (!count_workloads(&f->train, &f->pool) || !count_workloads(&f->test, &f->pool) ||
        !jk_fold_rows(&folds, job->samples, &f->train.rows,
                      chooses ? MOST_SEARCHED_FOLDS : MOST_FOLDS, &f->pool))
        return jk_fail_memory(error);
    size_t forms = jk_samples_have(job->samples, JK_USE_TEMPERATURE) ? FORMS : FORMS / 2;
    f->folds = folds.count;
    f->fits = (folds.count + 1) * (compare ? forms + 1 : 1);
    JK_TRY(train(f, job, &f->trained, error));
    JK_TRY(score_side(f->trained.model, &f->train, &f->in_sample, NULL, &f->pool, error));
    if (f->test.rows.count)
        JK_TRY(score_side(f->trained.model, &f->test, &f->tested, &f->test_rows_outside, &f->pool,
                          error));
    JK_TRY(cross_validate(f, job, &folds, &f->cv, &f->pool, error));
    f->trained.model->cv_mape = f->cv.errors.mape;
    if (compare)
        JK_TRY(compare_forms(f, &folds, error));
    return jk_fitting_diagnose(f, error);
}

jk_status jk_model_fit(const char *table, const jk_model_fit_options *options,
                       jk_model_fitting **fitting, jk_error **error)
{
    if (!table || !fitting)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_model_fit was given NULL");
    *fitting = NULL;
    jk_model_fit_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_model_fitting *made = malloc(sizeof *made);
    if (made)
        *made = (jk_model_fitting){jk_trace_new(), .on_progress = own.on_progress,
                                   .context = own.context};
    jk_status status =
        made && made->notes ? jk_fitting_prepare(made, table, &own, error) : jk_fail_memory(error);
    if (status == JK_OK)
        status = fit(made, own.compare, error);
    if (status == JK_OK)
        *fitting = made;
    else
        jk_model_fitting_free(made);
    return status;
}

void jk_model_fitting_free(jk_model_fitting *fitting)
{
    if (!fitting)
        return;
    jk_trained_free(&fitting->trained);
    free(fitting->compared.items);
    free(fitting->screening.faults.items);
    free(fitting->train.rows.items);
    free(fitting->test.rows.items);
    free(fitting->job.counters.columns.items);
    free(fitting->job.together.holds.items);
    jk_samples_free(&fitting->samples);
    jk_samples_free(&fitting->second);
    jk_pool_free(&fitting->pool);
    jk_trace_free(fitting->notes);
    free(fitting);
}

const jk_model *jk_model_fitting_model(const jk_model_fitting *fitting)
{
    return fitting ? fitting->trained.model : NULL;
}

const jk_model_errors *jk_model_fitting_cv(const jk_model_fitting *fitting)
{
    return fitting ? &fitting->cv.errors : NULL;
}

const jk_model_errors *jk_model_fitting_test(const jk_model_fitting *fitting)
{
    return fitting && fitting->test.rows.count ? &fitting->tested.errors : NULL;
}
