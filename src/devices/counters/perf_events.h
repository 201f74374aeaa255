/* Opening the CPU's events, for the measured processes or the whole machine. */
#pragma once

#include <linux/perf_event.h>

#include "devices/device.h"

/* One event, counted in several places. */
typedef struct jk_perf_event {
    JK_ARRAY(int) descriptors;
    bool user_only;
} jk_perf_event;

/* Returns an errno, or 0. Close it in any case. */
int jk_perf_event_open(jk_perf_event *event, struct perf_event_attr attributes, jk_subject subject);
void jk_perf_event_close(jk_perf_event *event);

/* Sums over its places. */
typedef struct jk_perf_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns; /* less, while it takes turns with other events */
} jk_perf_reading;

bool jk_perf_event_read(const jk_perf_event *event, jk_perf_reading *reading);

/* A count that goes on as if the event had been counted all the time. A zeroed one is at its start.
 */
typedef struct jk_scaled_count {
    jk_perf_reading last;
    double count;
} jk_scaled_count;

/* NaN if the event has had no turn since the last time; that time then goes with the next. */
double jk_scaled_count_next(jk_scaled_count *scaled, jk_perf_reading now);
