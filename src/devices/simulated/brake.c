#include "devices/simulated/brake.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct jk_braked {
    pid_t pid;
    int fuse[2];
    bool stopped;
} braked;

static void close_fuse(const int fuse[2])
{
    fcntl(fuse[0], F_SETFL, 0);
    fcntl(fuse[1], F_SETFL, 0);
    close(fuse[0]);
    close(fuse[1]);
}

/* When one end of a pipe closes, the kernel signals the other end's owner. We make the process the
 * owner of both and SIGCONT the signal. So our death continues it, with no help from a watcher that
 * could be killed too. */
static bool open_fuse(pid_t pid, int fuse[2])
{
    if (pipe2(fuse, O_CLOEXEC) != 0)
        return false;
    bool last_descriptors = fuse[1] > sysconf(_SC_OPEN_MAX) - 64; /* measuring needs some too */
    for (int end = 0; end < 2; end++)
        if (last_descriptors || fcntl(fuse[end], F_SETOWN, pid) != 0 ||
            fcntl(fuse[end], F_SETSIG, SIGCONT) != 0 || fcntl(fuse[end], F_SETFL, O_ASYNC) != 0) {
            close_fuse(fuse);
            return false;
        }
    return true;
}

/* NULL if it can have no fuse; it then runs on. */
static braked *entry_for(jk_brake *brake, pid_t pid)
{
    for (size_t i = 0; i < brake->processes.count; i++)
        if (brake->processes.items[i].pid == pid)
            return &brake->processes.items[i];
    braked added = {.pid = pid};
    if (!JK_RESERVE(brake->processes, brake->processes.count + 1) || !open_fuse(pid, added.fuse))
        return NULL;
    brake->processes.items[brake->processes.count] = added;
    return &brake->processes.items[brake->processes.count++];
}

static void forget_ended(jk_brake *brake)
{
    size_t kept = 0;
    for (size_t i = 0; i < brake->processes.count; i++) {
        braked one = brake->processes.items[i];
        /* The kernel knows the owner itself, not its id, which another process may have by now. */
        if (fcntl(one.fuse[0], F_GETOWN) == one.pid && kill(one.pid, 0) == 0)
            brake->processes.items[kept++] = one;
        else
            close_fuse(one.fuse);
    }
    brake->processes.count = kept;
}

void jk_brake_stop(jk_brake *brake)
{
    jk_cpu_watch_read(&brake->cpu);
    forget_ended(brake);
    for (size_t i = 0; i < brake->cpu.known.count; i++) {
        jk_known_process process = brake->cpu.known.items[i];
        /* One that somebody else has stopped is not ours to continue. */
        if (!process.included || jk_process_is_stopped(process.pid))
            continue;
        braked *entry = entry_for(brake, process.pid);
        if (entry)
            entry->stopped |= kill(process.pid, SIGSTOP) == 0;
    }
}

/* Children first, so that a parent finds none of them stopped. */
void jk_brake_release(jk_brake *brake)
{
    for (size_t i = brake->processes.count; i-- > 0;) {
        braked *entry = &brake->processes.items[i];
        if (entry->stopped)
            kill(entry->pid, SIGCONT);
        entry->stopped = false;
    }
}

void jk_brake_free(jk_brake *brake)
{
    jk_brake_release(brake);
    for (size_t i = 0; i < brake->processes.count; i++)
        close_fuse(brake->processes.items[i].fuse);
    free(brake->processes.items);
    jk_cpu_watch_free(&brake->cpu);
}
