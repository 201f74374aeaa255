/* From the user's options to a job. */
#include "base/error.h"
#include "base/sized.h"
#include "model/fit/fitting.h"
#include "model/select/search.h"

enum {
    USUAL_COUNTERS = 4,        /* what most chips can count at once */
    FEWEST_ROWS_TO_CHOOSE = 10 /* in fewer, some counter fits by chance */
};
#define USUAL_MAX_CORRELATION 0.8

static bool has_any(const char *const *list)
{
    return list && *list;
}

static jk_status check_values(const jk_model_fit_options *o, jk_error **error)
{
    const char *fault = NULL;
    if ((unsigned)o->kind > JK_MODEL_PHYSICAL || (unsigned)o->form > JK_FORM_QMLR_I ||
        (unsigned)o->search > JK_SEARCH_PEARSON ||
        (unsigned)o->criterion > JK_CRITERION_MEAN_CORRELATION)
        fault = "there is no such kind, form, search or criterion";
    else if (o->max_counters > JK_MOST_COUNTERS)
        fault = "a model has 128 counters at most";
    else if (!(o->min_correlation >= 0 && o->min_correlation < 1 && o->max_correlation >= 0 &&
               o->max_correlation <= 1))
        fault = "a threshold of correlation lies between 0 and 1";
    else if (o->min_correlation + o->max_correlation > 0 && o->search != JK_SEARCH_PEARSON)
        fault = "the thresholds of correlation are for --select pearson";
    else if (o->criterion && o->search == JK_SEARCH_PEARSON)
        fault = "--select pearson goes by its two thresholds, not by a criterion";
    else if (!(o->anchor_hz >= 0 && o->static_w >= 0 && isfinite(o->anchor_hz + o->static_w)))
        fault = "the anchor and the static power must be finite, and not negative";
    return fault ? jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s", fault) : JK_OK;
}

/* The options of one of the papers' kinds choose that kind. */
static jk_status take_kind(jk_job *job, const jk_model_fit_options *o, jk_error **error)
{
    bool anchored = o->anchor_hz > 0 || o->static_w > 0 || has_any(o->idle);
    job->kind = o->kind      ? o->kind
                : anchored   ? JK_MODEL_UNIFIED
                : o->compare ? JK_MODEL_PER_FREQUENCY
                : o->form    ? JK_MODEL_PER_FREQUENCY
                             : JK_MODEL_AUTO;
    const char *fault = NULL;
    if (anchored && job->kind != JK_MODEL_UNIFIED)
        fault = "--anchor, --static and --idle are for --kind unified";
    else if (job->kind == JK_MODEL_UNIFIED && (o->static_w > 0) == has_any(o->idle))
        fault = "a unified model needs one of --static and --idle";
    else if (o->static_w > 0 && o->anchor_hz == 0)
        fault = "--static is the power at one voltage, so it needs --anchor";
    return fault ? jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s", fault) : JK_OK;
}

static jk_status take_counters(jk_job *job, const jk_model_fit_options *o, jk_error **error)
{
    jk_counters *counters = &job->counters;
    *counters = (jk_counters){job->samples, .counts = o->table->counts};
    JK_TRY(jk_samples_counters(job->samples, o->counters, &counters->columns, error));
    size_t named = counters->fixed = counters->columns.count;
    bool searched = o->search || o->criterion || has_any(o->candidates) || named == 0 ||
                    (o->max_counters && named > o->max_counters);
    job->search = o->search || !searched ? o->search : JK_SEARCH_FORWARD;
    job->most_counters = o->max_counters ? o->max_counters : USUAL_COUNTERS;
    if (!searched)
        return named <= JK_MOST_COUNTERS
                   ? JK_OK
                   : jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a model has 128 counters at most");
    if (named > job->most_counters && has_any(o->candidates))
        return jk_fail(error, JK_ERROR_ARGUMENT, "Raise --max-counters.",
                       "%zu counters are fixed, but a model may have %zu", named,
                       job->most_counters);
    if (named > job->most_counters) {
        counters->fixed = 0;
        return JK_OK;
    }
    return has_any(o->candidates)
               ? jk_samples_counters(job->samples, o->candidates, &counters->columns, error)
               : jk_samples_all_counters(job->samples, o->table, &counters->columns, error);
}

