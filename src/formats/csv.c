/* Any table with a time and some power or energy: a plain CSV, or nvidia-smi's. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rows.h"

typedef struct device_log {
    jk_rows *rows;
    jk_trace *trace;
    size_t device;
    size_t series;
    char name[JK_HEADING_SIZE];       /* "gpu0"; "" in a plain log of one device */
    char prefix[2 * JK_HEADING_SIZE]; /* of its channels' ids */
} device_log;

static bool is_own_row(const device_log *log, size_t row)
{
    return log->rows->device_count == 1 || log->rows->device_of_row.items[row] == log->device;
}

static bool has_numbers(const device_log *log, const jk_values *values)
{
    for (size_t row = 0; row < values->count; row++)
        if (is_own_row(log, row) && !isnan(values->items[row]))
            return true;
    return false;
}

/* The arrays of a log with one device are taken over, not copied: they may be very long. */
static void take_values(device_log *log, jk_values *from, jk_track *to)
{
    if (log->rows->device_count == 1) {
        to->values.items = from->items;
        to->values.count = from->count;
        to->values.capacity = from->capacity;
        *from = (jk_values){0};
    }
    for (size_t row = 0; row < from->count; row++)
        if (is_own_row(log, row))
            JK_TRACE_PUSH(log->trace, to->values, from->items[row]);
}

/* A column of joules that mostly rises is a counter. Otherwise each row has its own. */
static jk_kind kind_of_energy(const jk_track *track)
{
    size_t rises = 0;
    size_t falls = 0;
    double last = NAN;
    for (size_t i = 0; i < track->values.count; i++) {
        rises += track->values.items[i] > last;
        falls += track->values.items[i] < last;
        last = isnan(track->values.items[i]) ? last : track->values.items[i];
    }
    return falls <= rises / 4 ? JK_KIND_CUMULATIVE : JK_KIND_AMOUNT;
}

static jk_role role_of(const jk_heading *heading)
{
    bool gpu = jk_heading_mentions(heading, "gpu");
    bool cpu = jk_heading_mentions(heading, "cpu package pkg");
    if (gpu != cpu)
        return gpu ? JK_ROLE_GPU : JK_ROLE_CPU;
    return !gpu && jk_heading_mentions(heading, "dram") ? JK_ROLE_DRAM : JK_ROLE_OTHER;
}

static jk_track *add_track(device_log *log, const char *label, jk_track track)
{
    jk_trace *trace = log->trace;
    track.channel.id = jk_names_format(&trace->names, "%s/%s", log->prefix, label);
    track.channel.label = label;
    if (*log->name && !jk_channel_is_energy(&track.channel))
        track.channel.device = log->name;
    size_t index = jk_trace_add_track(trace, &track);
    return index == JK_NO_INDEX ? NULL : &trace->tracks.items[index];
}

static void warn_about_column(device_log *log, const jk_column *column, const jk_track *track)
{
    const char *file = log->rows->table.name;
    const jk_channel *channel = &track->channel;
    size_t negative = 0;
    for (size_t i = 0; channel->quantity == JK_QUANTITY_POWER && i < track->values.count; i++)
        negative += track->values.items[i] < 0;
    if (negative)
        jk_trace_warn(log->trace,
                      "%s: column '%s' has %zu negative reading(s), which count as such", file,
                      channel->label, negative);
    if (column->assumed_unit)
        jk_trace_warn(log->trace, "%s: column '%s' has no unit, and is taken as watts", file,
                      channel->label);
    if (channel->kind == JK_KIND_AMOUNT)
        jk_trace_warn(log->trace,
                      "%s: column '%s' rises and falls, so it is taken as the energy "
                      "since the row before",
                      file, channel->label);
}

static const char *add_column(device_log *log, size_t index)
{
    const jk_column *column = &log->rows->columns.items[index];
    const jk_heading *heading = &log->rows->table.headings[index];
    char numbered[32];
    const char *label = *heading->label
                            ? heading->label
                            : jk_format(numbered, sizeof numbered, "column %zu", index + 1);
    jk_channel channel = {.quantity = column->quantity, .role = role_of(heading)};
    if (jk_is_power_draw(heading))
        channel.device = log->name;
    jk_track *track = add_track(log, label, (jk_track){.channel = channel, .series = log->series});
    if (!track)
        return NULL;
    take_values(log, &log->rows->values[index], track);
    if (column->quantity == JK_QUANTITY_ENERGY)
        track->channel.kind = kind_of_energy(track);
    warn_about_column(log, column, track);
    return track->channel.id;
}

static double power_limit_w(const device_log *log)
{
    const jk_rows *rows = log->rows;
    double limit_w = 0;
    for (size_t i = 0; i < rows->table.columns; i++)
        for (size_t row = 0;
             rows->columns.items[i].use == JK_COLUMN_LIMIT && row < rows->values[i].count; row++)
            if (is_own_row(log, row) && jk_heading_mentions(&rows->table.headings[i], "power"))
                limit_w = fmax(limit_w, rows->values[i].items[row]);
    return limit_w;
}

