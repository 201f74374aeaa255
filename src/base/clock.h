/* Header only, so that the marks library can use it and still need libc alone. */
#pragma once

#include <stdint.h>
#include <time.h>

#define JK_NS_PER_S INT64_C(1000000000)
#define JK_NS_PER_MS INT64_C(1000000)

/* Times stay within this of zero (146 years), so that no difference of two overflows. */
#define JK_TIME_LIMIT_NS (INT64_MAX / 2)

static inline int64_t jk_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * JK_NS_PER_S + now.tv_nsec;
}

/* The clock of every sample and mark: it never steps, and runs on through a suspend. */
static inline int64_t jk_now_ns(void)
{
    return jk_clock_ns(CLOCK_BOOTTIME);
}

static inline double jk_seconds(int64_t ns)
{
    return (double)ns / 1e9;
}

/* Rounds, and saturates at JK_TIME_LIMIT_NS. */
static inline int64_t jk_nanoseconds(double seconds)
{
    double ns = seconds * 1e9;
    if (!(ns < (double)JK_TIME_LIMIT_NS))
        return JK_TIME_LIMIT_NS;
    if (ns <= (double)-JK_TIME_LIMIT_NS)
        return -JK_TIME_LIMIT_NS;
    return (int64_t)(ns < 0 ? ns - 0.5 : ns + 0.5);
}

static inline struct timespec jk_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / JK_NS_PER_S, .tv_nsec = ns % JK_NS_PER_S};
}
