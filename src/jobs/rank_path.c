/* A file name of its own for each process of a job. */
#include <errno.h>
#include <joulekit/cluster.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/location.h"
#include "base/text.h"
#include "devices/launcher.h"

/* Whatever the environment holds stays within one part of the path, and is not "..". */
static void append_value(char *path, size_t size, const char *value)
{
    char *added = path + strlen(path);
    jk_text_append(path, size, "", value ? value : "0");
    for (char *at = added; *at; at++)
        if (*at == '/' || (*at == '.' && at == added))
            *at = '_';
}

/* Returns whether anything was filled in. */
static bool fill_in(const char *pattern, char *path, size_t size)
{
    static const char letters[] = "hrjs";
    struct utsname system = {0};
    uname(&system);
    jk_place place = jk_launcher_place();
    const char *const values[] = {system.nodename, place.rank, place.job, place.step};
    bool filled = false;
    for (const char *at = pattern; *at; at++) {
        const char *letter = *at == '%' && at[1] ? strchr(letters, at[1]) : NULL;
        if (letter)
            append_value(path, size, values[letter - letters]);
        else
            jk_text_append(path, size, "", (char[]){*at, '\0'});
        filled |= letter != NULL;
        at += letter || (*at == '%' && at[1] == '%');
    }
    return filled;
}

jk_status jk_rank_path(const char *pattern, bool as_root, char **path, jk_error **error)
{
    if (!pattern || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_rank_path was given NULL");
    char own[PATH_MAX + 1] = "";
    bool filled = fill_in(pattern, own, sizeof own);
    *path = NULL;
    if (strlen(own) == PATH_MAX)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%.100s...: %s", pattern,
                       jk_errno_text(ENAMETOOLONG));
    /* A failure shows when the file is made. */
    jk_location file;
    if (filled && jk_locate_making_folders(own, 0777, jk_invoking_user(as_root), &file) == 0)
        jk_location_close(&file);
    *path = strdup(own);
    return *path ? JK_OK : jk_fail_memory(error);
}
