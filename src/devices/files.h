/* A probe of files that each hold one integer, as nearly all of the kernel's sensors are. */
#pragma once

#include "devices/device.h"
#include "devices/sysfs.h"

/* Set `sensors` and `period_ns`, or leave that 0 for conditions. The probe is made with its first
 * file. */
typedef struct jk_files {
    jk_sensors *sensors;
    int64_t period_ns;
    int64_t longest_period_ns;
    const char *permission_remedy; /* or NULL for the usual one */
    struct jk_file_list *list;
    size_t series;
} jk_files;

/* `scale` turns the file's number into the library's unit. Returns the channel's id. If the file
 * cannot be read, says why and returns NULL; a channel of energy is then still added, with no
 * samples, so that a total knows what it lacks. */
const char *jk_files_add(jk_files *files, const char *path, double scale, jk_track track);

/* For a condition: if the file cannot be read, nothing is added or said. */
void jk_files_watch(jk_files *files, const char *path, double scale, jk_channel channel);

/* A hwmon's temperatures, with ids that begin with `prefix`. At most `most` of them. */
void jk_files_watch_temperatures(jk_files *files, const char *hwmon, const char *prefix,
                                 const char *device, size_t most);
