#include "model/network/linking.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* IrEne's primitives. The functions among them carry the path of the module that calls them. */
#define IRENE_FUNCTIONS "MatMul Softmax"
#define IRENE_PRIMITIVES "Linear Conv1D LayerNorm Embedding Tanh " IRENE_FUNCTIONS

typedef struct links {
    size_t first_child;
    size_t next_sibling;
    size_t place; /* in the finished tree */
} links;

typedef struct linker {
    jk_nn_table *table;
    const jk_nn_loose_tree *tree;
    jk_nn_loose_row *rows;
    size_t count;
    size_t root;
    jk_map by_name;
} linker;

void jk_nn_name_irene_row(jk_names *names, const char *text, jk_nn_row *row)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1]) {
        row->name = row->type = text;
        row->level = JK_NN_MODEL;
        return;
    }
    row->name = jk_names_format(names, "%.*s", (int)(colon - text), text);
    row->type = jk_names_keep(names, colon + 1);
    row->level = jk_text_is_one_of(row->type, IRENE_PRIMITIVES) ? JK_NN_PRIMITIVE : JK_NN_MODULE;
}

static size_t find(const linker *state, const char *name)
{
    return jk_map_get(&state->by_name, (uintptr_t)name);
}

/* Gives "attention.matmul", and then "attention.matmul#2". */
static void name_irene_function(linker *state, jk_nn_row *row)
{
    jk_names *names = &state->table->notes->names;
    const char *function = jk_text_is(row->type, "MatMul") ? "matmul" : "softmax";
    const char *first = row->name = jk_names_format(names, "%s.%s", row->name, function);
    for (size_t call = 2; find(state, row->name) != JK_NO_INDEX && !names->failed; call++)
        row->name = jk_names_format(names, "%s#%zu", first, call);
}

static jk_status index_names(linker *state, jk_error **error)
{
    for (size_t i = 0; i < state->count; i++) {
        jk_nn_row *row = &state->rows[i].row;
        if (state->tree->irene && jk_text_is_one_of(row->type, IRENE_FUNCTIONS))
            name_irene_function(state, row);
        bool is_root = row->level == JK_NN_MODEL;
        size_t earlier = is_root ? state->root : find(state, row->name);
        if (earlier != JK_NO_INDEX && state->rows[earlier].row.name != row->name)
            return jk_fail(
                error, JK_ERROR_INPUT, NULL, "%s:%zu: '%s' and '%s' cannot both be the whole model",
                state->rows[i].file, state->rows[i].line, row->name, state->rows[earlier].row.name);
        if (earlier != JK_NO_INDEX && !state->tree->irene)
            return jk_fail(error, JK_ERROR_INPUT, NULL,
                           "%s:%zu: the node '%s' of this sample is on line %zu already",
                           state->rows[i].file, state->rows[i].line, row->name,
                           state->rows[earlier].line);
        if (earlier != JK_NO_INDEX)
            jk_trace_warn(state->table->notes,
                          "%s: it repeats nodes of %s, and each row counts as a node of its own",
                          state->rows[i].file, state->tree->sample.network);
        else if (is_root)
            state->root = i;
        else if (!jk_map_set(&state->by_name, (uintptr_t)row->name, i))
            return jk_fail_memory(error);
    }
    return JK_OK;
}

/* The module with the longest path that begins this one, or else the root. */
static size_t parent_by_name(const linker *state, const char *name)
{
    for (size_t length = strlen(name); length-- > 0;) {
        if (name[length] != '.')
            continue;
        size_t found =
            find(state, jk_names_format(&state->table->notes->names, "%.*s", (int)length, name));
        if (found != JK_NO_INDEX && state->rows[found].row.level == JK_NN_MODULE)
            return found;
    }
    return state->root;
}

static void find_parents(linker *state)
{
    for (size_t i = 0; i < state->count; i++) {
        jk_nn_loose_row *loose = &state->rows[i];
        jk_nn_row *row = &loose->row;
        if (row->level == JK_NN_MODEL)
            continue;
        row->parent = loose->parent ? find(state, loose->parent) : state->root;
        /* People filter rows out, and a spreadsheet turns the name "1" into "1.0". */
        bool lost = loose->parent && row->parent == JK_NO_INDEX;
        if (lost)
            jk_trace_warn(state->table->notes,
                          "%s: some nodes of %s name a parent that has no row, so their own names "
                          "decide where they go",
                          loose->file, state->tree->sample.network);
        if (lost || state->tree->irene)
            row->parent = parent_by_name(state, row->name);
    }
}

/* Without recursion, since a file may nest as deeply as it likes. */
static void add_subtree(linker *state, links *nodes, size_t top, size_t *added)
{
    for (size_t at = top;;) {
        jk_nn_row row = state->rows[at].row;
        row.parent = at == top ? JK_NO_INDEX : nodes[row.parent].place;
        jk_nn_add_row(state->table, row);
        nodes[at].place = (*added)++;
        if (nodes[at].first_child != JK_NO_INDEX) {
            at = nodes[at].first_child;
            continue;
        }
        while (at != top && nodes[at].next_sibling == JK_NO_INDEX)
            at = state->rows[at].row.parent;
        if (at == top)
            return;
        at = nodes[at].next_sibling;
    }
}

static jk_status add_depth_first(linker *state, links *nodes, jk_error **error)
{
    for (size_t i = 0; i < state->count; i++)
        nodes[i] = (links){JK_NO_INDEX, JK_NO_INDEX, JK_NO_INDEX};
    for (size_t i = state->count; i-- > 0;) {
        size_t parent = state->rows[i].row.parent;
        if (parent == JK_NO_INDEX)
            continue;
        nodes[i].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = i;
    }
    size_t added = 0;
    jk_nn_start_tree(state->table, &state->tree->sample, state->tree->truth);
    for (size_t i = 0; i < state->count; i++)
        if (state->rows[i].row.parent == JK_NO_INDEX)
            add_subtree(state, nodes, i, &added);
    for (size_t i = 0; i < state->count; i++)
        if (nodes[i].place == JK_NO_INDEX)
            return jk_fail(error, JK_ERROR_INPUT, NULL,
                           "%s:%zu: the parents of '%s' go round in a circle", state->rows[i].file,
                           state->rows[i].line, state->rows[i].row.name);
    return jk_trace_check(state->table->notes, error);
}

jk_status jk_nn_link(jk_nn_table *table, const jk_nn_loose_tree *tree, jk_nn_loose_row *rows,
                     size_t count, jk_error **error)
{
    linker state = {table, tree, rows, count, .root = JK_NO_INDEX};
    links *nodes = calloc(count + 1, sizeof *nodes);
    jk_status status = nodes ? index_names(&state, error) : jk_fail_memory(error);
    if (status == JK_OK) {
        find_parents(&state);
        status = add_depth_first(&state, nodes, error);
    }
    free(nodes);
    jk_map_free(&state.by_name);
    return status;
}
