#include "devices/settings/knob_files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

const char *jk_knobs_file(jk_knobs *knobs, const char *folder, const char *name)
{
    jk_path path = jk_path_in(folder, "%s", name);
    char *kept = jk_path_exists(path.text)
                     ? jk_sensors_allocate(&knobs->owner, strlen(path.text) + 1, NULL)
                     : NULL;
    return kept ? memcpy(kept, path.text, strlen(path.text)) : NULL;
}

jk_sysfs_page jk_sysfs_whole(const char *path)
{
    jk_sysfs_page page;
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t got = descriptor >= 0 ? read(descriptor, page.text, sizeof page.text - 1) : 0;
    page.text[got > 0 ? got : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    return page;
}

static double number_of(const char *text)
{
    double value = 0;
    return jk_number_parse(text, &value) ? value : NAN;
}

static double number_in(const char *path)
{
    jk_sysfs_page page = jk_sysfs_whole(path);
    return number_of(jk_text_trim(page.text));
}

static jk_status cannot_write(const jk_knob *knob, const char *path, int cause, jk_error **error)
{
    const char *remedy = NULL;
    if (cause == EACCES || cause == EPERM)
        remedy = geteuid() == 0 ? "The firmware or the kernel has locked it."
                                : "Run with sudo: the command itself still runs as you.";
    else if (cause == EROFS)
        remedy = "In a container, /sys must be mounted for writing.";
    return jk_fail(error, JK_ERROR_SYSTEM, remedy, "%s: %s its %s: %s: %s", knob->setting.device,
                   remedy ? "no permission to set" : "cannot set", knob->setting.name, path,
                   jk_errno_text(cause));
}

jk_status jk_knob_check_files(const jk_knob *knob, jk_error **error)
{
    const char *paths[] = {knob->file, knob->upper_file, knob->mode_file};
    for (size_t i = 0; i < JK_LENGTH(paths); i++) {
        if (!paths[i])
            continue;
        int descriptor = open(paths[i], O_WRONLY | O_CLOEXEC);
        if (descriptor < 0)
            return cannot_write(knob, paths[i], errno, error);
        close(descriptor);
    }
    return JK_OK;
}

jk_status jk_knob_save_file(const jk_knob *knob, const char *path, char *out, size_t size,
                            jk_error **error)
{
    jk_sysfs_page page = jk_sysfs_whole(path);
    const char *text = jk_text_trim(page.text);
    if (!*text || strlen(text) >= size)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                       "%s: its %s could not be put back, since %s cannot be read",
                       knob->setting.device, knob->setting.name, path);
    jk_format(out, size, "%s", text);
    return JK_OK;
}

jk_status jk_knob_write(const jk_knob *knob, const char *path, const char *text, jk_error **error)
{
    char line[256];
    size_t length = strlen(jk_format(line, sizeof line, "%s\n", text));
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(knob, path, errno, error);
    ssize_t written = 0;
    do
        written = write(descriptor, line, length);
    while (written < 0 && errno == EINTR);
    int cause = errno;
    /* The kernel's files have no length. A plain one under JOULEKIT_SYSROOT is cut only now, so
     * that no reader finds it empty. */
    if (written > 0 && ftruncate(descriptor, written) != 0)
        errno = 0;
    close(descriptor);
    return written < 0 ? cannot_write(knob, path, cause, error) : JK_OK;
}

static bool says(const char *path, const char *text, double slack)
{
    jk_sysfs_page page = jk_sysfs_whole(path);
    const char *found = jk_text_trim(page.text);
    return strcmp(found, text) == 0 || fabs(number_of(found) - number_of(text)) <= slack;
}

/* Since Linux 5.4 a new limit on a clock is taken up by a worker, a moment after the write. */
static jk_status confirm(const jk_knob *knob, const char *path, const char *text, jk_error **error)
{
    for (int tries = 0; tries < 50; tries++) {
        if (says(path, text, path == knob->mode_file ? 0 : knob->slack))
            return JK_OK;
        nanosleep(&(struct timespec){.tv_nsec = 5 * JK_NS_PER_MS}, NULL);
    }
    jk_sysfs_page page = jk_sysfs_whole(path);
    return jk_fail(error, JK_ERROR_SYSTEM,
                   "Something else limits it: a power mode, a thermal limit or a service.",
                   "%s: its %s did not take: %s was written to %s, which reads '%.40s'",
                   knob->setting.device, knob->setting.name, text, path, jk_text_trim(page.text));
}

jk_status jk_knob_ensure(const jk_knob *knob, const char *path, const char *text, jk_error **error)
{
    if (says(path, text, 0))
        return JK_OK;
    JK_TRY(jk_knob_write(knob, path, text, error));
    return confirm(knob, path, text, error);
}

static jk_status save(const jk_knob *knob, jk_knob_state *state, jk_error **error)
{
    const char *second = knob->upper_file ? knob->upper_file : knob->mode_file;
    JK_TRY(jk_knob_save_file(knob, knob->file, state->parts[0], sizeof state->parts[0], error));
    return second ? jk_knob_save_file(knob, second, state->parts[1], sizeof state->parts[1], error)
                  : JK_OK;
}

static double read_actual(const jk_knob *knob)
{
    return number_in(knob->actual_file ? knob->actual_file : knob->file) * knob->scale;
}

/* Both ends are always written, since what they read is the outcome of everybody's requests and not
 * ours. Old kernels refuse a lower end above the upper one, hence the order. */
static jk_status put_range(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    const char *paths[] = {knob->file, knob->upper_file};
    int first = number_of(state->parts[0]) <= number_in(knob->upper_file) ? 0 : 1;
    jk_status one = jk_knob_write(knob, paths[first], state->parts[first], error);
    jk_status other = jk_knob_write(knob, paths[!first], state->parts[!first], error);
    JK_TRY(one != JK_OK ? one : other);
    JK_TRY(confirm(knob, paths[0], state->parts[0], error));
    return confirm(knob, paths[1], state->parts[1], error);
}

static jk_status pin_range(const jk_knob *knob, double value, jk_error **error)
{
    jk_knob_state state;
    for (size_t i = 0; i < JK_LENGTH(state.parts); i++)
        jk_format(state.parts[i], sizeof state.parts[i], "%.0f", value / knob->scale);
    return put_range(knob, &state, error);
}

const jk_knob_ops jk_range_of_files = {.check = jk_knob_check_files,
                                       .save = save,
                                       .set = pin_range,
                                       .put_back = put_range,
                                       .read = read_actual};

static jk_status write_number(const jk_knob *knob, const char *text, jk_error **error)
{
    if (knob->mode_file)
        JK_TRY(jk_knob_ensure(knob, knob->mode_file, knob->manual, error));
    return jk_knob_ensure(knob, knob->file, text, error);
}

static jk_status set_number(const jk_knob *knob, double value, jk_error **error)
{
    char text[32];
    return write_number(knob, jk_format(text, sizeof text, "%.0f", value / knob->scale), error);
}

/* The mode goes back even if the number does not: a fan must not be left slow. */
static jk_status put_number(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    jk_status number =
        says(knob->file, state->parts[0], 0) ? JK_OK : write_number(knob, state->parts[0], error);
    if (knob->mode_file)
        JK_TRY(jk_knob_ensure(knob, knob->mode_file, state->parts[1], error));
    return number;
}

const jk_knob_ops jk_number_in_file = {.check = jk_knob_check_files,
                                       .save = save,
                                       .set = set_number,
                                       .put_back = put_number,
                                       .read = read_actual};
