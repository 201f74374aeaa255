#include "devices/counters/perf_events.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_at(jk_perf_event *event, const struct perf_event_attr *attributes, pid_t thread,
                   int cpu)
{
    int descriptor =
        (int)syscall(SYS_perf_event_open, attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno;
    if (JK_PUSH(event->descriptors, descriptor))
        return 0;
    close(descriptor);
    return ENOMEM;
}

static int open_on_cpus(jk_perf_event *event, const struct perf_event_attr *attributes)
{
    int cause = 0;
    /* One that is offline, or of another kind, does not have the event. */
    for (int cpu = 0;
         cpu < sysconf(_SC_NPROCESSORS_CONF) && (!cause || cause == ENODEV || cause == ENOENT);
         cpu++)
        cause = open_at(event, attributes, -1, cpu);
    return event->descriptors.count && (cause == ENODEV || cause == ENOENT) ? 0 : cause;
}

static int open_on_threads(jk_perf_event *event, const struct perf_event_attr *attributes,
                           jk_subject subject)
{
    glob_t threads = {0};
    int cause = 0;
    glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && (!cause || cause == ESRCH); i++) {
        const char *path = threads.gl_pathv[i];
        if (jk_subject_includes(subject, (pid_t)strtol(path + strlen("/proc/"), NULL, 10)))
            cause = open_at(event, attributes, (pid_t)strtol(strrchr(path, '/') + 1, NULL, 10), -1);
    }
    globfree(&threads);
    if (event->descriptors.count)
        return cause == ESRCH ? 0 : cause;
    return cause ? cause : ESRCH;
}

static int open_everywhere(jk_perf_event *event, struct perf_event_attr attributes,
                           jk_subject subject)
{
    attributes.size = sizeof attributes;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.inherit = subject.root != 0;
    if (subject.root == 0)
        return open_on_cpus(event, &attributes);
    if (subject.counts_root)
        return open_on_threads(event, &attributes, subject);
    /* It lies idle in the recorder, and starts in each child of this thread as that execs. */
    attributes.disabled = attributes.enable_on_exec = 1;
    return open_at(event, &attributes, 0, -1);
}

int jk_perf_event_open(jk_perf_event *event, struct perf_event_attr attributes, jk_subject subject)
{
    *event = (jk_perf_event){0};
    int cause = open_everywhere(event, attributes, subject);
    if (cause != EACCES || attributes.exclude_kernel)
        return cause;
    /* Most systems let a user count what the user's own code does. */
    jk_perf_event_close(event);
    event->user_only = true;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    return open_everywhere(event, attributes, subject);
}

void jk_perf_event_close(jk_perf_event *event)
{
    for (size_t i = 0; i < event->descriptors.count; i++)
        close(event->descriptors.items[i]);
    free(event->descriptors.items);
    *event = (jk_perf_event){0};
}

bool jk_perf_event_read(const jk_perf_event *event, jk_perf_reading *reading)
{
    *reading = (jk_perf_reading){0};
    for (size_t i = 0; i < event->descriptors.count; i++) {
        jk_perf_reading own;
        if (read(event->descriptors.items[i], &own, sizeof own) != sizeof own)
            return false;
        reading->count += own.count;
        reading->enabled_ns += own.enabled_ns;
        reading->running_ns += own.running_ns;
    }
    return true;
}

/* Step by step, since scaling the whole count would move all that came before. */
double jk_scaled_count_next(jk_scaled_count *scaled, jk_perf_reading now)
{
    jk_perf_reading last = scaled->last;
    if (now.count < last.count ||
        (now.running_ns <= last.running_ns && now.enabled_ns > last.enabled_ns))
        return NAN;
    double enabled_ns = (double)(int64_t)(now.enabled_ns - last.enabled_ns);
    double running_ns = (double)(int64_t)(now.running_ns - last.running_ns);
    scaled->count +=
        (double)(now.count - last.count) * (running_ns > 0 ? fmax(1, enabled_ns / running_ns) : 1);
    scaled->last = now;
    return scaled->count;
}
