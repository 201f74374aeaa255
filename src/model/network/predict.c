#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "model/network/prediction.h"
#include "model/numeric/misses.h"

static bool is_wanted(const jk_nn_sample *sample, const jk_nn_predict_options *options)
{
    return (!options->network || jk_text_is(sample->network, options->network)) &&
           (options->batch == 0 || options->batch == sample->batch) &&
           (options->sequence == 0 || options->sequence == sample->sequence);
}

static jk_status take_samples(jk_nn_table *table, const jk_nn_table *profile,
                              const jk_nn_predict_options *options, jk_error **error)
{
    jk_trace_copy_warnings(table->notes, profile->notes);
    size_t rootless = 0;
    for (size_t i = 0; i < profile->trees.count; i++) {
        const jk_nn_tree *tree = &profile->trees.items[i];
        if (!is_wanted(&tree->sample, options))
            continue;
        if (profile->rows.items[tree->first].level == JK_NN_MODEL)
            jk_nn_copy_tree(table, profile, i);
        else
            rootless++;
    }
    if (rootless)
        jk_trace_warn(table->notes,
                      "%zu sample(s) have no row for the whole model, and are left out", rootless);
    JK_TRY(jk_trace_check(table->notes, error));
    if (table->trees.count == 0 && rootless)
        return jk_fail(error, JK_ERROR_INPUT, "Of IrEne's files, give all four.",
                       "%s: no sample has a row for the whole model", profile->name);
    if (table->trees.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: no sample has that network, batch and sequence", profile->name);
    return JK_OK;
}

static void make_estimates(jk_nn_prediction *prediction, const jk_nn_model *model,
                           const double *energies_j)
{
    const jk_nn_table *table = prediction->table;
    jk_misses misses[JK_NN_LEVELS] = {{0}};
    size_t unknown = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const jk_nn_row *row = &table->rows.items[i];
        size_t first = table->trees.items[row->tree].first;
        double energy_j = energies_j[i] > 0 && isfinite(energies_j[i]) ? energies_j[i] : NAN;
        double factor = isfinite(model->factor[row->level]) ? model->factor[row->level] : NAN;
        prediction->estimates[i] =
            (jk_nn_estimate){.size = sizeof(jk_nn_estimate),
                             .name = row->name,
                             .type = row->type,
                             .level = row->level,
                             .parent = row->parent == JK_NO_INDEX ? 0 : row->parent - first,
                             .energy_j = energy_j,
                             .low_j = energy_j / factor,
                             .high_j = energy_j * factor,
                             .extrapolates = prediction->outside[i] != 0};
        prediction->outcomes[row->tree].extrapolated += prediction->outside[i] != 0;
        unknown += isnan(energy_j) != 0;
        jk_misses_add(&misses[row->level], energies_j[i], row->values[JK_NN_ENERGY]);
    }
    for (size_t level = 0; level < JK_NN_LEVELS; level++)
        prediction->mape[level] = jk_misses_mape(&misses[level]);
    if (unknown)
        jk_trace_warn(table->notes,
                      "%zu node(s) have no energy: they lack a feature, or %s gives zero or less",
                      unknown, prediction->method);
}

static void warn(const jk_nn_prediction *prediction, const jk_nn_model *model)
{
    const jk_nn_table *table = prediction->table;
    size_t roots = 0;
    size_t nodes = 0;
    unsigned ways = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        nodes += prediction->outside[i] != 0;
        roots += prediction->outside[i] != 0 && table->rows.items[i].level == JK_NN_MODEL;
        ways |= prediction->outside[i];
    }
    for (size_t i = 0; i < table->trees.count; i++)
        jk_nn_check_device(model, &table->trees.items[i].sample, table->notes);
    jk_nn_check_origin(model, table->notes);
    jk_nn_check_intervals(model, table->notes);
    if (nodes)
        jk_trace_warn(table->notes,
                      "it extrapolates for %zu of %zu nodes%s: the training table had nothing like "
                      "them in %s, so their intervals may be far too narrow",
                      nodes, table->rows.count, roots ? ", the whole model included" : "",
                      jk_nn_say_outside(ways).text);
}

