/* Files that are written whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <joulekit/report.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/user.h"
#include "report/destination.h"

struct jk_draft {
    FILE *stream;
    bool direct;
    jk_user owner;
    bool replaces;
    mode_t mode;           /* of the file that it replaces */
    char path[PATH_MAX];   /* as given */
    char target[PATH_MAX]; /* where a link leads */
    char temporary[PATH_MAX + 64];
};

/* Signals wait while the temporary name exists, so that none can leave it behind. */
static sigset_t hold_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static int open_nameless(jk_draft *draft)
{
    char copy[PATH_MAX];
    const char *folder = dirname(jk_format(copy, sizeof copy, "%s", draft->target));
    jk_format(draft->temporary, sizeof draft->temporary, "%s/.joulekit-%ld-%lld", folder,
              (long)getpid(), (long long)jk_now_ns());
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        return descriptor;
    /* NFS and FAT have no O_TMPFILE. */
    sigset_t before = hold_signals();
    descriptor = open(draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        unlink(draft->temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

static int open_descriptor(jk_draft *draft)
{
    const char *path = draft->path;
    struct stat name;
    struct stat file;
    draft->direct = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    if (draft->direct)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    jk_format(draft->target, sizeof draft->target, "%s", path);
    if (lstat(path, &name) != 0)
        return errno == ENOENT && *path ? open_nameless(draft) : -1;
    if (stat(path, &file) != 0)
        return -1;
    /* A link such as /dev/fd/3 stands for a file that somebody holds open. */
    bool linked = S_ISLNK(name.st_mode);
    draft->direct = !S_ISREG(file.st_mode) || (linked && (jk_text_starts(path, "/proc/") ||
                                                          jk_text_starts(path, "/dev/fd/") ||
                                                          jk_text_starts(path, "/dev/std")));
    if (draft->direct)
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    draft->replaces = true;
    draft->mode = file.st_mode & 0777;
    /* A planted link must not give away the file that it leads to. */
    if (linked || !draft->owner.differs)
        draft->owner = (jk_user){true, file.st_uid, file.st_gid};
    return realpath(path, draft->target) ? open_nameless(draft) : -1;
}

jk_status jk_draft_open(const char *path, bool overwrite, bool as_root, jk_draft **draft,
                        jk_error **error)
{
    if (!draft || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_draft_open was given NULL");
    *draft = NULL;
    if (strlen(path) >= PATH_MAX)
        return jk_cannot_write(path, ENAMETOOLONG, error);
    if (strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0)
        JK_TRY(jk_report_check(path, overwrite, error));
    jk_draft *made = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    made->owner = jk_invoking_user(as_root);
    jk_format(made->path, sizeof made->path, "%s", path);
    int descriptor = open_descriptor(made);
    made->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (made->stream) {
        *draft = made;
        return JK_OK;
    }
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    free(made);
    return jk_cannot_write(path, cause, error);
}

FILE *jk_draft_stream(const jk_draft *draft)
{
    return draft ? draft->stream : NULL;
}

/* These two return an errno, or 0. */
static int settle(const jk_draft *draft, int descriptor)
{
    jk_file_give(descriptor, draft->owner);
    if (draft->replaces)
        fchmod(descriptor, draft->mode);
    /* Otherwise a crash could leave the new name on an empty file. */
    if (fdatasync(descriptor) != 0 && errno != EINVAL)
        return errno;
    return rename(draft->temporary, draft->target) == 0 ? 0 : errno;
}

static int take_name(const jk_draft *draft)
{
    int nameless = fileno(draft->stream);
    char link[64];
    jk_format(link, sizeof link, "/proc/self/fd/%d", nameless);
    if (linkat(AT_FDCWD, link, AT_FDCWD, draft->temporary, AT_SYMLINK_FOLLOW) == 0)
        return settle(draft, nameless);
    /* A file that has lost its name cannot get one back, so it is copied. */
    int named = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (named < 0)
        return errno;
    off_t offset = 0;
    ssize_t copied = 1;
    while (copied > 0)
        copied = sendfile(named, nameless, &offset, 1U << 30);
    int cause = copied < 0 ? errno : settle(draft, named);
    close(named);
    return cause;
}

jk_status jk_draft_close(jk_draft *draft, jk_status status, jk_error **error)
{
    if (!draft)
        return status;
    int cause = 0;
    if (fflush(draft->stream) != 0 || ferror(draft->stream))
        cause = errno ? errno : EIO;
    if (status == JK_OK && !cause && !draft->direct) {
        sigset_t before = hold_signals();
        cause = take_name(draft);
        if (cause)
            unlink(draft->temporary);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    fclose(draft->stream);
    if (status == JK_OK && cause)
        status = jk_cannot_write(draft->path, cause, error);
    free(draft);
    return status;
}
