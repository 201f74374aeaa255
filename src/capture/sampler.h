/* Reads the probes: one thread for each period, into queues that the recorder empties. */
#pragma once

#include "base/bell.h"
#include "devices/device.h"
#include "trace/recording.h"

typedef struct jk_sampler jk_sampler;

/* `wake` is rung when a queue is filling up. Close the sampler even after a failure. */
JK_MUST_CHECK jk_status jk_sampler_start(const jk_sensors *sensors, jk_bell *wake,
                                         jk_sampler **sampler, jk_error **error);

/* Has every probe read once more, now, so that an edge has a sample however long the period. */
void jk_sampler_read_now(jk_sampler *sampler);

/* The next time, on CLOCK_MONOTONIC, at which a lane of that period wakes. Threads that wake
 * together rouse the CPU only once. */
int64_t jk_sampler_next_tick(const jk_sampler *sampler, int64_t period_ns);

/* Moves what has been read into the recording. One thread at a time. */
void jk_sampler_drain(jk_sampler *sampler, jk_recording *recording);

/* Ends the threads. What they read can still be drained. */
void jk_sampler_stop(jk_sampler *sampler);
void jk_sampler_close(jk_sampler *sampler);
