/* Uses <joulekit/settings.h> as its arguments say, pair by pair:
 *   sensor SPEC (first, if at all)    clock|cap|fan TEXT    values-clock|-cap|-fan TEXT
 *   hold-clock|-cap|-fan TEXT         run SCRIPT            list -    restore -    crash -      */
#include <joulekit/settings.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void list(const jk_settings *settings)
{
    const jk_setting *setting = NULL;
    for (size_t i = 0; (setting = jk_settings_get(settings, i)); i++)
        printf("%s %s %s %s %.10g\n", setting->device, setting->name, setting->alias,
               *setting->group ? setting->group : "-", jk_settings_read(settings, setting));
}

static void run(char *script)
{
    pid_t child = 0;
    fflush(stdout);
    if (posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", script, NULL}, environ) == 0)
        waitpid(child, NULL, 0);
}

static jk_status turn(jk_settings *settings, const char *verb, const char *text, jk_error **error)
{
    jk_setting_kind kind = strstr(verb, "cap")   ? JK_SETTING_CAP
                           : strstr(verb, "fan") ? JK_SETTING_FAN
                                                 : JK_SETTING_CLOCK;
    if (!strchr(verb, '-'))
        return jk_settings_set(settings, kind, text, error);
    const jk_setting_choice *choice = NULL;
    jk_status status = jk_settings_resolve(settings, kind, text, &choice, error);
    if (status != JK_OK || strstr(verb, "hold"))
        return status == JK_OK ? jk_settings_hold(settings, choice, error) : status;
    for (size_t i = 0; i < choice->value_count; i++)
        printf("%.10g\n", choice->values[i]);
    return JK_OK;
}

int main(int argc, char **argv)
{
    bool named = argc > 2 && strcmp(argv[1], "sensor") == 0;
    jk_session_options options = {sizeof options,
                                  .sensors = (const char *[]){named ? argv[2] : NULL, NULL}};
    jk_settings *settings = NULL;
    jk_error *error = NULL;
    jk_status status = jk_settings_open(&options, &settings, &error);
    for (int i = named ? 3 : 1; status == JK_OK && i + 1 < argc; i += 2) {
        if (strcmp(argv[i], "list") == 0)
            list(settings);
        else if (strcmp(argv[i], "run") == 0)
            run(argv[i + 1]);
        else if (strcmp(argv[i], "restore") == 0)
            status = jk_settings_restore(settings, &error);
        else if (strcmp(argv[i], "crash") == 0)
            raise(SIGKILL);
        else
            status = turn(settings, argv[i], argv[i + 1], &error);
    }
    for (size_t i = 0; jk_settings_warning(settings, i); i++)
        fprintf(stderr, "warning: %s\n", jk_settings_warning(settings, i));
    if (error)
        fprintf(stderr, "%s\n%s\n", jk_error_message(error), jk_error_remedy(error));
    jk_error_free(error);
    jk_settings_close(settings);
    return status != JK_OK;
}
