/* A series' rows, however they are stored: each with its own time, or evenly spaced. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/bisect.h"
#include "base/statistics.h"
#include "trace/trace.h"

static int64_t beat_time(const jk_stored_beat *stored, size_t row)
{
    return jk_beat_time(stored->beat, row - stored->first_row);
}

const jk_stored_beat *jk_series_beat(const jk_series *series, size_t row)
{
    size_t next = 0;
    JK_BISECT(next, series->beats.count, series->beats.items[next].first_row <= row);
    return &series->beats.items[next - 1];
}

int64_t jk_even_time(const jk_series *series, size_t row)
{
    return beat_time(jk_series_beat(series, row), row);
}

static bool continues(const jk_series *series, jk_beat beat)
{
    const jk_stored_beat *last =
        series->even_rows ? jk_series_beat(series, series->even_rows) : NULL;
    return last && last->beat.step_ns == beat.step_ns &&
           llabs(beat_time(last, series->even_rows) - beat.start_ns) <= 1;
}

void jk_trace_append_even(jk_trace *trace, size_t series, jk_beat beat, size_t rows,
                          const float *const *columns)
{
    if (trace->failed || rows == 0)
        return;
    jk_series *even = &trace->series.items[series];
    if (!continues(even, beat))
        JK_TRACE_PUSH(trace, even->beats, (jk_stored_beat){beat, even->even_rows});
    for (size_t i = 0; i < even->tracks.count && !trace->failed; i++) {
        jk_track *track = &trace->tracks.items[even->tracks.items[i]];
        trace->failed = !JK_RESERVE(track->floats, track->floats.count + rows);
        if (!trace->failed) {
            memcpy(track->floats.items + track->floats.count, columns[i], rows * sizeof(float));
            track->floats.count += rows;
        }
    }
    even->even_rows += trace->failed ? 0 : rows;
}

void jk_series_read(const jk_series *series, size_t first, size_t count, int64_t *times_ns)
{
    if (!series->even_rows) {
        memcpy(times_ns, series->times_ns.items + first, count * sizeof *times_ns);
        return;
    }
    const jk_stored_beat *beat = jk_series_beat(series, first);
    const jk_stored_beat *last = &series->beats.items[series->beats.count - 1];
    for (size_t row = first; row < first + count; row++) {
        beat += beat < last && beat[1].first_row == row;
        times_ns[row - first] = beat_time(beat, row);
    }
}

void jk_track_read(const jk_track *track, size_t first, size_t count, double *values)
{
    if (!track->floats.count)
        memcpy(values, track->values.items + first, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = track->floats.items[first + i];
}

double jk_series_step_s(const jk_series *series)
{
    return series->even_rows ? series->beats.items[0].beat.step_ns / 1e9
                             : jk_median_step_s(series->times_ns.items, series->times_ns.count);
}

size_t jk_series_find(const jk_series *series, int64_t time_ns)
{
    size_t row = 0;
    JK_BISECT(row, jk_series_count(series), jk_series_time(series, row) < time_ns);
    return row;
}

bool jk_track_unpack(const jk_trace *trace, const jk_track *track)
{
    /* To its callers the trace is unchanged, so several threads may ask at once. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t rows = track->floats.count;
    if (rows == 0)
        return true;
    jk_series *series = &trace->series.items[track->series];
    jk_track *own = &trace->tracks.items[track - trace->tracks.items];
    pthread_mutex_lock(&lock);
    bool allocated = JK_RESERVE(series->times_ns, rows) && JK_RESERVE(own->values, rows);
    if (allocated && series->times_ns.count < rows) {
        jk_series_read(series, 0, rows, series->times_ns.items);
        series->times_ns.count = rows;
    }
    if (allocated && own->values.count < rows) {
        jk_track_read(own, 0, rows, own->values.items);
        own->values.count = rows;
    }
    pthread_mutex_unlock(&lock);
    return allocated;
}
