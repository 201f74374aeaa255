/* Predictions beside measurements, and their errors by workload and by frequency. */
#pragma once

#include "model/data/groups.h"
#include "model/numeric/misses.h"

typedef struct jk_breakdown {
    size_t count;
    jk_misses *misses;
    const char **workloads; /* of each */
    double *mhz;
} jk_breakdown;

typedef struct jk_scores {
    jk_model_errors errors;
    jk_misses all;
    jk_breakdown by_workload, by_frequency; /* empty where the table has no such column */
    double *measured_w, *predicted_w;       /* errors.rows of each, for plots */
    const char **workloads;
} jk_scores;

/* `predicted_w` has one for each row of the table. A row that lacks either power is left out.
 * False without memory. */
bool jk_score_rows(jk_scores *scores, const jk_samples *samples, const jk_indexes *rows,
                   const double *predicted_w, jk_pool *pool);
