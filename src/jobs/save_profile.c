#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/profiles.h"
#include "energy/calibration.h"
#include "report/writers.h"

static void make_folders(jk_path path, jk_user user)
{
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int made = mkdir(path.text, 0755) == 0
                       ? open(path.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                       : -1;
        if (made >= 0) {
            jk_file_give(made, user);
            close(made);
        }
        *slash = '/';
    }
}

/* Written beside its place and then moved there, so that no run ever reads half of one. */
static jk_status save(const jk_calibration *calibration, size_t index, jk_user user,
                      jk_error **error)
{
    jk_path path = jk_saved_profile_path(calibration->entries.items[index].found.channel, user);
    jk_path draft;
    if (!*path.text)
        return jk_fail(error, JK_ERROR_SYSTEM, "Set HOME or XDG_CONFIG_HOME.",
                       "there is no folder to keep profiles in");
    make_folders(path, user);
    int descriptor =
        jk_file_create(jk_format(draft.text, sizeof draft.text, "%s.%d", path.text, getpid()),
                       O_WRONLY, true, user);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = file && jk_calibration_json(calibration, index, 1, file) && !ferror(file);
    written &= file && fclose(file) == 0;
    if (written && rename(draft.text, path.text) == 0)
        return JK_OK;
    int cause = errno;
    if (descriptor >= 0 && !file)
        close(descriptor);
    unlink(draft.text);
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot write it: %s", path.text,
                   jk_errno_text(cause));
}

jk_status jk_calibration_save(const jk_calibration *calibration, bool as_root, jk_error **error)
{
    if (!calibration)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_calibration_save was given NULL");
    for (size_t i = 0; i < calibration->entries.count; i++) {
        if (!calibration->entries.items[i].profile.host)
            return jk_fail(error, JK_ERROR_INPUT, "Write it to a file, and give that to --profile.",
                           "a log does not say which machine it is from, so its profile cannot be "
                           "kept for later runs");
        JK_TRY(save(calibration, i, jk_invoking_user(as_root), error));
    }
    return JK_OK;
}
