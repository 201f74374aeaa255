/* Takes a session's instruments through their steps. */
#pragma once

#include "capture/recorder.h"

/* A zeroed one has not started. */
typedef struct jk_instruments {
    const jk_sensors *sensors;
    jk_sink sink;
    bool running;
    bool armed;
    int64_t run_end_ns; /* of a run whose records are still to be collected; or 0 */
} jk_instruments;

JK_MUST_CHECK jk_status jk_instruments_prepare(const jk_sensors *sensors, jk_error **error);

/* The recording must have its head. */
void jk_instruments_start(jk_instruments *instruments, const jk_sensors *sensors,
                          jk_recorder *recorder);

void jk_instruments_arm(jk_instruments *instruments);
void jk_instruments_note_end(jk_instruments *instruments, int64_t end_ns);

/* Downloads the last run's records, which takes time and power. False if there were none. */
bool jk_instruments_collect(jk_instruments *instruments);

/* The first collects what is due, and the second gives that up. */
void jk_instruments_finish(jk_instruments *instruments);
void jk_instruments_stop(jk_instruments *instruments);
