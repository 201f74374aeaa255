/* The R&S HMC8015 power analyser. It logs every 100 ms by itself, and the log is fetched at the
 * end; or else it is asked for each reading. */
#include "devices/instruments/hmc8015.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/spec.h"
#include "base/text.h"

enum {
    INTERNAL,
    STICK,
    NO_LOG
};

enum {
    PAGE_CELLS = 10
};

static const char *place_of(const jk_meter *self)
{
    return self->storage == STICK ? "EXT" : "INT";
}

static jk_status prepare(void *state, jk_error **error)
{
    jk_meter *self = state;
    jk_scpi *scpi = self->scpi;
    jk_scpi_send(scpi, "*CLS");
    jk_scpi_send(scpi, "SYST:REM");
    self->panel_locked = true;
    for (size_t i = JK_METER_VOLTAGE; i < JK_METER_COLUMNS; i++)
        if (self->ranges[i] == 0)
            jk_scpi_send(scpi, "CHAN1:ACQ:%s:RANG:AUTO ON", jk_meter_columns[i].node);
        else if (self->ranges[i] > 0)
            jk_scpi_send(scpi, "CHAN1:ACQ:%s:RANG %g", jk_meter_columns[i].node, self->ranges[i]);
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
                         i < JK_METER_COLUMNS ? jk_meter_columns[i].function : "EMPT");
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

static void *ask_for_readings(void *context)
{
    jk_meter *self = context;
    bool down = false;
    for (bool last = false; !last;) {
        last = self->stopping;
        int64_t asked_ns = jk_now_ns();
        const char *reply = jk_scpi_ask(self->scpi, "CHAN1:MEAS:DATA?");
        double values[JK_METER_COLUMNS];
        for (size_t i = 0; i < JK_METER_COLUMNS; i++)
            values[i] = jk_scpi_scan(&reply);
        jk_error *error = NULL;
        bool failed = jk_scpi_status(self->scpi, down ? NULL : &error) != JK_OK;
        jk_sink_failure(self->sink, error, "there is a gap until it is back");
        if (down && !failed && self->last_ns)
            jk_sink_gap(self->sink,
                        (jk_gap){self->series, self->last_ns, asked_ns, "the connection was lost"});
        if (!failed)
            jk_meter_add_row(self, asked_ns + (jk_now_ns() - asked_ns) / 2, values);
        down = failed;
        last |= down && self->stopping;
        if (!last)
            jk_sleep_until(asked_ns + JK_METER_INTERVAL_NS);
    }
    return NULL;
}

static void start(void *state, const jk_sink *sink)
{
    jk_meter *self = state;
    self->sink = sink;
    jk_scpi_send(self->scpi, "INT:STAR");
    jk_scpi_ask(self->scpi, "*OPC?");
    int64_t started_ns = jk_now_ns();
    if (self->storage != NO_LOG)
        jk_scpi_send(self->scpi, "LOG:STAT ON");
    jk_sink_fact(sink, self->id, "start_doubt_s", "%.6f", jk_seconds(jk_now_ns() - started_ns));
    jk_sleep_until(started_ns + JK_METER_INTERVAL_NS); /* for its first row */
    jk_scpi_confirm(self->scpi);
    if (jk_scpi_report(self->scpi, sink, "it measures nothing"))
        return;
    self->started_ns = started_ns;
    jk_error *error = NULL;
    if (self->storage == NO_LOG &&
        jk_thread_start(&self->thread, "jk-hmc8015", ask_for_readings, self, &error) != JK_OK)
        jk_sink_failure(sink, error, "the meter is not read");
    if (self->thread.running)
        jk_sleep_until(jk_now_ns() + JK_METER_INTERVAL_NS);
}

/* Its watt hours follow the columns. */
static double read_integrator_j(const jk_meter *self)
{
    const char *reply = jk_scpi_ask(self->scpi, "CHAN1:MEAS:DATA?");
    double watt_hours = NAN;
    for (size_t i = 0; i <= JK_METER_COLUMNS; i++)
        watt_hours = jk_scpi_scan(&reply);
    if (isnan(watt_hours))
        jk_scpi_fail(self->scpi, "its integrator gives no number");
    jk_scpi_report(self->scpi, self->sink, "its readings are not cross-checked");
    return 3600 * watt_hours;
}

