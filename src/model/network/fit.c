/* From a training table to a model: which rows count, the fit, and its errors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "model/network/model.h"

enum {
    MOST_NETWORKS = 1000 /* each is left out of a fit to all the others */
};

/* A table, and which of its rows count. */
typedef struct selection {
    const jk_nn_table *table;
    bool *use;
    bool *part; /* room for a subset of them */
    jk_nn_texts networks;
} selection;

static const jk_nn_tree *tree_of(const jk_nn_table *table, size_t row)
{
    return &table->trees.items[table->rows.items[row].tree];
}

static bool is_excluded(const char *const *exclude, const char *network)
{
    for (; exclude && *exclude; exclude++)
        if (jk_text_is(network, *exclude))
            return true;
    return false;
}

static size_t count_trees(const jk_nn_table *table, const char *const *networks)
{
    size_t count = 0;
    for (size_t i = 0; table && i < table->trees.count; i++)
        count += is_excluded(networks, table->trees.items[i].sample.network);
    return count;
}

static jk_status start_selection(selection *rows, const jk_nn_table *table,
                                 const char *const *exclude, jk_error **error)
{
    *rows = (selection){table, .use = calloc(table->rows.count + 1, sizeof(bool)),
                        .part = calloc(table->rows.count + 1, sizeof(bool))};
    if (!rows->use || !rows->part)
        return jk_fail_memory(error);
    JK_TRY(jk_nn_require_columns(table, JK_NN_BIT(JK_NN_ENERGY), "a fit or a test", error));
    for (size_t i = 0; i < table->rows.count; i++)
        rows->use[i] = !is_excluded(exclude, tree_of(table, i)->sample.network);
    return JK_OK;
}

static void free_selection(selection *rows)
{
    free(rows->use);
    free(rows->part);
    free(rows->networks.items);
}

static jk_status drop_incomplete(jk_nn_model *model, selection *rows, jk_error **error)
{
    const jk_nn_table *table = rows->table;
    size_t dropped = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const jk_nn_row *row = &table->rows.items[i];
        bool complete =
            row->values[JK_NN_ENERGY] > 0 && jk_nn_has_features(row, model->predictor.features);
        dropped += rows->use[i] && !complete;
        rows->use[i] &= complete;
        if (rows->use[i])
            jk_nn_add_text(model, &rows->networks, tree_of(table, i)->sample.network);
        if (rows->networks.count > MOST_NETWORKS)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it has more than %d networks",
                           table->name, MOST_NETWORKS);
    }
    jk_trace_copy_warnings(model->notes, table->notes);
    if (rows->networks.count == 0 && !dropped)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: no network is left", table->name);
    if (rows->networks.count == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "A profile has none; `python -m joulekit.nn collect` measures them.",
                       "%s: no row has an energy in the column '%s' beside its features",
                       table->name, table->columns[JK_NN_ENERGY].heading);
    if (dropped)
        jk_trace_warn(model->notes, "%s: %zu row(s) lack an energy or a feature, and are left out",
                      table->name, dropped);
    return JK_OK;
}

/* A machine without a GPU leaves the GPU's columns empty. */
static jk_status choose_features(jk_nn_model *model, const selection *rows, jk_error **error)
{
    jk_nn_predictor *predictor = &model->predictor;
    unsigned wanted = jk_nn_method_features(predictor->method);
    unsigned seen = JK_NN_PROFILED;
    for (size_t i = 0; i < rows->table->rows.count; i++)
        for (size_t feature = 0; rows->use[i] && feature < JK_NN_FEATURES; feature++)
            seen |= isnan(rows->table->rows.items[i].values[feature]) ? 0 : JK_NN_BIT(feature);
    char empty[512] = "";
    for (size_t feature = 0; feature < JK_NN_FEATURES; feature++)
        if (wanted & ~seen & JK_NN_BIT(feature) && !rows->table->columns[feature].file)
            jk_text_append(empty, sizeof empty, ", ", rows->table->columns[feature].heading);
        else
            predictor->features |= wanted & JK_NN_BIT(feature);
    if (*empty)
        jk_trace_warn(model->notes, "%s is fitted without these empty columns: %s",
                      predictor->method->name, empty);
    return jk_nn_check_features(model, rows->table, error);
}

static jk_status describe(jk_nn_model *model, const selection *rows, jk_error **error)
{
    jk_nn_truth *truth = &model->truth;
    for (size_t i = 0; i < rows->table->rows.count; i++) {
        const jk_nn_tree *tree = tree_of(rows->table, i);
        if (!rows->use[i])
            continue;
        if (truth->pue > 0 &&
            (truth->pue != tree->truth.pue || truth->covers != tree->truth.covers))
            return jk_fail(error, JK_ERROR_INPUT, "Fit them apart, or score one with --test.",
                           "%s: the energies of %s (%s) are not of the same thing as others (%s)",
                           rows->table->name, tree->sample.network,
                           jk_nn_truth_phrase(tree->truth).text, jk_nn_truth_phrase(*truth).text);
        jk_origin weakest = tree->truth.origin > truth->origin ? tree->truth.origin : truth->origin;
        *truth = (jk_nn_truth){weakest, tree->truth.covers, tree->truth.pue};
        jk_nn_add_text(model, &model->networks, tree->sample.network);
        jk_nn_add_text(model, &model->devices, tree->sample.device);
    }
    if (model->devices.count > 1)
        jk_trace_warn(model->notes, "the rows are from several devices, such as %s and %s",
                      model->devices.items[0], model->devices.items[1]);
    if (model->predictor.features & JK_NN_BIT(JK_NN_GPU_ENERGY) &&
        truth->covers == JK_ROLE_BIT(JK_ROLE_GPU))
        jk_trace_warn(model->notes,
                      "%s is given the GPU's energy, which here is all that it is to predict, so "
                      "its errors mean nothing",
                      model->predictor.method->name);
    jk_nn_check_origin(model, model->notes);
    return JK_OK;
}

