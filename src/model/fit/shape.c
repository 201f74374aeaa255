/* All of a model but its coefficients. */
#include <string.h>

#include "model/fit/train.h"

const jk_words jk_weightings = JK_WORDS("workloads", "rows", "relative");

enum {
    MOST_STATE_TERMS = JK_FACTORS,
    MOST_VOLTAGES = 64 /* clocks that were measured, not set, may all differ */
};

static void widen(jk_range *range, double value)
{
    range->low = isnan(range->low) || value < range->low ? value : range->low;
    range->high = isnan(range->high) || value > range->high ? value : range->high;
}

static bool varies(const jk_model *model, jk_use use)
{
    return model->ranges[use].high > model->ranges[use].low;
}

static void take_columns(jk_model *model, const jk_samples *samples, const jk_indexes *rows)
{
    for (jk_use use = 0; use < JK_USES; use++) {
        model->columns[use] = (jk_taken){jk_names_keep(&model->names, samples->taken[use].name),
                                         jk_names_keep(&model->names, samples->taken[use].unit)};
        model->ranges[use] = (jk_range){NAN, NAN};
    }
    for (size_t i = 0; i < rows->count; i++) {
        const jk_row *row = &samples->rows.items[rows->items[i]];
        widen(&model->ranges[JK_USE_POWER], row->power_w);
        for (jk_use use = JK_USE_FREQUENCY; use <= JK_USE_DURATION; use++)
            widen(&model->ranges[use], jk_state_value(&row->state, use));
    }
}

static bool take_voltages(jk_model *model, const jk_job *job, const jk_indexes *rows)
{
    jk_voltage_curve *curve = &model->voltage;
    if (job->voltages.count) {
        model->voltage_source = JK_VOLTAGE_TABLE;
        curve->count = job->voltages.count;
        return JK_TAKE(&model->pool, curve->points, curve->count) &&
               memcpy(curve->points, job->voltages.points, curve->count * sizeof *curve->points);
    }
    if (!isnan(model->ranges[JK_USE_VOLTAGE].low)) {
        model->voltage_source = JK_VOLTAGE_MEASURED;
        model->needs[JK_USE_VOLTAGE] = !jk_samples_have(job->samples, JK_USE_FREQUENCY);
        return jk_measure_voltages(curve, job->samples, rows, MOST_VOLTAGES, &model->pool);
    }
    if (!varies(model, JK_USE_FREQUENCY))
        return true;
    model->voltage_source = JK_VOLTAGE_LEARNT;
    curve->count = 2;
    if (!JK_TAKE(&model->pool, curve->points, curve->count))
        return false;
    curve->points[0] = (jk_voltage_point){model->ranges[JK_USE_FREQUENCY].low, 1};
    curve->points[1] = (jk_voltage_point){model->ranges[JK_USE_FREQUENCY].high, 1};
    return true;
}

static void take_anchor(jk_model *model, const jk_job *job, double mhz, const jk_indexes *rows)
{
    double sum_c = 0, count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_state *state = &job->samples->rows.items[rows->items[i]].state;
        if (state->mhz == mhz && !isnan(state->celsius)) {
            sum_c += state->celsius;
            count++;
        }
    }
    jk_leakage leakage = job->leakage;
    if (leakage.watts_per_c != 0 && count > 0) {
        model->needs[JK_USE_TEMPERATURE] = true;
        model->reference_c = sum_c / count;
        leakage.watts += leakage.watts_per_c * (model->reference_c - leakage.celsius);
    }
    double volts = jk_voltage_at(&model->voltage, mhz);
    double scale = isnan(leakage.volts) ? 1 : volts * volts / (leakage.volts * leakage.volts);
    model->anchor = (jk_anchor){mhz, volts, scale * leakage.watts,
                                model->needs[JK_USE_TEMPERATURE] ? scale * leakage.watts_per_c : 0};
    model->needs[JK_USE_MEMORY_FREQUENCY] = false;
}

static void add_term(jk_model *model, jk_factor factor, bool wanted)
{
    if (wanted)
        model->terms[model->term_count++] = (jk_term){factor, {JK_NO_COUNTER, JK_NO_COUNTER}};
}

/* A term that the rows could not tell from the first is left out. */
static void add_state_terms(jk_model *model, jk_recipe recipe, bool temperature)
{
    bool physical = recipe.kind == JK_MODEL_PHYSICAL;
    bool warmed =
        temperature && recipe.kind != JK_MODEL_UNIFIED && varies(model, JK_USE_TEMPERATURE);
    add_term(model, JK_FACTOR_ONE, !physical || recipe.steep);
    add_term(model, JK_FACTOR_T, !physical && warmed);
    add_term(model, JK_FACTOR_V2, physical);
    add_term(model, JK_FACTOR_V4, recipe.steep);
    add_term(model, JK_FACTOR_V6, recipe.steep);
    add_term(model, JK_FACTOR_V2_T, physical && warmed);
    add_term(model, JK_FACTOR_V2_F, physical && varies(model, JK_USE_FREQUENCY));
    add_term(model, JK_FACTOR_M, physical && varies(model, JK_USE_MEMORY_FREQUENCY));
    model->needs[JK_USE_TEMPERATURE] |= warmed;
    if (physical && warmed)
        model->reference_c = model->ranges[JK_USE_TEMPERATURE].low;
}

