/* From the rows of a log to the channels of a trace. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"
#include "formats/rows.h"
#include "trace/head.h"

typedef struct device_log {
    jk_rows *rows;
    jk_trace *trace;
    size_t device;
    size_t series;
    size_t *tracks;                   /* of each column, or JK_NO_INDEX */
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

static size_t add_track(device_log *log, const char *label, jk_track track)
{
    jk_trace *trace = log->trace;
    track.channel.id = jk_names_format(&trace->names, "%s/%s", log->prefix, label);
    track.channel.label = label;
    if (*log->name && !jk_channel_is_energy(&track.channel))
        track.channel.device = log->name;
    return jk_trace_add_track(trace, &track);
}

JK_VECTORISED static size_t count_negative(const double *values, size_t count)
{
    size_t negative = 0;
    for (size_t i = 0; i < count; i++)
        negative += values[i] < 0;
    return negative;
}

static void warn_about_column(device_log *log, const jk_column *column, const jk_track *track)
{
    const char *file = log->rows->table.name;
    const jk_channel *channel = &track->channel;
    size_t negative = channel->quantity == JK_QUANTITY_POWER
                          ? count_negative(track->values.items, track->values.count)
                          : 0;
    if (negative)
        jk_trace_warn(log->trace,
                      "%s: column '%s' has %zu negative reading(s), which count as such", file,
                      channel->label, negative);
    if (column->assumed_unit)
        jk_trace_warn(log->trace, "%s: column '%s' has no unit, and is taken as watts", file,
                      channel->label);
    if (column->ignored_unit)
        jk_trace_warn(log->trace,
                      "%s: column '%s' is in %s, and its numbers are taken as %s; a factor scales "
                      "them, as in NAME:100%s",
                      file, channel->label, jk_unit_symbol(column->ignored_unit->quantity),
                      jk_unit_symbol(channel->quantity), jk_unit_symbol(channel->quantity));
    if (channel->kind == JK_KIND_AMOUNT && !column->rule)
        jk_trace_warn(log->trace,
                      "%s: column '%s' rises and falls, so it is taken as the energy "
                      "since the row before",
                      file, channel->label);
}

static size_t add_column(device_log *log, size_t index)
{
    const jk_column *column = &log->rows->columns.items[index];
    const jk_heading *heading = &log->rows->table.headings[index];
    char numbered[32];
    const char *label = *heading->label
                            ? heading->label
                            : jk_format(numbered, sizeof numbered, "column %zu", index + 1);
    jk_channel channel = {.quantity = column->quantity, .role = role_of(heading)};
    if (column->rule)
        channel.kind = column->rule->kind;
    if (*log->name && (column->part || jk_is_power_draw(heading)))
        channel.device = log->name;
    size_t added = add_track(log, label, (jk_track){.channel = channel, .series = log->series});
    if (added == JK_NO_INDEX)
        return added;
    jk_track *track = &log->trace->tracks.items[added];
    take_values(log, &log->rows->values[index], track);
    if (column->quantity == JK_QUANTITY_ENERGY && !column->rule)
        track->channel.kind = kind_of_energy(track);
    if (column->part)
        jk_part_describe(log->trace, added, column->part, column->number);
    warn_about_column(log, column, track);
    return added;
}

static double power_limit_w(const device_log *log)
{
    const jk_rows *rows = log->rows;
    double limit_w = 0;
    for (size_t i = 0; i < rows->table.columns; i++)
        for (size_t row = 0;
             rows->columns.items[i].use == JK_COLUMN_LIMIT && row < rows->values[i].count; row++)
            if (is_own_row(log, row) && jk_heading_mentions(&rows->table.headings[i], "power pwr"))
                limit_w = fmax(limit_w, rows->values[i].items[row]);
    return limit_w;
}

static bool is_factor(const jk_columns *columns, size_t column)
{
    for (size_t i = 0; i < columns->product_count; i++)
        if (columns->products[i].voltage == column || columns->products[i].current == column)
            return true;
    return false;
}

static void add_product(device_log *log, jk_product product)
{
    jk_trace *trace = log->trace;
    const jk_channel *volts = &trace->tracks.items[log->tracks[product.voltage]].channel;
    const jk_channel *amps = &trace->tracks.items[log->tracks[product.current]].channel;
    const char *label = log->rows->columns.product_count == 1
                            ? "power"
                            : jk_names_format(&trace->names, "%s x %s", volts->label, amps->label);
    jk_formula formula = {.kind = JK_FORMULA_PRODUCT, .inputs = {volts->id, amps->id}};
    add_track(log, label, (jk_track){.formula = formula, .series = JK_NO_INDEX});
}

