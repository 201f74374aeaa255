/* Something that can be kept busy until a given time. */
#pragma once

#include <joulekit/jobs.h>

typedef struct jk_worker {
    void *state;
    /* Returns once the work has stopped, at about `until_ns`. */
    jk_status (*work)(void *state, int64_t until_ns, jk_error **error);
    void (*close)(void *state);
} jk_worker;

/* `load` is not the square wave. After a failure there is nothing to close. */
JK_MUST_CHECK jk_status jk_cpu_worker(jk_worker *worker, jk_load load, unsigned threads,
                                      jk_error **error);
JK_MUST_CHECK jk_status jk_cuda_worker(jk_worker *worker, jk_load load, jk_error **error);
