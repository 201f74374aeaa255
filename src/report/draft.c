/* Files that are written whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <joulekit/report.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "report/destination.h"

struct jk_draft {
    FILE *stream;
    bool direct;
    jk_user owner;
    jk_location target;
    char path[PATH_MAX]; /* as given */
    char temporary[64];  /* in the target's folder */
};

/* A stranger's file passes on neither its owner nor its mode. */
static bool inherits(const jk_location *target)
{
    return target->exists && !target->foreign;
}

static int open_descriptor(jk_draft *draft)
{
    const jk_location *target = &draft->target;
    draft->direct = jk_names_standard_output(draft->path);
    if (draft->direct)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    errno = jk_locate(draft->path, &draft->target);
    if (errno)
        return -1;
    draft->direct = jk_is_written_directly(target);
    if (draft->direct)
        return jk_location_open(target, O_WRONLY | O_APPEND);
    /* A link must not give away the file that it leads to. */
    if (inherits(target) && (target->linked || !draft->owner.differs))
        draft->owner = (jk_user){true, target->file.st_uid, target->file.st_gid};
    jk_format(draft->temporary, sizeof draft->temporary, ".joulekit-%ld-%lld", (long)getpid(),
              (long long)jk_now_ns());
    return jk_file_create_nameless(target->folder, draft->temporary);
}

jk_status jk_draft_open(const char *path, bool overwrite, bool as_root, jk_draft **draft,
                        jk_error **error)
{
    if (!draft || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_draft_open was given NULL");
    *draft = NULL;
    JK_TRY(jk_draft_check(path, overwrite, error));
    jk_draft *made = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    made->target.folder = -1;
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
    jk_location_close(&made->target);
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
    const jk_location *target = &draft->target;
    jk_file_give(descriptor, draft->owner);
    if (inherits(target))
        fchmod(descriptor, target->file.st_mode & 0777);
    /* Otherwise a crash could leave the new name on an empty file. */
    if (fdatasync(descriptor) != 0 && errno != EINVAL)
        return errno;
    return renameat(target->folder, draft->temporary, target->folder, target->name) == 0 ? 0
                                                                                         : errno;
}

static int take_name(const jk_draft *draft)
{
    int nameless = fileno(draft->stream);
    int folder = draft->target.folder;
    char link[64];
    jk_format(link, sizeof link, "/proc/self/fd/%d", nameless);
    if (linkat(AT_FDCWD, link, folder, draft->temporary, AT_SYMLINK_FOLLOW) == 0)
        return settle(draft, nameless);
    /* A file that has lost its name cannot get one back, so it is copied. */
    int named = openat(folder, draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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

/* What wrote to the stream did not know the file's name. */
static void name_file(const jk_draft *draft, jk_error **error)
{
    jk_error *nameless = error ? *error : NULL;
    if (!nameless || !jk_text_starts(jk_error_message(nameless), "cannot write"))
        return;
    *error = NULL;
    jk_error_set(error, jk_error_status(nameless), jk_error_remedy(nameless), "%s: %s", draft->path,
                 jk_error_message(nameless));
    jk_error_free(nameless);
}

jk_status jk_draft_close(jk_draft *draft, jk_status status, jk_error **error)
{
    if (!draft)
        return status;
    int cause = 0;
    if (fflush(draft->stream) != 0 || ferror(draft->stream))
        cause = errno ? errno : EIO;
    if (status == JK_OK && !cause && !draft->direct) {
        /* Signals wait while the temporary name exists, so that none can leave it behind. */
        sigset_t before = jk_signals_hold();
        cause = take_name(draft);
        if (cause)
            unlinkat(draft->target.folder, draft->temporary, 0);
        jk_signals_release(&before);
    }
    fclose(draft->stream);
    if (status == JK_OK && cause)
        status = jk_cannot_write(draft->path, cause, error);
    else if (cause)
        name_file(draft, error);
    jk_location_close(&draft->target);
    free(draft);
    return status;
}
