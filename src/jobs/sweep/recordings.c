/* The points' recordings, and the training table that is made from them. */
#include <errno.h>
#include <fcntl.h>
#include <joulekit/training.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "jobs/sweep/sweep.h"

const char *jk_recording_path(const jk_sweep *sweep, size_t point, size_t pass, char path[PATH_MAX])
{
    char suffix[32] = "";
    if (sweep->passes.count > 1)
        jk_format(suffix, sizeof suffix, "-pass-%zu", pass + 1);
    return sweep->folder
               ? jk_format(path, PATH_MAX, "%s/point-%04zu%s.jk", sweep->folder, point, suffix)
               : NULL;
}

bool jk_recordings_are_replaced(const jk_sweep *sweep)
{
    return sweep->session.overwrite || sweep->options.resume || !sweep->options.recordings;
}

jk_status jk_recordings_prepare(const jk_sweep *sweep, jk_error **error)
{
    char path[PATH_MAX];
    int cause = jk_folder_make(sweep->folder, 0777, jk_invoking_user(sweep->session.as_root));
    /* Anyone can foresee a name that the user did not choose. */
    if (!cause && !sweep->options.recordings) {
        int descriptor = jk_file_open_own(sweep->folder, O_RDONLY);
        cause = descriptor < 0 ? errno : 0;
        if (!cause)
            close(descriptor);
    }
    if (cause)
        return jk_fail(error, JK_ERROR_SYSTEM, jk_cause_remedy(cause),
                       "%s: cannot make that folder: %s", sweep->folder, jk_cause_text(cause));
    for (size_t i = 0; i < sweep->point_count * sweep->passes.count; i++)
        JK_TRY(jk_draft_check(
            jk_recording_path(sweep, i / sweep->passes.count, i % sweep->passes.count, path),
            jk_recordings_are_replaced(sweep), error));
    return JK_OK;
}

void jk_recordings_remove(const jk_sweep *sweep)
{
    char path[PATH_MAX];
    if (!sweep->folder || sweep->options.recordings)
        return;
    for (size_t i = 0; i < sweep->point_count * sweep->passes.count; i++)
        jk_file_remove(
            jk_recording_path(sweep, i / sweep->passes.count, i % sweep->passes.count, path));
    jk_file_remove(sweep->folder);
}

/* Without the settings, so that a model can be tested on workloads that it has never seen. NULL
 * stands for the command. */
static const char *workload_of(const jk_sweep *sweep, size_t point, jk_phrase *name)
{
    *name = (jk_phrase){""};
    for (size_t i = 0; i < sweep->parameter_count; i++) {
        const jk_dimension *parameter = &sweep->dimensions.items[i];
        jk_text_append(name->text, sizeof name->text, "/",
                       jk_say_value(sweep, parameter, point).text);
    }
    if (sweep->points[point].shown.idle)
        return "idle";
    return *name->text ? name->text : NULL;
}

static jk_status add_points(const jk_sweep *sweep, bool idle_only, jk_training *training,
                            jk_error **error)
{
    for (size_t point = 0; point < sweep->point_count; point++) {
        const jk_sweep_point *shown = &sweep->points[point].shown;
        if (shown->status != JK_POINT_MEASURED || (idle_only && !shown->idle))
            continue;
        for (size_t pass = 0; pass < sweep->passes.count; pass++) {
            char path[PATH_MAX];
            jk_phrase name;
            JK_TRY(jk_training_add_file(training, jk_recording_path(sweep, point, pass, path),
                                        workload_of(sweep, point, &name), error));
        }
    }
    return JK_OK;
}

/* Those of a recording come again here, with the file's name in front. */
static bool is_known(const jk_trace *remarks, const char *warning)
{
    const char *own = strstr(warning, ".jk: ");
    for (size_t i = 0; own && i < remarks->warnings.count; i++)
        if (strstr(remarks->warnings.items[i], own + strlen(".jk")))
            return true;
    return false;
}

jk_status jk_sweep_write_training(jk_sweep *sweep, bool idle_only, FILE *stream, jk_error **error)
{
    if (!sweep || !sweep->passes.items->count)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a training table needs counters");
    const jk_training_options options = {.size = sizeof options, .analysis = sweep->run.analysis};
    jk_training *training = NULL;
    JK_TRY(jk_training_new(&options, &training, error));
    jk_status status = add_points(sweep, idle_only, training, error);
    if (status == JK_OK)
        status = jk_training_write_csv(training, stream, error);
    for (size_t i = 0; jk_training_warning(training, i); i++)
        if (!is_known(sweep->remarks, jk_training_warning(training, i)))
            jk_trace_warn(sweep->remarks, "the training table: %s",
                          jk_training_warning(training, i));
    jk_training_free(training);
    return status;
}
