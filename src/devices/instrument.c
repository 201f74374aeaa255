#include "devices/instrument.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

void jk_sink_row(const jk_sink *sink, size_t series, int64_t time_ns, const double *values,
                 size_t count)
{
    struct {
        int64_t time_ns;
        double values[JK_MOST_ROW_VALUES];
    } row = {.time_ns = time_ns};
    memcpy(row.values, values, count * sizeof *values);
    pthread_mutex_lock(sink->lock);
    jk_recording_add_samples(sink->recording, (jk_samples_start){(uint32_t)series, (uint32_t)count},
                             &row, 1);
    pthread_mutex_unlock(sink->lock);
}

void jk_sink_block(const jk_sink *sink, size_t series, jk_beat beat, size_t rows,
                   size_t column_count, const float *const *columns)
{
    /* In pieces, so that sources that stamp their samples on arrival are not kept waiting. */
    const size_t piece = 1 << 16;
    const float *rest[JK_MOST_ROW_VALUES];
    for (size_t first = 0; first < rows; first += piece) {
        jk_beat from = {beat.start_ns + (int64_t)((double)first * beat.step_ns + 0.5),
                        beat.step_ns};
        for (size_t i = 0; i < column_count; i++)
            rest[i] = columns[i] + first;
        pthread_mutex_lock(sink->lock);
        jk_recording_add_even(sink->recording, series, from,
                              rows - first < piece ? rows - first : piece, column_count, rest);
        pthread_mutex_unlock(sink->lock);
    }
}

void jk_sink_gap(const jk_sink *sink, jk_gap gap)
{
    pthread_mutex_lock(sink->lock);
    jk_recording_add_gap(sink->recording, &gap);
    pthread_mutex_unlock(sink->lock);
}

__attribute__((format(printf, 3, 0))) static void note(const jk_sink *sink, const char *key,
                                                       const char *format, va_list arguments)
{
    char text[2048];
    jk_vformat(text, sizeof text, format, arguments);
    pthread_mutex_lock(sink->lock);
    jk_recording_add_note(sink->recording, key, text);
    pthread_mutex_unlock(sink->lock);
}

void jk_sink_fact(const jk_sink *sink, const char *owner, const char *key, const char *format, ...)
{
    char whole[512];
    va_list arguments;
    va_start(arguments, format);
    note(sink, jk_format(whole, sizeof whole, "%s/%s", owner, key), format, arguments);
    va_end(arguments);
}

void jk_sink_warn(const jk_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(sink, NULL, format, arguments);
    va_end(arguments);
}

void jk_sink_failure(const jk_sink *sink, jk_error *error, const char *consequence)
{
    if (error)
        jk_sink_warn(sink, "%s; %s", jk_error_message(error), consequence);
    jk_error_free(error);
}

typedef struct task {
    void (*step)(void *context, size_t index);
    void *context;
    size_t index;
    jk_thread thread;
} task;

static void *run_task(void *argument)
{
    const task *own = argument;
    own->step(own->context, own->index);
    return NULL;
}

void jk_in_parallel(void (*step)(void *context, size_t index), void *context, size_t count)
{
    task *tasks = count ? calloc(count, sizeof *tasks) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (tasks)
            tasks[i] = (task){step, context, .index = i};
        /* Without a thread it only takes longer. */
        if (!tasks ||
            jk_thread_start(&tasks[i].thread, "jk-instrument", run_task, &tasks[i], NULL) != JK_OK)
            step(context, i);
    }
    for (size_t i = 0; tasks && i < count; i++)
        jk_thread_join(&tasks[i].thread);
    free(tasks);
}

void jk_sleep_until(int64_t time_ns)
{
    struct timespec until = jk_timespec(time_ns);
    while (clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