jk_model *jk_shape_model(const jk_job *job, jk_recipe recipe, const jk_indexes *rows)
{
    jk_model *model = malloc(sizeof *model);
    if (!model)
        return NULL;
    *model = (jk_model){.kind = recipe.kind,
                        .form = job->form,
                        .memory_terms = recipe.memory_terms,
                        .origin = job->samples->origin,
                        .reference_c = NAN,
                        .cv_mape = NAN};
    take_columns(model, job->samples, rows);
    model->needs[JK_USE_FREQUENCY] = varies(model, JK_USE_FREQUENCY);
    model->needs[JK_USE_MEMORY_FREQUENCY] = varies(model, JK_USE_MEMORY_FREQUENCY);
    model->needs[JK_USE_DURATION] = jk_counters_timed(&job->counters);
    if (model->names.failed || !JK_TAKE(&model->pool, model->terms, MOST_STATE_TERMS) ||
        (recipe.kind != JK_MODEL_PER_FREQUENCY && !take_voltages(model, job, rows))) {
        jk_model_free(model);
        return NULL;
    }
    if (recipe.kind == JK_MODEL_UNIFIED)
        take_anchor(model, job, recipe.anchor_mhz, rows);
    add_state_terms(model, recipe, job->temperature);
    return model;
}

static bool has_squares(jk_model_form form)
{
    return form == JK_FORM_QMLR || form == JK_FORM_QMLR_I;
}

static bool has_products(jk_model_form form)
{
    return form == JK_FORM_MLR_I || form == JK_FORM_QMLR_I;
}

size_t jk_form_terms(const jk_model *model, size_t counters)
{
    return counters + (has_squares(model->form) ? counters : 0) +
           (model->memory_terms ? counters : 0) +
           (has_products(model->form) ? counters * (counters - 1) / 2 : 0);
}

void jk_form_expand(const jk_model *model, size_t counters, jk_term *terms)
{
    jk_factor factor = model->kind == JK_MODEL_PHYSICAL ? JK_FACTOR_V2_F : JK_FACTOR_ONE;
    for (size_t i = 0; i < counters; i++)
        *terms++ = (jk_term){factor, {(uint16_t)i, JK_NO_COUNTER}};
    for (size_t i = 0; has_squares(model->form) && i < counters; i++)
        *terms++ = (jk_term){factor, {(uint16_t)i, (uint16_t)i}};
    for (size_t i = 0; has_products(model->form) && i < counters; i++)
        for (size_t j = i + 1; j < counters; j++)
            *terms++ = (jk_term){factor, {(uint16_t)i, (uint16_t)j}};
    for (size_t i = 0; model->memory_terms && i < counters; i++)
        *terms++ = (jk_term){JK_FACTOR_M, {(uint16_t)i, JK_NO_COUNTER}};
}

bool jk_shape_counters(jk_model *model, const jk_job *job, const jk_set *set,
                       const jk_indexes *rows)
{
    const jk_term *state_terms = model->terms;
    size_t added = jk_form_terms(model, set->count);
    double *rates = malloc((rows->count + 1) * sizeof *rates);
    bool room = rates && JK_TAKE(&model->pool, model->counters, set->count) &&
                JK_TAKE(&model->pool, model->terms, model->term_count + added);
    bool per_row = false;
    for (size_t j = 0; room && j < set->count; j++) {
        jk_counter *counter = &model->counters[model->counter_count++];
        *counter = (jk_counter){
            jk_names_keep(&model->names, jk_counters_name(&job->counters, set->members[j])),
            jk_counters_counts(&job->counters, set->members[j]),
            {NAN, NAN}};
        per_row |= counter->counts == JK_COUNTS_PER_ROW;
        jk_counters_rates(&job->counters, set->members[j], rows, rates);
        for (size_t i = 0; i < rows->count; i++)
            widen(&counter->range, rates[i]);
    }
    free(rates);
    if (!room)
        return false;
    model->needs[JK_USE_DURATION] &= per_row;
    memcpy(model->terms, state_terms, model->term_count * sizeof *state_terms);
    jk_form_expand(model, set->count, model->terms + model->term_count);
    model->term_count += added;
    return !model->names.failed;
}
