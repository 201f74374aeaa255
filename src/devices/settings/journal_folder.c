/* Where journals are kept, and who may have written them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "devices/settings/journal.h"

jk_path jk_journals_of_root(void)
{
    return jk_path_rooted("/var/lib/joulekit");
}

/* Root never looks into a home, which under sudo may be another user's. */
static jk_path folder_path(void)
{
    const char *root = secure_getenv("JOULEKIT_SYSROOT");
    const char *state = secure_getenv("XDG_STATE_HOME");
    const char *home = secure_getenv("HOME");
    if (geteuid() == 0 || (root && *root))
        return jk_journals_of_root();
    if (state && *state == '/')
        return jk_path_in(state, "joulekit");
    return home && *home ? jk_path_in(home, ".local/state/joulekit") : jk_journals_of_root();
}

static jk_status cannot_use(const char *path, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot use %s for the journal of settings: %s",
                   path, jk_cause_text(errno));
}

static jk_status check_private(int descriptor, const char *path, jk_error **error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return cannot_use(path, error);
    if (file.st_uid == geteuid() && !(file.st_mode & (S_IWGRP | S_IWOTH)) &&
        (S_ISDIR(file.st_mode) || S_ISREG(file.st_mode)))
        return JK_OK;
    return jk_fail(error, JK_ERROR_SYSTEM,
                   geteuid() == 0 ? "Look at what it holds, and remove it." : "Run with sudo.",
                   "%s is not trusted as a journal of settings, since another user can write to it",
                   path);
}

static int lock_patiently(int descriptor)
{
    int failed = 0;
    do
        failed = flock(descriptor, LOCK_EX);
    while (failed && errno == EINTR);
    return failed;
}

/* -1, with a cause in errno, if it cannot be opened. */
static int open_folder(const char *path)
{
    jk_location at;
    errno = jk_locate(path, &at);
    if (!errno && at.linked)
        errno = ENOTDIR;
    int folder = errno ? -1 : jk_location_open(&at, O_RDONLY | O_DIRECTORY);
    jk_location_close(&at);
    return folder;
}

jk_status jk_journals_open(jk_journals *journals, bool create, jk_error **error)
{
    *journals = (jk_journals){folder_path(), -1, -1};
    const char *path = journals->path.text;
    errno = create ? jk_folder_make(path, 0755, (jk_user){0}) : 0;
    journals->folder = errno ? -1 : open_folder(path);
    if (journals->folder < 0)
        return errno == ENOENT && !create ? JK_OK : cannot_use(path, error);
    JK_TRY(check_private(journals->folder, path, error));
    journals->lock =
        openat(journals->folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return journals->lock >= 0 && lock_patiently(journals->lock) == 0 ? JK_OK
                                                                      : cannot_use(path, error);
}

void jk_journals_close(jk_journals *journals)
{
    /* Closing would not do if a child had a copy. */
    if (journals->lock >= 0 && flock(journals->lock, LOCK_UN) == 0)
        close(journals->lock);
    if (journals->folder >= 0)
        close(journals->folder);
}

glob_t jk_journals_in(const char *folder)
{
    return jk_sysfs_match(folder, "*.journal");
}

jk_status jk_journal_create(jk_journal *journal, const jk_journals *journals, jk_error **error)
{
    journal->path = jk_path_in(journals->path.text, "%lld-%d.journal",
                               (long long)jk_clock_ns(CLOCK_REALTIME), getpid());
    journal->descriptor = openat(journals->folder, jk_path_last(journal->path.text),
                                 O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal->descriptor < 0 || lock_patiently(journal->descriptor) != 0 ||
        fsync(journals->folder) != 0)
        return cannot_use(journal->path.text, error);
    return JK_OK;
}

jk_status jk_journal_open(jk_journal *journal, const char *path, bool *running, jk_error **error)
{
    jk_format(journal->path.text, sizeof journal->path.text, "%s", path);
    journal->descriptor = open(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    *running = false;
    /* An experiment that has just ended well takes its journal away. */
    if (journal->descriptor < 0)
        return errno == ENOENT ? JK_OK : cannot_use(path, error);
    JK_TRY(check_private(journal->descriptor, path, error));
    *running = flock(journal->descriptor, LOCK_SH | LOCK_NB) != 0;
    return JK_OK;
}

void jk_journal_close(jk_journal *journal, bool remove)
{
    if (journal->descriptor < 0)
        return;
    if (remove)
        unlink(journal->path.text);
    flock(journal->descriptor, LOCK_UN);
    close(journal->descriptor);
    journal->descriptor = -1;
}
