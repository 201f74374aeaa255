/* A source that keeps its own time: it pushes samples as they come, or hands over a whole record
 * afterwards. Once it has started it cannot fail: what goes wrong is a gap and a warning. */
#pragma once

#include <pthread.h>

#include "trace/recording.h"

/* Where they go. Any thread may use it. */
typedef struct jk_sink {
    jk_recording *recording;
    pthread_mutex_t *lock;
} jk_sink;

enum {
    JK_MOST_ROW_VALUES = 15
};

/* A series' times must not fall. */
void jk_sink_row(const jk_sink *sink, size_t series, int64_t time_ns, const double *values,
                 size_t count);
void jk_sink_block(const jk_sink *sink, size_t series, jk_beat beat, size_t rows,
                   size_t column_count, const float *const *columns);
void jk_sink_gap(const jk_sink *sink, jk_gap gap);

/* A fact for the metadata, under the key "OWNER/KEY". */
__attribute__((format(printf, 4, 5))) void jk_sink_fact(const jk_sink *sink, const char *owner,
                                                        const char *key, const char *format, ...);
__attribute__((format(printf, 2, 3))) void jk_sink_warn(const jk_sink *sink, const char *format,
                                                        ...);

/* Warns of a failure and what follows from it, and frees the error. NULL is no failure. */
void jk_sink_failure(const jk_sink *sink, jk_error *error, const char *consequence);

/* Its steps in their order. Each may be NULL. */
typedef struct jk_instrument {
    void *state;
    /* Sets it up. Opening has only asked what it is, which is all that a listing may do. */
    jk_status (*prepare)(void *state, jk_error **error);
    /* Returns once it is sampling. The sink lasts until `stop` has returned. */
    void (*start)(void *state, const jk_sink *sink);
    /* For one that takes a record of each run: just before the run, and some time after it. */
    void (*arm)(void *state);
    void (*collect)(void *state, int64_t run_end_ns);
    /* Hands over all up to this moment. */
    void (*stop)(void *state);
} jk_instrument;

/* Calls `step` for each of `count` items at once, on threads that take no signals. */
void jk_in_parallel(void (*step)(void *context, size_t index), void *context, size_t count);

/* On the samples' clock. */
void jk_sleep_until(int64_t time_ns);
