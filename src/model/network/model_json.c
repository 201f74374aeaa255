/* A model as JSON. schemas/nn-model.json describes it. */
#include <math.h>

#include "model/network/columns.h"
#include "model/network/model.h"
#include "report/document.h"
#include "trace/head.h"

json_t *jk_nn_levels_to_json(const double *values)
{
    return json_pack("{so so so}", "model", jk_json_number(values[JK_NN_MODEL]), "module",
                     jk_json_number(values[JK_NN_MODULE]), "primitive",
                     jk_json_number(values[JK_NN_PRIMITIVE]));
}

static json_t *texts_to_json(const jk_nn_texts *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        array = jk_json_append(array, json_string(texts->items[i]));
    return array;
}

static json_t *result_to_json(const jk_nn_result *result)
{
    return json_pack("{ss* so so sI sI}", "name", result->network, "mape",
                     jk_nn_levels_to_json(result->mape), "coverage_pct",
                     jk_nn_levels_to_json(result->coverage_pct), "nodes", (json_int_t)result->rows,
                     "extrapolated_nodes", (json_int_t)result->extrapolated);
}

static json_t *results_to_json(const jk_nn_results *results)
{
    if (results->count == 0)
        return json_null();
    json_t *networks = json_array();
    for (size_t i = 0; i < results->count; i++)
        networks = jk_json_append(networks, result_to_json(&results->items[i]));
    jk_nn_result all = jk_nn_summarise(results);
    return jk_json_merge(result_to_json(&all), json_pack("{so}", "networks", networks));
}

static json_t *about_to_json(const jk_nn_model *model)
{
    return json_pack("{ss ss so sf so}", "method", model->predictor.method->name, "origin",
                     jk_word(&jk_origins, model->truth.origin), "covers",
                     jk_roles_to_json(model->truth.covers), "pue", model->truth.pue, "devices",
                     texts_to_json(&model->devices));
}

json_t *jk_nn_errors_to_json(const jk_nn_model *model)
{
    bool tested = model->test.count > 0;
    json_t *document = jk_json_merge(about_to_json(model),
                                     json_pack("{ss}", "scored_on", tested ? "test" : "left-out"));
    return jk_json_merge(document, results_to_json(tested ? &model->test : &model->left_out));
}

static json_t *group_to_json(const jk_nn_predictor *predictor, const jk_nn_group *group)
{
    json_t *ranges = json_object();
    for (size_t i = 0; i < JK_NN_FEATURES; i++)
        if (predictor->features & JK_NN_BIT(i))
            ranges = jk_json_merge(ranges, json_pack("{s[ff]}", jk_nn_columns[i].key,
                                                     group->lowest[i], group->highest[i]));
    json_t *coefficients =
        group->fitted ? jk_numbers_to_json(group->coefficients, predictor->method->term_count)
                      : json_null();
    return json_pack("{ss ss? sI so so}", "level", jk_word(&jk_nn_levels, group->level), "type",
                     group->type, "rows", (json_int_t)group->rows, "coefficients", coefficients,
                     "ranges", ranges);
}

static json_t *weighting_to_json(const jk_nn_weighting *weighting)
{
    return json_pack("{so so so}", "mean", jk_numbers_to_json(weighting->mean, JK_NN_FEATURES),
                     "stdev", jk_numbers_to_json(weighting->stdev, JK_NN_FEATURES), "weights",
                     jk_numbers_to_json(weighting->weights, JK_NN_MOST_TERMS));
}

static json_t *predictor_to_json(const jk_nn_predictor *predictor)
{
    const jk_nn_method *method = predictor->method;
    json_t *features = json_array();
    json_t *terms = json_array();
    json_t *groups = json_array();
    char name[128];
    for (size_t i = 0; i < JK_NN_FEATURES; i++)
        if (predictor->features & JK_NN_BIT(i))
            features = jk_json_append(features, json_string(jk_nn_columns[i].key));
    for (size_t i = 0; i < method->term_count; i++)
        terms = jk_json_append(terms,
                               json_string(jk_nn_term_name(method->terms[i], name, sizeof name)));
    for (size_t i = 0; i < predictor->groups.count; i++)
        groups = jk_json_append(groups, group_to_json(predictor, &predictor->groups.items[i]));
    json_t *power = isnan(predictor->lowest_w)
                        ? json_null()
                        : json_pack("[ff]", predictor->lowest_w, predictor->highest_w);
    return json_pack("{sI so so so so so so}", "rows", (json_int_t)predictor->rows, "features",
                     features, "terms", terms, "coefficients",
                     jk_numbers_to_json(predictor->coefficients, method->term_count), "groups",
                     groups, "power_w", power, "tree",
                     method->recursive ? weighting_to_json(&predictor->weighting) : json_null());
}

json_t *jk_nn_model_to_json(const jk_nn_model *model)
{
    json_t *document =
        jk_json_merge(json_pack("{ss}", "format", JK_NN_MODEL_FORMAT), about_to_json(model));
    document =
        jk_json_merge(document, json_pack("{so}", "networks", texts_to_json(&model->networks)));
    document = jk_json_merge(document, predictor_to_json(&model->predictor));
    return jk_json_merge(document, json_pack("{so so so}", "interval_factor",
                                             jk_nn_levels_to_json(model->factor), "cv",
                                             results_to_json(&model->left_out), "test",
                                             results_to_json(&model->test)));
}
