/* What the sampling plugin gives: CUPTI's PM sampling, which watches a whole GPU from outside the
 * measured program. GPUs go by their CUDA numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct jk_sampling jk_sampling;

typedef struct jk_sampling_fault {
    const char *reason; /* NULL if there is none */
    int code;           /* CUPTI's, or 0 */
    bool about_metrics; /* the fault lies with the ones that were asked for */
} jk_sampling_fault;

typedef struct jk_sampling_plugin {
    jk_sampling_fault (*count_gpus)(unsigned *count);
    jk_sampling_fault (*list)(unsigned gpu, void (*visit)(const char *name, void *context),
                              void *context);
    /* The metrics' names must outlive it. Close it in any case. */
    jk_sampling_fault (*open)(unsigned gpu, const char **metrics, size_t count,
                              jk_sampling **sampling);
    /* Since the last read: a count's rate per second, and any other metric's mean. NaN if there is
     * no sample, or some were lost. */
    void (*read)(jk_sampling *sampling, double *values);
    void (*close)(jk_sampling *sampling);
} jk_sampling_plugin;
