/* The Jetsons' rails, and their GPU's clock, load and temperatures. */
#include "catalog/jetson.h"

#include <string.h>

#include "base/text.h"
#include "devices/sensors/ina.h"
#include "devices/sensors/jetson.h"

/* The period of the published method. A read takes about 0.4 ms of the I2C bus. */
#define PERIOD_NS (14 * JK_NS_PER_MS)

static void add_ina238(jk_files *files)
{
    glob_t chips = jk_hwmon_find("ina238");
    for (size_t i = 0; i < chips.gl_pathc; i++) {
        const char *chip = chips.gl_pathv[i];
        jk_sysfs_line rail = jk_sysfs_text(chip, "label");
        if (!*rail.text)
            rail = jk_hwmon_device_name(chip);
        jk_channel channel = {.id = jk_sensors_text(files->sensors, "jetson/%s", rail.text),
                              .label = rail.text,
                              .device = rail.text,
                              .response = jk_ina2xx_response(files->sensors, chip)};
        jk_files_add(files, jk_path_in(chip, "power1_input").text, 1e-6,
                     (jk_track){.channel = channel});
    }
    globfree(&chips);
}

static void watch(jk_files *files, const char *path, double scale, const char *name,
                  const char *what, jk_quantity quantity)
{
    jk_files_watch(files, path, scale,
                   (jk_channel){.id = jk_sensors_text(files->sensors, "jetson/%s/%s", name, what),
                                .label = jk_sensors_text(files->sensors, "%s %s", name, what),
                                .device = name,
                                .quantity = quantity});
}

jk_path jk_jetson_gpu_folder(void)
{
    jk_path found = {""};
    glob_t devices = jk_sysfs_find("/sys/class/devfreq/*");
    for (size_t i = 0; !*found.text && i < devices.gl_pathc; i++) {
        const char *folder = devices.gl_pathv[i];
        if (jk_text_is_one_of(jk_sysfs_text(folder, "device/of_node/name").text,
                              "gpu gp10b gv11b ga10b gb10b") ||
            strcmp(jk_path_last(folder), "gpu-gpc-0") == 0)
            jk_format(found.text, sizeof found.text, "%s", folder);
    }
    globfree(&devices);
    return found;
}

static void watch_gpu(jk_files *files, const char *folder)
{
    static const char *const settings[] = {"governor", "min_freq", "max_freq"};
    if (!*folder)
        return;
    watch(files, jk_path_in(folder, "cur_freq").text, 1, "gpu", "clock", JK_QUANTITY_FREQUENCY);
    watch(files, jk_path_in(folder, "device/load").text, 1e-3, "gpu", "load", JK_QUANTITY_LOAD);
    for (size_t s = 0; s < JK_LENGTH(settings); s++)
        jk_trace_set_metadata(files->sensors->trace,
                              jk_sensors_text(files->sensors, "devfreq/gpu/%s", settings[s]),
                              jk_sysfs_text(folder, "%s", settings[s]).text);
}

static void watch_memory(jk_files *files)
{
    jk_path memory = jk_path_rooted("/sys/kernel/debug/bpmp/debug/clk/emc/rate");
    if (!jk_path_exists(memory.text))
        memory = jk_path_rooted("/sys/class/devfreq/bwmgr/cur_freq");
    watch(files, memory.text, 1, "memory", "clock", JK_QUANTITY_FREQUENCY);
}

static void watch_temperatures(jk_files *files)
{
    glob_t zones = jk_sysfs_find("/sys/class/thermal/thermal_zone*");
    for (size_t i = 0; i < zones.gl_pathc; i++) {
        jk_sysfs_line type = jk_sysfs_text(zones.gl_pathv[i], "type");
        if (!jk_text_has(type.text, "pmic")) /* which gives a constant */
            watch(files, jk_path_in(zones.gl_pathv[i], "temp").text, 1e-3, type.text, "temperature",
                  JK_QUANTITY_TEMPERATURE);
    }
    globfree(&zones);
}

static void watch_throttle(jk_files *files, const char *path, const char *name, const char *cause,
                           jk_kind kind)
{
    jk_files_watch(files, path, 1,
                   (jk_channel){.id = jk_sensors_text(files->sensors, "jetson/throttle/%s", name),
                                .label = jk_sensors_text(files->sensors, "%s: %s", cause, name),
                                .device = "the Jetson",
                                .quantity = JK_QUANTITY_THROTTLE,
                                .kind = kind});
}

static void watch_throttling(jk_files *files)
{
    /* Fans and alerts are cooling devices too; only these hold a clock down. */
    glob_t found = jk_sysfs_find("/sys/class/thermal/cooling_device*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        jk_sysfs_line type = jk_sysfs_text(found.gl_pathv[i], "type");
        if (strstr(type.text, "cpufreq") || strstr(type.text, "devfreq") ||
            strstr(type.text, "-balanced"))
            watch_throttle(files, jk_path_in(found.gl_pathv[i], "cur_state").text, type.text,
                           "too hot", JK_KIND_INSTANT);
    }
    globfree(&found);
    found = jk_sysfs_find("/sys/class/hwmon/hwmon*/oc[0-9]_event_cnt");
    for (size_t i = 0; i < found.gl_pathc; i++)
        watch_throttle(files, found.gl_pathv[i],
                       jk_sensors_text(files->sensors, "%.3s", jk_path_last(found.gl_pathv[i])),
                       "over-current", JK_KIND_CUMULATIVE);
    globfree(&found);
}

static jk_status jetson_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_checkpoint before = jk_sensors_checkpoint(sensors);
    jk_files rails = {.sensors = sensors, .period_ns = PERIOD_NS};
    jk_files conditions = {.sensors = sensors};
    (void)argument;
    if (jk_ina_on_jetson(sensors)) {
        jk_ina3221_add_all(&rails, "jetson");
        add_ina238(&rails);
    }
    if (!jk_sensors_confirm(sensors, before)) {
        if (sensors->trace->unavailable.count == before.unavailable)
            jk_sensors_absent(sensors, "jetson", "no Jetson power monitor");
        return JK_OK;
    }
    jk_jetson_describe_rails(sensors->trace, before.tracks);
    jk_jetson_assume_response(sensors->trace, before.tracks);
    jk_sysfs_line mode = jk_sysfs_text(jk_path_rooted("/var/lib/nvpmodel").text, "status");
    if (*mode.text)
        jk_trace_set_metadata(sensors->trace, "power_mode", mode.text);
    watch_gpu(&conditions, jk_jetson_gpu_folder().text);
    watch_memory(&conditions);
    watch_temperatures(&conditions);
    watch_throttling(&conditions);
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_jetson = {.name = "jetson", .automatic = true, .open = jetson_open};
