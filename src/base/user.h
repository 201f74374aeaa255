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

/* Hands over a file that we have just made. */
void jk_file_give(int descriptor, jk_user owner);
