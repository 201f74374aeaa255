#include "formats/exported.h"

#include <joulekit/export.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "trace/description.h"
#include "trace/head.h"

static const char as_plain_table[] = "Export it again, or read it as a plain table: "
                                     "--input-format csv, with --column power=NAME.";

static void find_columns(jk_import *import, json_t *columns)
{
    jk_trace *trace = import->trace;
    for (size_t i = 0; i < trace->tracks.count; i++)
        import->values[i] = NAN;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        const jk_track *track = jk_trace_find(trace, jk_json_text_at(column, "channel"));
        if (track && track->series != JK_NO_INDEX &&
            json_is_true(json_object_get(column, "stored")))
            import->columns[track - trace->tracks.items] =
                jk_names_keep(&trace->names, jk_json_text_at(column, "name"));
    }
}

jk_status jk_import_begin(jk_import *import, json_t *description, jk_error **error)
{
    jk_trace *trace = import->trace;
    json_int_t version = json_integer_value(json_object_get(description, "schema"));
    if (version > JK_EXPORT_VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is an export of version %lld, and this joulekit reads up to %d",
                       import->name, (long long)version, JK_EXPORT_VERSION);
    if (jk_text_equal(jk_json_text_at(description, "table"), "regions"))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it holds regions, and no samples",
                       import->name);
    JK_TRY(jk_head_check_size(description, import->name, error));
    if (version < 1 || !jk_head_from_json(description, trace) ||
        !jk_description_from_json(trace, description))
        return jk_fail(error, JK_ERROR_INPUT, as_plain_table,
                       "%s: its description, under '" JK_EXPORT_KEY "', is damaged or incomplete",
                       import->name);
    size_t count = trace->tracks.count + 1;
    import->columns = calloc(count, sizeof *import->columns);
    import->values = calloc(count, sizeof *import->values);
    import->row = calloc(count, sizeof *import->row);
    if (!import->columns || !import->values || !import->row)
        return jk_fail_memory(error);
    import->resampled = json_integer_value(json_object_get(description, "resampled_ns")) > 0;
    import->described_rows = (size_t)json_integer_value(json_object_get(description, "rows"));
    find_columns(import, json_object_get(description, "columns"));
    return jk_trace_check(trace, error);
}

void jk_import_free(jk_import *import)
{
    free(import->columns);
    free(import->values);
    free(import->row);
    *import = (jk_import){0};
}

static int64_t last_time(const jk_series *series)
{
    size_t count = jk_series_count(series);
    return count ? jk_series_time(series, count - 1) : INT64_MIN;
}

static void append(jk_import *import, size_t index, int64_t time_ns)
{
    const jk_series *series = &import->trace->series.items[index];
    for (size_t i = 0; i < series->tracks.count; i++)
        import->row[i] = import->values[series->tracks.items[i]];
    jk_trace_append(import->trace, index, time_ns, import->row);
}

/* An empty cell is a gap. The mean that follows it begins at the row before. */
static void append_step(jk_import *import, size_t index, int64_t time_ns)
{
    jk_trace *trace = import->trace;
    const jk_series *series = &trace->series.items[index];
    if (series->tracks.count == 0 || !isfinite(import->values[series->tracks.items[0]]))
        return;
    int64_t last_ns = last_time(series);
    if (import->rows && last_ns < import->before_ns &&
        jk_channel_is_energy(&trace->tracks.items[series->tracks.items[0]].channel)) {
        if (jk_series_count(series))
            JK_TRACE_PUSH(trace, trace->gaps,
                          (jk_gap){.series = index,
                                   .start_ns = last_ns,
                                   .end_ns = import->before_ns,
                                   .cause = "there was no reading to resample"});
        append(import, index, import->before_ns);
    }
    append(import, index, time_ns);
}

