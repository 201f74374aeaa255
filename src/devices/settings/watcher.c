#include "devices/settings/watcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/plugin.h"
#include "base/signals.h"
#include "devices/settings/watch.h"

#define NAME "jk-watcher"

/* It lies with the plugins. "" if this build has none. */
static jk_path program_path(void)
{
    jk_path path = {""};
    jk_plugin_path(NAME, path.text);
    char *ending = strrchr(path.text, '.');
    if (ending)
        *ending = '\0';
    return path;
}

static void close_from(int first, long limit)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (int descriptor = first; descriptor < limit; descriptor++)
        close(descriptor);
}

/* In the child, which has all signals blocked and keeps them so. The watcher must hold none of our
 * files: not the locks, and not a pipe whose reader waits for its end. A program of its own gets a
 * fresh NVML, where a mere fork would have ours. */
static _Noreturn void detach(const char *journal_path, const char *program, int report, long limit)
{
    pid_t watcher = setsid() < 0 ? -1 : fork();
    if (watcher > 0)
        _exit(0);
    int journal = watcher == 0 ? open(journal_path, O_RDONLY) : -1;
    if (journal < 0 || dup2(journal, STDIN_FILENO) < 0)
        _exit(1);
    if (write(report, "", 1) != 1)
        _exit(1);
    close_from(STDOUT_FILENO, limit);
    if (open("/dev/null", O_WRONLY) == STDOUT_FILENO)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    execl(program, NAME, (char *)NULL);
    prctl(PR_SET_NAME, NAME);
    _exit(jk_watch_journal());
}

jk_status jk_watcher_start(const jk_journal *journal, jk_error **error)
{
    jk_path program = program_path();
    long limit = sysconf(_SC_OPEN_MAX);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot make a pipe: %s",
                       jk_errno_text(errno));
    int was_subreaper = 0;
    sigset_t before = jk_signals_hold();
    prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t child = fork();
    if (child == 0)
        detach(journal->path.text, program.text, report[1], limit);
    close(report[1]);
    char sign = 0;
    bool started = read(report[0], &sign, 1) == 1;
    close(report[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    prctl(PR_SET_CHILD_SUBREAPER, was_subreaper);
    jk_signals_release(&before);
    return started ? JK_OK
                   : jk_fail(error, JK_ERROR_SYSTEM, NULL,
                             "cannot start the process that would restore settings after a kill");
}
