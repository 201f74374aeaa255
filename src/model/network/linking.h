/* Rows come from files in any order. Linking makes trees of them. */
#pragma once

#include "model/network/table.h"

typedef struct jk_nn_loose_row {
    jk_nn_row row;
    const char *parent; /* in our own tables: its name, or NULL for the root */
    const char *file;
    size_t line;
    size_t order; /* in which it was read */
} jk_nn_loose_row;

/* IrEne's files name no parents, and do not tell nodes of one module apart. */
typedef struct jk_nn_loose_tree {
    jk_nn_sample sample;
    jk_nn_truth truth;
    bool irene;
} jk_nn_loose_tree;

/* Takes "dotted.path:Class" apart into the row's name, type and level. */
void jk_nn_name_irene_row(jk_names *names, const char *text, jk_nn_row *row);

/* Adds the tree to the table. The rows' strings are the table's own. */
JK_MUST_CHECK jk_status jk_nn_link(jk_nn_table *table, const jk_nn_loose_tree *tree,
                                   jk_nn_loose_row *rows, size_t count, jk_error **error);
