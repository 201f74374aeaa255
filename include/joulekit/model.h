/* Power predicted from performance counters: fitting a model to a table, keeping it in a file, and
 * using it. docs/models.md gives the formulas. A model never changes, so threads may share it. */
#ifndef JOULEKIT_MODEL_H
#define JOULEKIT_MODEL_H

#include <joulekit/read.h>
#include <joulekit/report.h>

typedef enum jk_model_kind {
    JK_MODEL_AUTO = 0, /* whichever best predicts training workloads that were left out */
    JK_MODEL_PER_FREQUENCY = 1,
    JK_MODEL_UNIFIED = 2,
    JK_MODEL_PHYSICAL = 3,
} jk_model_kind;

typedef enum jk_model_form {
    JK_FORM_DEFAULT = 0, /* MLR */
    JK_FORM_SLR = 1,     /* one counter */
    JK_FORM_MLR = 2,
    JK_FORM_MLR_I = 3, /* and the product of each pair */
    JK_FORM_QMLR = 4,  /* and each square */
    JK_FORM_QMLR_I = 5,
} jk_model_form;

typedef enum jk_counts {
    JK_COUNTS_PER_SECOND = 0,
    JK_COUNTS_PER_CYCLE = 1,
    JK_COUNTS_PER_ROW = 2, /* over the row's duration; without that column, rows are equally long */
} jk_counts;

typedef enum jk_model_search {
    JK_SEARCH_DEFAULT = 0, /* forward, where there is a choice to make */
    JK_SEARCH_FORWARD = 1,
    JK_SEARCH_BACKWARD = 2,
    JK_SEARCH_EXHAUSTIVE = 3,
    JK_SEARCH_PEARSON = 4,
} jk_model_search;

typedef enum jk_model_criterion {
    JK_CRITERION_ERROR = 0,
    JK_CRITERION_DEVIATION = 1, /* of the error */
    JK_CRITERION_MAX_CORRELATION = 2,
    JK_CRITERION_MEAN_CORRELATION = 3,
} jk_model_criterion;

/* Which part of a table to use. Every list in this header ends with NULL, and an item may hold
 * several names with commas between them. A column goes by its name, or its number from 1. */
typedef struct jk_model_table_options {
    size_t size;
    const jk_read_options *read; /* its columns, encoding, decimal mark and progress apply */
    jk_counts counts;
    const char *const *workloads;   /* only these */
    const char *const *frequencies; /* only these, such as "384MHz" */
    const char *const *exclude;     /* columns that are no counters */
} jk_model_table_options;

typedef struct jk_model_fit_options {
    size_t size;
    const jk_model_table_options *table;
    const char *split;         /* a file of the workloads to train on and to test on */
    const char *test;          /* a second table */
    const char *voltage_table; /* a file of the voltage at each frequency */

    jk_model_kind kind;
    jk_model_form form;
    bool temperature; /* add its term */
    bool compare;     /* also score every form, with temperature and without */

    const char *const *counters;   /* always in the model */
    const char *const *candidates; /* to choose more from; by default, every counter */
    const char *together;          /* a file with a line for each set that can be read at once */
    jk_model_search search;
    jk_model_criterion criterion;
    size_t max_counters;    /* by default 4 */
    double min_correlation; /* for JK_SEARCH_PEARSON: of a counter with power */
    double max_correlation; /* and of two counters; by default 0.8 */

    double anchor_hz;        /* unified: the frequency that is fitted */
    double static_w;         /* at the anchor's voltage */
    const char *const *idle; /* or files of idle power by frequency, to find it from */

    void (*on_progress)(size_t fits_done, size_t fits, void *context);
    void *context;
} jk_model_fit_options;

/* Mean absolute percentage errors. NaN where no row was scored. */
typedef struct jk_model_errors {
    size_t size;
    size_t rows;
    double mape;
    double mape_by_frequency; /* the mean of each frequency's own */
    double mape_by_workload;
} jk_model_errors;

typedef struct jk_model jk_model;

/* Fitting. A fitting is a model with its errors and all that was learnt on the way. */

typedef struct jk_model_fitting jk_model_fitting;

/* `options` may be NULL. The caller frees the fitting. */
JK_API JK_MUST_CHECK jk_status jk_model_fit(const char *table, const jk_model_fit_options *options,
                                            jk_model_fitting **fitting, jk_error **error);
JK_API void jk_model_fitting_free(jk_model_fitting *fitting);

/* These live as long as the fitting. The test errors are NULL without test data. */
JK_API const jk_model *jk_model_fitting_model(const jk_model_fitting *fitting);
JK_API const jk_model_errors *jk_model_fitting_cv(const jk_model_fitting *fitting);
JK_API const jk_model_errors *jk_model_fitting_test(const jk_model_fitting *fitting);

JK_API JK_MUST_CHECK jk_status jk_model_fitting_write(const jk_model_fitting *fitting,
                                                      jk_report_format format, FILE *stream,
                                                      jk_error **error);
JK_API JK_MUST_CHECK jk_status jk_model_fitting_write_html(const jk_model_fitting *fitting,
                                                           FILE *stream, jk_error **error);

/* The model. */

/* The caller frees the model. */
JK_API JK_MUST_CHECK jk_status jk_model_read(const char *path, jk_model **model, jk_error **error);
JK_API void jk_model_free(jk_model *model);

/* As JSON, it is the file that jk_model_read reads. */
JK_API JK_MUST_CHECK jk_status jk_model_write(const jk_model *model, jk_report_format format,
                                              FILE *stream, jk_error **error);

