#pragma once

#include <joulekit/error.h>
#include <pthread.h>
#include <stdbool.h>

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

/* Calls `body` on both arguments: side by side if that is `worth` a thread and there is a second
 * CPU, and otherwise in turn. */
void jk_run_both(void *(*body)(void *), void *first, void *second, bool worth);
