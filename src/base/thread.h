#pragma once

#include <joulekit/error.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* A zeroed thread has not started. */
typedef struct jk_thread {
    pthread_t handle;
    bool running;
} jk_thread;

/* The thread blocks all signals: the program's own go to its own threads, and a closed pipe or a
 * limit on file size is an error, not the end of the process. */
JK_MUST_CHECK jk_status jk_thread_start(jk_thread *thread, const char *name, void *(*body)(void *),
                                        void *argument, jk_error **error);

/* Does nothing unless the thread has started. */
void jk_thread_join(jk_thread *thread);

/* How many threads jk_run_parts would use at most: the CPUs that this thread may run on. */
size_t jk_worker_count(void);

/* Calls `body` once for each part, on as many threads as help, and returns when all are done. Parts
 * are begun in their order, so one may wait for an earlier one. A part should be worth 0.1 ms or
 * more. Called from within a part, it starts no further threads. */
void jk_run_parts(void (*body)(void *context, size_t part), void *context, size_t parts);
