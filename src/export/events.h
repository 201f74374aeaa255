/* Chrome's trace events, in the form that Perfetto and Tracy's importer both take: whole numbers
 * for processes and threads, no time below zero, and a key of its own for each counter. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct jk_events {
    FILE *stream;
    int64_t first_ns; /* the time that is written as 0 */
    size_t process;   /* the latest of each */
    size_t thread;
    size_t count;
    bool failed; /* for want of memory */
} jk_events;

/* What follows belongs to it. */
void jk_events_add_process(jk_events *events, const char *name);
/* Returns its number. */
size_t jk_events_add_thread(jk_events *events, const char *name);

typedef struct jk_event_slice {
    const char *name;
    const char *category;
    size_t thread;
    int64_t start_ns;
    int64_t end_ns;
    json_t *details; /* taken over; or NULL */
} jk_event_slice;

void jk_events_add_slice(jk_events *events, jk_event_slice slice);

/* The start of each event of a counter, for the caller to free. NULL without memory. */
char *jk_events_counter(jk_events *events, const char *name, const char *key);

/* The value holds from that time on. One that is not finite is left out. */
void jk_events_add_value(jk_events *events, const char *counter, int64_t time_ns, double value);
