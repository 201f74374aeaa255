#include "base/user.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"

static bool id_from(const char *variable, unsigned *id)
{
    const char *text = secure_getenv(variable);
    double value = 0;
    if (!text || !jk_number_parse(text, &value) || value < 0 || value >= UINT32_MAX)
        return false;
    *id = (unsigned)value;
    return true;
}

jk_user jk_invoking_user(bool as_root)
{
    jk_user user = {0};
    user.differs = !as_root && geteuid() == 0 && id_from("SUDO_UID", &user.uid) &&
                   id_from("SUDO_GID", &user.gid) && user.uid != 0;
    return user;
}

void jk_file_give(int descriptor, jk_user owner)
{
    /* A file system without owners, such as FAT, refuses; the file is no less good for that. */
    if (owner.differs && fchown(descriptor, owner.uid, owner.gid) != 0)
        errno = 0;
}
