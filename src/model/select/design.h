/* The training rows as a search sees them: sorted into cells, one for each set of coefficients and
 * fold, with a column for each term that was asked for. The product of two columns is summed over
 * each cell once and kept, so fitting a fold costs no pass over the rows. */
#pragma once

#include "model/fit/train.h"

/* A factor of the chip's state, times up to two counters. */
struct jk_design_column {
    double *values;
    jk_factor factor;
    size_t counters;
    size_t cells[2]; /* their columns in the table */
    jk_counts counts[2];
};

struct jk_design_product {
    const double *a, *b;
    double *sums;
};

typedef struct jk_design {
    jk_pool pool;    /* `failed` once memory has run out */
    jk_pool weighed; /* for what lasts until the weights change */
    const jk_job *job;
    const jk_model *model;
    size_t parts, folds;
    jk_indexes rows;                           /* cell after cell */
    size_t *starts;                            /* of the cells */
    double *weights;                           /* in the fit */
    double *shares;                            /* in the grade; they add up to 1 */
    double *gains, *bases;                     /* relative error = gain x the sum of terms + base */
    JK_ARRAY(struct jk_design_column) columns; /* the first is power */
    jk_map column_places;
    JK_ARRAY(struct jk_design_product) products;
    jk_map product_places;
    size_t columns_done, products_done;
} jk_design;

/* Free it even after a failure. `model` has no counters, and the weights come next. False without
 * memory. */
bool jk_design_init(jk_design *design, const jk_job *job, jk_recipe recipe, const jk_model *model,
                    const jk_indexes *rows);
void jk_design_free(jk_design *design);

/* Takes the recipe's weights, and forgets the products. False without memory. */
bool jk_design_weigh(jk_design *design, jk_recipe recipe);

/* These two only order the work, and jk_design_compute does all of it in one pass over the rows. */

/* The term's place among the columns; its counters are places among the job's. Without memory it
 * gives power's. */
size_t jk_design_column(jk_design *design, jk_term term);

/* For each part, the weighted sum without each fold, and then with all. NULL without memory. */
const double *jk_design_product(jk_design *design, size_t a, size_t b);

void jk_design_compute(jk_design *design);

/* Where a product has its sum without the cell. */
static inline size_t jk_design_place(const jk_design *design, size_t cell)
{
    return cell + cell / design->folds;
}
