/* HPE Cray's node controller, which any user may read. Each file holds a whole number, its unit
 * and, on newer systems, a time stamp: "12044825101 J 7810213855886 us". */
#include "devices/sensors/cray.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "devices/files.h"
#include "energy/response.h"

#define COUNTERS "/sys/cray/pm_counters"
#define NODE "cray/node"

static const double usual_scan_hz = 10;

typedef struct node {
    jk_path folder;
    jk_files files;
    const char *response;
} node;

/* Without its unit; NaN if there is none. */
static double number_in(const node *self, const char *file)
{
    jk_sysfs_line line = jk_sysfs_text(self->folder.text, "%s", file);
    return jk_is_digit(*line.text) ? (double)strtoull(line.text, NULL, 10) : NAN;
}

static void add_reading(node *self, const char *file, jk_channel channel)
{
    bool energy = strstr(file, "energy") != NULL;
    channel.label = channel.label ? channel.label : jk_path_last(channel.id);
    channel.device = channel.device ? channel.device : channel.id;
    channel.response = self->response;
    channel.quantity = energy ? JK_QUANTITY_ENERGY : JK_QUANTITY_POWER;
    channel.kind = energy ? JK_KIND_CUMULATIVE : JK_KIND_INSTANT;
    channel.step = 1;
    jk_files_add(&self->files, jk_path_in(self->folder.text, "%s", file).text, 1,
                 (jk_track){.channel = channel});
}

static void add_node(node *self)
{
    jk_channel channel = {
        .id = NODE, .device = NODE, .role = JK_ROLE_SYSTEM, .counting = JK_COUNTING_WHOLE};
    add_reading(self, "energy", channel);
    channel.id = NODE "/power";
    channel.label = "node power";
    if (jk_path_exists(jk_path_in(self->folder.text, "power").text))
        add_reading(self, "power", channel);
}

/* By name, since the folder also has counters of no device, such as capped_energy. */
static void add_parts(node *self, const char *pattern, jk_role role)
{
    jk_sensors *sensors = self->files.sensors;
    glob_t found = jk_sysfs_match(self->folder.text, pattern);
    /* Where there is both, cpu_energy is the sum of cpu0_energy and the like. */
    const char *parent =
        role == JK_ROLE_CPU && jk_trace_find(sensors->trace, "cray/cpu") ? "cray/cpu" : NODE;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = jk_path_last(found.gl_pathv[i]);
        /* A node with no accelerator still has the file. */
        if (role == JK_ROLE_GPU && number_in(self, file) == 0)
            continue;
        const char *id = jk_sensors_text(sensors, "cray/%.*s", (int)strcspn(file, "_"), file);
        add_reading(
            self, file,
            (jk_channel){.id = id, .parent = parent, .role = role, .counting = JK_COUNTING_PART});
    }
    globfree(&found);
}

static void watch_temperatures(jk_sensors *sensors, const char *folder)
{
    jk_files conditions = {.sensors = sensors};
    glob_t found = jk_sysfs_match(folder, "*_temp");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = jk_path_last(found.gl_pathv[i]);
        int length = (int)strcspn(file, "_");
        jk_files_watch(
            &conditions, found.gl_pathv[i], 1,
            (jk_channel){.id = jk_sensors_text(sensors, "cray/%.*s/temperature", length, file),
                         .label = jk_sensors_text(sensors, "%.*s temperature", length, file),
                         .device = jk_sensors_text(sensors, "cray/%.*s", length, file),
                         .quantity = JK_QUANTITY_TEMPERATURE});
    }
    globfree(&found);
}

static jk_status cray_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    node self = {.folder = jk_path_rooted(COUNTERS), .files.sensors = sensors};
    (void)argument;
    if (!jk_path_exists(jk_path_in(self.folder.text, "energy").text)) {
        jk_sensors_absent(sensors, "cray", "no " COUNTERS "; HPE Cray compute nodes have it");
        return JK_OK;
    }
    double scan_hz = number_in(&self, "raw_scan_hz");
    double update_s = 1 / (scan_hz >= 1 && scan_hz <= 250 ? scan_hz : usual_scan_hz);
    /* Four polls to an update tell when it came. */
    self.files.period_ns = jk_nanoseconds(update_s / 4);
    self.response = jk_sensors_text(sensors, "%s",
                                    jk_response_format((jk_response){.update_s = update_s}).text);
    add_node(&self);
    add_parts(&self, "cpu_energy", JK_ROLE_CPU);
    add_parts(&self, "cpu[0-9]*_energy", JK_ROLE_CPU);
    add_parts(&self, "memory_energy", JK_ROLE_DRAM);
    size_t before = sensors->trace->tracks.count;
    add_parts(&self, "accel[0-9]*_energy", JK_ROLE_GPU);
    if (sensors->trace->tracks.count == before)
        add_parts(&self, "accel_energy", JK_ROLE_GPU);
    watch_temperatures(sensors, self.folder.text);
    double cap_w = number_in(&self, "power_cap");
    if (cap_w > 0)
        jk_trace_set_metadata(sensors->trace, "cray/power_cap",
                              jk_sensors_text(sensors, "%.0f W", cap_w));
    return jk_trace_check(sensors->trace, error);
}

static bool is_own(const jk_channel *channel)
{
    return jk_text_starts(channel->id, "cray/");
}

void jk_cray_give_way(jk_trace *trace)
{
    unsigned taken = 0;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_track *track = &trace->tracks.items[i];
        const jk_channel *channel = &track->channel;
        const jk_track *parent = jk_trace_find(trace, channel->parent);
        bool readable = track->series != JK_NO_INDEX || track->formula.kind != JK_FORMULA_NONE;
        /* Not what lies inside another part, as a package's own graphics do. */
        bool outermost = !parent || parent->channel.counting != JK_COUNTING_PART;
        if (!is_own(channel) && jk_channel_is_energy(channel) && readable && outermost &&
            channel->counting == JK_COUNTING_PART && channel->origin == JK_ORIGIN_MEASURED)
            taken |= JK_ROLE_BIT(channel->role) | channel->also_covers;
    }
    for (size_t i = 0; i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        if (is_own(channel) && channel->counting == JK_COUNTING_PART &&
            taken & JK_ROLE_BIT(channel->role))
            channel->counting = JK_COUNTING_NEVER;
    }
}

const jk_device_ops jk_device_cray = {.name = "cray", .automatic = true, .open = cray_open};
