/* Any trace as a recording. */
#include "trace/recording.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "export/writers.h"
#include "formats/exported.h"
#include "report/destination.h"
#include "trace/description.h"

enum {
    BLOCK_BYTES = 1 << 20
};

static void add_description(jk_recording *recording, const jk_trace *trace)
{
    for (jk_description_place place = {0}; !place.ended && !recording->failure;) {
        json_t *part = jk_description_to_json(trace, &place, BLOCK_BYTES);
        char *text = json_dumps(part, JSON_COMPACT);
        if (text)
            jk_recording_add_block(recording, JK_BLOCK_DESCRIPTION, text, strlen(text));
        else
            recording->failure = ENOMEM;
        free(text);
        json_decref(part);
    }
}

static void add_series(jk_recording *recording, const jk_trace *trace, size_t index,
                       jk_value *block)
{
    const jk_series *series = &trace->series.items[index];
    size_t width = 1 + series->tracks.count;
    size_t count = jk_series_count(series);
    for (size_t row = 0; row < count && !recording->failure;) {
        size_t rows = 0;
        for (; row < count && (rows + 1) * width * sizeof *block <= BLOCK_BYTES; row++, rows++) {
            block[rows * width].integer = jk_series_time(series, row);
            for (size_t i = 1; i < width; i++)
                block[rows * width + i].number =
                    jk_track_value(&trace->tracks.items[series->tracks.items[i - 1]], row);
        }
        jk_recording_add_samples(
            recording, (jk_samples_start){(uint32_t)index, (uint32_t)width - 1}, block, rows);
    }
}

jk_status jk_export_trace(const jk_trace *trace, const char *path, FILE *stream, jk_error **error)
{
    jk_value *block = malloc(BLOCK_BYTES);
    if (!block)
        return jk_fail_memory(error);
    jk_recording recording = {.descriptor = fileno(stream)};
    jk_recording_add_head(&recording, trace);
    add_description(&recording, trace);
    for (size_t i = 0; i < trace->series.count; i++) {
        if (trace->series.items[i].even_rows)
            jk_recording_add_even_series(&recording, trace, i, 0);
        else
            add_series(&recording, trace, i, block);
    }
    jk_recording_add_end(&recording);
    jk_recording_flush(&recording);
    free(recording.pending.items);
    free(block);
    return recording.failure ? jk_cannot_write(path, recording.failure, error) : JK_OK;
}

static jk_status import_rows(jk_import *import, jk_walk *walk, jk_error **error)
{
    const jk_selection *selection = walk->selection;
    while (jk_walk_next(walk)) {
        for (size_t i = 0; i < selection->columns.count; i++)
            if (selection->columns.items[i].stored)
                import->values[selection->columns.items[i].channel] = walk->values[i];
        JK_TRY(jk_import_row(import, walk->time_ns - selection->trace->zero_ns,
                             (double)walk->series, error));
    }
    return jk_import_finish(import, error);
}

/* It is the trace that reading the table of samples back would give. */
jk_status jk_export_selection(jk_walk *walk, const char *path, FILE *stream, jk_error **error)
{
    jk_import import = {.name = path, .trace = jk_trace_new()};
    json_t *description = jk_describe_samples(walk);
    jk_status status = description && import.trace ? jk_import_begin(&import, description, error)
                                                   : jk_fail_memory(error);
    json_decref(description);
    if (status == JK_OK)
        status = import_rows(&import, walk, error);
    if (status == JK_OK)
        status = jk_export_trace(import.trace, path, stream, error);
    jk_trace_free(import.trace);
    jk_import_free(&import);
    return status;
}
