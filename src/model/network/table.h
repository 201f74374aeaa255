/* A table from the inside: trees, whose rows lie together and depth first. */
#pragma once

#include <jansson.h>
#include <joulekit/nn.h>

#include "trace/trace.h"
#include "trace/words.h"

enum {
    JK_NN_TABLE_VERSION = 1,
    JK_NN_LEVELS = 3
};

/* A row's numbers, in SI units and with loads from 0 to 1. The first twelve are IrEne's features.
 */
typedef enum jk_nn_value {
    JK_NN_BATCH,
    JK_NN_SEQUENCE,
    JK_NN_FLOPS,
    JK_NN_BYTES,
    JK_NN_LATENCY,
    JK_NN_CPU_LOAD,
    JK_NN_MEMORY_LOAD,
    JK_NN_GPU_LOAD,
    JK_NN_GPU_MEMORY_LOAD,
    JK_NN_GPU_CLOCK,
    JK_NN_GPU_MEMORY_CLOCK,
    JK_NN_GPU_ENERGY,
    JK_NN_FEATURES,
    JK_NN_ENERGY = JK_NN_FEATURES,
    JK_NN_INTERVAL, /* half its width, over the energy */
    JK_NN_VALUES
} jk_nn_value;

#define JK_NN_BIT(value) (1U << (unsigned)(value))

/* What one run of the network gives. The rest needs sensors, and a node that runs for long. */
#define JK_NN_PROFILED (JK_NN_BIT(JK_NN_CPU_LOAD) - 1)

typedef struct jk_nn_row {
    const char *name;
    const char *type;
    const char *signature; /* or NULL */
    jk_nn_level level;
    size_t tree;
    size_t parent; /* a row; JK_NO_INDEX for a root, and in a tree that has none */
    size_t children;
    double values[JK_NN_VALUES]; /* NaN where not known */
} jk_nn_row;

/* What energies stand for. */
typedef struct jk_nn_truth {
    jk_origin origin;
    unsigned covers; /* JK_ROLE_BITs; 0 if not known */
    double pue;      /* 0 while there is no energy */
} jk_nn_truth;

typedef struct jk_nn_tree {
    jk_nn_sample sample;
    jk_nn_truth truth;
    size_t first;
    size_t count;
} jk_nn_tree;

struct jk_nn_table {
    jk_trace *notes; /* its strings and warnings */
    JK_ARRAY(jk_nn_tree) trees;
    JK_ARRAY(jk_nn_row) rows;
    const char *name; /* for messages */
    struct {
        const char *file; /* the first that lacks the column, or NULL */
        const char *heading;
    } columns[JK_NN_VALUES];
    bool abridged; /* its files hold more than saving it would write */
};

extern const jk_words jk_nn_levels;

static inline const char *jk_nn_mode(const jk_nn_sample *sample)
{
    return sample->training ? "training" : "inference";
}

/* A row whose strings are NULL and whose values are not known. */
jk_nn_row jk_nn_blank_row(const jk_nn_sample *sample);

/* Starts a tree without rows. Like the next two, it copies the strings, and leaves a lack of memory
 * for jk_trace_check to find in the notes. */
void jk_nn_start_tree(jk_nn_table *table, const jk_nn_sample *sample, jk_nn_truth truth);

/* Adds to the last tree. The row's parent counts from that tree's first row. */
void jk_nn_add_row(jk_nn_table *table, jk_nn_row row);
void jk_nn_copy_tree(jk_nn_table *table, const jk_nn_table *from, size_t tree);

bool jk_nn_same_sample(const jk_nn_sample *a, const jk_nn_sample *b);
size_t jk_nn_depth(const jk_nn_table *table, size_t row);

/* Fails, and names the column, if a file lacks one of these JK_NN_BITs. `user` needs them. */
JK_MUST_CHECK jk_status jk_nn_require_columns(const jk_nn_table *table, unsigned values,
                                              const char *user, jk_error **error);

/* table_save.c */

/* Replaces the file whatever it holds. */
JK_MUST_CHECK jk_status jk_nn_table_replace(const jk_nn_table *table, const char *path,
                                            jk_error **error);

/* jk_draft_open, unless the file is a training table, which took long to measure. */
JK_MUST_CHECK jk_status jk_nn_draft_open(const char *path, jk_draft **draft, jk_error **error);
