/* A file name of its own for each process of a job. */
#include <errno.h>
#include <fcntl.h>
#include <joulekit/cluster.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/user.h"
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

/* Other ranks do the same at the same time. A failure shows when the file is made. */
static void make_folders(char *path, jk_user owner)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int made = mkdir(path, 0777) == 0
                       ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                       : -1;
        if (made >= 0) {
            jk_file_give(made, owner);
            close(made);
        }
        *slash = '/';
    }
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
    if (filled)
        make_folders(own, jk_invoking_user(as_root));
    *path = strdup(own);
    return *path ? JK_OK : jk_fail_memory(error);
}
