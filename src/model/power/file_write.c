#include "model/power/file.h"
#include "report/document.h"
#include "trace/head.h"

json_t *jk_columns_to_json(const jk_taken *columns)
{
    json_t *object = json_object();
    for (jk_use use = 0; use < JK_USES; use++)
        if (columns[use].name)
            object = jk_json_merge(object, json_pack("{s{ss ss?}}", jk_word(&jk_uses, use), "name",
                                                     columns[use].name, "unit", columns[use].unit));
    return object;
}

static json_t *range_to_json(jk_range range)
{
    return isnan(range.low) ? json_null() : json_pack("[ff]", range.low, range.high);
}

static json_t *ranges_to_json(const jk_model *model)
{
    json_t *counters = json_array();
    for (size_t i = 0; i < model->counter_count; i++)
        counters = jk_json_append(counters, range_to_json(model->counters[i].range));
    const jk_range *ranges = model->ranges;
    return json_pack("{so so so so so so}", "power_w", range_to_json(ranges[JK_USE_POWER]),
                     "frequency_mhz", range_to_json(ranges[JK_USE_FREQUENCY]),
                     "memory_frequency_mhz", range_to_json(ranges[JK_USE_MEMORY_FREQUENCY]),
                     "voltage_v", range_to_json(ranges[JK_USE_VOLTAGE]), "temperature_c",
                     range_to_json(ranges[JK_USE_TEMPERATURE]), "counters", counters);
}

static json_t *terms_to_json(const jk_model *model)
{
    json_t *terms = json_array();
    for (size_t i = 0; i < model->term_count; i++) {
        jk_term term = model->terms[i];
        json_t *counters = json_array();
        for (size_t j = 0; j < 2 && term.counters[j] != JK_NO_COUNTER; j++)
            counters = jk_json_append(counters, json_integer(term.counters[j]));
        terms =
            jk_json_append(terms, json_pack("{ss so}", "factor", jk_word(&jk_factors, term.factor),
                                            "counters", counters));
    }
    return terms;
}

static json_t *fits_to_json(const jk_model *model)
{
    json_t *fits = json_array();
    for (const jk_coefficients *fit = model->fits; fit < model->fits + model->fit_count; fit++)
        fits = jk_json_append(
            fits, json_pack("{so so so sI sf so}", "frequency_mhz", jk_json_number(fit->mhz),
                            "memory_frequency_mhz", jk_json_number(fit->memory_mhz), "coefficients",
                            jk_numbers_to_json(fit->values, model->term_count), "rows",
                            (json_int_t)fit->rows, "mean_w", fit->mean_w, "term_sizes",
                            jk_numbers_to_json(fit->sizes, model->term_count)));
    return fits;
}

static json_t *voltage_to_json(const jk_model *model)
{
    json_t *points = json_array();
    for (size_t i = 0; i < model->voltage.count; i++)
        points = jk_json_append(points, json_pack("[ff]", model->voltage.points[i].mhz,
                                                  model->voltage.points[i].volts));
    return json_pack("{ss so}", "source", jk_word(&jk_voltage_sources, model->voltage_source),
                     "curve", points);
}

static json_t *anchor_to_json(const jk_model *model)
{
    const jk_anchor *anchor = &model->anchor;
    if (model->kind != JK_MODEL_UNIFIED)
        return json_null();
    return json_pack("{sf sf sf sf}", "frequency_mhz", anchor->mhz, "voltage_v", anchor->volts,
                     "static_w", anchor->static_w, "static_w_per_c", anchor->static_w_per_c);
}

json_t *jk_model_to_json(const jk_model *model)
{
    json_t *names = json_array(), *counts = json_array(), *needs = json_array();
    for (size_t i = 0; i < model->counter_count; i++) {
        names = jk_json_append(names, json_string(model->counters[i].name));
        counts = jk_json_append(counts,
                                json_string(jk_word(&jk_counts_words, model->counters[i].counts)));
    }
    for (jk_use use = 0; use < JK_USES; use++)
        if (model->needs[use])
            needs = jk_json_append(needs, json_string(jk_word(&jk_uses, use)));
    return json_pack("{ss si ss ss ss so so so so so so so so so so so}", "format", JK_MODEL_FORMAT,
                     "version", JK_MODEL_VERSION, "kind", jk_word(&jk_model_kinds, model->kind),
                     "form", jk_word(&jk_model_forms, model->form), "trained_on",
                     jk_word(&jk_origins, model->origin), "cv_mape", jk_json_number(model->cv_mape),
                     "counters", names, "counts", counts, "needs", needs, "columns",
                     jk_columns_to_json(model->columns), "voltage", voltage_to_json(model),
                     "anchor", anchor_to_json(model), "reference_temperature_c",
                     jk_json_number(model->reference_c), "ranges", ranges_to_json(model), "terms",
                     terms_to_json(model), "fits", fits_to_json(model));
}
