/* Marks for a program that is to be measured. Link with `pkg-config --libs joulekit-marks`, which
 * needs libc alone.
 *
 * Every call is safe on any thread and in any descendant of the measured command. None blocks,
 * allocates or changes errno, and all do nothing when nobody measures. Names are copied at the
 * call, up to JK_NAME_MAX bytes. */
#ifndef JOULEKIT_MARKS_H
#define JOULEKIT_MARKS_H

#include <joulekit/api.h>
#include <stdint.h>

#define JK_NAME_MAX 255

/* An open region. It owns nothing, so there is nothing to free. */
typedef uint64_t jk_region;

/* What jk_begin gives when nobody measures. jk_work takes it to mean the run as a whole. */
#define JK_NO_REGION ((jk_region)0)

/* Opens a region. Regions may nest, overlap and repeat. */
JK_API jk_region jk_begin(const char *name);

/* Closes a region, on any thread. */
JK_API void jk_end(jk_region region);

/* Adds `amount` units of work, such as tokens, to a region that is still open. */
JK_API void jk_work(jk_region region, const char *unit, double amount);

/* Ends this process's current frame of that name and starts the next: N calls give N - 1 frames.
 * Under --frame-pin it also pulses that pin, and waits out the pulse (50 us unless set). */
JK_API void jk_frame(const char *name);

/* The rest only spares the calls above when nobody measures. Do not use it directly. */

#ifdef __cplusplus
JK_API unsigned jk_marks_listeners;
#else
JK_API extern unsigned jk_marks_listeners;
#endif

static inline jk_region jk_begin_if_measured(const char *name)
{
    return __atomic_load_n(&jk_marks_listeners, __ATOMIC_RELAXED) ? jk_begin(name) : JK_NO_REGION;
}

static inline void jk_end_if_measured(jk_region region)
{
    if (region != JK_NO_REGION)
        jk_end(region);
}

#define jk_begin(name) jk_begin_if_measured(name)
#define jk_end(region) jk_end_if_measured(region)

#endif
