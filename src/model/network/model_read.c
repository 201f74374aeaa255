/* Reads a model file, and trusts nothing in it. */
#include <math.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "model/network/columns.h"
#include "model/network/model.h"
#include "report/document.h"
#include "table/json_file.h"

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static size_t count_in(const json_t *object, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (size_t)count : 0;
}

static bool take_numbers(const json_t *object, const char *key, double *values, size_t count)
{
    const json_t *array = json_object_get(object, key);
    bool valid = json_array_size(array) == count;
    for (size_t i = 0; valid && i < count; i++) {
        values[i] = json_number_value(json_array_get(array, i));
        valid = json_is_number(json_array_get(array, i)) && fabs(values[i]) < JK_OVERLOAD;
    }
    return valid;
}

static void take_levels(const json_t *object, const char *key, double *values)
{
    for (unsigned level = 0; level < JK_NN_LEVELS; level++) {
        const json_t *value =
            json_object_get(json_object_get(object, key), jk_word(&jk_nn_levels, level));
        values[level] = json_is_number(value) ? json_number_value(value) : NAN;
    }
}

static void take_texts(jk_nn_model *model, const json_t *array, jk_nn_texts *texts)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        jk_nn_add_text(model, texts, json_string_value(json_array_get(array, i)));
}

static void take_results(jk_nn_model *model, const json_t *object, jk_nn_results *results)
{
    const json_t *networks = json_object_get(object, "networks");
    for (size_t i = 0; i < json_array_size(networks); i++) {
        const json_t *entry = json_array_get(networks, i);
        jk_nn_result result = {jk_names_keep(&model->notes->names, text_in(entry, "name")),
                               .rows = count_in(entry, "nodes"),
                               .extrapolated = count_in(entry, "extrapolated_nodes")};
        take_levels(entry, "mape", result.mape);
        take_levels(entry, "coverage_pct", result.coverage_pct);
        if (result.network)
            JK_TRACE_PUSH(model->notes, *results, result);
    }
}

static bool take_group(jk_nn_model *model, const json_t *object)
{
    jk_nn_predictor *predictor = &model->predictor;
    int level = jk_word_value(&jk_nn_levels, text_in(object, "level"));
    jk_nn_group group = {
        (jk_nn_level)level, jk_names_keep(&model->notes->names, text_in(object, "type")),
        count_in(object, "rows"), .fitted = !json_is_null(json_object_get(object, "coefficients"))};
    if (level < 0 || (!group.type && level != JK_NN_MODULE) ||
        (group.fitted &&
         !take_numbers(object, "coefficients", group.coefficients, predictor->method->term_count)))
        return false;
    for (size_t i = 0; i < JK_NN_FEATURES; i++) {
        double range[2] = {0, 0};
        if (predictor->features & JK_NN_BIT(i) &&
            !take_numbers(json_object_get(object, "ranges"), jk_nn_columns[i].key, range, 2))
            return false;
        group.lowest[i] = range[0];
        group.highest[i] = range[1];
    }
    JK_TRACE_PUSH(model->notes, predictor->groups, group);
    return true;
}

static bool take_features(jk_nn_predictor *predictor, const json_t *features)
{
    size_t known = 0;
    for (size_t i = 0; i < json_array_size(features); i++)
        for (size_t feature = 0; feature < JK_NN_FEATURES; feature++)
            if (jk_text_equal(json_string_value(json_array_get(features, i)),
                              jk_nn_columns[feature].key)) {
                predictor->features |= JK_NN_BIT(feature);
                known++;
            }
    unsigned possible = jk_nn_method_features(predictor->method);
    return known == json_array_size(features) && !(predictor->features & ~possible) &&
           !(possible & JK_NN_PROFILED & ~predictor->features);
}