static jk_status screen(jk_model_fitting *fitting, const jk_model_fit_options *o, jk_error **error)
{
    jk_job *job = &fitting->job;
    const jk_samples *samples = job->samples;
    bool clocked = jk_samples_have(samples, JK_USE_FREQUENCY);
    bool needs[JK_USES] = {
        [JK_USE_POWER] = true,
        [JK_USE_FREQUENCY] = clocked,
        [JK_USE_MEMORY_FREQUENCY] = jk_samples_have(samples, JK_USE_MEMORY_FREQUENCY),
        [JK_USE_VOLTAGE] = jk_samples_have(samples, JK_USE_VOLTAGE) && !clocked,
        [JK_USE_TEMPERATURE] = jk_samples_have(samples, JK_USE_TEMPERATURE) &&
                               (o->temperature || o->compare || job->leakage.watts_per_c != 0),
        [JK_USE_DURATION] = jk_counters_timed(&job->counters)};
    JK_TRY(jk_counters_screen(&job->counters, &fitting->train.rows, needs, &fitting->screening,
                              error));
    if (job->search && fitting->train.rows.count < FEWEST_ROWS_TO_CHOOSE)
        return jk_fail(error, JK_ERROR_INPUT, "Add rows, or name the counters with --counters.",
                       "%s: too few rows: choosing counters needs %d, and there are %zu",
                       samples->table.name, FEWEST_ROWS_TO_CHOOSE, fitting->train.rows.count);
    jk_set fixed = {0};
    for (; fixed.count < job->counters.fixed; fixed.count++)
        fixed.members[fixed.count] = (uint16_t)fixed.count;
    return jk_set_is_readable(job, &fixed)
               ? JK_OK
               : jk_fail(error, JK_ERROR_INPUT, NULL,
                         "%s: no line has all of --counters, so they cannot be read together",
                         o->together);
}

static jk_status check_voltages(const jk_model_fitting *fitting, jk_error **error)
{
    const jk_job *job = &fitting->job;
    const jk_voltage_curve *curve = &job->voltages;
    const jk_indexes *rows = &fitting->train.rows;
    bool known = curve->count > 0;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_state *state = &job->samples->rows.items[rows->items[i]].state;
        known |= state->volts > 0;
        if (curve->count && !jk_voltages_cover(curve, state->mhz))
            return jk_fail(error, JK_ERROR_INPUT, "Add it to the voltage table.",
                           "the voltages run from %g to %g MHz, but %s has %g MHz",
                           curve->points[0].mhz, curve->points[curve->count - 1].mhz,
                           job->samples->table.name, state->mhz);
    }
    return known || job->kind != JK_MODEL_UNIFIED
               ? JK_OK
               : jk_fail(error, JK_ERROR_INPUT,
                         "Give --voltage-table, or use --kind physical, which learns the voltages.",
                         "%s: a unified model needs the voltage", job->samples->table.name);
}

static jk_status read_extras(jk_model_fitting *fitting, const jk_model_fit_options *o,
                             jk_error **error)
{
    jk_job *job = &fitting->job;
    const jk_read_options *read = o->table->read;
    if (o->voltage_table || job->kind == JK_MODEL_UNIFIED)
        JK_TRY(jk_samples_need(job->samples, JK_USE_FREQUENCY, error));
    if (o->temperature)
        JK_TRY(jk_samples_need(job->samples, JK_USE_TEMPERATURE, error));
    if (o->voltage_table)
        JK_TRY(jk_voltages_read(job, o->voltage_table, read, &fitting->pool, error));
    if (has_any(o->idle))
        JK_TRY(jk_idle_read(job, &fitting->train.rows, o->idle, read, &fitting->pool, error));
    if (o->temperature && job->kind == JK_MODEL_UNIFIED && job->leakage.watts_per_c == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "a unified model's temperature term needs --idle at several temperatures");
    return o->together ? jk_together_read(&job->together, o->together, read, job->samples, error)
                       : JK_OK;
}

jk_status jk_fitting_prepare(jk_model_fitting *fitting, const char *table,
                             const jk_model_fit_options *options, jk_error **error)
{
    jk_model_fit_options o = *options;
    jk_model_table_options table_options;
    jk_read_options read;
    JK_TRY(jk_table_options_copy(&table_options, &read, o.table, error));
    o.table = &table_options;
    jk_job *job = &fitting->job;
    *job = (jk_job){.samples = &fitting->samples,
                    .form = o.form ? o.form : JK_FORM_MLR,
                    .temperature = o.temperature,
                    .criterion = o.criterion,
                    .min_correlation = o.min_correlation,
                    .max_correlation =
                        o.max_correlation > 0 ? o.max_correlation : USUAL_MAX_CORRELATION,
                    .anchor_mhz = o.anchor_hz / 1e6,
                    .leakage = {o.static_w, NAN, NAN, 0}};
    JK_TRY(check_values(&o, error));
    JK_TRY(take_kind(job, &o, error));
    jk_samples_request request = {table, &read, .counts = table_options.counts};
    JK_TRY(jk_samples_read(&fitting->samples, &request, fitting->notes, error));
    JK_TRY(jk_samples_need(job->samples, JK_USE_POWER, error));
    JK_TRY(take_counters(job, &o, error));
    JK_TRY(jk_fitting_divide(fitting, &o, error));
    JK_TRY(read_extras(fitting, &o, error));
    JK_TRY(screen(fitting, &o, error));
    if (job->anchor_mhz > 0)
        JK_TRY(jk_samples_frequency(job->samples, &fitting->train.rows, &job->anchor_mhz, error));
    return check_voltages(fitting, error);
}
