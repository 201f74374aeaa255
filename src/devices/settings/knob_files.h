/* Knobs that are files of the kernel's. */
#pragma once

#include "devices/settings/knob.h"

/* A clock that is pinned by making `file` and `upper_file` equal. */
extern const jk_knob_ops jk_range_of_files;

/* A number in `file`, which may count only in the right mode. */
extern const jk_knob_ops jk_number_in_file;

/* The parts of those that others can use. */
JK_MUST_CHECK jk_status jk_knob_check_files(const jk_knob *knob, jk_error **error);
JK_MUST_CHECK jk_status jk_knob_save_file(const jk_knob *knob, const char *path, char *out,
                                          size_t size, jk_error **error);
JK_MUST_CHECK jk_status jk_knob_write(const jk_knob *knob, const char *path, const char *text,
                                      jk_error **error);

/* Writes and reads back, unless the file says so already. */
JK_MUST_CHECK jk_status jk_knob_ensure(const jk_knob *knob, const char *path, const char *text,
                                       jk_error **error);

/* A path that lives as long as the knobs; NULL if there is no such file. */
const char *jk_knobs_file(jk_knobs *knobs, const char *folder, const char *name);

/* A file of up to a page, as the kernel's are; "" if it cannot be read. */
typedef struct jk_sysfs_page {
    char text[4097];
} jk_sysfs_page;

jk_sysfs_page jk_sysfs_whole(const char *path);

/* Adds a PWM output, given its device, group and files. Does nothing without `file`. */
void jk_add_fan(jk_knobs *knobs, jk_knob knob);
