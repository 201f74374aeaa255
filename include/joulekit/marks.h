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

/* Ends this process's current frame of that name and starts the next: N calls give N - 1 frames. */
JK_API void jk_frame(const char *name);

#endif
