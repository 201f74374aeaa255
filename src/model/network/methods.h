/* The ways to fit a node's energy. docs/networks.md compares them. */
#pragma once

#include "model/network/table.h"

enum {
    JK_NN_MOST_TERMS = JK_NN_FEATURES + 1
};

typedef struct jk_nn_method {
    const char *name;
    size_t term_count;
    unsigned terms[JK_NN_MOST_TERMS]; /* each the product of these JK_NN_BITs; 0 is the constant */
    bool relative;                    /* fits relative error, not joules */
    bool grouped;                     /* a fit for roots, for modules and for each primitive */
    bool recursive;                   /* a parent is a weighted sum of its children */
    bool bounded;                     /* keeps to about the range of power that it has seen */
} jk_nn_method;

/* NULL stands for the default. */
JK_MUST_CHECK jk_status jk_nn_find_method(const char *name, const jk_nn_method **method,
                                          jk_error **error);

/* The JK_NN_BITs of all that its terms use. */
unsigned jk_nn_method_features(const jk_nn_method *method);

/* Gives each term for the row. Those with a feature outside `features` are 0. */
void jk_nn_terms(const jk_nn_method *method, unsigned features, const jk_nn_row *row,
                 double *terms);

/* "latency_s*gpu_load", or "1". */
const char *jk_nn_term_name(unsigned term, char *out, size_t size);
