/* A prediction from the inside. */
#pragma once

#include "model/network/model.h"
#include "report/grid.h"

enum {
    JK_NN_WORST = 10
};

/* The energy that some nodes spend themselves, as opposed to in their children. */
typedef struct jk_nn_total {
    const char *name;
    const char *type;
    bool between; /* they have children, and this is what they spend between those */
    size_t count;
    double energy_j;
    size_t first; /* row */
} jk_nn_total;

typedef JK_ARRAY(jk_nn_total) jk_nn_totals;

/* What is said of one tree as a whole. Both lists have the largest first. */
typedef struct jk_nn_outcome {
    jk_nn_totals types;
    jk_nn_totals worst; /* by name, with "*" for the numbers of repeated layers */
    size_t extrapolated;
    double steps; /* of the whole run, or 0 */
} jk_nn_outcome;

struct jk_nn_prediction {
    jk_nn_table *table;        /* the samples, each with a root; its notes have the warnings */
    jk_nn_estimate *estimates; /* for each row */
    unsigned *outside;         /* for each row, as from jk_nn_apply */
    jk_nn_outcome *outcomes;   /* for each tree */
    const char *method;
    jk_nn_truth truth; /* of the model's table */
    double mape[JK_NN_LEVELS];
};

/* A prediction is an estimate at best. */
static inline jk_origin jk_nn_origin(const jk_nn_prediction *prediction)
{
    return prediction->truth.origin == JK_ORIGIN_SIMULATED ? JK_ORIGIN_SIMULATED
                                                           : JK_ORIGIN_ESTIMATED;
}

static inline const jk_nn_estimate *jk_nn_root(const jk_nn_prediction *prediction, size_t tree)
{
    return &prediction->estimates[prediction->table->trees.items[tree].first];
}

/* The row's part of its root's energy, from 0 to 1. */
static inline double jk_nn_share(const jk_nn_prediction *prediction, size_t row)
{
    return prediction->estimates[row].attributed_j /
           jk_nn_root(prediction, prediction->table->rows.items[row].tree)->energy_j;
}

/* breakdown.c */

/* Sets every attributed_j and each outcome's totals. False without memory. */
bool jk_nn_break_down(jk_nn_prediction *prediction);

/* wording.c: what the terminal and the page both say. */

/* "distilgpt2: inference, batch 8, sequence 32". */
jk_phrase jk_nn_say_sample(const jk_nn_sample *sample);

/* "1.50 GFLOP", "12.0 MB". */
jk_shown jk_nn_say_amount(double amount, const char *unit);

/* "12.3%". */
jk_shown jk_nn_say_share(double share);

/* The estimate's interval, so many times; empty if it has none. */
jk_phrase jk_nn_say_interval(const jk_nn_estimate *estimate, double times);

/* "flops, latency_s", or empty. */
jk_phrase jk_nn_say_outside(unsigned outside);

/* The ways of jk_nn_apply's `outside`, by their bit. */
const char *jk_nn_outside_key(unsigned bit);

/* "Linear", or "between layers". */
const char *jk_nn_say_type(const jk_nn_total *total);

typedef struct jk_nn_fact {
    const char *name;
    jk_phrase value;
} jk_nn_fact;

enum {
    JK_NN_MOST_FACTS = 12
};

/* The headline figures of a tree. Returns their number. */
size_t jk_nn_say_facts(const jk_nn_prediction *prediction, size_t tree, jk_nn_fact *facts);

/* outline.c: a tree as indented lines. */

/* Without its parent's name in front. */
const char *jk_nn_short_name(const jk_nn_table *table, const jk_nn_row *row);

/* Adds the cells that follow a row's name and type. */
typedef void jk_nn_add_cells(jk_grid *grid, size_t row, const void *context);

/* `shares` has one for each row of the table. Unless `whole`, rows with a small share are counted
 * and not shown, and so is the inside of a layer that repeats the one before it. */
void jk_nn_outline(jk_grid *grid, const jk_nn_table *table, size_t tree, const double *shares,
                   bool whole, jk_nn_add_cells *add_cells, const void *context);

/* table_write.c: NULL without memory. */

json_t *jk_nn_sample_to_json(const jk_nn_sample *sample);
json_t *jk_nn_row_to_json(const jk_nn_table *table, size_t row);

/* prediction_json.c: false without memory. */

bool jk_nn_prediction_json(const jk_nn_prediction *prediction, FILE *stream);