jk_status jk_import_row(jk_import *import, int64_t time_ns, double series, jk_error **error)
{
    jk_trace *trace = import->trace;
    if (__builtin_add_overflow(time_ns, trace->zero_ns, &time_ns) || time_ns <= -JK_TIME_LIMIT_NS ||
        time_ns >= JK_TIME_LIMIT_NS ||
        !(series >= 0 && series < (double)trace->series.count && series == floor(series)))
        return jk_fail(error, JK_ERROR_INPUT, as_plain_table,
                       "%s: row %zu has no time or no series that can be used", import->name,
                       import->rows + 1);
    size_t index = (size_t)series;
    if (import->resampled ? import->rows && time_ns < import->before_ns
                          : time_ns < last_time(&trace->series.items[index]))
        return jk_fail(error, JK_ERROR_INPUT, "Sort the rows by time_s again.",
                       "%s: the time of row %zu is before that of an earlier row", import->name,
                       import->rows + 1);
    if (!import->resampled)
        append(import, index, time_ns);
    for (size_t i = 0; import->resampled && i < trace->series.count; i++)
        append_step(import, i, time_ns);
    import->before_ns = time_ns;
    import->rows++;
    return JK_OK;
}

jk_status jk_import_finish(jk_import *import, jk_error **error)
{
    if (import->rows != import->described_rows)
        jk_trace_warn(import->trace, "%s: it has %zu row(s) of samples, but was exported with %zu",
                      import->name, import->rows, import->described_rows);
    return jk_trace_check(import->trace, error);
}

jk_status jk_import_lacks(const jk_import *import, const char *column, jk_error **error)
{
    return jk_fail(error, JK_ERROR_INPUT, as_plain_table,
                   "%s: it lacks the column '%s', which it was exported with", import->name,
                   column);
}

typedef struct arrays {
    const int64_t *times_ns;
    size_t rows;
    const char *const *names;
    const double *const *columns;
} arrays;

static jk_status find_array(const jk_import *import, const arrays *table, const char *name,
                            const double **found, jk_error **error)
{
    for (size_t i = 0; table->names[i]; i++)
        if (jk_text_equal(table->names[i], name) && (table->columns[i] || table->rows == 0)) {
            *found = table->columns[i];
            return JK_OK;
        }
    return jk_import_lacks(import, name, error);
}

static jk_status import_arrays(jk_import *import, const arrays *table, const double **by_track,
                               jk_error **error)
{
    size_t count = import->trace->tracks.count;
    const double *series = NULL;
    JK_TRY(find_array(import, table, "series", &series, error));
    for (size_t i = 0; i < count; i++)
        if (import->columns[i])
            JK_TRY(find_array(import, table, import->columns[i], &by_track[i], error));
    for (size_t row = 0; series && row < table->rows; row++) {
        for (size_t i = 0; i < count; i++)
            import->values[i] = by_track[i] ? by_track[i][row] : NAN;
        JK_TRY(jk_import_row(import, table->times_ns[row], series[row], error));
    }
    return jk_import_finish(import, error);
}

jk_status jk_trace_from_export(const char *description, const int64_t *times_ns, size_t rows,
                               const char *const *names, const double *const *columns,
                               jk_trace **trace, jk_error **error)
{
    if (!description || (rows && !times_ns) || !names || !columns || !trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_from_export was given NULL");
    jk_import import = {.name = "the export", .trace = jk_trace_new()};
    json_t *parsed = json_loads(description, 0, NULL);
    jk_status status =
        import.trace ? jk_import_begin(&import, parsed, error) : jk_fail_memory(error);
    json_decref(parsed);
    if (status == JK_OK) {
        const double **by_track = calloc(import.trace->tracks.count + 1, sizeof *by_track);
        status = by_track ? import_arrays(&import, &(arrays){times_ns, rows, names, columns},
                                          by_track, error)
                          : jk_fail_memory(error);
        free(by_track);
    }
    *trace = status == JK_OK ? import.trace : NULL;
    if (status != JK_OK)
        jk_trace_free(import.trace);
    jk_import_free(&import);
    return status;
}
