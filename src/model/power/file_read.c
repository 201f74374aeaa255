/* Trusts nothing in the file: a model that loads can be used. */
#include "base/error.h"
#include "base/text.h"
#include "model/power/file.h"
#include "table/json_file.h"

#define REMEDY "`joulekit model fit -o` writes one."

/* Null and anything else that is no number give NaN. */
static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double number_at(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

static int word_of(const json_t *value, const jk_words *words)
{
    return json_is_string(value) ? jk_word_value(words, json_string_value(value)) : -1;
}

static const char *name_of(jk_model *model, const json_t *value)
{
    return jk_names_keep(&model->names, json_string_value(value));
}

static jk_range range_of(const json_t *pair)
{
    return (jk_range){number_of(json_array_get(pair, 0)), number_of(json_array_get(pair, 1))};
}

static bool read_kind(jk_model *model, const json_t *file)
{
    int kind = word_of(json_object_get(file, "kind"), &jk_model_kinds);
    int form = word_of(json_object_get(file, "form"), &jk_model_forms);
    int origin = word_of(json_object_get(file, "trained_on"), &jk_origins);
    model->kind = (jk_model_kind)kind;
    model->form = (jk_model_form)form;
    model->origin = (jk_origin)origin;
    model->cv_mape = number_at(file, "cv_mape");
    model->reference_c = number_at(file, "reference_temperature_c");
    return kind > JK_MODEL_AUTO && form > JK_FORM_DEFAULT && origin >= 0;
}

static bool read_columns(jk_model *model, const json_t *file)
{
    const json_t *columns = json_object_get(file, "columns");
    for (jk_use use = 0; use < JK_USES; use++) {
        const json_t *column = json_object_get(columns, jk_word(&jk_uses, use));
        jk_taken *taken = &model->columns[use];
        *taken = (jk_taken){name_of(model, json_object_get(column, "name")),
                            name_of(model, json_object_get(column, "unit"))};
        const jk_unit *unit = taken->unit ? jk_unit_find(taken->unit) : NULL;
        if (taken->unit && (!unit || unit->quantity != jk_use_quantity(use)))
            return false;
    }
    return json_is_object(columns);
}

static bool read_needs(jk_model *model, const json_t *file)
{
    const json_t *needs = json_object_get(file, "needs");
    for (size_t i = 0; i < json_array_size(needs); i++) {
        int use = word_of(json_array_get(needs, i), &jk_uses);
        if (use < JK_USE_FREQUENCY || use > JK_USE_DURATION || !model->columns[use].name)
            return false;
        model->needs[use] = true;
    }
    return json_is_array(needs);
}

static bool read_counters(jk_model *model, const json_t *file)
{
    const json_t *names = json_object_get(file, "counters");
    model->counter_count = json_array_size(names);
    if (!model->counter_count || model->counter_count > JK_MOST_COUNTERS ||
        !JK_TAKE(&model->pool, model->counters, model->counter_count))
        return false;
    for (size_t i = 0; i < model->counter_count; i++) {
        int counts = word_of(json_array_get(json_object_get(file, "counts"), i), &jk_counts_words);
        model->counters[i].name = name_of(model, json_array_get(names, i));
        model->counters[i].counts = (jk_counts)counts;
        if (counts < 0 || !model->counters[i].name)
            return false;
    }
    return true;
}

static bool read_ranges(jk_model *model, const json_t *file)
{
    static const char *const keys[] = {"power_w", "frequency_mhz", "memory_frequency_mhz",
                                       "voltage_v", "temperature_c"};
    const json_t *ranges = json_object_get(file, "ranges");
    bool valid = true;
    for (size_t use = 0; use < JK_LENGTH(keys); use++) {
        jk_range range = model->ranges[use] = range_of(json_object_get(ranges, keys[use]));
        bool needed = use == JK_USE_POWER || (use == JK_USE_FREQUENCY && model->columns[use].name);
        valid &= range.low <= range.high || (isnan(range.low) && !needed);
    }
    for (size_t i = 0; i < model->counter_count; i++) {
        jk_range *range = &model->counters[i].range;
        *range = range_of(json_array_get(json_object_get(ranges, "counters"), i));
        valid &= range->low <= range->high;
    }
    return valid;
}

static bool read_voltage(jk_model *model, const json_t *file)
{
    const json_t *voltage = json_object_get(file, "voltage");
    const json_t *points = json_object_get(voltage, "curve");
    int source = word_of(json_object_get(voltage, "source"), &jk_voltage_sources);
    jk_voltage_curve *curve = &model->voltage;
    model->voltage_source = (jk_voltage_source)source;
    curve->count = json_array_size(points);
    if (!JK_TAKE(&model->pool, curve->points, curve->count))
        return false;
    for (size_t i = 0; i < curve->count; i++) {
        jk_range pair = range_of(json_array_get(points, i));
        curve->points[i] = (jk_voltage_point){pair.low, pair.high};
        if (!(pair.low > (i ? curve->points[i - 1].mhz : 0) && pair.high > 0))
            return false;
    }
    return source >= 0 && (curve->count > 0 || source <= JK_VOLTAGE_MEASURED);
}

static bool read_anchor(jk_model *model, const json_t *file)
{
    const json_t *object = json_object_get(file, "anchor");
    jk_anchor anchor = {number_at(object, "frequency_mhz"), number_at(object, "voltage_v"),
                        number_at(object, "static_w"), number_at(object, "static_w_per_c")};
    if (model->kind != JK_MODEL_UNIFIED)
        return true;
    model->anchor = anchor;
    return anchor.mhz > 0 && anchor.volts > 0 &&
           isfinite(anchor.static_w + anchor.static_w_per_c) &&
           (anchor.static_w_per_c == 0 || isfinite(model->reference_c));
}

static bool read_terms(jk_model *model, const json_t *file)
{
    const json_t *terms = json_object_get(file, "terms");
    model->term_count = json_array_size(terms);
    if (!model->term_count || model->term_count > JK_MOST_TERMS ||
        !JK_TAKE(&model->pool, model->terms, model->term_count))
        return false;
    for (size_t i = 0; i < model->term_count; i++) {
        const json_t *term = json_array_get(terms, i);
        const json_t *counters = json_object_get(term, "counters");
        int factor = word_of(json_object_get(term, "factor"), &jk_factors);
        if (factor < 0 || !json_is_array(counters) || json_array_size(counters) > 2 ||
            (factor == JK_FACTOR_V2_T && isnan(model->reference_c)))
            return false;
        model->terms[i] = (jk_term){(jk_factor)factor, {JK_NO_COUNTER, JK_NO_COUNTER}};
        for (size_t j = 0; j < json_array_size(counters); j++) {
            const json_t *index = json_array_get(counters, j);
            if (!json_is_integer(index) ||
                (size_t)json_integer_value(index) >= model->counter_count)
                return false;
            model->terms[i].counters[j] = (uint16_t)json_integer_value(index);
        }
    }
    return true;
}

/* One for each term, or NULL. */
static double *numbers_of(jk_model *model, const json_t *array)
{
    double *values = NULL;
    if (json_array_size(array) != model->term_count ||
        !JK_TAKE(&model->pool, values, model->term_count))
        return NULL;
    for (size_t i = 0; i < model->term_count; i++) {
        values[i] = number_of(json_array_get(array, i));
        if (isnan(values[i]))
            return NULL;
    }
    return values;
}

static bool read_fits(jk_model *model, const json_t *file)
{
    const json_t *fits = json_object_get(file, "fits");
    model->fit_count = json_array_size(fits);
    if (!model->fit_count || (model->fit_count > 1 && model->kind != JK_MODEL_PER_FREQUENCY) ||
        !JK_TAKE(&model->pool, model->fits, model->fit_count))
        return false;
    for (size_t i = 0; i < model->fit_count; i++) {
        const json_t *object = json_array_get(fits, i);
        jk_coefficients *fit = &model->fits[i];
        *fit =
            (jk_coefficients){.mhz = number_at(object, "frequency_mhz"),
                              .memory_mhz = number_at(object, "memory_frequency_mhz"),
                              .rows = (size_t)json_integer_value(json_object_get(object, "rows")),
                              .mean_w = number_at(object, "mean_w"),
                              .values = numbers_of(model, json_object_get(object, "coefficients")),
                              .sizes = numbers_of(model, json_object_get(object, "term_sizes"))};
        bool ordered = i == 0 || fit->mhz > fit[-1].mhz ||
                       (!(fit->mhz < fit[-1].mhz) && fit->memory_mhz > fit[-1].memory_mhz);
        if (!fit->values || !fit->sizes || !(fit->mean_w > 0) || !ordered)
            return false;
    }
    return true;
}

static jk_status read_members(jk_model *model, const json_t *file, const char *name,
                              jk_error **error)
{
    static const struct {
        const char *keys;
        bool (*read)(jk_model *model, const json_t *file);
    } parts[] = {{"kind, form or trained_on", read_kind},
                 {"columns", read_columns},
                 {"needs", read_needs},
                 {"counters or counts", read_counters},
                 {"ranges", read_ranges},
                 {"voltage", read_voltage},
                 {"anchor", read_anchor},
                 {"terms", read_terms},
                 {"fits", read_fits}};
    if (!jk_text_equal(json_string_value(json_object_get(file, "format")), JK_MODEL_FORMAT))
        return jk_fail(error, JK_ERROR_INPUT, REMEDY, "%s: it is not a power model", name);
    if (number_at(file, "version") != JK_MODEL_VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "A later joulekit may read it.",
                       "%s: it is a model of version %g, and this joulekit reads version %d", name,
                       number_at(file, "version"), JK_MODEL_VERSION);
    for (size_t i = 0; i < JK_LENGTH(parts); i++) {
        bool valid = parts[i].read(model, file);
        if (model->pool.failed || model->names.failed)
            return jk_fail_memory(error);
        if (!valid)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: the model is damaged: see its %s",
                           name, parts[i].keys);
    }
    return JK_OK;
}

jk_status jk_model_from_json(const json_t *file, const char *name, jk_model **model,
                             jk_error **error)
{
    jk_model *read = calloc(1, sizeof *read);
    jk_status status = read ? read_members(read, file, name, error) : jk_fail_memory(error);
    if (status == JK_OK)
        *model = read;
    else
        jk_model_free(read);
    return status;
}

jk_status jk_model_read(const char *path, jk_model **model, jk_error **error)
{
    if (!path || !model)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_model_read was given NULL");
    jk_input *input = NULL;
    *model = NULL;
    JK_TRY(jk_input_open(path, &input, error));
    json_t *file = NULL;
    jk_status status = jk_json_load(input, "power model", REMEDY, &file, error);
    if (status == JK_OK)
        status = jk_model_from_json(file, jk_input_name(input), model, error);
    json_decref(file);
    jk_input_close(input);
    return status;
}
