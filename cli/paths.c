#include <string.h>
#include <sys/stat.h>

#include "cli.h"

bool lists_file(const char *const *paths, const char *path)
{
    struct stat wanted, listed;
    if (stat(path, &wanted) != 0 || !S_ISREG(wanted.st_mode))
        return false;
    for (; paths && *paths; paths++)
        if (stat(*paths, &listed) == 0 && listed.st_dev == wanted.st_dev &&
            listed.st_ino == wanted.st_ino)
            return true;
    return false;
}

bool ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

bool names_html(const char *path)
{
    return ends_with(path, ".html") || ends_with(path, ".htm");
}
