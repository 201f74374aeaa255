#include <joulekit/report.h>

#include "base/error.h"
#include "devices/profiles.h"
#include "energy/compare/calibration.h"
#include "report/destination.h"
#include "report/writers.h"

static jk_status save(const jk_calibration *calibration, size_t index, bool as_root,
                      jk_error **error)
{
    jk_user user = jk_invoking_user(as_root);
    jk_path path = jk_saved_profile_path(calibration->entries.items[index].found.channel, user);
    if (!*path.text)
        return jk_fail(error, JK_ERROR_SYSTEM, "Set HOME or XDG_CONFIG_HOME.",
                       "there is no folder to keep profiles in");
    jk_location file;
    int cause = jk_locate_making_folders(path.text, 0755, user, &file);
    jk_location_close(&file);
    if (cause)
        return jk_cannot_write(path.text, cause, error);
    jk_draft *draft = NULL;
    JK_TRY(jk_draft_open(path.text, false, as_root, &draft, error));
    bool allocated = jk_calibration_json(calibration, index, 1, jk_draft_stream(draft));
    return jk_draft_close(draft, allocated ? JK_OK : jk_fail_memory(error), error);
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
        JK_TRY(save(calibration, i, as_root, error));
    }
    return JK_OK;
}
