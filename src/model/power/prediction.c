#include "model/power/prediction.h"

#include <string.h>

#include "base/error.h"
#include "base/sized.h"

static bool describe_rows(jk_model_prediction *made, const jk_binding *binding)
{
    const jk_samples *samples = binding->samples;
    const char *names[JK_MOST_OUTSIDE];
    if (!JK_TAKE(&made->pool, made->about, made->rows))
        return false;
    for (size_t i = 0; i < made->rows; i++) {
        const jk_row *row = &samples->rows.items[i];
        struct jk_predicted_row *about = &made->about[i];
        *about = (struct jk_predicted_row){
            .line = row->line,
            .workload = row->workload == JK_NO_INDEX ? "" : samples->workloads.items[row->workload],
            .measured_w = row->power_w,
            .outside_count = jk_binding_outside(binding, i, names)};
        if (about->outside_count == 0)
            continue;
        if (!JK_TAKE(&made->pool, about->outside, about->outside_count))
            return false;
        memcpy(about->outside, names, about->outside_count * sizeof *names);
    }
    return true;
}

/* A workload's first row has no last sample, so there the plain model stands in. */
static void adapt_to(jk_model_adapter *adapter, const jk_binding *binding, jk_indexes rows,
                     double *power_w, double *last_w)
{
    double values[JK_MOST_COUNTERS], last = NAN;
    jk_model_adapter_reset(adapter);
    for (const size_t *at = rows.items; at < rows.items + rows.count; at++) {
        const jk_row *row = &binding->samples->rows.items[*at];
        jk_binding_values(binding, *at, values);
        power_w[*at] = jk_model_adapt_at(adapter, &row->state, values, row->power_w);
        last_w[*at] = isnan(last) || isnan(power_w[*at]) ? power_w[*at] : last;
        last = isnan(row->power_w) ? last : row->power_w;
    }
}

static bool adapt(jk_model_prediction *made, const jk_binding *binding, const jk_indexes *rows)
{
    const jk_samples *samples = binding->samples;
    jk_model_adapter *adapter = jk_model_adapter_new(binding->model);
    jk_groups workloads;
    double *last_w = NULL;
    bool room = adapter && JK_TAKE(&made->pool, last_w, rows->count) &&
                jk_group_rows(&workloads, samples, rows, JK_BY_WORKLOAD, &made->pool) &&
                jk_score_rows(&made->unadapted, samples, rows, made->power_w, &made->pool);
    for (size_t i = 0; room && i < workloads.count; i++)
        adapt_to(adapter, binding, jk_group(&workloads, i), made->power_w, last_w);
    jk_model_adapter_free(adapter);
    return room && jk_score_rows(&made->last_sample, samples, rows, last_w, &made->pool);
}

static jk_status predict(jk_model_prediction *made, const jk_model *model,
                         const jk_samples *samples, jk_error **error)
{
    jk_binding binding;
    JK_TRY(jk_model_bind(&binding, model, samples, error));
    if (made->adapted)
        JK_TRY(jk_samples_need(samples, JK_USE_POWER, error));
    made->table = jk_names_keep(&made->notes->names, samples->table.name);
    made->origin = model->origin;
    made->rows = samples->rows.count;
    made->measured = jk_samples_have_power(samples);
    memcpy(made->columns, samples->taken, sizeof made->columns);
    jk_indexes rows = {.count = made->rows};
    if (!JK_TAKE(&made->pool, rows.items, rows.count) ||
        !JK_TAKE(&made->pool, made->power_w, rows.count) || !describe_rows(made, &binding))
        return jk_fail_memory(error);
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i] = i;
    jk_binding_predict(&binding, &rows, made->power_w);
    made->outside_rows = jk_binding_warn(&binding, &rows, made->power_w, "rows");
    if (model->origin != JK_ORIGIN_MEASURED)
        jk_trace_warn(made->notes, "the model was trained on %s power",
                      jk_word(&jk_origins, model->origin));
    if ((made->adapted && !adapt(made, &binding, &rows)) ||
        !jk_score_rows(&made->scores, samples, &rows, made->power_w, &made->pool))
        return jk_fail_memory(error);
    made->measured &= made->scores.errors.rows > 0;
    return JK_OK;
}

jk_status jk_model_predict(const jk_model *model, const char *table,
                           const jk_model_predict_options *options,
                           jk_model_prediction **prediction, jk_error **error)
{
    if (!model || !table || !prediction)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_model_predict was given NULL");
    *prediction = NULL;
    jk_model_predict_options own;
    jk_read_options read;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    JK_TRY(jk_sized_copy(&read, sizeof read, own.read, error));
    jk_model_prediction *made = calloc(1, sizeof *made);
    if (made)
        *made = (jk_model_prediction){.notes = jk_trace_new(), .adapted = own.adapt};
    jk_samples samples = {0};
    jk_samples_request request = {table, &read, .expected = model->columns,
                                  .any_power = !own.adapt};
    jk_status status = made && made->notes ? jk_samples_read(&samples, &request, made->notes, error)
                                           : jk_fail_memory(error);
    if (status == JK_OK)
        status = predict(made, model, &samples, error);
    jk_samples_free(&samples);
    if (status == JK_OK)
        *prediction = made;
    else
        jk_model_prediction_free(made);
    return status;
}

void jk_model_prediction_free(jk_model_prediction *prediction)
{
    if (!prediction)
        return;
    jk_trace_free(prediction->notes);
    jk_pool_free(&prediction->pool);
    free(prediction);
}

const double *jk_model_prediction_power(const jk_model_prediction *prediction, size_t *rows)
{
    if (rows)
        *rows = prediction ? prediction->rows : 0;
    return prediction ? prediction->power_w : NULL;
}

const jk_model_errors *jk_model_prediction_errors(const jk_model_prediction *prediction)
{
    return prediction && prediction->measured ? &prediction->scores.errors : NULL;
}
