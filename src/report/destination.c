#include "report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <joulekit/report.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "trace/recording.h"

bool jk_names_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool jk_is_written_directly(const jk_location *target)
{
    return target->held || (target->exists && !S_ISREG(target->file.st_mode));
}

static bool holds_recording(const jk_location *target)
{
    char head[JK_SIGNATURE_SIZE];
    bool regular = target->exists && S_ISREG(target->file.st_mode);
    int descriptor = regular ? jk_location_open(target, O_RDONLY | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return false;
    bool found =
        read(descriptor, head, sizeof head) == sizeof head && jk_is_recording(head, sizeof head);
    close(descriptor);
    return found;
}

jk_status jk_cannot_write(const char *path, int cause, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, jk_cause_remedy(cause), "%s: cannot write it: %s", path,
                   jk_cause_text(cause));
}

/* Returns a cause, or 0. To replace a file takes its folder too. */
static int check_writable(const jk_location *target)
{
    if (target->exists && S_ISDIR(target->file.st_mode))
        return EISDIR;
    if (target->exists && faccessat(target->folder, target->name, W_OK, 0) != 0)
        return errno;
    return jk_is_written_directly(target) || faccessat(target->folder, ".", W_OK, 0) == 0 ? 0
                                                                                          : errno;
}

jk_status jk_draft_check(const char *path, bool overwrite, jk_error **error)
{
    if (!path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a report needs a file name");
    if (jk_names_standard_output(path))
        return JK_OK;
    jk_location target;
    int cause = jk_locate(path, &target);
    cause = cause ? cause : check_writable(&target);
    bool precious = !cause && !overwrite && holds_recording(&target);
    jk_location_close(&target);
    if (cause)
        return jk_cannot_write(path, cause, error);
    if (precious)
        return jk_fail(error, JK_ERROR_SYSTEM, "Choose another name, or give --force.",
                       "%s: it is a recording, which a report would overwrite", path);
    return JK_OK;
}
