#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "formats/regions.h"
#include "trace/recording.h"

static jk_status read_recording(jk_input *input, const jk_read_options *options, jk_trace *trace,
                                jk_error **error)
{
    (void)options;
    return jk_recording_read(input, trace, error);
}

static const jk_format_ops recording = {
    .name = "jk", .binary = true, .recognises = jk_is_recording, .read = read_recording};

/* The first that recognises a file reads it. */
static const jk_format_ops *const formats[] = {
    &recording,         &jk_format_own_csv,   &jk_format_parquet,      &jk_format_tegrastats,
    &jk_format_perf,    &jk_format_hwinfo,    &jk_format_gpu_z,        &jk_format_dmon,
    &jk_format_amd_smi, &jk_format_turbostat, &jk_format_energibridge, &jk_format_power_gadget,
    &jk_format_pmt,     &jk_format_hmc8015,   &jk_format_rs_scope,     &jk_format_nvidia_smi,
    &jk_format_csv,
};

static const jk_format_ops *recognise(const jk_input *input, bool binary)
{
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    for (size_t i = 0; i < JK_LENGTH(formats); i++)
        if (formats[i]->binary == binary && formats[i]->recognises &&
            formats[i]->recognises(head, size))
            return formats[i];
    return binary ? NULL : &jk_format_csv;
}

/* A glob easily brings a profiler's trace along with the logs. */
static jk_status refuse_json(const jk_input *input, jk_error **error)
{
    size_t size = 0;
    if (!jk_is_chrome_trace(jk_input_head(input, &size)))
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT, "A profiler's trace goes after --regions.",
                   "%s: it is JSON, and no log of power", jk_input_name(input));
}

static jk_status find_format(const char *name, const jk_format_ops **format, jk_error **error)
{
    char known[256] = "";
    for (size_t i = 0; i < JK_LENGTH(formats); i++) {
        *format = formats[i];
        if (jk_text_is(name, formats[i]->name))
            return JK_OK;
        jk_text_append(known, sizeof known, ", ", formats[i]->name);
    }
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no input format '%s'; there are %s",
                   name, known);
}

/* Rows that are laid end to end, or spaced by an assumed period, may run to the end of time. */
static jk_status check_times(const jk_trace *trace, const jk_input *input, jk_error **error)
{
    for (size_t i = 0; i < trace->series.count; i++) {
        const jk_series *series = &trace->series.items[i];
        size_t rows = jk_series_count(series);
        if (rows && (jk_series_time(series, 0) <= -JK_TIME_LIMIT_NS ||
                     jk_series_time(series, rows - 1) >= JK_TIME_LIMIT_NS))
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it runs for more than 146 years",
                           jk_input_name(input));
    }
    return JK_OK;
}

jk_status jk_read_input(jk_input *input, const jk_read_options *options, bool is_text,
                        jk_trace *trace, jk_error **error)
{
    const jk_format_ops *format = recognise(input, true);
    if (options->format)
        JK_TRY(find_format(options->format, &format, error));
    if (!is_text && (!format || !format->binary))
        JK_TRY(jk_input_as_text(input, options->encoding, error));
    if (!format)
        format = recognise(input, false);
    if (!options->format && format == &jk_format_csv)
        JK_TRY(refuse_json(input, error));
    JK_TRY(format->read(input, options, trace, error));
    JK_TRY(jk_trace_check(trace, error));
    JK_TRY(check_times(trace, input, error));
    jk_warn_if_cut(trace, input);
    return jk_trace_check(trace, error);
}

jk_status jk_trace_read(const char *path, const jk_read_options *options, jk_trace **trace,
                        jk_error **error)
{
    if (!path || !trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_read was given NULL");
    *trace = NULL;
    jk_read_options own;
    jk_input *input = NULL;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    if (!(own.assume_period_s >= 0) || isinf(own.assume_period_s))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the assumed period must be positive");
    JK_TRY(jk_input_open(path, &input, error));
    jk_input_watch(input, own.on_progress, own.context);
    *trace = jk_trace_new();
    jk_status status =
        *trace ? jk_read_input(input, &own, false, *trace, error) : jk_fail_memory(error);
    jk_input_close(input);
    if (status != JK_OK) {
        jk_trace_free(*trace);
        *trace = NULL;
    }
    return status;
}