/* A C99 header that needs no library. Its names begin with `prefix`, or with "power_model". */
JK_API JK_MUST_CHECK jk_status jk_model_write_header(const jk_model *model, const char *prefix,
                                                     FILE *stream, jk_error **error);

/* A counter's name; NULL past the last. */
JK_API const char *jk_model_counter(const jk_model *model, size_t index);

/* Whether that counter is per second, per cycle or per row. */
JK_API jk_counts jk_model_counts(const jk_model *model, size_t index);

/* What a row of the training table held. A clock, voltage or duration of 0 is not known. */
typedef struct jk_model_reading {
    size_t size;
    const double *counters; /* in the model's order, and the training table's units */
    double frequency_hz;
    double memory_frequency_hz;
    double voltage_v; /* without it, the voltage that went with the frequency in training */
    double temperature_c;
    double duration_s; /* of per-row counts, where the training table gave it */
} jk_model_reading;

/* Watts, or NaN if something that the model needs is not known. Allocates nothing. */
JK_API double jk_model_power(const jk_model *model, const jk_model_reading *reading);

typedef enum jk_model_outside_bit {
    JK_OUTSIDE_FREQUENCY = 1,
    JK_OUTSIDE_MEMORY_FREQUENCY = 2,
    JK_OUTSIDE_VOLTAGE = 4,
    JK_OUTSIDE_TEMPERATURE = 8,
    JK_OUTSIDE_COUNTERS = 16,
    JK_OUTSIDE_POWER = 32, /* the prediction itself */
} jk_model_outside_bit;

/* The jk_model_outside_bits in which the reading lies outside all that the model was trained on. */
JK_API unsigned jk_model_outside(const jk_model *model, const jk_model_reading *reading);

/* Adapting: a correction to a model, learnt from the measured power of one workload. */

typedef struct jk_model_adapter jk_model_adapter;

/* NULL without memory. The model must outlive it, and the caller frees it. */
JK_API jk_model_adapter *jk_model_adapter_new(const jk_model *model);
JK_API void jk_model_adapter_free(jk_model_adapter *adapter);

/* Forgets all that it has learnt, as for a new workload. */
JK_API void jk_model_adapter_reset(jk_model_adapter *adapter);

/* Predicts, and only then learns from `measured_w`, unless that is NaN or 0. */
JK_API double jk_model_adapt(jk_model_adapter *adapter, const jk_model_reading *reading,
                             double measured_w);

/* Predicting a whole table. */

typedef struct jk_model_predict_options {
    size_t size;
    const jk_read_options *read;
    bool adapt; /* with an adapter for each workload */
} jk_model_predict_options;

typedef struct jk_model_prediction jk_model_prediction;

/* `options` may be NULL. The caller frees the prediction, which does not need the model. */
JK_API JK_MUST_CHECK jk_status jk_model_predict(const jk_model *model, const char *table,
                                                const jk_model_predict_options *options,
                                                jk_model_prediction **prediction, jk_error **error);
JK_API void jk_model_prediction_free(jk_model_prediction *prediction);

/* Watts for each row, and NaN where a row lacks something. */
JK_API const double *jk_model_prediction_power(const jk_model_prediction *prediction, size_t *rows);

/* NULL if the table has no measured power. */
JK_API const jk_model_errors *jk_model_prediction_errors(const jk_model_prediction *prediction);

JK_API JK_MUST_CHECK jk_status jk_model_prediction_write(const jk_model_prediction *prediction,
                                                         jk_report_format format, FILE *stream,
                                                         jk_error **error);
JK_API JK_MUST_CHECK jk_status jk_model_prediction_write_html(const jk_model_prediction *prediction,
                                                              FILE *stream, jk_error **error);
JK_API JK_MUST_CHECK jk_status jk_model_prediction_write_csv(const jk_model_prediction *prediction,
                                                             FILE *stream, jk_error **error);

/* Choosing unlike workloads to train on. */

typedef struct jk_model_cluster_options {
    size_t size;
    const jk_model_table_options *table;
    const char *const *counters; /* by default, all */
    size_t clusters;             /* by default 6, or as many as there are workloads */
    double variance;             /* the share that the components keep; by default 0.95 */
} jk_model_cluster_options;

typedef struct jk_model_clusters jk_model_clusters;

/* `options` may be NULL. The caller frees the clusters. */
JK_API JK_MUST_CHECK jk_status jk_model_cluster(const char *table,
                                                const jk_model_cluster_options *options,
                                                jk_model_clusters **clusters, jk_error **error);
JK_API void jk_model_clusters_free(jk_model_clusters *clusters);

/* The workload that stands for a cluster; NULL past the last. */
JK_API const char *jk_model_clusters_chosen(const jk_model_clusters *clusters, size_t index);

JK_API JK_MUST_CHECK jk_status jk_model_clusters_write(const jk_model_clusters *clusters,
                                                       jk_report_format format, FILE *stream,
                                                       jk_error **error);
JK_API JK_MUST_CHECK jk_status jk_model_clusters_write_html(const jk_model_clusters *clusters,
                                                            FILE *stream, jk_error **error);

/* A split file for jk_model_fit: train on the chosen workloads, and test on the rest. */
JK_API JK_MUST_CHECK jk_status jk_model_clusters_write_split(const jk_model_clusters *clusters,
                                                             FILE *stream, jk_error **error);

#endif
