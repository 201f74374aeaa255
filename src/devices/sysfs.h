/* Finding and reading the kernel's small files. */
#pragma once

#include <glob.h>
#include <limits.h>
#include <stdbool.h>

/* After a sleep the caches are cold, and a tick pays for each page of code that it touches. This
 * puts its functions side by side. */
#define JK_EVERY_TICK __attribute__((hot, flatten))

typedef struct jk_path {
    char text[PATH_MAX];
} jk_path;

/* FOLDER/FILE. */
__attribute__((format(printf, 2, 3))) jk_path jk_path_in(const char *folder, const char *format,
                                                         ...);

/* An absolute path with JOULEKIT_SYSROOT before it. */
jk_path jk_path_rooted(const char *path);

const char *jk_path_last(const char *path);
bool jk_path_exists(const char *path);

/* What matches below a folder, with numbers in their order. Give it to globfree. */
glob_t jk_sysfs_match(const char *folder, const char *pattern);

/* The same below the root. */
glob_t jk_sysfs_find(const char *pattern);

typedef struct jk_sysfs_line {
    char text[256];
} jk_sysfs_line;

/* The first line, trimmed; "" if it cannot be read. */
__attribute__((format(printf, 2, 3))) jk_sysfs_line jk_sysfs_text(const char *folder,
                                                                  const char *format, ...);

/* NaN if it cannot be read. */
__attribute__((format(printf, 2, 3))) double jk_sysfs_number(const char *folder, const char *format,
                                                             ...);

/* Reads an open file's integer afresh. NaN if that fails; errno then says why, or is 0. */
JK_EVERY_TICK double jk_sysfs_reread(int descriptor);

/* The folders of /sys/class/hwmon whose name is one of the space-separated `names`. */
glob_t jk_hwmon_find(const char *names);

/* The last part of the real path of a hwmon's device, such as "0000:03:00.0"; else its name. */
jk_sysfs_line jk_hwmon_device_name(const char *hwmon);
