#include "base/thread.h"

#include <sched.h>
#include <signal.h>

#include "base/error.h"

jk_status jk_thread_start(jk_thread *thread, const char *name, void *(*body)(void *),
                          void *argument, jk_error **error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&thread->handle, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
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

void jk_run_both(void *(*body)(void *), void *first, void *second, bool worth)
{
    cpu_set_t cpus;
    jk_thread other = {0};
    bool beside = worth && sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > 1 &&
                  jk_thread_start(&other, "jk-half", body, second, NULL) == JK_OK;
    body(first);
    if (!beside)
        body(second);
    jk_thread_join(&other);
}
