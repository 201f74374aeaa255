#include "model/training/training.h"

#include "base/error.h"
#include "base/sized.h"
#include "formats/format.h"
#include "trace/recording.h"

enum {
    MOST_COUNTERS = 4000, /* a table with more columns could not be read again */
    MOST_CELLS = 50000000
};

jk_status jk_training_new(const jk_training_options *options, jk_training **training,
                          jk_error **error)
{
    if (!training)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_training_new was given NULL");
    *training = NULL;
    jk_training_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    if ((unsigned)own.rows > JK_ROWS_REGIONS)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no kind of row number %u",
                       (unsigned)own.rows);
    if (own.window_s != 0 && !(own.window_s >= 1e-3 && own.window_s <= 86400))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the window must be from 1ms to a day");
    jk_training *made = calloc(1, sizeof *made);
    if (made)
        *made = (jk_training){.options = own, .notes = jk_trace_new()};
    if (!made || !made->notes) {
        free(made);
        return jk_fail_memory(error);
    }
    *training = made;
    return JK_OK;
}

void jk_training_free(jk_training *training)
{
    if (!training)
        return;
    for (size_t i = 0; i < training->passes.count; i++) {
        free(training->passes.items[i].windows.items);
        free(training->passes.items[i].regions.items);
    }
    for (size_t i = 0; i < training->kernels.count; i++)
        free(training->kernels.items[i].metrics.items);
    free(training->passes.items);
    free(training->kernels.items);
    free(training->columns.items);
    free(training->rows.items);
    jk_pool_free(&training->pool);
    jk_pool_free(&training->row_pool);
    jk_trace_free(training->notes);
    free(training);
}

const char *jk_training_warning(const jk_training *training, size_t index)
{
    return training ? jk_trace_warning(training->notes, index) : NULL;
}

jk_status jk_training_check(const jk_training *training, jk_error **error)
{
    size_t columns = training->columns.count;
    if (columns > MOST_COUNTERS)
        return jk_fail(error, JK_ERROR_INPUT, "Record or profile fewer.",
                       "the table would have more than %d counters", MOST_COUNTERS);
    if ((training->stretches + training->kernels.count) * columns > MOST_CELLS)
        return jk_fail(error, JK_ERROR_INPUT, "Give a longer --window, or fewer files.",
                       "the table would have more than %d cells", MOST_CELLS);
    return jk_trace_check(training->notes, error);
}

size_t jk_training_column_for(jk_training *training, const char *name, bool percent, bool counts)
{
    jk_names *names = &training->notes->names;
    jk_heading heading;
    name = jk_names_format(names, "%s%s", name, percent ? JK_PERCENT_SUFFIX : "");
    jk_heading_parse(&heading, name);
    /* An event such as CORE_POWER must not be fitted as the power. */
    if (jk_heading_use(&heading) != JK_USE_COUNTER)
        name = jk_names_format(names, JK_COUNTER_PREFIX "%s", name);
    size_t column = 0;
    while (column < training->columns.count && training->columns.items[column].name != name)
        column++;
    if (column == training->columns.count)
        JK_TRACE_PUSH(training->notes, training->columns, (jk_training_column){name, counts});
    return column;
}

bool jk_stretch_widen(jk_training *training, jk_stretch *stretch, jk_pool *pool)
{
    double *values = NULL;
    if (jk_training_check(training, NULL) != JK_OK)
        return false;
    training->notes->failed |= !JK_TAKE(pool, values, training->columns.count);
    if (!values || training->notes->failed)
        return false;
    for (size_t i = 0; i < training->columns.count; i++)
        values[i] = jk_stretch_value(stretch, i);
    stretch->values = values;
    stretch->width = training->columns.count;
    return true;
}

static jk_status add_input(jk_training *training, jk_input *input, const jk_read_options *read,
                           const char *workload, jk_error **error)
{
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    bool text = !jk_is_recording(head, size);
    if (text)
        JK_TRY(jk_input_as_text(input, read->encoding, error));
    if (text && jk_is_profiler_csv(input))
        return jk_training_read_profile(training, input, read->decimal, workload, error);
    const jk_training_options *options = &training->options;
    jk_trace *trace = jk_trace_new();
    jk_status status =
        trace ? jk_read_input(input, read, text, trace, error) : jk_fail_memory(error);
    if (status == JK_OK && options->prepare)
        status = options->prepare(trace, options->context, error);
    if (status == JK_OK)
        status = jk_training_add_trace(training, trace, jk_input_name(input), workload, error);
    jk_trace_free(trace);
    return status;
}

jk_status jk_training_add_file(jk_training *training, const char *path, const char *workload,
                               jk_error **error)
{
    if (!training || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_training_add_file was given NULL");
    jk_read_options read;
    jk_input *input = NULL;
    JK_TRY(jk_sized_copy(&read, sizeof read, training->options.read, error));
    JK_TRY(jk_input_open(path, &input, error));
    jk_input_watch(input, read.on_progress, read.context);
    training->joined = false;
    jk_status status = add_input(training, input, &read, workload, error);
    jk_input_close(input);
    return status;
}
