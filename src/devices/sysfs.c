#include "devices/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

__attribute__((format(printf, 2, 0))) static jk_path path_in(const char *folder, const char *format,
                                                             va_list arguments)
{
    jk_path path;
    size_t used = strlen(jk_format(path.text, sizeof path.text - 1, "%s/", folder));
    jk_vformat(path.text + used, sizeof path.text - used, format, arguments);
    return path;
}

jk_path jk_path_in(const char *folder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    jk_path path = path_in(folder, format, arguments);
    va_end(arguments);
    return path;
}

jk_path jk_path_rooted(const char *path)
{
    const char *root = secure_getenv("JOULEKIT_SYSROOT");
    jk_path rooted;
    jk_format(rooted.text, sizeof rooted.text, "%s%s", root ? root : "", path);
    return rooted;
}

const char *jk_path_last(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool jk_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

glob_t jk_sysfs_match(const char *folder, const char *pattern)
{
    char escaped[2 * PATH_MAX + 256];
    size_t used = 0;
    for (const char *at = folder; *at && used < sizeof escaped / 2; at++) {
        if (strchr("*?[]{}\\", *at))
            escaped[used++] = '\\';
        escaped[used++] = *at;
    }
    jk_format(escaped + used, sizeof escaped - used, "/%s", pattern);
    glob_t found = {0};
    if (glob(escaped, GLOB_NOSORT | GLOB_BRACE, NULL, &found) != 0) {
        globfree(&found);
        found = (glob_t){0};
    }
    jk_sort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_version);
    return found;
}

glob_t jk_sysfs_find(const char *pattern)
{
    return jk_sysfs_match(jk_path_rooted("").text, pattern + 1);
}

static jk_sysfs_line first_line(const char *path)
{
    jk_sysfs_line raw = {""};
    jk_sysfs_line line;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        ssize_t got = read(descriptor, raw.text, sizeof raw.text - 1);
        raw.text[got > 0 ? strcspn(raw.text, "\n") : 0] = '\0';
        close(descriptor);
    }
    jk_format(line.text, sizeof line.text, "%s", jk_text_trim(raw.text));
    return line;
}

jk_sysfs_line jk_sysfs_text(const char *folder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    jk_sysfs_line line = first_line(path_in(folder, format, arguments).text);
    va_end(arguments);
    return line;
}

double jk_sysfs_number(const char *folder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    jk_sysfs_line line = first_line(path_in(folder, format, arguments).text);
    va_end(arguments);
    double value = 0;
    return jk_number_parse(line.text, &value) ? value : NAN;
}

double jk_sysfs_reread(int descriptor)
{
    char text[32];
    ssize_t got = pread(descriptor, text, sizeof text - 1, 0);
    if (got < 0)
        return NAN;
    text[got] = '\0';
    const char *digits = text + (*text == '-');
    const char *at = digits;
    uint64_t whole = 0;
    for (; jk_is_digit(*at) && at - digits < 19; at++)
        whole = whole * 10 + (uint64_t)(*at - '0');
    if (at > digits && (!*at || jk_is_space(*at)))
        return digits == text ? (double)whole : -(double)whole;
    errno = 0;
    return NAN;
}

glob_t jk_hwmon_find(const char *names)
{
    glob_t found = jk_sysfs_find("/sys/class/hwmon/hwmon*");
    size_t kept = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *folder = found.gl_pathv[i];
        found.gl_pathv[i] = NULL;
        if (jk_text_is_one_of(jk_sysfs_text(folder, "name").text, names))
            found.gl_pathv[kept++] = folder;
        else
            free(folder);
    }
    found.gl_pathc = kept;
    return found;
}

jk_sysfs_line jk_hwmon_device_name(const char *hwmon)
{
    jk_path real;
    jk_sysfs_line name = jk_sysfs_text(hwmon, "name");
    if (realpath(jk_path_in(hwmon, "device").text, real.text))
        jk_format(name.text, sizeof name.text, "%s", jk_path_last(real.text));
    return name;
}
