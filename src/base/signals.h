/* Has this thread's signals wait, for a moment that must not be cut short. */
#pragma once

#include <signal.h>

/* Returns the mask as it was, for jk_signals_release. */
static inline sigset_t jk_signals_hold(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

static inline void jk_signals_release(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
