/* The columns of our tables and of IrEne's. */
#pragma once

#include "model/network/table.h"

/* A row's values come first, under their own numbers. */
typedef enum jk_nn_column {
    JK_NN_VERSION = JK_NN_VALUES,
    JK_NN_TOKENS,
    JK_NN_STEPS,
    JK_NN_PUE,
    JK_NN_NUMBERS,
    JK_NN_NETWORK = JK_NN_NUMBERS,
    JK_NN_MODE,
    JK_NN_DEVICE,
    JK_NN_INPUT,
    JK_NN_NODE,
    JK_NN_PARENT,
    JK_NN_TYPE,
    JK_NN_LEVEL,
    JK_NN_ORIGIN,
    JK_NN_COVERS,
    JK_NN_SIGNATURE,
    JK_NN_COLUMNS
} jk_nn_column;

typedef struct jk_nn_spelling {
    const char *heading; /* NULL if that kind of table has no such column */
    double scale;        /* from its unit to ours */
    bool required;
} jk_nn_spelling;

typedef struct jk_nn_column_facts {
    const char *key; /* of a value, in model files and messages */
    jk_quantity quantity;
    jk_nn_spelling own;
    jk_nn_spelling irene;
} jk_nn_column_facts;

extern const jk_nn_column_facts jk_nn_columns[JK_NN_COLUMNS];
