/* The R&S HMC8015 power analyser. It logs every 100 ms by itself, and the log is fetched at the
 * end; or else it is asked for each reading. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/spec.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "devices/instruments/scpi.h"
#include "formats/format.h"

enum {
    POWER,
    VOLTAGE,
    CURRENT,
    COLUMNS
};

enum {
    INTERNAL,
    STICK,
    NO_LOG
};

enum {
    PAGE_CELLS = 10,
    LONGEST_ROW = 512
};

#define INTERVAL_NS (100 * JK_NS_PER_MS)

static const struct {
    const char *function;
    const char *setting;
    const char *node;
    jk_quantity quantity;
} columns[COLUMNS] = {{"P", "power", NULL, JK_QUANTITY_POWER},
                      {"URMS", "voltage", "VOLT", JK_QUANTITY_VOLTAGE},
                      {"IRMS", "current", "CURR", JK_QUANTITY_CURRENT}};

typedef struct meter {
    jk_scpi *scpi;
    const jk_sink *sink;
    const char *id;
    size_t series;
    unsigned storage;
    double ranges[COLUMNS]; /* NaN to leave one as it is; 0 for automatic */
    bool panel_locked;
    char file[16];
    int64_t started_ns; /* 0 if it has not */
    jk_thread thread;
    _Atomic bool stopping;
    /* Of the rows so far. */
    int64_t last_ns;
    double sum_j;
    double most[COLUMNS];
} meter;

static const char *place_of(const meter *self)
{
    return self->storage == STICK ? "EXT" : "INT";
}

static jk_status prepare(void *state, jk_error **error)
{
    meter *self = state;
    jk_scpi *scpi = self->scpi;
    jk_scpi_send(scpi, "*CLS");
    jk_scpi_send(scpi, "SYST:REM");
    self->panel_locked = true;
    for (size_t i = VOLTAGE; i < COLUMNS; i++)
        if (self->ranges[i] == 0)
            jk_scpi_send(scpi, "CHAN1:ACQ:%s:RANG:AUTO ON", columns[i].node);
        else if (self->ranges[i] > 0)
            jk_scpi_send(scpi, "CHAN1:ACQ:%s:RANG %g", columns[i].node, self->ranges[i]);
    jk_scpi_send(scpi, "CHAN1:MEAS:FORM ASC");
    jk_scpi_send(scpi, "CHAN1:MEAS:FUNC P,URMS,IRMS,WH");
    jk_scpi_send(scpi, "INT ON");
    jk_scpi_send(scpi, "INT:STOP");
    jk_scpi_send(scpi, "INT:MODE MAN");
    if (self->storage != NO_LOG) {
        /* A session that was killed has left its log running. */
        jk_scpi_send(scpi, "LOG:STAT OFF");
        jk_scpi_send(scpi, "VIEW:NUM:PAGE1:SIZE %d", PAGE_CELLS);
        for (int i = 0; i < PAGE_CELLS; i++)
            jk_scpi_send(scpi, "VIEW:NUM:PAGE1:CELL%d:FUNC %s", i + 1,
                         i < COLUMNS ? columns[i].function : "EMPT");
        jk_scpi_send(scpi, "LOG:PAGE 1");
        jk_scpi_send(scpi, "LOG:MODE UNL");
        jk_scpi_send(scpi, "LOG:INT 0.1");
        /* A name that no earlier file has. It may alter it, and once logging tells the next one. */
        jk_scpi_send(scpi, "LOG:FNAM \"JK%06X\",%s", (unsigned)(time(NULL) & 0xffffff),
                     place_of(self));
        const char *reply = jk_scpi_ask(scpi, "LOG:FNAM?");
        reply += *reply == '"';
        size_t length = 0;
        while (jk_is_letter(reply[length]) || jk_is_digit(reply[length]) ||
               (reply[length] && strchr("_-~", reply[length])))
            length++;
        if (length == 0 || length > 8)
            jk_scpi_fail(scpi, "LOG:FNAM?: '%.40s' is not a file's name", reply);
        jk_format(self->file, sizeof self->file, "%.*s.CSV", (int)length, reply);
    }
    jk_scpi_send(scpi, "INT:RES");
    jk_scpi_confirm(scpi);
    return jk_scpi_status(scpi, error);
}