static void stop(void *state)
{
    jk_meter *self = state;
    if (!self->started_ns)
        return;
    /* For the row that holds this moment. */
    jk_sleep_until(jk_now_ns() + (self->storage == NO_LOG ? 0 : 3 * JK_METER_INTERVAL_NS / 2));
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
    if (self->storage != NO_LOG && jk_meter_fetch_log(self, text, stopped_ns)) {
        jk_scpi_send(self->scpi, "DATA:DEL %s", text);
        jk_scpi_confirm(self->scpi);
        jk_scpi_report(self->scpi, self->sink, "its log was read, but not deleted");
    }
    jk_meter_check_rows(self, integrator_j, stopped_ns);
}

static void free_panel(void *state)
{
    jk_meter *self = state;
    if (self->panel_locked && jk_scpi_connected(self->scpi))
        jk_scpi_send(self->scpi, "SYST:LOC");
}

static jk_status read_settings(jk_meter *self, const jk_spec *spec, jk_error **error)
{
    for (size_t i = JK_METER_VOLTAGE; i < JK_METER_COLUMNS; i++) {
        const char *range = jk_spec_text(spec, jk_meter_columns[i].setting);
        self->ranges[i] = range ? 0 : NAN;
        if (!range || jk_text_is(range, "auto"))
            continue;
        JK_TRY(jk_spec_quantity(spec, jk_meter_columns[i].setting, jk_meter_columns[i].quantity,
                                &self->ranges[i], error));
        if (self->ranges[i] <= 0)
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: a range is more than 0, or auto",
                           spec->whole);
    }
    return jk_spec_choice(spec, "log", (const char *[]){"internal", "usb", "none", NULL},
                          &self->storage, error);
}

static void add_channels(jk_meter *self, jk_sensors *sensors, const jk_identity *identity)
{
    self->id = jk_sensors_text(sensors, "hmc8015/%s", identity->serial);
    self->series = jk_sensors_add_stream(sensors, JK_METER_INTERVAL_NS);
    bool logs = self->storage != NO_LOG;
    /* Where its 100 ms fall is known no better than that. */
    jk_sensors_add(sensors, self->series,
                   (jk_channel){.id = self->id,
                                .label = "wall",
                                .kind = logs ? JK_KIND_MEAN : JK_KIND_INSTANT,
                                .response_stdev_s = jk_seconds(JK_METER_INTERVAL_NS),
                                .role = JK_ROLE_SYSTEM,
                                .origin = identity->origin,
                                .counting = JK_COUNTING_WHOLE});
    for (size_t i = JK_METER_VOLTAGE; i < JK_METER_COLUMNS; i++)
        jk_sensors_add(
            sensors, self->series,
            (jk_channel){
                .id = jk_sensors_text(sensors, "%s/%s", self->id, jk_meter_columns[i].setting),
                .label = jk_sensors_text(sensors, "wall %s", jk_meter_columns[i].setting),
                .device = self->id,
                .quantity = jk_meter_columns[i].quantity,
                .role = JK_ROLE_SYSTEM,
                .origin = identity->origin});
    jk_trace_set_metadata(sensors->trace, jk_sensors_text(sensors, "%s/identity", self->id),
                          identity->whole);
}

static jk_status open_meter(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_spec spec;
    jk_meter given = {0};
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
    jk_meter *self = jk_sensors_allocate(sensors, sizeof *self, free_panel);
    if (!self)
        return jk_fail_memory(error);
    *self = given;
    add_channels(self, sensors, identity);
    jk_sensors_add_instrument(sensors, (jk_instrument){self, prepare, start, .stop = stop});
    return JK_OK;
}

const jk_device_ops jk_device_hmc8015 = {
    .name = "hmc8015", .takes_argument = true, .open = open_meter};
