/* The energy of a neural network, node by node. A table holds trees of nodes: a profile is a table
 * without energies, and a training table has them. A model is fitted to a training table and
 * predicts a profile. Each object owns whatever its functions return, and needs no other object
 * afterwards. An index past the last item gives NULL, and freeing NULL is fine. */
#ifndef JOULEKIT_NN_H
#define JOULEKIT_NN_H

#include <joulekit/read.h>
#include <joulekit/report.h>
#include <joulekit/session.h>

typedef enum jk_nn_level {
    JK_NN_MODEL = 0, /* the root */
    JK_NN_MODULE = 1,
    JK_NN_PRIMITIVE = 2,
} jk_nn_level;

/* Tables */

typedef struct jk_nn_table jk_nn_table;

/* One network, run on one input. Zero or NULL stands for what is not known or does not apply. */
typedef struct jk_nn_sample {
    size_t size;
    const char *network;
    const char *device;
    const char *input; /* tells inputs apart, as in "8x32 float32" */
    bool training;     /* a training step, as opposed to an inference */
    double batch;
    double sequence;
    double tokens;
    double steps; /* in the whole run that this is one step of */
} jk_nn_sample;

typedef struct jk_nn_node {
    size_t size;
    const char *name; /* unique among the nodes below the root */
    const char *type;
    const char *signature; /* the same for nodes that do the same work; or NULL */
    jk_nn_level level;
    size_t parent; /* its index in the sample; 0 for the root itself */
    double flops;
    double bytes;
    double latency_s;
} jk_nn_node;

/* An empty table, or NULL without memory. */
JK_API jk_nn_table *jk_nn_table_new(void);
JK_API void jk_nn_table_free(jk_nn_table *table);

/* Adds a sample with its nodes: the root first, then the rest depth first. A failure adds nothing.
 */
JK_API JK_MUST_CHECK jk_status jk_nn_table_add(jk_nn_table *table, const jk_nn_sample *sample,
                                               const jk_nn_node *const *nodes, size_t count,
                                               jk_error **error);

/* Reads our own tables and IrEne's as one. `paths` ends with NULL. Of `options`, which may be NULL,
 * the encoding and the decimal mark apply. */
JK_API JK_MUST_CHECK jk_status jk_nn_table_read(const char *const *paths,
                                                const jk_read_options *options, jk_nn_table **table,
                                                jk_error **error);

/* Writes it as CSV, whole or not at all. It refuses to replace a table that holds energies. */
JK_API JK_MUST_CHECK jk_status jk_nn_table_save(const jk_nn_table *table, const char *path,
                                                jk_error **error);

/* Each tree with its FLOPs, bytes and latency. */
JK_API JK_MUST_CHECK jk_status jk_nn_table_write(const jk_nn_table *table, jk_report_format format,
                                                 FILE *stream, jk_error **error);

/* Models */

typedef struct jk_nn_model jk_nn_model;

typedef struct jk_nn_fit_options {
    size_t size;
    /* "auto", the default; "loaded", "irene-plus", "unstructured", "irene" or "flops". */
    const char *method;
    const char *const *exclude; /* networks to leave out, then NULL */
    const jk_nn_table *test;    /* a table to score the model on */
} jk_nn_fit_options;

/* Also fits with each network left out in turn, which gives the errors and the intervals. */
JK_API JK_MUST_CHECK jk_status jk_nn_fit(const jk_nn_table *table, const jk_nn_fit_options *options,
                                         jk_nn_model **model, jk_error **error);
JK_API JK_MUST_CHECK jk_status jk_nn_model_read(const char *path, jk_nn_model **model,
                                                jk_error **error);
JK_API void jk_nn_model_free(jk_nn_model *model);

/* Its JSON is the model file. */
JK_API JK_MUST_CHECK jk_status jk_nn_model_write(const jk_nn_model *model, jk_report_format format,
                                                 FILE *stream, jk_error **error);

/* Writes the model file, whole or not at all. It refuses to replace a table that holds energies. */
JK_API JK_MUST_CHECK jk_status jk_nn_model_save(const jk_nn_model *model, const char *path,
                                                jk_error **error);

/* The errors on the test table if there was one, or else on left-out networks. Fails if there are
 * neither. */
JK_API JK_MUST_CHECK jk_status jk_nn_model_write_errors(const jk_nn_model *model,
                                                        jk_report_format format, FILE *stream,
                                                        jk_error **error);

/* Predictions */

