#include "devices/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    PARENT = 4,
    CHILDREN_USER = 16,
    CHILDREN_SYSTEM = 17,
    THREADS = 20,
    START = 22
};

typedef struct process_stat {
    char state;
    long long field[START + 1];
} process_stat;

static bool read_stat(pid_t pid, process_stat *stat)
{
    char text[1024];
    int descriptor = open(jk_format(text, sizeof text, "/proc/%d/stat", pid), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t got = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    text[got > 0 ? got : 0] = '\0';
    /* The name before it may hold anything, brackets too. */
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < 4)
        return false;
    stat->state = at[2];
    at += 3;
    for (int i = PARENT; i <= START; i++)
        stat->field[i] = strtoll(at, &at, 10);
    return true;
}

int64_t jk_process_start(pid_t pid)
{
    process_stat stat;
    /* A main thread that has ended shows as a zombie while the others run on. */
    bool alive = read_stat(pid, &stat) && (stat.state != 'Z' || stat.field[THREADS] > 1);
    return alive ? stat.field[START] : -1;
}

bool jk_process_is_stopped(pid_t pid)
{
    process_stat stat;
    return read_stat(pid, &stat) && (stat.state == 'T' || stat.state == 't');
}

bool jk_subject_includes(jk_subject subject, pid_t pid)
{
    enum {
        DEEPEST = 1024
    };
    process_stat stat;
    if (pid == subject.root)
        return subject.counts_root;
    for (int depth = 0; depth < DEEPEST && pid > 0 && read_stat(pid, &stat); depth++) {
        pid = (pid_t)stat.field[PARENT];
        if (pid == subject.root)
            return true;
    }
    return false;
}

static double ticks_to_seconds(double ticks)
{
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

/* Its own time, and that of the children that it has waited for. */
static double process_cpu_s(pid_t pid)
{
    process_stat stat;
    clockid_t clock = 0;
    if (!read_stat(pid, &stat) || clock_getcpuclockid(pid, &clock) != 0)
        return 0;
    return jk_seconds(jk_clock_ns(clock)) +
           ticks_to_seconds((double)(stat.field[CHILDREN_USER] + stat.field[CHILDREN_SYSTEM]));
}

/* /proc lists processes by rising id, so what was learnt last time is found by walking along. That
 * order also reads parents first: a child that is reaped meanwhile is missed once, not counted
 * twice. */
static double tree_cpu_s(jk_cpu_watch *watch)
{
    DIR *processes = opendir("/proc");
    double seconds = 0;
    size_t old = 0;
    size_t survivors = 0;
    size_t included = 0;
    watch->spare.count = 0;
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        jk_known_process one = {.pid = (pid_t)strtol(entry->d_name, NULL, 10)};
        if (one.pid <= 0)
            continue;
        while (old < watch->known.count && watch->known.items[old].pid < one.pid)
            old++;
        bool seen = old < watch->known.count && watch->known.items[old].pid == one.pid;
        one.included =
            seen ? watch->known.items[old].included : jk_subject_includes(watch->subject, one.pid);
        seconds += one.included ? process_cpu_s(one.pid) : 0;
        included += one.included;
        survivors += one.included && seen;
        if (!JK_PUSH(watch->spare, one))
            break;
    }
    if (processes)
        closedir(processes);
    watch->one_ended |= survivors < watch->included;
    watch->included = included;
    jk_known_processes found = watch->spare;
    watch->spare = watch->known;
    watch->known = found;
    return seconds;
}

static double own_children_cpu_s(jk_cpu_watch *watch)
{
    struct rusage reaped = {0};
    siginfo_t child;
    getrusage(RUSAGE_CHILDREN, &reaped);
    double seconds = (double)(reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) +
                     (double)(reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec) / 1e6;
    /* Before and after a command there are usually none, and /proc need not be searched. */
    bool childless = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD;
    watch->one_ended |= childless;
    watch->known.count = childless ? 0 : watch->known.count;
    return childless ? seconds : seconds + tree_cpu_s(watch);
}

/* When a child is reaped, its time moves to its parent and is cut to whole ticks. What is cut off
 * must not hide the next work, nor come back as a burst when the exact sum is known. */
static void note_rounding(jk_cpu_watch *watch, double seconds)
{
    double fall_s = watch->seconds - seconds;
    /* A larger fall is a child that this reading missed, and the next one will settle it. */
    if (!watch->one_ended || fall_s > ticks_to_seconds(4))
        return;
    watch->cut_off_s = fmax(0, fall_s);
    watch->one_ended = false;
}

double jk_cpu_watch_read(jk_cpu_watch *watch)
{
    double seconds = 0;
    if (watch->subject.root == 0)
        seconds = jk_machine_cpu_s(-1);
    else
        seconds = watch->subject.counts_root ? tree_cpu_s(watch) : own_children_cpu_s(watch);
    note_rounding(watch, seconds);
    return watch->seconds = fmax(watch->seconds, seconds + watch->cut_off_s);
}

void jk_cpu_watch_free(jk_cpu_watch *watch)
{
    free(watch->known.items);
    free(watch->spare.items);
}

double jk_machine_cpu_s(int proc_stat)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IO_WAIT,
        IRQ,
        SOFT_IRQ,
        FIELDS
    };
    char text[256];
    int descriptor = proc_stat >= 0 ? proc_stat : open("/proc/stat", O_RDONLY | O_CLOEXEC);
    ssize_t got = descriptor >= 0 ? pread(descriptor, text, sizeof text - 1, 0) : -1;
    if (proc_stat < 0 && descriptor >= 0)
        close(descriptor);
    if (got < 4)
        return NAN;
    text[got] = '\0';
    char *at = text + strlen("cpu");
    double busy = 0;
    for (int field = USER; field < FIELDS; field++) {
        double ticks = (double)strtoull(at, &at, 10);
        busy += field == IDLE || field == IO_WAIT ? 0 : ticks;
    }
    return ticks_to_seconds(busy);
}
