#include "capture/child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"

/* Returns an errno, or 0. */
static int check_program(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

static jk_status not_found(const char *name, jk_error **error)
{
    char here[NAME_MAX + 64];
    bool searched = !strchr(name, '/');
    const char *remedy = NULL;
    if (searched && check_program(name) == 0)
        remedy = jk_format(here, sizeof here, "For the program in this folder, write ./%s.", name);
    else if (searched && getenv("SUDO_UID"))
        remedy = "sudo has a PATH of its own: give the whole path.";
    return jk_fail(error, JK_ERROR_COMMAND_NOT_FOUND, remedy, "%s: command not found", name);
}

static jk_status cannot_run(const char *name, int cause, jk_error **error)
{
    if (cause == ENOENT)
        return not_found(name, error);
    return jk_fail(error, JK_ERROR_COMMAND_NOT_RUNNABLE, NULL, "%s: cannot run it: %s", name,
                   jk_errno_text(cause));
}

static int find_program(const char *name, char *path, size_t size)
{
    if (strchr(name, '/') || !*name)
        return check_program(jk_format(path, size, "%s", name));
    const char *folders = getenv("PATH");
    folders = folders ? folders : "/bin:/usr/bin";
    int worst = ENOENT;
    for (bool more = true; more;) {
        int length = (int)strcspn(folders, ":");
        int cause = check_program(
            jk_format(path, size, "%.*s/%s", length ? length : 1, length ? folders : ".", name));
        if (cause == 0)
            return 0;
        if (cause == EACCES && access(path, F_OK) == 0)
            worst = cause;
        more = folders[length] == ':';
        folders += length + more;
    }
    return worst;
}

/* The list always ends in NULL, just past its count. */
static bool append_variable(jk_command *command, const char *variable)
{
    char *copy =
        JK_RESERVE(command->environment, command->environment.count + 2) ? strdup(variable) : NULL;
    if (!copy)
        return false;
    command->environment.items[command->environment.count++] = copy;
    command->environment.items[command->environment.count] = NULL;
    return true;
}

bool jk_command_set(jk_command *command, const char *variable)
{
    size_t name_length = strcspn(variable, "=") + 1;
    for (size_t i = command->environment.count; i-- > 0;) {
        char **entry = &command->environment.items[i];
        if (strncmp(*entry, variable, name_length) == 0) {
            free(*entry);
            memmove(entry, entry + 1, (command->environment.count-- - i) * sizeof *entry);
        }
    }
    return append_variable(command, variable);
}

/* The user's groups and home, as they were before sudo. */
static bool prepare_user(jk_command *command)
{
    char strings[16384];
    char variable[PATH_MAX + 8];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(command->user.uid, &entry, strings, sizeof strings, &found) != 0 || !found)
        return JK_PUSH(command->groups, command->user.gid);
    int count = 16;
    do {
        if (!JK_RESERVE(command->groups, (size_t)count))
            return false;
    } while (getgrouplist(entry.pw_name, command->user.gid, command->groups.items, &count) < 0);
    command->groups.count = (size_t)count;
    return jk_command_set(command, jk_format(variable, sizeof variable, "HOME=%s", entry.pw_dir)) &&
           jk_command_set(command,
                          jk_format(variable, sizeof variable, "USER=%s", entry.pw_name)) &&
           jk_command_set(command,
                          jk_format(variable, sizeof variable, "LOGNAME=%s", entry.pw_name));
}

jk_status jk_command_prepare(jk_command *command, const char *const *arguments, jk_user user,
                             jk_error **error)
{
    *command = (jk_command){.arguments = arguments, .user = user, .inherited = -1};
    if (!arguments || !*arguments)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no command to run");
    int cause = find_program(*arguments, command->path, sizeof command->path);
    if (cause)
        return cannot_run(*arguments, cause, error);
    for (char **variable = environ; variable && *variable; variable++)
        if (!append_variable(command, *variable))
            return jk_fail_memory(error);
    return !user.differs || prepare_user(command) ? JK_OK : jk_fail_memory(error);
}

void jk_command_free(jk_command *command)
{
    for (size_t i = 0; i < command->environment.count; i++)
        free(command->environment.items[i]);
    free(command->environment.items);
    free(command->groups.items);
}

/* In the child. Returns only on failure, with errno set. */
static void become(const jk_command *command, const int outputs[2], const sigset_t *mask)
{
    /* Our handlers must not run here, and exec would reset them only later. */
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    for (int i = 0; i < 2; i++)
        if (outputs[i] >= 0 && dup2(outputs[i], STDOUT_FILENO + i) < 0)
            return;
    if (command->inherited >= 0)
        fcntl(command->inherited, F_SETFD, 0);
    if (command->user.differs && (setgroups(command->groups.count, command->groups.items) != 0 ||
                                  setgid(command->user.gid) != 0 || setuid(command->user.uid) != 0))
        return;
    execvpe(command->path, (char *const *)command->arguments, command->environment.items);
}

jk_status jk_command_start(const jk_command *command, const int outputs[2], pid_t *child,
                           jk_error **error)
{
    /* The pipe closes with a good exec, and carries the errno of a bad one. */
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot make a pipe: %s",
                       jk_errno_text(errno));
    sigset_t before = jk_signals_hold();
    *child = fork();
    int cause = errno;
    if (*child == 0) {
        become(command, outputs, &before);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    close(report[1]);
    bool refused = *child > 0 && read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    if (refused)
        waitpid(*child, NULL, 0);
    jk_signals_release(&before);
    if (*child < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot start a process: %s",
                       jk_errno_text(cause));
    return refused ? cannot_run(*command->arguments, cause, error) : JK_OK;
}

void jk_child_await(pid_t child, bool reap_others)
{
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(reap_others ? P_ALL : P_PID, (id_t)child, &ended, WEXITED | WNOWAIT) != 0) {
            if (errno != EINTR)
                return;
        } else if (ended.si_pid == child) {
            return;
        } else {
            waitpid(ended.si_pid, NULL, 0);
        }
    }
}

jk_status jk_child_reap(pid_t child, int *exit_status, jk_error **error)
{
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        return jk_fail(error, JK_ERROR_SYSTEM, "SIGCHLD must not be ignored.",
                       "the command's exit status is lost: %s", jk_errno_text(errno));
    *exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return JK_OK;
}
