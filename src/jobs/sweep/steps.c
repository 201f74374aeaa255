#include <joulekit/steps.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "capture/child.h"
#include "capture/session.h"
#include "devices/sensors.h"
#include "jobs/stop.h"

static const double usual_timeout_s = 300;

bool jk_stop_requested(const jk_stop *stop)
{
    return stop && stop->requests;
}

void jk_sleep(double seconds, jk_stop *stop)
{
    if (seconds > 0)
        jk_pause(seconds, stop ? &stop->requests : NULL, 0);
}

static jk_status execute(const jk_command *command, jk_stop *stop, int *exit_status,
                         jk_error **error)
{
    pid_t child = 0;
    JK_TRY(jk_command_start(command, (int[]){-1, -1}, &child, error));
    jk_stop_await(stop, child, false);
    return jk_child_reap(child, exit_status, error);
}

jk_status jk_execute(const jk_execute_options *options, int *exit_status, jk_error **error)
{
    jk_execute_options own;
    jk_stop never = {0};
    jk_command command;
    if (!exit_status)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_execute was given NULL");
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_status status =
        jk_command_prepare(&command, own.command, jk_invoking_user(own.as_root), error);
    if (status == JK_OK && own.session) {
        command.inherited = own.session->ring_file.descriptor;
        if (!jk_command_set(&command, jk_session_environment(own.session)))
            status = jk_fail_memory(error);
    }
    if (status == JK_OK)
        status = execute(&command, own.stop ? own.stop : &never, exit_status, error);
    jk_command_free(&command);
    return status;
}

static bool is_temperature(const jk_trace *trace, const jk_series *series, size_t index)
{
    return trace->tracks.items[series->tracks.items[index]].channel.quantity ==
           JK_QUANTITY_TEMPERATURE;
}

/* `values` has room for any probe's. NaN if no temperature can be read. */
static double read_hottest(const jk_sensors *sensors, double *values)
{
    double hottest_c = NAN;
    for (size_t p = 0; p < sensors->probes.count; p++) {
        const jk_probe *probe = &sensors->probes.items[p];
        const jk_series *series = &sensors->trace->series.items[probe->series];
        bool read = false;
        for (size_t i = 0; i < series->tracks.count; i++) {
            if (!is_temperature(sensors->trace, series, i))
                continue;
            if (!read)
                probe->read(probe->state, jk_now_ns(), values);
            read = true;
            hottest_c = fmax(hottest_c, values[i]);
        }
    }
    return hottest_c;
}

static jk_status watch(const jk_sensors *sensors, const jk_cool_options *options, double *hottest_c,
                       jk_error **error)
{
    double *values = calloc(sensors->trace->tracks.count + 1, sizeof *values);
    if (!values)
        return jk_fail_memory(error);
    int64_t deadline_ns =
        jk_now_ns() + jk_nanoseconds(options->timeout_s > 0 ? options->timeout_s : usual_timeout_s);
    for (;;) {
        *hottest_c = read_hottest(sensors, values);
        double left_s = jk_seconds(deadline_ns - jk_now_ns());
        if (!(*hottest_c > options->below_c) || left_s <= 0 || jk_stop_requested(options->stop))
            break;
        jk_sleep(fmin(left_s, jk_seconds(JK_CONDITION_PERIOD_NS)), options->stop);
    }
    free(values);
    if (isnan(*hottest_c))
        return jk_fail(error, JK_ERROR_SENSOR, "`joulekit list --verbose` shows what they read.",
                       "these sensors give no temperature to wait for");
    return JK_OK;
}

jk_status jk_cool(const jk_session_options *session, const jk_cool_options *options,
                  double *hottest_c, jk_error **error)
{
    jk_session_options own_session;
    jk_cool_options own;
    jk_sensors sensors;
    if (!options || !hottest_c)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_cool was given NULL");
    JK_TRY(jk_sized_copy(&own_session, sizeof own_session, session, error));
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    own_session.counters = NULL;
    jk_status status =
        jk_sensors_open(&sensors, &own_session, (jk_subject){.root = getpid()}, error);
    if (status == JK_OK)
        status = watch(&sensors, &own, hottest_c, error);
    jk_sensors_close(&sensors);
    return status;
}

jk_status jk_sensors_temperature(const jk_session_options *session, double *hottest_c,
                                 jk_error **error)
{
    const jk_cool_options at_once = {.size = sizeof at_once, .below_c = INFINITY};
    return jk_cool(session, &at_once, hottest_c, error);
}
