#include "base/thread.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/signals.h"

jk_status jk_thread_start(jk_thread *thread, const char *name, void *(*body)(void *),
                          void *argument, jk_error **error)
{
    sigset_t before = jk_signals_hold();
    int failure = pthread_create(&thread->handle, NULL, body, argument);
    jk_signals_release(&before);
    if (failure)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot start a thread: %s",
                       jk_errno_text(failure));
    pthread_setname_np(thread->handle, name);
    thread->running = true;
    return JK_OK;
}

void jk_thread_join(jk_thread *thread)
{
    if (thread->running)
        pthread_join(thread->handle, NULL);
    thread->running = false;
}

enum {
    /* The work is bound by memory well before this, and a login node has other users. */
    MOST_WORKERS = 16
};

static _Thread_local bool within_part;

size_t jk_worker_count(void)
{
    cpu_set_t cpus;
    if (within_part || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    return CPU_COUNT(&cpus) < MOST_WORKERS ? (size_t)CPU_COUNT(&cpus) : MOST_WORKERS;
}

typedef struct work {
    void (*body)(void *context, size_t part);
    void *context;
    size_t parts;
    atomic_size_t next;
} work;

static void *take_parts(void *argument)
{
    work *shared = argument;
    bool before = within_part;
    within_part = before || shared->parts > 1;
    for (size_t part; (part = atomic_fetch_add(&shared->next, 1)) < shared->parts;)
        shared->body(shared->context, part);
    within_part = before;
    return NULL;
}

void jk_run_parts(void (*body)(void *context, size_t part), void *context, size_t parts)
{
    work shared = {body, context, parts, 0};
    jk_thread others[MOST_WORKERS - 1] = {0};
    size_t workers = parts > 1 ? jk_worker_count() : 1;
    size_t started = 0;
    /* Where a thread cannot start, the others do its share. */
    while (started + 1 < workers && started + 1 < parts &&
           jk_thread_start(&others[started], "jk-worker", take_parts, &shared, NULL) == JK_OK)
        started++;
    take_parts(&shared);
    for (size_t i = 0; i < started; i++)
        jk_thread_join(&others[i]);
}
