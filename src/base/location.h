/* Where a path leads. It is followed one name at a time and its folder is then held open, so that
 * what another user plants or swaps on the way cannot send a file elsewhere.
 *
 * Under sudo, whatever is neither root's nor the caller's is a stranger's. Otherwise only what
 * somebody else has put into a folder that is open to all is. A stranger's link or pipe is refused.
 * The caller's links are followed only to where the caller can write, since the measured command
 * could have made them. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/user.h"

/* Causes beyond the system's errno values. */
enum {
    JK_CAUSE_STRANGER = 0x1000,
    JK_CAUSE_BEYOND_CALLER,
};

/* jk_errno_text, for these too; and a remedy, or NULL. */
const char *jk_cause_text(int cause);
const char *jk_cause_remedy(int cause);

typedef struct jk_location {
    int folder; /* for the *at functions; -1 after a failure */
    char name[NAME_MAX + 1];
    bool exists;
    struct stat file; /* if it exists */
    bool foreign;     /* it is a stranger's */
    bool linked;      /* the path's last name was a link to it */
    bool held;        /* the name stands for a file that somebody has open, as /dev/fd/3 does */
} jk_location;

/* These return a cause, or 0. The second makes the folders that are missing, for `owner`. */
int jk_locate(const char *path, jk_location *location);
int jk_locate_making_folders(const char *path, mode_t mode, jk_user owner, jk_location *location);

/* Opens the very file that was found. Returns its descriptor, or -1 with errno set. */
int jk_location_open(const jk_location *location, int flags);

/* Leaves errno alone. */
void jk_location_close(jk_location *location);
