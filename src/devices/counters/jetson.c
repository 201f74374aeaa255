/* A Jetson GPU's load, clock and voltage as counters. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "devices/counters/counters.h"
#include "devices/files.h"
#include "devices/sensors/jetson.h"

#define VOLTAGE_VARIABLE "JOULEKIT_GPU_VOLTAGE"

static const struct {
    const char *name;
    const char *file; /* in the GPU's devfreq folder */
    double scale;
    jk_quantity quantity;
} readings[] = {
    {"jetson:load", "device/load", 1e-3, JK_QUANTITY_LOAD},
    {"jetson:clock", "cur_freq", 1, JK_QUANTITY_FREQUENCY},
    {"jetson:voltage", NULL, 1e-6, JK_QUANTITY_VOLTAGE},
};

/* There is no stable place for it: TX2 and later have it in debugfs, TX1 and Nano as a regulator.
 */
static jk_path voltage_path(void)
{
    jk_path path = {""};
    const char *given = secure_getenv(VOLTAGE_VARIABLE);
    glob_t found = jk_sysfs_find("/sys/kernel/debug/bpmp*/debug/regulator/vdd_gpu/voltage");
    if (given || found.gl_pathc)
        jk_format(path.text, sizeof path.text, "%s", given ? given : found.gl_pathv[0]);
    globfree(&found);
    found = jk_sysfs_find("/sys/class/regulator/*");
    for (size_t i = 0; !*path.text && i < found.gl_pathc; i++)
        if (jk_text_has(jk_sysfs_text(found.gl_pathv[i], "name").text, "gpu"))
            path = jk_path_in(found.gl_pathv[i], "microvolts");
    globfree(&found);
    return path;
}

static void add_reading(jk_files *files, const char *folder, size_t which)
{
    const char *name = readings[which].name;
    jk_path path =
        readings[which].file ? jk_path_in(folder, "%s", readings[which].file) : voltage_path();
    jk_channel channel = {.id = jk_sensors_text(files->sensors, "counter/%s", name),
                          .label = name,
                          .device = "gpu",
                          .role = JK_ROLE_GPU,
                          .quantity = readings[which].quantity};
    if (*path.text)
        jk_files_add(files, path.text, readings[which].scale, (jk_track){.channel = channel});
    else
        jk_counter_lack(files->sensors, name, "this Jetson does not show it",
                        "Run with sudo, or set " VOLTAGE_VARIABLE
                        " to a file of microvolts, or fit with --voltage-table.");
}

static void add_readings(jk_sensors *sensors, const bool *wanted)
{
    jk_path folder = jk_jetson_gpu_folder();
    jk_files files = {.sensors = sensors, .period_ns = 50 * JK_NS_PER_MS};
    if (!*folder.text)
        jk_sensors_absent(sensors, "counter/jetson", "no Jetson GPU");
    for (size_t i = 0; *folder.text && i < JK_LENGTH(readings); i++)
        if (!wanted || wanted[i])
            add_reading(&files, folder.text, i);
}

static jk_status open_readings(jk_sensors *sensors, const char *const *names, size_t count,
                               jk_error **error)
{
    bool wanted[JK_LENGTH(readings)] = {false};
    for (size_t i = 0; i < count; i++) {
        size_t which = 0;
        while (which < JK_LENGTH(readings) && strcmp(names[i], readings[which].name) != 0)
            which++;
        if (which == JK_LENGTH(readings))
            return jk_counter_unknown(names[i], error);
        wanted[which] = true;
    }
    add_readings(sensors, wanted);
    return JK_OK;
}

static void list_readings(jk_sensors *sensors)
{
    add_readings(sensors, NULL);
}

const jk_counter_source jk_counters_jetson = {"jetson:", open_readings, list_readings};
