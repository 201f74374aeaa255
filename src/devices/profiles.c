#include "devices/profiles.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "energy/profile.h"

static jk_path configuration_folder(jk_user user)
{
    char strings[16384];
    struct passwd entry;
    struct passwd *found = NULL;
    const char *chosen = secure_getenv("XDG_CONFIG_HOME");
    const char *home = secure_getenv("HOME");
    if (chosen && *chosen == '/')
        return jk_path_in(chosen, "joulekit");
    /* sudo has made HOME root's. */
    if (user.differs && getpwuid_r(user.uid, &entry, strings, sizeof strings, &found) == 0 && found)
        home = entry.pw_dir;
    return home && *home ? jk_path_in(home, ".config/joulekit") : (jk_path){""};
}

jk_path jk_saved_profile_path(const jk_channel *channel, jk_user user)
{
    /* With the host, since a cluster's nodes share a home and their rails' names. */
    char name[200];
    jk_format(name, sizeof name, "%s_%s", channel->host ? channel->host : "", channel->id);
    for (char *at = name; *at; at++)
        *at = (char)(jk_is_letter(*at) || jk_is_digit(*at) || *at == '-' ? *at : '_');
    jk_path folder = configuration_folder(user);
    return *folder.text ? jk_path_in(folder.text, "profiles/%s.json", name) : folder;
}

/* It changes the numbers, so it has to be the user's own. */
static jk_status read_own(jk_profile *profile, const char *path, jk_error **error)
{
    int descriptor = jk_file_open_own(path, O_RDONLY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    jk_status status = file ? jk_profile_load(profile, file, path, error)
                            : jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot open it: %s", path,
                                      jk_cause_text(errno));
    if (file)
        fclose(file);
    else if (descriptor >= 0)
        close(descriptor);
    return status;
}

static void apply(jk_trace *trace, jk_channel *channel, const char *path)
{
    jk_profile profile = {0};
    jk_error *error = NULL;
    if (read_own(&profile, path, &error) != JK_OK) {
        jk_trace_warn(trace, "a saved profile was not used: %s", jk_error_message(error));
    } else if (!jk_text_equal(profile.entries.items->replaces, channel->response)) {
        jk_trace_warn(
            trace,
            "%s: its settings have changed since it was calibrated, so its profile was not "
            "used; run `joulekit calibrate` again",
            channel->id);
    } else if (jk_text_equal(profile.entries.items->id, channel->id)) {
        jk_profile_entry_apply(profile.entries.items, channel, &trace->names);
        jk_trace_set_metadata(trace, jk_names_format(&trace->names, "profile/%s", channel->id),
                              channel->response);
    }
    jk_error_free(error);
    jk_profile_free(&profile);
}

void jk_apply_saved_profiles(jk_trace *trace, size_t first_track, jk_user user)
{
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        if (!jk_channel_is_energy(channel))
            continue;
        jk_path path = jk_saved_profile_path(channel, user);
        if (jk_path_exists(path.text))
            apply(trace, channel, path.text);
    }
}