typedef struct jk_nn_prediction jk_nn_prediction;

typedef struct jk_nn_predict_options {
    size_t size;
    const char *network; /* these three keep only the samples that match */
    double batch;
    double sequence;
    double steps;    /* scales each sample to a run of so many steps or inferences */
    double examples; /* or to a run over so many examples */
    double epochs;   /* how often each of those is seen; by default once */
} jk_nn_predict_options;

typedef struct jk_nn_estimate {
    size_t size;
    const char *name;
    const char *type;
    jk_nn_level level;
    size_t parent;
    double energy_j;
    double low_j; /* the interval that held 95% of each left-out network's nodes */
    double high_j;
    double attributed_j; /* energy_j, scaled down where siblings would exceed their parent */
    bool extrapolates;   /* the table held nothing like it, so the interval may be too narrow */
} jk_nn_estimate;

JK_API JK_MUST_CHECK jk_status jk_nn_predict(const jk_nn_model *model, const jk_nn_table *profile,
                                             const jk_nn_predict_options *options,
                                             jk_nn_prediction **prediction, jk_error **error);
JK_API void jk_nn_prediction_free(jk_nn_prediction *prediction);

/* Node 0 is the whole network. */
JK_API const jk_nn_estimate *jk_nn_prediction_node(const jk_nn_prediction *prediction,
                                                   size_t sample, size_t node);
JK_API const char *jk_nn_prediction_warning(const jk_nn_prediction *prediction, size_t index);
JK_API JK_MUST_CHECK jk_status jk_nn_prediction_write(const jk_nn_prediction *prediction,
                                                      jk_report_format format, FILE *stream,
                                                      jk_error **error);

/* Writes one HTML page with a flame graph, whole or not at all. */
JK_API JK_MUST_CHECK jk_status jk_nn_prediction_save_html(const jk_nn_prediction *prediction,
                                                          const char *path, jk_error **error);

/* Collecting a training table. The caller runs the nodes, and the library says which and how often:
 *
 *     while (jk_nn_collector_next(collector, &task, &error) == JK_OK && task)
 *         run_and_wait_for(task->node, task->repeats);
 */

typedef struct jk_nn_collector jk_nn_collector;

typedef struct jk_nn_collect_options {
    size_t size;
    const jk_session_options *session; /* the sensors; may be NULL */
    bool on_gpu;                       /* where the nodes run, which a sensor must see */
    double interval_pct;               /* the half-width to reach; by default 2 */
    double longest_s;                  /* when to give up on that; by default 10 s */
    double fixed_s;                    /* instead, repeat each node for this long */
    double pue;                        /* multiplies every energy; by default 1 */
} jk_nn_collect_options;

typedef struct jk_nn_task {
    size_t size;
    size_t node;      /* its index in the sample */
    uint64_t repeats; /* 0 at a new node: get ready to run it, which is not timed */
    size_t number;    /* from 1 to `count` */
    size_t count;     /* of distinct nodes that the table lacked */
} jk_nn_task;

/* Adds the one sample of `profile` to the training table at `path`, which need not exist. Nodes
 * whose signature the table has measured are not run again. */
JK_API JK_MUST_CHECK jk_status jk_nn_collector_open(const char *path, const jk_nn_table *profile,
                                                    const jk_nn_collect_options *options,
                                                    jk_nn_collector **collector, jk_error **error);

/* Call it the moment that the last task is done. `*task` belongs to the collector, and is NULL at
 * the end. The file is saved after each node, so an interruption loses only the node in hand. */
JK_API JK_MUST_CHECK jk_status jk_nn_collector_next(jk_nn_collector *collector,
                                                    const jk_nn_task **task, jk_error **error);
JK_API const char *jk_nn_collector_warning(const jk_nn_collector *collector, size_t index);
JK_API void jk_nn_collector_close(jk_nn_collector *collector);

/* Sets `chosen[i]` for `wanted` of the `count` samples, or for all if `wanted` is 0: as many of
 * each network, spread evenly from its smallest input to its largest. */
JK_API JK_MUST_CHECK jk_status jk_nn_choose_samples(const jk_nn_sample *const *samples,
                                                    size_t count, size_t wanted, bool *chosen,
                                                    jk_error **error);

/* Whether the training table at `path`, which need not exist, has the energy of each of the
 * sample's nodes. */
JK_API JK_MUST_CHECK jk_status jk_nn_is_collected(const char *path, const jk_nn_sample *sample,
                                                  bool *collected, jk_error **error);

#endif
