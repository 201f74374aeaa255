#include "model/power/model.h"

const jk_words jk_model_kinds = JK_WORDS("auto", "per-frequency", "unified", "physical");
const jk_words jk_model_forms = JK_WORDS("", "SLR", "MLR", "MLR+I", "QMLR", "QMLR+I");
const jk_words jk_counts_words = JK_WORDS("per-second", "per-cycle", "per-row");
const jk_words jk_factors = JK_WORDS("1", "T", "V^2", "V^4", "V^6", "V^2 dT", "V^2 f", "m");
const jk_words jk_voltage_sources = JK_WORDS("none", "measured", "table", "learnt");

double jk_voltage_at(const jk_voltage_curve *curve, double mhz)
{
    const jk_voltage_point *from = curve->points;
    if (curve->count == 0)
        return NAN;
    if (curve->count == 1 || mhz <= from->mhz)
        return from->volts;
    for (size_t lines = curve->count - 1; lines > 1; lines -= lines / 2)
        from += from[lines / 2].mhz < mhz ? lines / 2 : 0;
    return from->volts +
           (from[1].volts - from->volts) * (mhz - from->mhz) / (from[1].mhz - from->mhz);
}

/* A clock that never changed in training need not be told. */
static double clock_of(const jk_model *model, jk_use use, double mhz)
{
    return model->needs[use] ? mhz : model->ranges[use].low;
}

static double volts_of(const jk_model *model, double volts, double mhz)
{
    if (model->voltage_source == JK_VOLTAGE_NONE)
        return 1;
    bool read = model->voltage_source == JK_VOLTAGE_MEASURED && volts > 0;
    return read ? volts : jk_voltage_at(&model->voltage, mhz);
}

void jk_model_operate(const jk_model *model, const jk_state *state, jk_operating_point *point)
{
    bool clocked = model->columns[JK_USE_FREQUENCY].name != NULL;
    point->mhz =
        clocked && state->mhz > 0 ? state->mhz : clock_of(model, JK_USE_FREQUENCY, state->mhz);
    point->memory_mhz = clock_of(model, JK_USE_MEMORY_FREQUENCY, state->memory_mhz);
    double f = clocked ? point->mhz : 1;
    double v = volts_of(model, state->volts, f), v2 = v * v;
    double warmer = state->celsius - model->reference_c;
    double *factors = point->factors;
    factors[JK_FACTOR_ONE] = 1;
    factors[JK_FACTOR_T] = state->celsius;
    factors[JK_FACTOR_V2] = v2;
    factors[JK_FACTOR_V4] = v2 * v2;
    factors[JK_FACTOR_V6] = v2 * v2 * v2;
    factors[JK_FACTOR_V2_T] = v2 * warmer;
    factors[JK_FACTOR_V2_F] = v2 * f;
    factors[JK_FACTOR_M] = point->memory_mhz;

    /* Where one fit serves all clocks, rates become events per cycle, or rates at the anchor. */
    double per_second = model->kind == JK_MODEL_PHYSICAL ? 1 / f : 1;
    point->scale = 1;
    point->offset = 0;
    if (model->kind == JK_MODEL_UNIFIED) {
        const jk_anchor *anchor = &model->anchor;
        double voltage = v2 / (anchor->volts * anchor->volts);
        double leakage = anchor->static_w_per_c != 0 ? anchor->static_w_per_c * warmer : 0;
        per_second = anchor->mhz / f;
        point->scale = voltage / per_second;
        point->offset = (anchor->static_w + leakage) * voltage - anchor->static_w * point->scale;
    }
    point->inputs[JK_COUNTS_PER_CYCLE] = 1;
    point->inputs[JK_COUNTS_PER_SECOND] = per_second;
    point->inputs[JK_COUNTS_PER_ROW] =
        model->needs[JK_USE_DURATION] ? per_second / state->duration_s : per_second;
}

/* The first fit at or above `mhz`, or the last. */
static const jk_coefficients *first_from(const jk_model *model, double mhz)
{
    const jk_coefficients *fit = model->fits;
    for (size_t count = model->fit_count; count > 1; count -= count / 2)
        fit += fit[count / 2 - 1].mhz < mhz ? count / 2 : 0;
    return fit;
}

const jk_coefficients *jk_model_fit_at(const jk_model *model, const jk_operating_point *point)
{
    const jk_coefficients *best = first_from(model, point->mhz);
    if (best > model->fits && fabs(best[-1].mhz - point->mhz) < fabs(best->mhz - point->mhz))
        best--;
    if (!model->needs[JK_USE_MEMORY_FREQUENCY])
        return best;
    best = first_from(model, best->mhz);
    const jk_coefficients *last = model->fits + model->fit_count - 1;
    while (best < last && !(best[1].mhz > best->mhz) &&
           fabs(best[1].memory_mhz - point->memory_mhz) <
               fabs(best->memory_mhz - point->memory_mhz))
        best++;
    return best;
}

static inline double term_value(const jk_model *model, const jk_operating_point *point,
                                const double *values, jk_term term)
{
    double value = point->factors[term.factor];
    for (size_t i = 0; i < 2 && term.counters[i] != JK_NO_COUNTER; i++)
        value *= values[term.counters[i]] * point->inputs[model->counters[term.counters[i]].counts];
    return value;
}

void jk_model_terms(const jk_model *model, const jk_operating_point *point, const double *values,
                    double *terms)
{
    for (size_t i = 0; i < model->term_count; i++)
        terms[i] = term_value(model, point, values, model->terms[i]);
}

double jk_model_power_at(const jk_model *model, const jk_state *state, const double *values)
{
    if ((model->needs[JK_USE_FREQUENCY] && isnan(state->mhz)) ||
        (model->needs[JK_USE_MEMORY_FREQUENCY] && isnan(state->memory_mhz)))
        return NAN;
    jk_operating_point point;
    jk_model_operate(model, state, &point);
    const double *coefficients = jk_model_fit_at(model, &point)->values;
    double sum = 0;
    for (size_t i = 0; i < model->term_count; i++)
        sum += coefficients[i] * term_value(model, &point, values, model->terms[i]);
    double watts = point.scale * sum + point.offset;
    return isfinite(watts) ? watts : NAN;
}

bool jk_model_state_of(const jk_model *model, const jk_model_reading *reading, jk_state *state)
{
    if (!model || !reading || reading->size < sizeof *reading || !reading->counters)
        return false;
    *state =
        (jk_state){reading->frequency_hz > 0 ? reading->frequency_hz * 1e-6 : NAN,
                   reading->memory_frequency_hz > 0 ? reading->memory_frequency_hz * 1e-6 : NAN,
                   reading->voltage_v > 0 ? reading->voltage_v : NAN, reading->temperature_c,
                   reading->duration_s > 0 ? reading->duration_s : NAN};
    return true;
}

/* As one piece the factors stay in registers, which halves its time. */
__attribute__((flatten)) double jk_model_power(const jk_model *model,
                                               const jk_model_reading *reading)
{
    jk_state state;
    return jk_model_state_of(model, reading, &state)
               ? jk_model_power_at(model, &state, reading->counters)
               : NAN;
}

const char *jk_model_counter(const jk_model *model, size_t index)
{
    return model && index < model->counter_count ? model->counters[index].name : NULL;
}

jk_counts jk_model_counts(const jk_model *model, size_t index)
{
    return jk_model_counter(model, index) ? model->counters[index].counts : JK_COUNTS_PER_SECOND;
}

void jk_model_free(jk_model *model)
{
    if (!model)
        return;
    jk_pool_free(&model->pool);
    jk_names_free(&model->names);
    free(model);
}
