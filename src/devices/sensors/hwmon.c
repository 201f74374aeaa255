/* Whatever else in /sys/class/hwmon gives power or energy: ACPI meters, Grace, INA2xx boards. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "devices/sensors/ina.h"
#include "energy/response.h"

/* Most of these sit behind a slow bus or firmware. */
#define PERIOD_NS (50 * JK_NS_PER_MS)

/* Other sources read these, and know better what they mean. */
static bool is_taken(const char *hwmon, const char *name, bool jetson)
{
    jk_path real;
    return jk_text_is_one_of(name, "amdgpu i915 xe ina3221") || jk_text_starts(name, "i915_gt") ||
           jk_text_starts(name, "ucsi") || jk_text_starts(name, "BAT") ||
           (jetson && jk_text_is(name, "ina238")) ||
           (realpath(hwmon, real.text) && strstr(real.text, "/power_supply/"));
}

/* On Grace the meters of a socket nest: the module holds Grace, which holds the CPU and the I/O. */
static bool describe_grace(jk_sensors *sensors, const char *info, jk_channel *channel)
{
    const char *socket = strstr(info, " Power Socket ");
    if (!socket)
        return false;
    bool module = jk_text_starts(info, "Module");
    bool grace = jk_text_starts(info, "Grace");
    channel->id = jk_sensors_text(sensors, "hwmon/%s", info);
    channel->label = channel->device = channel->id + strlen("hwmon/");
    channel->role = module                          ? JK_ROLE_MODULE
                    : jk_text_starts(info, "SysIO") ? JK_ROLE_SOC
                                                    : JK_ROLE_CPU;
    /* The module has the GPU in it too, which NVML counts. */
    channel->counting = module ? JK_COUNTING_WHOLE : JK_COUNTING_PART;
    if (!module)
        channel->parent =
            jk_sensors_text(sensors, "hwmon/%s%s", grace ? "Module" : "Grace", socket);
    return true;
}

static void describe_acpi_meter(jk_sensors *sensors, const char *folder, jk_channel *channel)
{
    double window_s = jk_sysfs_number(folder, "power1_average_interval") / 1000;
    /* Some firmware averages over minutes, which nothing can undo and nobody should wait for. */
    if (window_s > 0 && window_s <= 2)
        channel->response = jk_sensors_text(
            sensors, "%s",
            jk_response_format((jk_response){JK_RESPONSE_BOXCAR, window_s, window_s, 0}).text);
    else if (window_s > 2)
        jk_trace_warn(sensors->trace,
                      "%s averages over %.0f s, so it says little about anything shorter",
                      channel->id, window_s);
    if (describe_grace(sensors, jk_sysfs_text(folder, "power1_oem_info").text, channel))
        return;
    channel->role = JK_ROLE_SYSTEM;
    channel->counting = JK_COUNTING_WHOLE;
    channel->device = "system";
}

static void add_reading(jk_files *files, const char *hwmon, const char *folder, const char *path)
{
    jk_sensors *sensors = files->sensors;
    const char *file = jk_path_last(path);
    int length = (int)strcspn(file, "_");
    bool energy = jk_text_starts(file, "energy");
    /* Where a meter has both, the instant reading is the one to take. */
    if (strstr(file, "_average") &&
        jk_path_exists(jk_path_in(folder, "%.*s_input", length, file).text))
        return;
    jk_sysfs_line name = jk_sysfs_text(folder, "name");
    if (!*name.text)
        name = jk_sysfs_text(hwmon, "name");
    jk_sysfs_line label = jk_sysfs_text(folder, "%.*s_label", length, file);
    if (!*label.text)
        label = jk_sysfs_text(folder, "label");
    const char *chip =
        jk_sensors_text(sensors, "%s-%s", name.text, jk_hwmon_device_name(hwmon).text);
    /* power1 and energy1 are two views of one thing. */
    const char *number = file + strlen(energy ? "energy" : "power");
    jk_channel channel = {.id = jk_sensors_text(sensors, "hwmon/%s/%.*s", chip, length, file),
                          .label = *label.text ? label.text : name.text,
                          .device =
                              jk_sensors_text(sensors, "%s/%ld", chip, strtol(number, NULL, 10)),
                          .response = energy ? "none" : jk_ina2xx_response(sensors, hwmon),
                          .quantity = energy ? JK_QUANTITY_ENERGY : JK_QUANTITY_POWER,
                          .kind = energy ? JK_KIND_CUMULATIVE : JK_KIND_INSTANT};
    if (jk_text_is(name.text, "power_meter"))
        describe_acpi_meter(sensors, folder, &channel);
    jk_files_add(files, path, 1e-6, (jk_track){.channel = channel});
}

static void add_chip(jk_files *files, jk_files *conditions, const char *hwmon, bool jetson)
{
    static const char pattern[] = "{power*_input,power*_average,energy*_input}";
    /* Old drivers keep their files in the device's folder. */
    jk_path folder = jk_path_in(hwmon, ".");
    glob_t found = jk_sysfs_match(folder.text, pattern);
    if (found.gl_pathc == 0) {
        folder = jk_path_in(hwmon, "device");
        found = jk_sysfs_match(folder.text, pattern);
    }
    jk_sysfs_line name = jk_sysfs_text(hwmon, "name");
    if (found.gl_pathc && !is_taken(hwmon, name.text, jetson)) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_reading(files, hwmon, folder.text, found.gl_pathv[i]);
        jk_files_watch_temperatures(conditions, folder.text,
                                    jk_sensors_text(files->sensors, "hwmon/%s-%s", name.text,
                                                    jk_hwmon_device_name(hwmon).text),
                                    name.text, 2);
    }
    globfree(&found);
}

static jk_status hwmon_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_checkpoint before = jk_sensors_checkpoint(sensors);
    jk_files files = {.sensors = sensors, .period_ns = PERIOD_NS};
    jk_files conditions = {.sensors = sensors};
    bool jetson = jk_ina_on_jetson(sensors);
    (void)argument;
    glob_t chips = jk_sysfs_find("/sys/class/hwmon/hwmon*");
    for (size_t i = 0; i < chips.gl_pathc; i++)
        add_chip(&files, &conditions, chips.gl_pathv[i], jetson);
    globfree(&chips);
    if (!jetson)
        jk_ina3221_add_all(&files, "hwmon");
    if (!jk_sensors_confirm(sensors, before) &&
        sensors->trace->unavailable.count == before.unavailable)
        jk_sensors_absent(sensors, "hwmon", "no other power meter in /sys/class/hwmon");
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_hwmon = {.name = "hwmon", .automatic = true, .open = hwmon_open};
