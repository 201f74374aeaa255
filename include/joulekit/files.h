/* Several files as one run: logs of different sensors, or the recordings of a job's ranks. They are
 * lined up by their dates, and a device that is in several of them counts once. `paths` ends with
 * NULL. With one path, these do what jk_trace_read and jk_analyze do. */
#ifndef JOULEKIT_FILES_H
#define JOULEKIT_FILES_H

#include <joulekit/analysis.h>
#include <joulekit/read.h>

/* Puts them all on one timeline, in memory. `options` may be NULL. The caller frees the trace. */
JK_API JK_MUST_CHECK jk_status jk_trace_read_files(const char *const *paths,
                                                   const jk_read_options *options, jk_trace **trace,
                                                   jk_error **error);

typedef struct jk_files_options {
    size_t size;
    const jk_read_options *read;         /* or NULL */
    const jk_analysis_options *analysis; /* or NULL */
    /* Called with each node's trace before it is analysed, to add regions, say. Or NULL. */
    jk_status (*prepare)(jk_trace *trace, void *context, jk_error **error);
    void *context;
} jk_files_options;

/* Analyses them node by node, in the memory that one node takes. A result of several nodes has no
 * curves. `options` may be NULL. The caller frees the result. */
JK_API JK_MUST_CHECK jk_status jk_analyze_files(const char *const *paths,
                                                const jk_files_options *options, jk_result **result,
                                                jk_error **error);

/* Whether they belong together, being of one job or of the same time, as opposed to being separate
 * runs. Standard input can be read only once, so with it the answer is yes. */
JK_API JK_MUST_CHECK jk_status jk_files_are_one_run(const char *const *paths,
                                                    const jk_read_options *options, bool *one,
                                                    jk_error **error);

/* A node of a job, or one recording of it. */
typedef struct jk_job_member {
    size_t size;
    const char *host; /* or NULL */
    const char *file; /* NULL for a node */
    int rank;         /* -1 for a node, and for a recording that was made under no launcher */
    bool cut_off;     /* a recording ends too soon */
    /* A rank's has the channels that it recorded. Where ranks share a device, each has all of its
     * energy in `energy_j`, and an equal share in `attributed_j`: those add up to the node's. */
    const jk_summary *summary;
} jk_job_member;

/* Nodes are in the order of their names and ranks in that of their numbers. There are none unless
 * several commands were recorded, and nodes come only from jk_analyze_files. */
JK_API const jk_job_member *jk_result_node(const jk_result *result, size_t index);
JK_API const jk_job_member *jk_result_rank(const jk_result *result, size_t index);

/* A rank of the job that has no recording; -1 past the last. */
JK_API int jk_result_missing_rank(const jk_result *result, size_t index);

/* How far the node that drew the most lies above the nodes' mean; NaN without two nodes. */
JK_API double jk_result_imbalance_pct(const jk_result *result);

#endif
