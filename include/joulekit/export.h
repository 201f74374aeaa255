/* Traces and their regions as files for other tools. docs/export.md describes each. */
#ifndef JOULEKIT_EXPORT_H
#define JOULEKIT_EXPORT_H

#include <joulekit/analysis.h>

typedef enum jk_export_format {
    JK_EXPORT_AUTO = 0,
    JK_EXPORT_PARQUET = 1,   /* .parquet */
    JK_EXPORT_CSV = 2,       /* .csv */
    JK_EXPORT_PERFETTO = 3,  /* .json: a timeline for Perfetto, Chrome and Tracy */
    JK_EXPORT_RECORDING = 4, /* .jk */
} jk_export_format;

typedef enum jk_export_table {
    JK_EXPORT_SAMPLES = 0, /* readings, with raw and corrected power */
    JK_EXPORT_REGIONS = 1, /* each region's energy; as Parquet or CSV only */
} jk_export_table;

typedef struct jk_export_options {
    size_t size;
    jk_export_format format;
    jk_export_table table;
    double resample_s;                   /* mean power over steps this long; 0 keeps the samples */
    const jk_analysis_options *analysis; /* or NULL */
    bool overwrite;                      /* as for jk_draft_open */
    bool as_root;
    void (*on_warning)(const char *warning, void *context); /* gets each warning; or NULL */
    void *context;
} jk_export_options;

/* Writes the file whole or not at all. The path "-" is standard output. `options` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_export(const jk_trace *trace, const char *path,
                                         const jk_export_options *options, jk_error **error);

/* Makes a trace again from a table of samples that another library has read from our Parquet.
 * `description` is its metadata under the key "joulekit", and `times_ns` its column "time_ns".
 * `names`, which end with NULL, and `columns` are its other columns, with NaN for null. The caller
 * frees the trace. */
JK_API JK_MUST_CHECK jk_status jk_trace_from_export(const char *description,
                                                    const int64_t *times_ns, size_t rows,
                                                    const char *const *names,
                                                    const double *const *columns, jk_trace **trace,
                                                    jk_error **error);

#endif