/* Returns the key that is wrong, or NULL. */
static const char *take_predictor(jk_nn_model *model, const json_t *document)
{
    jk_nn_predictor *predictor = &model->predictor;
    jk_nn_weighting *weighting = &predictor->weighting;
    const json_t *groups = json_object_get(document, "groups");
    const json_t *tree = json_object_get(document, "tree");
    double power_w[2] = {NAN, NAN};
    predictor->rows = count_in(document, "rows");
    if (!text_in(document, "method") ||
        jk_nn_find_method(text_in(document, "method"), &predictor->method, NULL) != JK_OK)
        return "method";
    if (!take_features(predictor, json_object_get(document, "features")))
        return "features";
    if (!take_numbers(document, "coefficients", predictor->coefficients,
                      predictor->method->term_count))
        return "coefficients";
    for (size_t i = 0; i == 0 || i < json_array_size(groups); i++)
        if (i == JK_NN_MOST_GROUPS || !take_group(model, json_array_get(groups, i)))
            return "groups";
    if (!json_is_null(json_object_get(document, "power_w")) &&
        !(take_numbers(document, "power_w", power_w, 2) && power_w[0] <= power_w[1]))
        return "power_w";
    predictor->lowest_w = power_w[0];
    predictor->highest_w = power_w[1];
    if (predictor->method->recursive &&
        !(take_numbers(tree, "mean", weighting->mean, JK_NN_FEATURES) &&
          take_numbers(tree, "stdev", weighting->stdev, JK_NN_FEATURES) &&
          take_numbers(tree, "weights", weighting->weights, JK_NN_MOST_TERMS)))
        return "tree";
    return NULL;
}

static const char *take_model(jk_nn_model *model, const json_t *document)
{
    const json_t *covers = json_object_get(document, "covers");
    const json_t *warnings = json_object_get(document, "warnings");
    int origin = jk_word_value(&jk_origins, text_in(document, "origin"));
    model->truth = (jk_nn_truth){(jk_origin)origin,
                                 .pue = json_number_value(json_object_get(document, "pue"))};
    if (origin < 0 || !(model->truth.pue > 0))
        return origin < 0 ? "origin" : "pue";
    for (size_t i = 0; i < json_array_size(covers); i++) {
        int role = jk_word_value(&jk_roles, json_string_value(json_array_get(covers, i)));
        model->truth.covers |= role < 0 ? 0 : JK_ROLE_BIT(role);
    }
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            jk_trace_warn(model->notes, "%s", json_string_value(json_array_get(warnings, i)));
    take_texts(model, json_object_get(document, "networks"), &model->networks);
    take_texts(model, json_object_get(document, "devices"), &model->devices);
    take_results(model, json_object_get(document, "cv"), &model->left_out);
    take_results(model, json_object_get(document, "test"), &model->test);
    take_levels(document, "interval_factor", model->factor);
    for (size_t level = 0; level < JK_NN_LEVELS; level++)
        if (model->factor[level] < 1)
            return "interval_factor";
    return take_predictor(model, document);
}

static jk_status take_document(jk_nn_model *model, const json_t *document, const char *path,
                               jk_error **error)
{
    static const char *const remedy = "`joulekit nn fit TABLE -o FILE` writes one.";
    size_t version = count_in(document, "schema");
    if (version == 0 || !jk_text_equal(text_in(document, "format"), JK_NN_MODEL_FORMAT))
        return jk_fail(error, JK_ERROR_INPUT, remedy, "%s: it is not a model of networks", path);
    if (version > JK_JSON_SCHEMA)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is a model of version %zu", path, version);
    const char *wrong = take_model(model, document);
    if (wrong)
        return jk_fail(error, JK_ERROR_INPUT, remedy, "%s: the model's '%s' is missing or wrong",
                       path, wrong);
    return jk_trace_check(model->notes, error);
}

jk_status jk_nn_model_read(const char *path, jk_nn_model **model, jk_error **error)
{
    if (!path || !model)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_model_read was given NULL");
    *model = NULL;
    jk_input *input = NULL;
    json_t *document = NULL;
    JK_TRY(jk_input_open(path, &input, error));
    jk_status status =
        jk_json_load(input, "model of networks", "The model comes first, and then the profile.",
                     &document, error);
    jk_input_close(input);
    JK_TRY(status);
    jk_nn_model *made = jk_nn_model_new();
    status = made ? take_document(made, document, path, error) : jk_fail_memory(error);
    json_decref(document);
    if (status == JK_OK)
        *model = made;
    else
        jk_nn_model_free(made);
    return status;
}
