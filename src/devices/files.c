#include "devices/files.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct file {
    int descriptor;
    double scale;
    double least; /* below this, a sensor is saying that it is off */
} file;

typedef struct jk_file_list {
    JK_ARRAY(file) files;
} file_list;

JK_EVERY_TICK static void read_files(void *state, int64_t now_ns, double *values)
{
    const file_list *list = state;
    (void)now_ns;
    for (size_t i = 0; i < list->files.count; i++) {
        const file *one = &list->files.items[i];
        double value = jk_sysfs_reread(one->descriptor) * one->scale;
        values[i] = value < one->least ? NAN : value;
    }
}

static void close_list(void *state)
{
    free(((file_list *)state)->files.items);
}

static const char *add_file(jk_files *files, int descriptor, double scale, jk_track track)
{
    jk_sensors *sensors = files->sensors;
    if (!files->list) {
        files->list = jk_sensors_allocate(sensors, sizeof *files->list, close_list);
        jk_probe probe = {read_files, files->list, files->period_ns,
                          .longest_period_ns = files->longest_period_ns};
        files->series = files->period_ns
                            ? jk_sensors_add_probe(sensors, probe)
                            : jk_sensors_add_slow_probe(sensors, read_files, files->list);
    }
    if (!files->list)
        return NULL;
    double least = track.channel.quantity == JK_QUANTITY_TEMPERATURE ? -200 : -INFINITY;
    JK_TRACE_PUSH(sensors->trace, files->list->files, (file){descriptor, scale, least});
    track.series = files->series;
    return jk_sensors_add_track(sensors, track);
}

/* -1 if it gives no number, in a few tries: one failed read is no reason to give a sensor up. */
static int open_readable(jk_sensors *sensors, const char *path)
{
    int descriptor = jk_sensors_open_file(sensors, path);
    for (int tries = 0; descriptor >= 0 && tries < 3; tries++)
        if (!isnan(jk_sysfs_reread(descriptor)))
            return descriptor;
    return -1;
}

const char *jk_files_add(jk_files *files, const char *path, double scale, jk_track track)
{
    jk_sensors *sensors = files->sensors;
    int descriptor = open_readable(sensors, path);
    if (descriptor >= 0)
        return add_file(files, descriptor, scale, track);
    int cause = errno;
    const char *remedy = files->permission_remedy ? files->permission_remedy : "Run with sudo.";
    jk_sensors_lack(sensors, track.channel.id,
                    jk_sensors_text(sensors, "cannot read %s: %s", jk_path_last(path),
                                    cause ? jk_errno_text(cause) : "it holds no number"),
                    cause == EACCES || cause == EPERM ? remedy : NULL);
    track.series = JK_NO_INDEX;
    if (jk_channel_is_energy(&track.channel))
        jk_sensors_add_track(sensors, track);
    return NULL;
}

void jk_files_watch(jk_files *files, const char *path, double scale, jk_channel channel)
{
    /* A zone that is powered down fails to read until it wakes, so opening is enough. */
    int descriptor = jk_sensors_open_file(files->sensors, path);
    if (descriptor >= 0)
        add_file(files, descriptor, scale, (jk_track){.channel = channel});
}

void jk_files_watch_temperatures(jk_files *files, const char *hwmon, const char *prefix,
                                 const char *device, size_t most)
{
    glob_t found = jk_sysfs_match(hwmon, "temp*_input");
    for (size_t i = 0; i < found.gl_pathc && i < most; i++) {
        const char *name = jk_path_last(found.gl_pathv[i]);
        int length = (int)strcspn(name, "_");
        jk_sysfs_line label = jk_sysfs_text(hwmon, "%.*s_label", length, name);
        jk_files_watch(
            files, found.gl_pathv[i], 1e-3,
            (jk_channel){.id = jk_sensors_text(files->sensors, "%s/%.*s", prefix, length, name),
                         .label = jk_sensors_text(files->sensors, "%s temperature",
                                                  *label.text ? label.text : device),
                         .device = device,
                         .quantity = JK_QUANTITY_TEMPERATURE});
    }
    globfree(&found);
}
