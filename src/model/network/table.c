#include "model/network/table.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "model/network/columns.h"

const jk_words jk_nn_levels = JK_WORDS("model", "module", "primitive");

jk_nn_table *jk_nn_table_new(void)
{
    jk_nn_table *table = calloc(1, sizeof *table);
    if (!table || !(table->notes = jk_trace_new())) {
        free(table);
        return NULL;
    }
    table->name = "the profile";
    for (size_t value = 0; value < JK_NN_VALUES; value++)
        table->columns[value].heading = jk_nn_columns[value].own.heading;
    return table;
}

void jk_nn_table_free(jk_nn_table *table)
{
    if (!table)
        return;
    jk_trace_free(table->notes);
    free(table->trees.items);
    free(table->rows.items);
    free(table);
}

jk_nn_row jk_nn_blank_row(const jk_nn_sample *sample)
{
    jk_nn_row row = {.parent = JK_NO_INDEX};
    for (size_t value = 0; value < JK_NN_VALUES; value++)
        row.values[value] = NAN;
    /* An image has no sequence, which must not keep its rows out of a fit. */
    row.values[JK_NN_BATCH] = sample->batch;
    row.values[JK_NN_SEQUENCE] = sample->sequence;
    return row;
}

static const char *keep(jk_nn_table *table, const char *text)
{
    return jk_names_keep(&table->notes->names, text && *text ? text : NULL);
}

void jk_nn_start_tree(jk_nn_table *table, const jk_nn_sample *sample, jk_nn_truth truth)
{
    jk_nn_tree tree = {.sample = *sample, .truth = truth, .first = table->rows.count};
    tree.sample.network = keep(table, sample->network);
    tree.sample.device = keep(table, sample->device);
    tree.sample.input = keep(table, sample->input);
    JK_TRACE_PUSH(table->notes, table->trees, tree);
}

void jk_nn_add_row(jk_nn_table *table, jk_nn_row row)
{
    if (table->notes->failed)
        return;
    jk_nn_tree *tree = &table->trees.items[table->trees.count - 1];
    row.name = keep(table, row.name);
    row.type = keep(table, row.type);
    row.signature = keep(table, row.signature);
    row.tree = table->trees.count - 1;
    row.children = 0;
    if (row.parent != JK_NO_INDEX) {
        row.parent += tree->first;
        table->rows.items[row.parent].children++;
    }
    JK_TRACE_PUSH(table->notes, table->rows, row);
    tree->count = table->rows.count - tree->first;
}

void jk_nn_copy_tree(jk_nn_table *table, const jk_nn_table *from, size_t tree)
{
    const jk_nn_tree *source = &from->trees.items[tree];
    jk_nn_start_tree(table, &source->sample, source->truth);
    for (size_t i = 0; i < source->count; i++) {
        jk_nn_row row = from->rows.items[source->first + i];
        row.parent -= row.parent == JK_NO_INDEX ? 0 : source->first;
        jk_nn_add_row(table, row);
    }
}

static bool same_text(const char *a, const char *b)
{
    return jk_text_equal(a ? a : "", b ? b : "");
}

bool jk_nn_same_sample(const jk_nn_sample *a, const jk_nn_sample *b)
{
    return same_text(a->network, b->network) && same_text(a->device, b->device) &&
           same_text(a->input, b->input) && a->training == b->training && a->batch == b->batch &&
           a->sequence == b->sequence;
}

size_t jk_nn_depth(const jk_nn_table *table, size_t row)
{
    size_t depth = 0;
    while ((row = table->rows.items[row].parent) != JK_NO_INDEX)
        depth++;
    return depth;
}

jk_status jk_nn_require_columns(const jk_nn_table *table, unsigned values, const char *user,
                                jk_error **error)
{
    for (size_t value = 0; value < JK_NN_VALUES; value++)
        if (values & JK_NN_BIT(value) && table->columns[value].file)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it has no column '%s', which %s needs",
                           table->columns[value].file, table->columns[value].heading, user);
    return JK_OK;
}

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

/* Depth first, a node's parent is the node before it or one of that node's ancestors. */
static bool follows_on(const jk_nn_table *table, size_t first, const jk_nn_node *node)
{
    if (table->rows.count == first || node->level == JK_NN_MODEL)
        return table->rows.count == first && node->level == JK_NN_MODEL;
    size_t row = table->rows.count - 1;
    while (row != JK_NO_INDEX && row - first != node->parent)
        row = table->rows.items[row].parent;
    return row != JK_NO_INDEX;
}

static jk_status add_node(jk_nn_table *table, const jk_nn_node *given, jk_map *names,
                          jk_error **error)
{
    const jk_nn_tree *tree = &table->trees.items[table->trees.count - 1];
    jk_nn_node node;
    JK_TRY(jk_sized_copy(&node, sizeof node, given, error));
    const char *name = keep(table, node.name);
    if (!name || !keep(table, node.type) || !jk_word(&jk_nn_levels, node.level) ||
        !is_amount(node.flops) || !is_amount(node.bytes) || !is_amount(node.latency_s))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "node %zu needs a name, a type, a level, and numbers of zero or more",
                       tree->count);
    if (!follows_on(table, tree->first, &node))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "node '%s' is out of order: the root comes first, then the rest depth first",
                       name);
    if (jk_map_get(names, (uintptr_t)name) != JK_NO_INDEX)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "two nodes are named '%s'", name);
    if (node.level != JK_NN_MODEL && !jk_map_set(names, (uintptr_t)name, 0))
        return jk_fail_memory(error);
    jk_nn_row row = jk_nn_blank_row(&tree->sample);
    row.name = name;
    row.type = node.type;
    row.signature = node.signature;
    row.level = node.level;
    row.parent = node.level == JK_NN_MODEL ? JK_NO_INDEX : node.parent;
    row.values[JK_NN_FLOPS] = node.flops;
    row.values[JK_NN_BYTES] = node.bytes;
    row.values[JK_NN_LATENCY] = node.latency_s;
    jk_nn_add_row(table, row);
    return jk_trace_check(table->notes, error);
}

jk_status jk_nn_table_add(jk_nn_table *table, const jk_nn_sample *sample,
                          const jk_nn_node *const *nodes, size_t count, jk_error **error)
{
    jk_nn_sample own;
    JK_TRY(jk_sized_copy(&own, sizeof own, sample, error));
    if (!table || !nodes || count == 0 || !keep(table, own.network) || !is_amount(own.batch) ||
        !is_amount(own.sequence) || !is_amount(own.tokens) || !is_amount(own.steps))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a sample needs a table, a network, nodes, and sizes of zero or more");
    for (size_t i = 0; i < table->trees.count; i++)
        if (jk_nn_same_sample(&own, &table->trees.items[i].sample))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                           "the table has this sample of %s already", own.network);
    size_t trees = table->trees.count;
    size_t rows = table->rows.count;
    jk_map names = {0};
    jk_nn_start_tree(table, &own, (jk_nn_truth){0});
    jk_status status = jk_trace_check(table->notes, error);
    for (size_t i = 0; status == JK_OK && i < count; i++)
        status = add_node(table, nodes[i], &names, error);
    jk_map_free(&names);
    if (status != JK_OK) {
        table->trees.count = trees;
        table->rows.count = rows;
    }
    return status;
}
