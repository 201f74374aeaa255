/* The thread that moves samples and marks to the recording, so that nothing piles up in memory. */
#pragma once

#include <joulekit/session.h>

#include "base/thread.h"
#include "capture/inbox.h"
#include "capture/recording_file.h"
#include "capture/sampler.h"

typedef struct jk_recorder {
    jk_recording_file file;
    void (*on_failure)(const jk_error *error, void *context);
    void *context;
    bool failure_reported;
    jk_inbox inbox;
    jk_sampler *sampler;
    size_t series_count;
    int64_t flush_period_ns;
    int64_t drained_ns;
    int64_t asleep_ns; /* how long the machine has been suspended, ever */
    pthread_mutex_t lock;
    jk_thread thread;
    _Atomic bool stopping;
} jk_recorder;

/* As jk_recording_file_open. A zeroed one can be closed. */
JK_MUST_CHECK jk_status jk_recorder_open(jk_recorder *recorder, const jk_session_options *options,
                                         bool read_back, jk_error **error);

/* Starts the samplers too. */
JK_MUST_CHECK jk_status jk_recorder_start(jk_recorder *recorder, const jk_sensors *sensors,
                                          jk_ring *ring, jk_error **error);

/* For other threads, to add to the recording in between. */
jk_recording *jk_recorder_lock(jk_recorder *recorder);
void jk_recorder_unlock(jk_recorder *recorder);

bool jk_recorder_has_failed(jk_recorder *recorder);

/* Writes the rest. The file then tells how that went. */
void jk_recorder_stop(jk_recorder *recorder);
void jk_recorder_close(jk_recorder *recorder);
