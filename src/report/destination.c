#include "report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <joulekit/report.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/user.h"
#include "trace/recording.h"

static bool holds_recording(const char *path)
{
    char head[JK_SIGNATURE_SIZE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool found =
        read(descriptor, head, sizeof head) == sizeof head && jk_is_recording(head, sizeof head);
    close(descriptor);
    return found;
}

jk_status jk_cannot_write(const char *path, int cause, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot write it: %s", path,
                   jk_errno_text(cause));
}

jk_status jk_report_check(const char *path, bool overwrite, jk_error **error)
{
    if (!path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a report needs a file name");
    struct stat file;
    char copy[PATH_MAX];
    bool exists = stat(path, &file) == 0;
    if (exists && S_ISDIR(file.st_mode))
        return jk_cannot_write(path, EISDIR, error);
    if (access(exists ? path : dirname(jk_format(copy, sizeof copy, "%s", path)), W_OK) != 0)
        return jk_cannot_write(path, errno, error);
    if (exists && S_ISREG(file.st_mode) && !overwrite && holds_recording(path))
        return jk_fail(error, JK_ERROR_SYSTEM, "Choose another name, or give --force.",
                       "%s: it is a recording, which a report would overwrite", path);
    return JK_OK;
}

jk_status jk_report_open(const char *path, bool overwrite, bool as_root, FILE **stream,
                         jk_error **error)
{
    if (!stream)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_report_open was given NULL");
    *stream = NULL;
    JK_TRY(jk_report_check(path, overwrite, error));
    int descriptor = jk_file_create(path, O_WRONLY, true, jk_invoking_user(as_root));
    if (descriptor < 0)
        return jk_cannot_write(path, errno, error);
    *stream = fdopen(descriptor, "w");
    if (*stream)
        return JK_OK;
    close(descriptor);
    return jk_fail_memory(error);
}