static void add_row(meter *self, int64_t time_ns, const double values[COLUMNS])
{
    if (self->last_ns && !isnan(values[POWER]))
        self->sum_j += values[POWER] * jk_seconds(time_ns - self->last_ns);
    for (size_t i = 0; i < COLUMNS; i++)
        self->most[i] = fmax(self->most[i], fabs(values[i]));
    self->last_ns = time_ns;
    jk_sink_row(self->sink, self->series, time_ns, values, COLUMNS);
}

static void *ask_for_readings(void *context)
{
    meter *self = context;
    bool down = false;
    for (bool last = false; !last;) {
        last = self->stopping;
        int64_t asked_ns = jk_now_ns();
        const char *reply = jk_scpi_ask(self->scpi, "CHAN1:MEAS:DATA?");
        double values[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            values[i] = jk_scpi_scan(&reply);
        jk_error *error = NULL;
        bool failed = jk_scpi_status(self->scpi, down ? NULL : &error) != JK_OK;
        jk_sink_failure(self->sink, error, "there is a gap until it is back");
        if (down && !failed && self->last_ns)
            jk_sink_gap(self->sink,
                        (jk_gap){self->series, self->last_ns, asked_ns, "the connection was lost"});
        if (!failed)
            add_row(self, asked_ns + (jk_now_ns() - asked_ns) / 2, values);
        down = failed;
        last |= down && self->stopping;
        if (!last)
            jk_sleep_until(asked_ns + INTERVAL_NS);
    }
    return NULL;
}

static void start(void *state, const jk_sink *sink)
{
    meter *self = state;
    self->sink = sink;
    jk_scpi_send(self->scpi, "INT:STAR");
    jk_scpi_ask(self->scpi, "*OPC?");
    int64_t started_ns = jk_now_ns();
    if (self->storage != NO_LOG)
        jk_scpi_send(self->scpi, "LOG:STAT ON");
    jk_sink_fact(sink, self->id, "start_doubt_s", "%.6f", jk_seconds(jk_now_ns() - started_ns));
    jk_sleep_until(started_ns + INTERVAL_NS); /* for its first row */
    jk_scpi_confirm(self->scpi);
    if (jk_scpi_report(self->scpi, sink, "it measures nothing"))
        return;
    self->started_ns = started_ns;
    jk_error *error = NULL;
    if (self->storage == NO_LOG &&
        jk_thread_start(&self->thread, "jk-hmc8015", ask_for_readings, self, &error) != JK_OK)
        jk_sink_failure(sink, error, "the meter is not read");
    if (self->thread.running)
        jk_sleep_until(jk_now_ns() + INTERVAL_NS);
}

static jk_status parse_log(const meter *self, jk_scpi_block text, jk_trace *log, jk_error **error)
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
static jk_status take_rows(meter *self, const jk_trace *log, jk_error **error)
{
    const jk_track *tracks[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        char id[32];
        tracks[i] = jk_trace_find(log, jk_format(id, sizeof id, "hmc8015/%s", columns[i].function));
    }
    if (!tracks[POWER] || jk_track_count(tracks[POWER]) == 0)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: its log %s holds no power", self->id,
                       self->file);
    const jk_series *rows = &log->series.items[tracks[POWER]->series];
    for (size_t row = 0; row < jk_series_count(rows); row++) {
        double values[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            values[i] = tracks[i] && tracks[i]->series == tracks[POWER]->series
                            ? jk_track_value(tracks[i], row)
                            : NAN;
        add_row(self, self->started_ns + jk_series_time(rows, row) - jk_series_time(rows, 0),
                values);
    }
    for (size_t i = 0; jk_trace_warning(log, i); i++)
        jk_sink_warn(self->sink, "%s", jk_trace_warning(log, i));
    return JK_OK;
}

/* True if it came whole. A file that has just been closed may be refused at first. */
static bool fetch_log(meter *self, const char *file, int64_t stopped_ns)
{
    char query[96];
    char left[96];
    size_t limit =
        (1 << 16) + (size_t)((stopped_ns - self->started_ns) / INTERVAL_NS) * LONGEST_ROW;
    jk_format(query, sizeof query, "DATA:DATA? %s", file);
    jk_format(left, sizeof left, "its log stays on it, as %s", self->file);
    jk_scpi_block text = jk_scpi_download(self->scpi, query, limit);
    if (jk_scpi_status(self->scpi, NULL) != JK_OK) {
        jk_sleep_until(jk_now_ns() + 2 * INTERVAL_NS);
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

static void cross_check(const meter *self, double integrator_j, int64_t stopped_ns)
{
    jk_sink_fact(self->sink, self->id, "integrator_j", "%.6g", integrator_j);
    if (!self->last_ns)
        return;
    jk_sink_fact(self->sink, self->id, "readings_j", "%.6g", self->sum_j);
    double interval_s = jk_seconds(INTERVAL_NS);
    double unseen_s = jk_seconds(stopped_ns - self->last_ns);
    /* It counts whole milliwatt hours, and its start and end are not quite the readings'. */
    double slack_j = 3.6 + 0.01 * fabs(integrator_j) +
                     (2 * interval_s + fmin(fabs(unseen_s), 1)) * self->most[POWER];
    if (fabs(integrator_j - self->sum_j) > slack_j)
        jk_sink_warn(self->sink, "%s: its integrator counted %s, but its readings add up to %s",
                     self->id, jk_show(integrator_j, JK_QUANTITY_ENERGY).text,
                     jk_show(self->sum_j, JK_QUANTITY_ENERGY).text);
    if (unseen_s < -2 * interval_s)
        jk_sink_warn(self->sink,
                     "%s: its log is %s longer than it ran, so its clock is that far off", self->id,
                     jk_show(-unseen_s, JK_QUANTITY_TIME).text);
}

static void check_ranges(const meter *self)
{
    for (size_t i = VOLTAGE; i < COLUMNS; i++)
        if (self->ranges[i] > 0 && self->most[i] > self->ranges[i])
            jk_sink_warn(self->sink,
                         "%s: the %s reached %s, beyond its range, and may have clipped", self->id,
                         columns[i].setting, jk_show(self->most[i], columns[i].quantity).text);
}

/* Its watt hours follow the columns. */
static double read_integrator_j(const meter *self)
{
    const char *reply = jk_scpi_ask(self->scpi, "CHAN1:MEAS:DATA?");
    double watt_hours = NAN;
    for (size_t i = 0; i <= COLUMNS; i++)
        watt_hours = jk_scpi_scan(&reply);
    if (isnan(watt_hours))
        jk_scpi_fail(self->scpi, "its integrator gives no number");
    jk_scpi_report(self->scpi, self->sink, "its readings are not cross-checked");
    return 3600 * watt_hours;
}

static void stop(void *state)
{
    meter *self = state;
    if (!self->started_ns)
        return;
    /* For the row that holds this moment. */
    jk_sleep_until(jk_now_ns() + (self->storage == NO_LOG ? 0 : 3 * INTERVAL_NS / 2));
    self->stopping = true;
    jk_thread_join(&self->thread);
    jk_scpi_wake(self->scpi);
    if (self->storage != NO_LOG)
        jk_scpi_send(self->scpi, "LOG:STAT OFF");
    jk_scpi_send(self->scpi, "INT:STOP");
    jk_scpi_ask(self->scpi, "*OPC?");
    int64_t stopped_ns = jk_now_ns();
    char text[96];
    jk_format(text, sizeof text, "it may still be logging, to %s", self->file);
    if (jk_scpi_report(self->scpi, self->sink, *self->file ? text : "its integrator was not read"))
        return;
    double integrator_j = read_integrator_j(self);
    jk_format(text, sizeof text, "\"%s%s\",%s", self->storage == STICK ? "DATA/" : "", self->file,
              place_of(self));
    if (self->storage != NO_LOG && fetch_log(self, text, stopped_ns)) {
        jk_scpi_send(self->scpi, "DATA:DEL %s", text);
        jk_scpi_confirm(self->scpi);
        jk_scpi_report(self->scpi, self->sink, "its log was read, but not deleted");
    }
    check_ranges(self);
    if (!isnan(integrator_j))
        cross_check(self, integrator_j, stopped_ns);
}

static void free_panel(void *state)
{
    meter *self = state;
    if (self->panel_locked && jk_scpi_connected(self->scpi))
        jk_scpi_send(self->scpi, "SYST:LOC");
}

static jk_status read_settings(meter *self, const jk_spec *spec, jk_error **error)
{
    for (size_t i = VOLTAGE; i < COLUMNS; i++) {
        const char *range = jk_spec_text(spec, columns[i].setting);
        self->ranges[i] = range ? 0 : NAN;
        if (!range || jk_text_is(range, "auto"))
            continue;
        JK_TRY(jk_spec_quantity(spec, columns[i].setting, columns[i].quantity, &self->ranges[i],
                                error));
        if (self->ranges[i] <= 0)
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: a range is more than 0, or auto",
                           spec->whole);
    }
    return jk_spec_choice(spec, "log", (const char *[]){"internal", "usb", "none", NULL},
                          &self->storage, error);
}

static void add_channels(meter *self, jk_sensors *sensors, const jk_identity *identity)
{
    self->id = jk_sensors_text(sensors, "hmc8015/%s", identity->serial);
    self->series = jk_sensors_add_stream(sensors, INTERVAL_NS);
    bool logs = self->storage != NO_LOG;
    /* Where its 100 ms fall is known no better than that. */
    jk_sensors_add(sensors, self->series,
                   (jk_channel){.id = self->id,
                                .label = "wall",
                                .kind = logs ? JK_KIND_MEAN : JK_KIND_INSTANT,
                                .response_stdev_s = jk_seconds(INTERVAL_NS),
                                .role = JK_ROLE_SYSTEM,
                                .origin = identity->origin,
                                .counting = JK_COUNTING_WHOLE});
    for (size_t i = VOLTAGE; i < COLUMNS; i++)
        jk_sensors_add(
            sensors, self->series,
            (jk_channel){.id = jk_sensors_text(sensors, "%s/%s", self->id, columns[i].setting),
                         .label = jk_sensors_text(sensors, "wall %s", columns[i].setting),
                         .device = self->id,
                         .quantity = columns[i].quantity,
                         .role = JK_ROLE_SYSTEM,
                         .origin = identity->origin});
    jk_trace_set_metadata(sensors->trace, jk_sensors_text(sensors, "%s/identity", self->id),
                          identity->whole);
}

static jk_status open_meter(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_spec spec;
    meter given = {0};
    if (!argument)
        return jk_fail(error, JK_ERROR_ARGUMENT, "Write hmc8015:TCPIP0::HOST::5025::SOCKET.",
                       "hmc8015 needs a VISA resource string");
    JK_TRY(jk_spec_parse(&spec, argument, "voltage current log", error));
    JK_TRY(read_settings(&given, &spec, error));
    JK_TRY(jk_scpi_open(sensors, "hmc8015", spec.subject, &given.scpi, error));
    const jk_identity *identity = jk_scpi_identity(given.scpi);
    if (!jk_text_has(identity->model, "HMC8015"))
        jk_scpi_fail(given.scpi, "it is no HMC8015, but '%s'", identity->whole);
    JK_TRY(jk_scpi_status(given.scpi, error));
    /* After the connection, so that it is closed before that. */
    meter *self = jk_sensors_allocate(sensors, sizeof *self, free_panel);
    if (!self)
        return jk_fail_memory(error);
    *self = given;
    add_channels(self, sensors, identity);
    jk_sensors_add_instrument(sensors, (jk_instrument){self, prepare, start, .stop = stop});
    return JK_OK;
}

const jk_device_ops jk_device_hmc8015 = {
    .name = "hmc8015", .takes_argument = true, .open = open_meter};
