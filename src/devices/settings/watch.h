/* What a watcher does. Header only, since plugins/watcher is a program of its own. */
#pragma once

#include <errno.h>
#include <joulekit/settings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Standard input is the journal. The kernel drops its writer's lock however the writer ends; if
 * that was in good order, the journal has been removed by then. Returns an exit status. */
static inline int jk_watch_journal(void)
{
    struct stat journal;
    while (flock(STDIN_FILENO, LOCK_SH) != 0)
        if (errno != EINTR)
            return 1;
    if (fstat(STDIN_FILENO, &journal) == 0 && journal.st_nlink == 0)
        return 0;
    return jk_restore(NULL, NULL) == JK_OK ? 0 : 1;
}
