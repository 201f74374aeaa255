#include "base/error.h"
#include "base/text.h"
#include "model/fit/train.h"
#include "model/numeric/regression.h"

jk_grouping jk_recipe_parts(jk_recipe recipe)
{
    return recipe.kind == JK_MODEL_PER_FREQUENCY ? JK_BY_SETTING : JK_BY_NOTHING;
}

double *jk_weigh_rows(const jk_samples *samples, jk_recipe recipe, const jk_indexes *rows,
                      jk_pool *pool)
{
    double *weights = NULL, *sizes = NULL;
    if (!JK_TAKE(pool, weights, rows->count) || !JK_TAKE(pool, sizes, samples->workloads.count))
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        sizes[samples->rows.items[rows->items[i]].workload]++;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_row *row = &samples->rows.items[rows->items[i]];
        weights[i] = recipe.weighting == JK_WEIGH_ROWS ? 1 : 1 / sizes[row->workload];
        if (recipe.weighting == JK_WEIGH_RELATIVE)
            weights[i] /= row->power_w * row->power_w;
        if (recipe.kind == JK_MODEL_UNIFIED && row->state.mhz != recipe.anchor_mhz)
            weights[i] = 0;
    }
    return weights;
}

void jk_row_terms(const jk_job *job, const jk_model *model, const jk_set *set, size_t row,
                  jk_operating_point *point, double *terms)
{
    double values[JK_MOST_COUNTERS];
    for (size_t j = 0; j < model->counter_count; j++)
        values[j] =
            jk_samples_cell(job->samples, row, job->counters.columns.items[set->members[j]]);
    jk_model_operate(model, &job->samples->rows.items[row].state, point);
    jk_model_terms(model, point, values, terms);
}

static jk_status too_few_rows(const jk_job *job, const jk_model *model, const jk_coefficients *fit,
                              jk_error **error)
{
    char where[64] = "";
    double mhz = model->kind == JK_MODEL_UNIFIED ? model->anchor.mhz : fit->mhz;
    if (!isnan(mhz))
        jk_format(where, sizeof where, " at %g MHz", mhz);
    return jk_fail(error, JK_ERROR_INPUT,
                   *where
                       ? "Use fewer counters, or --kind physical, which has one fit for all clocks."
                       : "Use fewer counters, or more rows.",
                   "%s: too few rows: %zu%s cannot give %zu coefficients", job->samples->table.name,
                   fit->rows, where, model->term_count);
}

static jk_status fit_part(jk_model *model, const jk_job *job, const jk_trial *trial,
                          jk_indexes rows, jk_coefficients *fit, jk_pool *pool, jk_error **error)
{
    size_t p = model->term_count;
    double *x = NULL, *y = NULL, *weights = jk_weigh_rows(job->samples, trial->recipe, &rows, pool);
    if (!weights || !JK_TAKE(pool, x, rows.count * p) || !JK_TAKE(pool, y, rows.count) ||
        !JK_TAKE(&model->pool, fit->values, p) || !JK_TAKE(&model->pool, fit->sizes, p))
        return jk_fail_memory(error);
    for (size_t i = 0; i < rows.count; i++) {
        jk_samples_prefetch(job->samples, &rows, i);
        if (weights[i] == 0)
            continue;
        jk_operating_point point;
        double *terms = x + fit->rows * p;
        jk_row_terms(job, model, &trial->set, rows.items[i], &point, terms);
        for (size_t j = 0; j < p; j++)
            fit->sizes[j] += terms[j] * terms[j];
        fit->mean_w += y[fit->rows] = job->samples->rows.items[rows.items[i]].power_w;
        weights[fit->rows++] = weights[i];
    }
    if (fit->rows <= p)
        return too_few_rows(job, model, fit, error);
    fit->mean_w /= (double)fit->rows;
    for (size_t j = 0; j < p; j++)
        fit->sizes[j] = sqrt(fit->sizes[j] / (double)fit->rows);
    jk_regression problem = {fit->rows, p, x, y, weights, model->kind == JK_MODEL_PHYSICAL};
    return jk_regress(&problem, &(jk_solution){.coefficients = fit->values}, error);
}

jk_status jk_fit_coefficients(jk_model *model, const jk_job *job, const jk_trial *trial,
                              const jk_indexes *rows, jk_error **error)
{
    jk_pool pool = {0};
    jk_groups parts;
    jk_grouping by = jk_recipe_parts(trial->recipe);
    jk_status status = jk_group_rows(&parts, job->samples, rows, by, &pool) &&
                               JK_TAKE(&model->pool, model->fits, parts.count)
                           ? JK_OK
                           : jk_fail_memory(error);
    for (model->fit_count = 0; status == JK_OK && model->fit_count < parts.count;) {
        size_t part = model->fit_count++;
        const jk_state *state = &jk_group_row(&parts, job->samples, part)->state;
        jk_coefficients *fit = &model->fits[part];
        fit->mhz = by == JK_BY_SETTING ? state->mhz : NAN;
        fit->memory_mhz = by == JK_BY_SETTING ? state->memory_mhz : NAN;
        jk_pool scratch = {0};
        status = fit_part(model, job, trial, jk_group(&parts, part), fit, &scratch, error);
        jk_pool_free(&scratch);
    }
    jk_pool_free(&pool);
    return status;
}
