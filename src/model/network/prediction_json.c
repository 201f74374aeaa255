/* A prediction as JSON. schemas/nn-prediction.json describes it. */
#include <math.h>

#include "model/network/prediction.h"
#include "report/document.h"
#include "trace/head.h"

static json_t *interval_to_json(const jk_nn_estimate *estimate, double times)
{
    if (isnan(estimate->low_j))
        return json_null();
    return json_pack("[oo]", jk_json_number(times * estimate->low_j),
                     jk_json_number(times * estimate->high_j));
}

static json_t *node_to_json(const jk_nn_prediction *prediction, size_t row)
{
    const jk_nn_estimate *estimate = &prediction->estimates[row];
    json_t *ways = json_array();
    for (unsigned left = prediction->outside[row]; left; left &= left - 1)
        ways = jk_json_append(ways, json_string(jk_nn_outside_key((unsigned)__builtin_ctz(left))));
    return jk_json_merge(
        jk_nn_row_to_json(prediction->table, row),
        json_pack("{so so so so so so}", "energy_j", jk_json_number(estimate->energy_j),
                  "interval_j", interval_to_json(estimate, 1), "attributed_j",
                  jk_json_number(estimate->attributed_j), "share_pct",
                  jk_json_number(100 * jk_nn_share(prediction, row)), "extrapolates_in", ways,
                  "table_j",
                  jk_json_number(prediction->table->rows.items[row].values[JK_NN_ENERGY])));
}

static json_t *totals_to_json(const jk_nn_totals *totals, bool named, double whole_j)
{
    json_t *array = json_array();
    for (size_t i = 0; i < totals->count; i++) {
        const jk_nn_total *total = &totals->items[i];
        array = jk_json_append(
            array, json_pack("{ss* ss? sI so so}", "name", named ? total->name : NULL, "type",
                             total->between ? NULL : total->type, "count", (json_int_t)total->count,
                             "energy_j", jk_json_number(total->energy_j), "share_pct",
                             jk_json_number(100 * total->energy_j / whole_j)));
    }
    return array;
}

static json_t *run_to_json(const jk_nn_estimate *root, const double *values, double steps)
{
    if (steps == 0)
        return json_null();
    return json_pack("{sf so so so so}", "steps", steps, "duration_s",
                     jk_json_number(steps * values[JK_NN_LATENCY]), "flops",
                     jk_json_number(steps * values[JK_NN_FLOPS]), "energy_j",
                     jk_json_number(steps * root->energy_j), "interval_j",
                     interval_to_json(root, steps));
}

static json_t *tree_to_json(const void *context, size_t index)
{
    const jk_nn_prediction *prediction = context;
    const jk_nn_tree *tree = &prediction->table->trees.items[index];
    const jk_nn_outcome *outcome = &prediction->outcomes[index];
    const jk_nn_estimate *root = jk_nn_root(prediction, index);
    double per_token_j = root->energy_j / tree->sample.tokens;
    double per_example_j = root->energy_j / tree->sample.batch;
    json_t *per_unit =
        json_pack("{so* so*}", "token", isfinite(per_token_j) ? json_real(per_token_j) : NULL,
                  "example", isfinite(per_example_j) ? json_real(per_example_j) : NULL);
    json_t *nodes = json_array();
    for (size_t i = 0; i < tree->count; i++)
        nodes = jk_json_append(nodes, node_to_json(prediction, tree->first + i));
    // clang-format off
    return jk_json_merge(jk_nn_sample_to_json(&tree->sample), json_pack(
        "{so so sb sI so so so so so}",
        "energy_j", jk_json_number(root->energy_j), "interval_j", interval_to_json(root, 1),
        "extrapolates", root->extrapolates, "extrapolated_nodes", (json_int_t)outcome->extrapolated,
        "per_unit_j", per_unit,
        "run", run_to_json(root, prediction->table->rows.items[tree->first].values, outcome->steps),
        "types", totals_to_json(&outcome->types, false, root->energy_j),
        "worst", totals_to_json(&outcome->worst, true, root->energy_j), "nodes", nodes));
    // clang-format on
}

bool jk_nn_prediction_json(const jk_nn_prediction *prediction, FILE *stream)
{
    json_t *members =
        json_pack("{ss ss ss so sf so}", "method", prediction->method, "origin",
                  jk_word(&jk_origins, jk_nn_origin(prediction)), "model_origin",
                  jk_word(&jk_origins, prediction->truth.origin), "covers",
                  jk_roles_to_json(prediction->truth.covers), "pue", prediction->truth.pue, "mape",
                  jk_nn_levels_to_json(prediction->mape));
    jk_long_list samples = {"samples", prediction->table->trees.count, tree_to_json, prediction};
    return jk_write_long_document(members, samples, prediction->table->notes, stream);
}