static void add_channels(device_log *log)
{
    jk_rows *rows = log->rows;
    jk_formula product = {.kind = JK_FORMULA_PRODUCT};
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_column *column = &rows->columns.items[i];
        /* A GPU that gives no power stays in the result, as missing. */
        bool wanted = column->quantity <= JK_QUANTITY_CURRENT || has_numbers(log, &rows->values[i]);
        const char *id = column->use == JK_COLUMN_READING && wanted ? add_column(log, i) : NULL;
        if (i == rows->columns.voltage || i == rows->columns.current)
            product.inputs[i == rows->columns.current] = id;
    }
    if (product.inputs[0] && product.inputs[1])
        add_track(log, "power", (jk_track){.formula = product, .series = JK_NO_INDEX});
}

static void name_device(device_log *log)
{
    const jk_rows *rows = log->rows;
    const char *key = rows->devices[log->device].key;
    if (rows->columns.nvidia)
        jk_format(log->name, sizeof log->name, "%s%s", jk_is_digit(*key) || !*key ? "gpu" : "",
                  key);
    else if (rows->device_count > 1)
        jk_format(log->name, sizeof log->name, "%s", key);
    jk_format(log->prefix, sizeof log->prefix, "%s", rows->columns.nvidia ? "nvidia-smi" : "csv");
    if (*log->name)
        jk_text_append(log->prefix, sizeof log->prefix, "/", log->name);
}

static jk_status add_device(device_log *log, double period_s, jk_error **error)
{
    jk_rows *rows = log->rows;
    jk_trace *trace = log->trace;
    size_t first_track = trace->tracks.count;
    log->series = jk_trace_add_series(trace);
    JK_TRY(jk_trace_check(trace, error));
    for (size_t row = 0; row < rows->times_ns.count; row++)
        if (is_own_row(log, row))
            JK_TRACE_PUSH(trace, trace->series.items[log->series].times_ns,
                          rows->times_ns.items[row]);
    name_device(log);
    add_channels(log);
    JK_TRY(jk_trace_check(trace, error));
    if (rows->columns.time == JK_NO_INDEX)
        jk_stamps_assume(trace, log->series, period_s, rows->table.name);
    else
        JK_TRY(jk_stamps_mend(trace, log->series, period_s, rows->table.name, error));
    double limit_w = power_limit_w(log);
    for (size_t i = first_track; i < trace->tracks.count && rows->columns.nvidia; i++)
        trace->tracks.items[i].channel.limit_w = limit_w;
    if (rows->columns.nvidia)
        jk_nvidia_smi_describe(trace, first_track, rows->devices[log->device].model, rows->driver);
    return JK_OK;
}

static jk_status require_readings(const jk_trace *trace, const char *file, jk_error **error)
{
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_track *track = &trace->tracks.items[i];
        for (size_t row = 0;
             track->channel.quantity <= JK_QUANTITY_CURRENT && row < track->values.count; row++)
            if (!isnan(track->values.items[row]))
                return JK_OK;
    }
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: its power columns hold no numbers", file);
}

static jk_status read_rows(jk_rows *rows, jk_input *input, const jk_read_options *options,
                           jk_trace *trace, jk_error **error)
{
    jk_recogniser recogniser = {jk_columns_uses, options};
    JK_TRY(jk_table_open(&rows->table, input, options->decimal, recogniser, error));
    JK_TRY(jk_columns_find(&rows->columns, &rows->table, options, error));
    if (rows->columns.time == JK_NO_INDEX && options->assumed_period_s == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Name it with --column time=NAME, or give the time between rows with "
                       "--assume-period.",
                       "%s: there is no time column", rows->table.name);
    JK_TRY(jk_rows_read(rows, trace, error));
    if (rows->columns.nvidia && rows->columns.device == JK_NO_INDEX)
        jk_nvidia_smi_find_gpus(rows, trace);
    for (size_t device = 0; device < rows->device_count; device++) {
        device_log log = {.rows = rows, .trace = trace, .device = device};
        JK_TRY(add_device(&log, options->assumed_period_s, error));
    }
    jk_stamps_finish(&rows->stamps, trace);
    return require_readings(trace, rows->table.name, error);
}

static jk_status read_table(jk_input *input, const jk_read_options *options, bool nvidia,
                            jk_trace *trace, jk_error **error)
{
    jk_rows rows = {.columns.nvidia = nvidia};
    jk_status status = read_rows(&rows, input, options, trace, error);
    jk_rows_free(&rows);
    return status;
}

static jk_status read_csv(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    return read_table(input, options, false, trace, error);
}

static jk_status read_nvidia_smi(jk_input *input, const jk_read_options *options, jk_trace *trace,
                                 jk_error **error)
{
    return read_table(input, options, true, trace, error);
}

/* Any text that no other format knows is tried as a table, and nvidia-smi's is then known by its
 * columns. It needs naming only when it has neither a header nor units. */
const jk_format_ops jk_format_csv = {.name = "csv", .read = read_csv};
const jk_format_ops jk_format_nvidia_smi = {.name = "nvidia-smi", .read = read_nvidia_smi};
