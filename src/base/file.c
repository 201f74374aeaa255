#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"

static int failure(int cause)
{
    errno = cause;
    return -1;
}

static int open_emptied(const jk_location *at, int access)
{
    /* Were we a pipe's reader too, its real reader's leaving would go unnoticed. */
    if (!S_ISREG(at->file.st_mode))
        return jk_location_open(at, O_WRONLY);
    int descriptor = jk_location_open(at, access);
    if (descriptor < 0 || ftruncate(descriptor, 0) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    return failure(cause);
}

static int create_at(const jk_location *at, int access, bool replace, jk_user owner)
{
    if (!replace && (at->exists || at->linked))
        return failure(EEXIST);
    if (at->exists) {
        /* Only a file made here changes hands, and under sudo a second name of some other file is
         * never written through. */
        bool anew = at->foreign || (owner.differs && !at->linked) ||
                    (at->file.st_nlink > 1 && jk_invoking_user(false).differs);
        if (!anew || at->held || !S_ISREG(at->file.st_mode))
            return open_emptied(at, access);
        if (unlinkat(at->folder, at->name, 0) != 0)
            return -1;
    }
    int descriptor = openat(at->folder, at->name, access | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        jk_file_give(descriptor, owner);
    return descriptor;
}

int jk_file_create(const char *path, int access, bool replace, jk_user owner)
{
    jk_location at;
    int cause = jk_locate(path, &at);
    int descriptor = cause ? failure(cause) : create_at(&at, access, replace, owner);
    jk_location_close(&at);
    return descriptor;
}

static int check_own(const jk_location *at, int access)
{
    if (!at->exists)
        return ENOENT;
    if (at->foreign)
        return JK_CAUSE_STRANGER;
    if (!S_ISREG(at->file.st_mode))
        return S_ISDIR(at->file.st_mode) ? 0 : EINVAL;
    bool writes = (access & O_ACCMODE) != O_RDONLY;
    return writes && at->file.st_nlink > 1 && jk_invoking_user(false).differs ? EMLINK : 0;
}

int jk_file_open_own(const char *path, int access)
{
    jk_location at;
    int cause = jk_locate(path, &at);
    cause = cause ? cause : check_own(&at, access);
    int descriptor = cause ? failure(cause) : jk_location_open(&at, access | O_NONBLOCK);
    jk_location_close(&at);
    return descriptor;
}

int jk_file_create_nameless(int folder, const char *fallback)
{
    int descriptor = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        return descriptor;
    /* Signals wait while the name exists, so that none can leave it behind. */
    sigset_t before = jk_signals_hold();
    descriptor = openat(folder, fallback, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        unlinkat(folder, fallback, 0);
    jk_signals_release(&before);
    return descriptor;
}

int jk_folder_make(const char *path, mode_t mode, jk_user owner)
{
    char inside[PATH_MAX + 1];
    jk_location at;
    int cause =
        jk_locate_making_folders(jk_format(inside, sizeof inside, "%s/", path), mode, owner, &at);
    jk_location_close(&at);
    return cause;
}

void jk_file_remove(const char *path)
{
    jk_location at;
    if (jk_locate(path, &at) == 0 && at.exists && !at.linked)
        unlinkat(at.folder, at.name, S_ISDIR(at.file.st_mode) ? AT_REMOVEDIR : 0);
    jk_location_close(&at);
}
