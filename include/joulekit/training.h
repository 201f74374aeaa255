/* A training table for jk_model_fit, made from recordings with counters and from the CSV of
 * NVIDIA's profilers. docs/counters.md describes its rows and columns. */
#ifndef JOULEKIT_TRAINING_H
#define JOULEKIT_TRAINING_H

#include <joulekit/read.h>
#include <joulekit/report.h>

typedef enum jk_training_rows {
    JK_ROWS_AUTO = 0, /* windows; but regions where a profiler's kernels are joined to them */
    JK_ROWS_WINDOWS = 1,
    JK_ROWS_RUNS = 2,
    JK_ROWS_REGIONS = 3, /* one for each name in each run */
} jk_training_rows;

typedef struct jk_training_options {
    size_t size;
    const jk_analysis_options *analysis; /* how power is corrected, and what makes the total */
    const jk_read_options *read;
    const char *power; /* the channel to learn, by id or label; by default, the total */
    jk_training_rows rows;
    double window_s; /* by default 0.25, or what the power sensor needs */
    /* Called on each trace that is read from a file, to add regions or a rig; or NULL. */
    jk_status (*prepare)(jk_trace *trace, void *context, jk_error **error);
    void *context;
} jk_training_options;

typedef struct jk_training jk_training;

/* `options` may be NULL, and what they point at must live while anything is added. The caller frees
 * it. */
JK_API JK_MUST_CHECK jk_status jk_training_new(const jk_training_options *options,
                                               jk_training **training, jk_error **error);
JK_API void jk_training_free(jk_training *training);

/* Adds a recording, which may be freed afterwards. `workload` is by default its command. Those of
 * one workload and clock that have other counters are passes, and are joined. `name` is for
 * messages. */
JK_API JK_MUST_CHECK jk_status jk_training_add_trace(jk_training *training, const jk_trace *trace,
                                                     const char *name, const char *workload,
                                                     jk_error **error);

/* The same for a file, which may also be a power log, or CSV from ncu or nvprof. */
JK_API JK_MUST_CHECK jk_status jk_training_add_file(jk_training *training, const char *path,
                                                    const char *workload, jk_error **error);

/* Joins what has been added, and writes it as CSV. More may be added afterwards. */
JK_API JK_MUST_CHECK jk_status jk_training_write_csv(jk_training *training, FILE *stream,
                                                     jk_error **error);

/* What the table holds, with the warnings. */
JK_API JK_MUST_CHECK jk_status jk_training_write(jk_training *training, jk_report_format format,
                                                 FILE *stream, jk_error **error);

/* NULL past the last. Joining may add some. */
JK_API const char *jk_training_warning(const jk_training *training, size_t index);

#endif
