/* Blocks of evenly spaced float32 rows, as an oscilloscope gives them. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "trace/recording.h"

/* How such a block begins. Each column follows whole. */
typedef struct even_start {
    jk_samples_start samples;
    int64_t start_ns;
    double step_ns;
} even_start;

enum {
    BLOCK_VALUES = 1 << 16
};

void jk_recording_add_even(jk_recording *recording, size_t series, jk_beat beat, size_t rows,
                           size_t column_count, const float *const *columns)
{
    size_t most = BLOCK_VALUES / (column_count + 1) + 1;
    even_start *start = malloc(sizeof *start + most * column_count * sizeof(float));
    if (!start && !recording->failure)
        recording->failure = ENOMEM;
    for (size_t first = 0; start && first < rows; first += most) {
        size_t count = rows - first < most ? rows - first : most;
        *start = (even_start){
            {(uint32_t)series, (uint32_t)column_count}, jk_beat_time(beat, first), beat.step_ns};
        for (size_t i = 0; i < column_count; i++)
            memcpy((float *)(start + 1) + i * count, columns[i] + first, count * sizeof(float));
        jk_recording_add_block(recording, JK_BLOCK_EVEN, start,
                               sizeof *start + count * column_count * sizeof(float));
    }
    free(start);
}

void jk_recording_add_even_series(jk_recording *recording, const jk_trace *trace, size_t series,
                                  int64_t shift_ns)
{
    const jk_series *even = &trace->series.items[series];
    const float **columns = calloc(even->tracks.count + 1, sizeof *columns);
    if (!columns && !recording->failure)
        recording->failure = ENOMEM;
    for (size_t b = 0; columns && b < even->beats.count; b++) {
        jk_stored_beat stored = even->beats.items[b];
        size_t end =
            b + 1 < even->beats.count ? even->beats.items[b + 1].first_row : even->even_rows;
        for (size_t i = 0; i < even->tracks.count; i++)
            columns[i] = trace->tracks.items[even->tracks.items[i]].floats.items + stored.first_row;
        stored.beat.start_ns += shift_ns;
        jk_recording_add_even(recording, series, stored.beat, end - stored.first_row,
                              even->tracks.count, columns);
    }
    free((void *)columns);
}

bool jk_take_even_block(jk_trace *trace, const void *content, size_t size)
{
    even_start start;
    if (size <= sizeof start)
        return false;
    memcpy(&start, content, sizeof start);
    if (start.samples.series >= trace->series.count)
        return false;
    const jk_series *series = &trace->series.items[start.samples.series];
    size_t width = series->tracks.count;
    if (width == 0 || width != start.samples.columns || series->times_ns.count ||
        (size - sizeof start) % (width * sizeof(float)))
        return false;
    size_t rows = (size - sizeof start) / (width * sizeof(float));
    int64_t earliest_ns =
        series->even_rows ? jk_series_time(series, series->even_rows - 1) : 1 - JK_TIME_LIMIT_NS;
    if (start.start_ns < earliest_ns || !(start.step_ns > 0) ||
        !(fmax(0, (double)start.start_ns) + (double)rows * start.step_ns <
          (double)JK_TIME_LIMIT_NS))
        return false;
    const float **columns = calloc(width, sizeof *columns);
    trace->failed |= !columns;
    for (size_t i = 0; columns && i < width; i++)
        columns[i] = (const float *)((const even_start *)content + 1) + i * rows;
    jk_trace_append_even(trace, start.samples.series, (jk_beat){start.start_ns, start.step_ns},
                         rows, columns);
    free((void *)columns);
    return true;
}
