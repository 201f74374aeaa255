#include "devices/sensors.h"

#include <joulekit/rig.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/counters/counters.h"
#include "devices/machine.h"
#include "devices/profiles.h"
#include "devices/sensors/cray.h"
#include "energy/curves/raw.h"

static const jk_device_ops *const devices[] = {
    &jk_device_jetson,   &jk_device_rapl,         &jk_device_nvml,        &jk_device_amdgpu,
    &jk_device_arc,      &jk_device_hwmon,        &jk_device_battery,     &jk_device_cray,
    &jk_device_estimate, &jk_device_sim,          &jk_device_tinkerforge, &jk_device_hmc8015,
    &jk_device_scope,    &jk_device_powersensor3, &jk_device_model,
};

static const jk_device_ops *find_device(const char *spec)
{
    size_t length = strcspn(spec, ":");
    for (size_t i = 0; i < JK_LENGTH(devices); i++)
        if (strlen(devices[i]->name) == length && strncmp(devices[i]->name, spec, length) == 0)
            return devices[i];
    return NULL;
}

static jk_status check_spec(const char *spec, jk_error **error)
{
    const jk_device_ops *device = find_device(spec);
    if (strcmp(spec, "auto") == 0 || (device && (device->takes_argument || !strchr(spec, ':'))))
        return JK_OK;
    char known[256] = "auto";
    for (size_t i = 0; i < JK_LENGTH(devices); i++)
        jk_text_append(known, sizeof known, ", ", devices[i]->name);
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no sensor '%s'; there are %s", spec,
                   known);
}

static jk_status open_named(jk_sensors *sensors, const char *spec, jk_error **error)
{
    const char *colon = strchr(spec, ':');
    jk_checkpoint before = jk_sensors_checkpoint(sensors);
    size_t instruments = sensors->instruments.count;
    sensors->named = true;
    sensors->had_it = false;
    JK_TRY(find_device(spec)->open(sensors, colon ? colon + 1 : NULL, error));
    JK_TRY(jk_trace_check(sensors->trace, error));
    /* A scope may be there for its frame pulses alone. */
    if (sensors->instruments.count > instruments || jk_sensors_confirm(sensors, before) ||
        sensors->had_it)
        return JK_OK;
    if (sensors->trace->unavailable.count == before.unavailable)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: it gives no power reading", spec);
    const jk_unavailable *why = &sensors->trace->unavailable.items[before.unavailable];
    return jk_fail(error, JK_ERROR_SENSOR,
                   *why->remedy ? why->remedy : "`joulekit list` shows what can be measured here.",
                   "%s: %s", why->id, why->reason);
}

static bool is_named(const char *const *specs, const jk_device_ops *device)
{
    for (; *specs; specs++)
        if (find_device(*specs) == device)
            return true;
    return false;
}

static jk_status open_automatic(jk_sensors *sensors, const char *const *specs, jk_error **error)
{
    sensors->named = false;
    for (size_t i = 0; i < JK_LENGTH(devices); i++) {
        jk_checkpoint before = jk_sensors_checkpoint(sensors);
        if (devices[i]->automatic && !is_named(specs, devices[i]))
            JK_TRY(devices[i]->open(sensors, NULL, error));
        jk_sensors_confirm(sensors, before);
    }
    if (sensors->trace->tracks.count > 0)
        return JK_OK;
    bool refused = false;
    for (size_t i = 0; i < sensors->trace->unavailable.count; i++)
        refused |= !sensors->trace->unavailable.items[i].absent;
    jk_trace_warn(
        sensors->trace, "%s, so energy is an estimate from CPU load; `joulekit list` says more",
        refused ? "no power sensor here can be read" : "no power sensor was found on this machine");
    return jk_device_estimate.open(sensors, NULL, error);
}

/* "nvml" has every GPU that "nvml:1" could add, and a spec given twice adds nothing. */
static bool is_repeated(const char *const *specs, size_t index)
{
    const jk_device_ops *device = find_device(specs[index]);
    for (size_t i = 0; specs[i]; i++) {
        bool wider = device != &jk_device_sim && strchr(specs[index], ':') &&
                     strcmp(specs[i], device->name) == 0;
        if (wider || (i < index && strcmp(specs[i], specs[index]) == 0))
            return true;
    }
    return false;
}

static jk_status open_all(jk_sensors *sensors, const char *const *specs, jk_error **error)
{
    bool automatic = false;
    for (size_t i = 0; specs[i]; i++)
        JK_TRY(check_spec(specs[i], error));
    for (size_t i = 0; specs[i]; i++) {
        if (strcmp(specs[i], "auto") == 0)
            automatic = true;
        else if (find_device(specs[i]) != &jk_device_model && !is_repeated(specs, i))
            JK_TRY(open_named(sensors, specs[i], error));
    }
    return automatic ? open_automatic(sensors, specs, error) : JK_OK;
}