static void add_channels(device_log *log)
{
    jk_rows *rows = log->rows;
    const jk_columns *columns = &rows->columns;
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_column *column = &columns->items[i];
        /* A GPU that gives no power stays in the result, as missing. */
        bool wanted = jk_column_is_energy(column) || is_factor(columns, i) ||
                      (column->use == JK_COLUMN_READING && has_numbers(log, &rows->values[i]));
        log->tracks[i] = wanted ? add_column(log, i) : JK_NO_INDEX;
    }
    for (size_t i = 0; i < rows->table.columns; i++)
        if (columns->items[i].part && log->tracks[i] != JK_NO_INDEX)
            jk_part_nest(log->trace, log->tracks[i], columns->items[i].part,
                         columns->items[i].number);
    for (size_t i = 0; i < columns->product_count && !log->trace->failed; i++)
        add_product(log, columns->products[i]);
}

static void name_device(device_log *log)
{
    const jk_rows *rows = log->rows;
    const char *key = rows->devices[log->device].key;
    if (rows->tool->gpu)
        jk_format(log->name, sizeof log->name, "%s%s",
                  jk_is_digit(*key) || !*key ? rows->tool->gpu : "", key);
    else if (rows->device_count > 1)
        jk_format(log->name, sizeof log->name, "%s", key);
    jk_format(log->prefix, sizeof log->prefix, "%s", rows->tool->name);
    if (*log->name)
        jk_text_append(log->prefix, sizeof log->prefix, "/", log->name);
}

static void take_times(device_log *log)
{
    jk_rows *rows = log->rows;
    jk_series *series = &log->trace->series.items[log->series];
    if (rows->device_count == 1) {
        series->times_ns.items = rows->times_ns.items;
        series->times_ns.count = rows->times_ns.count;
        series->times_ns.capacity = rows->times_ns.capacity;
        memset(&rows->times_ns, 0, sizeof rows->times_ns);
    }
    for (size_t row = 0; row < rows->times_ns.count; row++)
        if (is_own_row(log, row))
            JK_TRACE_PUSH(log->trace, series->times_ns, rows->times_ns.items[row]);
}

/* Where each row is about one GPU and gives one reading of it, those readings add up. */
static void count_gpu(device_log *log, const jk_log_device *device)
{
    const jk_rows *rows = log->rows;
    jk_channel *reading = NULL;
    size_t readings = 0;
    for (size_t i = device->first_track; i < device->end_track; i++)
        if (jk_channel_is_energy(&log->trace->tracks.items[i].channel)) {
            reading = &log->trace->tracks.items[i].channel;
            readings++;
        }
    if (readings == 1 && rows->device_count > 1 && rows->columns.device != JK_NO_INDEX &&
        jk_heading_mentions(&rows->table.headings[rows->columns.device], "gpu") &&
        (reading->role == JK_ROLE_OTHER || reading->role == JK_ROLE_GPU)) {
        reading->role = JK_ROLE_GPU;
        reading->counting = JK_COUNTING_PART;
    }
}

static jk_status add_device(device_log *log, jk_error **error)
{
    jk_rows *rows = log->rows;
    jk_trace *trace = log->trace;
    jk_log_device *device = &rows->devices[log->device];
    log->series = jk_trace_add_series(trace);
    JK_TRY(jk_trace_check(trace, error));
    take_times(log);
    name_device(log);
    device->first_track = trace->tracks.count;
    add_channels(log);
    device->end_track = trace->tracks.count;
    JK_TRY(jk_trace_check(trace, error));
    count_gpu(log, device);
    double limit_w = rows->tool->gpu ? power_limit_w(log) : 0;
    for (size_t i = device->first_track; i < device->end_track; i++)
        trace->tracks.items[i].channel.limit_w = limit_w;
    double period_s = rows->options->assume_period_s;
    if (rows->timed)
        return jk_stamps_mend(trace, log->series, period_s, rows->tool->exact_stamps,
                              rows->table.name, error);
    jk_stamps_assume(trace, log->series, period_s > 0 ? period_s : rows->tool->period_s,
                     rows->table.name);
    return JK_OK;
}

static jk_status require_readings(const jk_rows *rows, jk_error **error)
{
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_values *values = &rows->values[i];
        if (!jk_column_is_energy(&rows->columns.items[i]) && !is_factor(&rows->columns, i))
            continue;
        for (size_t row = 0; row < values->count; row++)
            if (!isnan(values->items[row]))
                return JK_OK;
    }
    if (rows->columns.pulse_named)
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: its power columns hold no numbers",
                   rows->table.name);
}

jk_status jk_rows_store(jk_rows *rows, jk_error **error)
{
    JK_TRY(require_readings(rows, error));
    size_t each = rows->columns.product_count;
    for (size_t i = 0; i < rows->table.columns; i++)
        each += rows->columns.items[i].use == JK_COLUMN_READING;
    if (each * rows->device_count > JK_MOST_CHANNELS)
        return jk_fail_channels(error, rows->table.name);
    size_t *tracks = calloc(rows->table.columns + 1, sizeof *tracks);
    jk_status status = tracks ? JK_OK : jk_fail_memory(error);
    for (size_t device = 0; status == JK_OK && device < rows->device_count; device++) {
        device_log log = {.rows = rows, .trace = rows->trace, .device = device, .tracks = tracks};
        status = add_device(&log, error);
    }
    free(tracks);
    if (status == JK_OK)
        jk_stamps_finish(&rows->stamps, rows->trace);
    return status;
}
