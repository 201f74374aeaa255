/* An HMC8015's readings: from its log to rows, and whether they can be believed. */
#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "devices/instruments/hmc8015.h"
#include "formats/format.h"

enum {
    LONGEST_ROW = 512
};

const jk_meter_column jk_meter_columns[JK_METER_COLUMNS] = {
    {"P", "power", NULL, JK_QUANTITY_POWER},
    {"URMS", "voltage", "VOLT", JK_QUANTITY_VOLTAGE},
    {"IRMS", "current", "CURR", JK_QUANTITY_CURRENT}};

void jk_meter_add_row(jk_meter *self, int64_t time_ns, const double values[JK_METER_COLUMNS])
{
    if (self->last_ns && !isnan(values[JK_METER_POWER]))
        self->sum_j += values[JK_METER_POWER] * jk_seconds(time_ns - self->last_ns);
    for (size_t i = 0; i < JK_METER_COLUMNS; i++)
        self->most[i] = fmax(self->most[i], fabs(values[i]));
    self->last_ns = time_ns;
    jk_sink_row(self->sink, self->series, time_ns, values, JK_METER_COLUMNS);
}

static jk_status parse_log(const jk_meter *self, jk_scpi_block text, jk_trace *log,
                           jk_error **error)
{
    int descriptor = memfd_create("log", MFD_CLOEXEC);
    jk_input *input = NULL;
    char name[128];
    jk_format(name, sizeof name, "%s: its log %s", self->id, self->file);
    jk_status status = JK_OK;
    if (descriptor < 0 || pwrite(descriptor, text.bytes, text.size, 0) != (ssize_t)text.size)
        status = jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: %s", name, jk_errno_text(errno));
    if (status == JK_OK)
        status = jk_input_from(descriptor, name, &input, error);
    if (status == JK_OK)
        status = jk_input_as_text(input, NULL, error);
    if (status == JK_OK)
        status = jk_format_hmc8015.read(input, &(jk_read_options){0}, log, error);
    jk_input_close(input);
    if (descriptor >= 0)
        close(descriptor);
    return status == JK_OK ? jk_trace_check(log, error) : status;
}

/* The log's own clock gives the steps between its rows. The first is from when it was started. */
static jk_status take_rows(jk_meter *self, const jk_trace *log, jk_error **error)
{
    const jk_track *tracks[JK_METER_COLUMNS];
    for (size_t i = 0; i < JK_METER_COLUMNS; i++) {
        char id[32];
        tracks[i] = jk_trace_find(
            log, jk_format(id, sizeof id, "hmc8015/%s", jk_meter_columns[i].function));
    }
    if (!tracks[JK_METER_POWER] || jk_track_count(tracks[JK_METER_POWER]) == 0)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: its log %s holds no power", self->id,
                       self->file);
    const jk_series *rows = &log->series.items[tracks[JK_METER_POWER]->series];
    for (size_t row = 0; row < jk_series_count(rows); row++) {
        double values[JK_METER_COLUMNS];
        for (size_t i = 0; i < JK_METER_COLUMNS; i++)
            values[i] = tracks[i] && tracks[i]->series == tracks[JK_METER_POWER]->series
                            ? jk_track_value(tracks[i], row)
                            : NAN;
        jk_meter_add_row(
            self, self->started_ns + jk_series_time(rows, row) - jk_series_time(rows, 0), values);
    }
    for (size_t i = 0; jk_trace_warning(log, i); i++)
        jk_sink_warn(self->sink, "%s", jk_trace_warning(log, i));
    return JK_OK;
}

/* A file that has just been closed may be refused at first. */
bool jk_meter_fetch_log(jk_meter *self, const char *file, int64_t stopped_ns)
{
    char query[96];
    char left[96];
    size_t limit =
        (1 << 16) + (size_t)((stopped_ns - self->started_ns) / JK_METER_INTERVAL_NS) * LONGEST_ROW;
    jk_format(query, sizeof query, "DATA:DATA? %s", file);
    jk_format(left, sizeof left, "its log stays on it, as %s", self->file);
    jk_scpi_block text = jk_scpi_download(self->scpi, query, limit);
    if (jk_scpi_status(self->scpi, NULL) != JK_OK) {
        jk_sleep_until(jk_now_ns() + 2 * JK_METER_INTERVAL_NS);
        jk_scpi_send(self->scpi, "*CLS");
        jk_scpi_block again = jk_scpi_download(self->scpi, query, limit);
        bool better = again.size >= text.size;
        jk_scpi_block_free(better ? text : again);
        text = better ? again : text;
    }
    bool whole = !jk_scpi_report(self->scpi, self->sink, left);
    /* A row that was cut off could be read as other numbers. */
    while (!whole && text.size && ((const char *)text.bytes)[text.size - 1] != '\n')
        text.size--;
    jk_trace *log = whole || text.size ? jk_trace_new() : NULL;
    jk_error *error = NULL;
    bool taken =
        log && parse_log(self, text, log, &error) == JK_OK && take_rows(self, log, &error) == JK_OK;
    jk_sink_failure(self->sink, error, left);
    jk_trace_free(log);
    jk_scpi_block_free(text);
    return whole && taken;
}

static void cross_check(const jk_meter *self, double integrator_j, int64_t stopped_ns)
{
    jk_sink_fact(self->sink, self->id, "integrator_j", "%.6g", integrator_j);
    if (!self->last_ns)
        return;
    jk_sink_fact(self->sink, self->id, "readings_j", "%.6g", self->sum_j);
    double interval_s = jk_seconds(JK_METER_INTERVAL_NS);
    double unseen_s = jk_seconds(stopped_ns - self->last_ns);
    /* It counts whole milliwatt hours, and its start and end are not quite the readings'. */
    double slack_j = 3.6 + 0.01 * fabs(integrator_j) +
                     (2 * interval_s + fmin(fabs(unseen_s), 1)) * self->most[JK_METER_POWER];
    if (fabs(integrator_j - self->sum_j) > slack_j)
        jk_sink_warn(self->sink, "%s: its integrator counted %s, but its readings add up to %s",
                     self->id, jk_show(integrator_j, JK_QUANTITY_ENERGY).text,
                     jk_show(self->sum_j, JK_QUANTITY_ENERGY).text);
    if (unseen_s < -2 * interval_s)
        jk_sink_warn(self->sink,
                     "%s: its log is %s longer than it ran, so its clock is that far off", self->id,
                     jk_show(-unseen_s, JK_QUANTITY_TIME).text);
}

static void check_ranges(const jk_meter *self)
{
    for (size_t i = JK_METER_VOLTAGE; i < JK_METER_COLUMNS; i++)
        if (self->ranges[i] > 0 && self->most[i] > self->ranges[i])
            jk_sink_warn(self->sink,
                         "%s: the %s reached %s, beyond its range, and may have clipped", self->id,
                         jk_meter_columns[i].setting,
                         jk_show(self->most[i], jk_meter_columns[i].quantity).text);
}

void jk_meter_check_rows(const jk_meter *self, double integrator_j, int64_t stopped_ns)
{
    check_ranges(self);
    if (!isnan(integrator_j))
        cross_check(self, integrator_j, stopped_ns);
}
