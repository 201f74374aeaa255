/* Wakes a sleeping thread without a lock, across processes too. Header only: marks use it. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

/* How often it has been rung. */
typedef _Atomic uint32_t jk_bell;

/* FUTEX_PRIVATE_FLAG, on both sides, is cheaper for a bell that no other process hears. */
static inline void jk_bell_ring_with(jk_bell *bell, int flags)
{
    int saved = errno;
    atomic_fetch_add(bell, 1);
    syscall(SYS_futex, bell, FUTEX_WAKE | flags, INT_MAX, NULL, NULL, 0);
    errno = saved;
}

/* Sleeps until a deadline on CLOCK_MONOTONIC, unless the bell has been rung since it read `heard`.
 * It may return early. */
static inline void jk_bell_wait_with(jk_bell *bell, uint32_t heard, int64_t deadline_ns, int flags)
{
    struct timespec deadline = jk_timespec(deadline_ns);
    syscall(SYS_futex, bell, FUTEX_WAIT_BITSET | flags, heard, &deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

static inline void jk_bell_ring(jk_bell *bell)
{
    jk_bell_ring_with(bell, 0);
}

static inline void jk_bell_wait(jk_bell *bell, uint32_t heard, int64_t deadline_ns)
{
    jk_bell_wait_with(bell, heard, deadline_ns, 0);
}
