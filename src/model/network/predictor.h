/* A method fitted to some rows of a table: all that it takes to give a node's energy. */
#pragma once

#include "model/network/methods.h"

enum {
    JK_NN_MOST_TYPES = 1000,
    JK_NN_MOST_GROUPS = JK_NN_MOST_TYPES + 3
};

/* The roots of one mode, the modules, or the primitives of one type. */
typedef struct jk_nn_group {
    jk_nn_level level;
    const char *type; /* of primitives; the mode of roots; NULL for modules */
    size_t rows;
    bool fitted; /* otherwise the fit on all rows serves */
    double coefficients[JK_NN_MOST_TERMS];
    double lowest[JK_NN_FEATURES];
    double highest[JK_NN_FEATURES];
} jk_nn_group;

/* In IrEne's tree a child counts (1 + tanh(weights . z) / 10) times, where z is 1 and then its
 * features less `mean`, over `stdev`. */
typedef struct jk_nn_weighting {
    double mean[JK_NN_FEATURES];
    double stdev[JK_NN_FEATURES];
    double weights[JK_NN_MOST_TERMS];
} jk_nn_weighting;

/* Free its `groups.items`. Its strings are those of the table or the model. */
typedef struct jk_nn_predictor {
    const jk_nn_method *method;
    unsigned features; /* JK_NN_BITs: the method's, less those that the machine has no sensor for */
    size_t rows;
    double coefficients[JK_NN_MOST_TERMS]; /* of the fit on all rows */
    JK_ARRAY(jk_nn_group) groups;
    double lowest_w; /* of a bounded method */
    double highest_w;
    jk_nn_weighting weighting;
} jk_nn_predictor;

/* Stands beside the JK_NN_BITs of features that are out of range: there was no such group. */
#define JK_NN_UNSEEN JK_NN_BIT(JK_NN_FEATURES)

/* Fits the predictor, whose method and features are set, to the rows with `use`. These have those
 * features and an energy. */
JK_MUST_CHECK jk_status jk_nn_train(jk_nn_predictor *predictor, const jk_nn_table *table,
                                    const bool *use, jk_error **error);

/* Gives each row's energy, which is NaN where a feature is missing, and may be negative; and unless
 * `outside` is NULL, the ways in which it extrapolates. It may skip those that are not `wanted`,
 * unless that is NULL. */
void jk_nn_apply(const jk_nn_predictor *predictor, const jk_nn_table *table, const bool *wanted,
                 double *energies_j, unsigned *outside);

bool jk_nn_has_features(const jk_nn_row *row, unsigned features);

/* Whether a recursive method adds the row up from its children. */
static inline bool jk_nn_is_sum(const jk_nn_row *row)
{
    return row->children > 0 && row->level != JK_NN_PRIMITIVE;
}

/* recursion.c */

/* `leaves_j` is each row's energy by its own fit. */
JK_MUST_CHECK jk_status jk_nn_fit_weighting(jk_nn_predictor *predictor, const jk_nn_table *table,
                                            const bool *use, const double *leaves_j,
                                            jk_error **error);

/* Replaces the energy of each row that is a sum. `slopes` is NULL, or gets JK_NN_MOST_TERMS
 * derivatives by the weights for each sum; those of the other rows must be zero. */
void jk_nn_add_up(const jk_nn_predictor *predictor, const jk_nn_table *table, double *energies_j,
                  double *slopes);