static jk_status fit(jk_nn_model *model, selection *rows, jk_error **error)
{
    jk_nn_predictor *predictor = &model->predictor;
    JK_TRY(choose_features(model, rows, error));
    JK_TRY(drop_incomplete(model, rows, error));
    JK_TRY(describe(model, rows, error));
    JK_TRY(jk_nn_train(predictor, rows->table, rows->use, error));
    for (size_t i = 0; i < predictor->groups.count; i++)
        predictor->groups.items[i].type =
            jk_names_keep(&model->notes->names, predictor->groups.items[i].type);
    if (predictor->rows < 10 * (predictor->method->term_count - 1))
        jk_trace_warn(model->notes, "%zu rows are too few for %zu coefficients: collect more",
                      predictor->rows, predictor->method->term_count);
    JK_TRY(jk_nn_leave_each_out(model, rows->table, rows->use, &rows->networks, error));
    memcpy(model->factor, jk_nn_summarise(&model->left_out).factor, sizeof model->factor);
    jk_nn_check_intervals(model, model->notes);
    return JK_OK;
}

static void compare_with_training(jk_nn_model *model, const jk_nn_tree *tree)
{
    jk_nn_check_device(model, &tree->sample, model->notes);
    if (tree->truth.pue > 0 &&
        (tree->truth.pue != model->truth.pue || tree->truth.covers != model->truth.covers ||
         tree->truth.origin != model->truth.origin))
        jk_trace_warn(model->notes, "the test's energies (%s) differ in kind from the model's (%s)",
                      jk_nn_truth_phrase(tree->truth).text, jk_nn_truth_phrase(model->truth).text);
    for (size_t i = 0; i < model->networks.count; i++)
        if (jk_text_equal(model->networks.items[i], tree->sample.network))
            jk_trace_warn(model->notes, "the test has networks that the model was fitted to, so "
                                        "its errors are not those of an unseen network");
}

static jk_status test(jk_nn_model *model, selection *rows, jk_error **error)
{
    const jk_nn_table *table = rows->table;
    JK_TRY(jk_nn_check_features(model, table, error));
    JK_TRY(drop_incomplete(model, rows, error));
    for (size_t i = 0; i < table->trees.count; i++)
        if (rows->use[table->trees.items[i].first])
            compare_with_training(model, &table->trees.items[i]);
    for (size_t i = 0; i < rows->networks.count; i++) {
        jk_nn_result result = {.network = rows->networks.items[i]};
        jk_nn_select_network(table, rows->use, result.network, rows->part);
        JK_TRY(jk_nn_score(&model->predictor, table, rows->part, model->factor, &result, error));
        JK_TRACE_PUSH(model->notes, model->test, result);
    }
    return JK_OK;
}

static jk_status fit_and_test(jk_nn_model *model, const jk_nn_table *table,
                              const jk_nn_fit_options *options, selection rows[2], jk_error **error)
{
    const char *const *exclude = options->exclude;
    JK_TRY(jk_nn_find_method(options->method, &model->predictor.method, error));
    for (const char *const *name = exclude; name && *name; name++) {
        const char *const one[] = {*name, NULL};
        if (count_trees(table, one) + count_trees(options->test, one) == 0)
            jk_trace_warn(model->notes, "there is no network '%s' to exclude", *name);
    }
    JK_TRY(start_selection(&rows[0], table, exclude, error));
    JK_TRY(fit(model, &rows[0], error));
    if (options->test) {
        /* A test of nothing else is why they were excluded. */
        bool all = count_trees(options->test, exclude) == options->test->trees.count;
        JK_TRY(start_selection(&rows[1], options->test, all ? NULL : exclude, error));
        JK_TRY(test(model, &rows[1], error));
    }
    return jk_trace_check(model->notes, error);
}

jk_status jk_nn_fit(const jk_nn_table *table, const jk_nn_fit_options *options, jk_nn_model **model,
                    jk_error **error)
{
    if (!table || !model)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_fit was given NULL");
    *model = NULL;
    jk_nn_fit_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_nn_model *made = jk_nn_model_new();
    selection rows[2] = {{0}, {0}};
    jk_status status = made ? fit_and_test(made, table, &own, rows, error) : jk_fail_memory(error);
    free_selection(&rows[0]);
    free_selection(&rows[1]);
    if (status == JK_OK)
        *model = made;
    else
        jk_nn_model_free(made);
    return status;
}