static jk_status count_steps(jk_nn_prediction *prediction, const jk_nn_predict_options *options,
                             jk_error **error)
{
    for (size_t i = 0; i < prediction->table->trees.count; i++) {
        const jk_nn_sample *sample = &prediction->table->trees.items[i].sample;
        double steps = options->steps > 0 ? options->steps : sample->steps;
        if (options->examples > 0 && sample->batch == 0)
            return jk_fail(error, JK_ERROR_INPUT, "Give the steps instead.",
                           "the batch size of %s is not known, so examples cannot be counted",
                           sample->network);
        if (options->examples > 0)
            steps = ceil(options->examples / sample->batch) *
                    (options->epochs > 0 ? options->epochs : 1);
        prediction->outcomes[i].steps = steps;
    }
    return JK_OK;
}

static jk_status predict(jk_nn_prediction *prediction, const jk_nn_model *model,
                         const jk_nn_table *profile, const jk_nn_predict_options *options,
                         jk_error **error)
{
    jk_nn_table *table = prediction->table = jk_nn_table_new();
    if (!table)
        return jk_fail_memory(error);
    JK_TRY(take_samples(table, profile, options, error));
    JK_TRY(jk_nn_check_features(model, profile, error));
    prediction->method = model->predictor.method->name;
    prediction->truth = model->truth;
    prediction->estimates = calloc(table->rows.count + 1, sizeof *prediction->estimates);
    prediction->outside = calloc(table->rows.count + 1, sizeof *prediction->outside);
    prediction->outcomes = calloc(table->trees.count + 1, sizeof *prediction->outcomes);
    double *energies_j = calloc(table->rows.count + 1, sizeof *energies_j);
    bool allocated =
        prediction->estimates && prediction->outside && prediction->outcomes && energies_j;
    if (allocated) {
        jk_nn_apply(&model->predictor, table, NULL, energies_j, prediction->outside);
        make_estimates(prediction, model, energies_j);
    }
    free(energies_j);
    if (!allocated || !jk_nn_break_down(prediction))
        return jk_fail_memory(error);
    JK_TRY(count_steps(prediction, options, error));
    warn(prediction, model);
    return jk_trace_check(table->notes, error);
}

static jk_status check_options(const jk_nn_predict_options *options, jk_error **error)
{
    if (!(options->steps >= 0 && options->examples >= 0 && options->epochs >= 0) ||
        isinf(options->steps + options->examples + options->epochs))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "steps, examples and epochs are 0 or more");
    if ((options->steps > 0 && options->examples > 0) ||
        (options->epochs > 0 && options->examples == 0))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "give a run either as steps, or as examples and epochs");
    return JK_OK;
}

jk_status jk_nn_predict(const jk_nn_model *model, const jk_nn_table *profile,
                        const jk_nn_predict_options *options, jk_nn_prediction **prediction,
                        jk_error **error)
{
    if (!model || !profile || !prediction)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_predict was given NULL");
    *prediction = NULL;
    jk_nn_predict_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    JK_TRY(check_options(&own, error));
    jk_nn_prediction *made = calloc(1, sizeof *made);
    jk_status status = made ? predict(made, model, profile, &own, error) : jk_fail_memory(error);
    if (status == JK_OK)
        *prediction = made;
    else
        jk_nn_prediction_free(made);
    return status;
}

void jk_nn_prediction_free(jk_nn_prediction *prediction)
{
    if (!prediction)
        return;
    for (size_t i = 0; prediction->outcomes && i < prediction->table->trees.count; i++) {
        free(prediction->outcomes[i].types.items);
        free(prediction->outcomes[i].worst.items);
    }
    jk_nn_table_free(prediction->table);
    free(prediction->estimates);
    free(prediction->outside);
    free(prediction->outcomes);
    free(prediction);
}

const jk_nn_estimate *jk_nn_prediction_node(const jk_nn_prediction *prediction, size_t sample,
                                            size_t node)
{
    if (!prediction || sample >= prediction->table->trees.count ||
        node >= prediction->table->trees.items[sample].count)
        return NULL;
    return jk_nn_root(prediction, sample) + node;
}

const char *jk_nn_prediction_warning(const jk_nn_prediction *prediction, size_t index)
{
    return prediction ? jk_trace_warning(prediction->table->notes, index) : NULL;
}
