/* A channel's samples, with those of a product or a line worked out. */
#pragma once

#include "trace/trace.h"

/* A step between two rows of a series that a recorded gap reaches into. */
typedef struct jk_break {
    size_t row; /* that ends it */
    const char *cause;
} jk_break;

typedef JK_ARRAY(jk_break) jk_breaks;

/* In order, and each once. False without memory; free their `items` in any case. */
bool jk_breaks_find(jk_breaks *breaks, const jk_trace *trace, size_t series);

typedef struct jk_samples {
    const jk_trace *trace;
    const jk_channel *channel;
    size_t series;
    size_t count;
    const int64_t *times_ns;
    const double *values;
    jk_kind kind;
    bool polled;
    double step_s;   /* the median */
    double *derived; /* owned */
    jk_breaks breaks;
} jk_samples;

/* False without memory. */
bool jk_samples_open(jk_samples *samples, const jk_trace *trace, const jk_track *track);
void jk_samples_close(jk_samples *samples);

/* The cause of a recorded gap that lies between two samples, or NULL. */
const char *jk_samples_gap(const jk_samples *samples, size_t before, size_t after);

/* What was wrong with a channel's samples. */
typedef struct jk_faults {
    size_t bad_reads;
    size_t gaps;
    const char *cause; /* of the first gap */
} jk_faults;

/* Counts a gap unless `cause` is NULL, and says whether it did. */
bool jk_faults_note_gap(jk_faults *faults, const char *cause);
