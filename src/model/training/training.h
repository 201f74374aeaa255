/* A training table from the inside: what was added, and the rows that joining makes of it. */
#pragma once

#include <joulekit/training.h>
#include <math.h>

#include "model/live/channels.h"
#include "model/numeric/pool.h"
#include "table/input.h"

typedef struct jk_training_column {
    const char *name;
    bool counts; /* events, which add up over time; as opposed to a load or a ratio */
} jk_training_column;

/* A window, a run or a region. NaN is not known. */
typedef struct jk_stretch {
    const char *name; /* of the workload or the region */
    size_t run;       /* from 1; 0 for a profiler's kernel */
    jk_origin origin;
    double time_s; /* since its run began */
    double duration_s;
    double count; /* of a region's occurrences */
    double power_w;
    const char *power; /* the channels that gave it */
    double states[JK_STATES];
    size_t width; /* the columns that there were when it was made */
    double *values;
} jk_stretch;

typedef JK_ARRAY(jk_stretch) jk_stretches;

/* One run of one recording. */
typedef struct jk_pass {
    const char *file;
    jk_stretch whole;
    jk_stretches windows;
    jk_stretches regions;
    bool joined; /* its counters have gone into another's rows */
} jk_pass;

typedef struct jk_metric {
    double sum;
    double launches;
} jk_metric;

/* A kernel as a profiler saw it. */
typedef struct jk_profiled {
    const char *workload; /* or NULL */
    const char *name;
    double launches; /* in one run */
    jk_metric duration_s;
    JK_ARRAY(jk_metric) metrics; /* by column */
} jk_profiled;

struct jk_training {
    jk_training_options options;
    jk_trace *notes; /* for warnings and names, and to remember that memory ran out */
    jk_pool pool;
    JK_ARRAY(jk_training_column) columns;
    JK_ARRAY(jk_pass) passes;
    JK_ARRAY(jk_profiled) kernels;
    size_t stretches; /* in all passes */

    /* What joining gave. */
    bool joined;
    jk_training_rows kind;
    jk_stretches rows;
    jk_pool row_pool;
};

static inline double jk_stretch_value(const jk_stretch *stretch, size_t column)
{
    return column < stretch->width ? stretch->values[column] : NAN;
}

/* training.c */

/* Fails if memory ran out, or the table has grown too large. The next two leave that to it. */
JK_MUST_CHECK jk_status jk_training_check(const jk_training *training, jk_error **error);

/* Finds or adds it. */
size_t jk_training_column_for(jk_training *training, const char *name, bool percent, bool counts);

/* Gives the stretch values of its own, one for each column: those that it had, and then NaN. */
bool jk_stretch_widen(jk_training *training, jk_stretch *stretch, jk_pool *pool);

/* profiler.c */

bool jk_is_profiler_csv(const jk_input *input);
JK_MUST_CHECK jk_status jk_training_read_profile(jk_training *training, jk_input *input,
                                                 const char *decimal, const char *workload,
                                                 jk_error **error);

/* kernels.c: a profiler's counts in the rows. */

bool jk_kernels_match_regions(const jk_training *training);
void jk_kernels_alone(jk_training *training);
void jk_kernels_join(jk_training *training, const jk_pass *pass, jk_stretch *row);
void jk_kernels_warn_of_unused(jk_training *training);

/* join.c: makes the rows, unless they are up to date. */
JK_MUST_CHECK jk_status jk_training_join(jk_training *training, jk_error **error);
