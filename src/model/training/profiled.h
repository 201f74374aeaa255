/* Adds what one profiler's file says to the training's kernels. A lack of memory goes into its
 * notes. */
#pragma once

#include "model/training/training.h"

typedef struct jk_profile_sums {
    jk_training *training;
    const char *workload;                     /* or NULL */
    size_t values;                            /* how many were taken */
    JK_ARRAY(struct jk_launch_tally) tallies; /* by kernel */
    jk_map kernel_places;
    JK_ARRAY(struct jk_metric_meaning) meanings;
    jk_map meaning_places;
} jk_profile_sums;

void jk_profile_sums_open(jk_profile_sums *sums, jk_training *training, const char *workload);
void jk_profile_sums_close(jk_profile_sums *sums);

/* Finds or adds it. NULL without memory. */
jk_profiled *jk_profile_kernel(jk_profile_sums *sums, const char *name);

/* Call it for each row of the kernel. `id` and `metric` are empty where the row has none. */
void jk_profile_count_launches(jk_profile_sums *sums, jk_profiled *kernel, const char *id,
                               const char *metric, double launches);

/* The value is the mean of so many launches. */
void jk_profile_add_value(jk_profile_sums *sums, jk_profiled *kernel, const char *metric,
                          const char *unit, double value, double launches);