/* They come last, since they build on the sensors and the counters. */
static jk_status open_models(jk_sensors *sensors, const char *const *specs, jk_error **error)
{
    for (size_t i = 0; specs && specs[i]; i++)
        if (find_device(specs[i]) == &jk_device_model && !is_repeated(specs, i))
            JK_TRY(open_named(sensors, specs[i], error));
    return JK_OK;
}

/* A counter is read at least twice in the time that it could take to wrap. */
static int64_t longest_period_ns(const jk_trace *trace, const jk_probe *probe)
{
    const jk_series *series = &trace->series.items[probe->series];
    int64_t longest_ns = probe->longest_period_ns ? probe->longest_period_ns : JK_TIME_LIMIT_NS;
    for (size_t i = 0; i < series->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[series->tracks.items[i]].channel;
        int64_t half_lap_ns = jk_nanoseconds(fmax(1e-3, channel->wrap / JK_MOST_DEVICE_W / 2));
        if (channel->wrap > 0 && half_lap_ns < longest_ns)
            longest_ns = half_lap_ns;
    }
    return longest_ns;
}

static void set_periods(jk_sensors *sensors, const jk_session_options *options)
{
    for (jk_probe *probe = sensors->probes.items;
         probe < sensors->probes.items + sensors->probes.count; probe++) {
        int64_t longest_ns = longest_period_ns(sensors->trace, probe);
        if (options->free_run || options->period_s > 0)
            probe->period_ns = options->free_run ? 0 : jk_nanoseconds(options->period_s);
        if (probe->period_ns < probe->shortest_period_ns)
            probe->period_ns = probe->shortest_period_ns;
        if (probe->period_ns > longest_ns)
            probe->period_ns = longest_ns;
        sensors->trace->series.items[probe->series].polled = true;
        sensors->trace->series.items[probe->series].period_ns = probe->period_ns;
    }
}

static jk_status check_options(const jk_session_options *options, jk_error **error)
{
    if (!(options->period_s >= 0) || options->period_s > 86400)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the period must be between 0 and a day");
    if (!(options->instrument_timeout_s >= 0) || options->instrument_timeout_s > 3600)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the time-out must be between 0 and an hour");
    bool given = options->idle_w != 0 || options->peak_w != 0;
    if (given &&
        !(options->idle_w > 0 && options->peak_w >= options->idle_w && options->peak_w < 1e9))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "an estimate needs both the idle and the peak power, with 0 < idle <= peak");
    return JK_OK;
}

jk_status jk_sensors_begin(jk_sensors *sensors, const jk_session_options *options,
                           jk_subject subject, jk_error **error)
{
    double period_s = options->period_s > 0 ? options->period_s : NAN;
    *sensors = (jk_sensors){.trace = jk_trace_new(),
                            .subject = subject,
                            .idle_w = options->idle_w,
                            .peak_w = options->peak_w,
                            .period_s = options->free_run ? 0 : period_s,
                            .timeout_s = options->instrument_timeout_s,
                            .frame_pin = options->frame_pin};
    JK_TRY(jk_trace_check(sensors->trace, error));
    return check_options(options, error);
}

jk_status jk_sensors_open(jk_sensors *sensors, const jk_session_options *options,
                          jk_subject subject, jk_error **error)
{
    static const char *const automatic[] = {"auto", NULL};
    JK_TRY(jk_sensors_begin(sensors, options, subject, error));
    jk_machine_describe(sensors->trace);
    JK_TRY(open_all(sensors, options->sensors && *options->sensors ? options->sensors : automatic,
                    error));
    jk_cray_give_way(sensors->trace);
    if (!options->no_profiles)
        jk_apply_saved_profiles(sensors->trace, 0, jk_invoking_user(options->as_root));
    /* What the real CPU does says nothing about a simulated board. */
    bool real = false;
    for (size_t i = 0; i < sensors->trace->tracks.count; i++)
        real |= sensors->trace->tracks.items[i].channel.origin != JK_ORIGIN_SIMULATED;
    if (real)
        jk_machine_watch_cpu(sensors);
    JK_TRY(jk_counters_open(sensors, options->counters, error));
    JK_TRY(open_models(sensors, options->sensors, error));
    JK_TRY(jk_trace_check(sensors->trace, error));
    set_periods(sensors, options);
    if (!options->rig)
        return JK_OK;
    size_t sums_from = sensors->trace->tracks.count;
    JK_TRY(jk_trace_apply_rig(sensors->trace, options->rig, error));
    /* Its sums may have profiles of their own. */
    if (!options->no_profiles)
        jk_apply_saved_profiles(sensors->trace, sums_from, jk_invoking_user(options->as_root));
    return JK_OK;
}
