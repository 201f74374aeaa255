/* Under sudo, the command and the files belong to the user who called it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct jk_user {
    bool differs; /* from this process's user; if not, there is nothing to change */
    uid_t uid;
    gid_t gid;
} jk_user;

jk_user jk_invoking_user(bool as_root);

/* Creates a file that belongs to `owner`. Returns its descriptor, or -1 with errno set. `access` is
 * O_WRONLY or O_RDWR. */
int jk_file_create(const char *path, int access, bool replace, jk_user owner);

/* Hands over a file that we have just made. */
void jk_file_give(int descriptor, jk_user owner);
