/* Records a week into the file that it is given, in a moment. The clocks, the waits and the RAPL
 * counter are faked below the library: time stands still but for when the sampler waits, and then
 * it jumps to the deadline.
 *
 * The counter, which is the second argument, wraps at 10 kJ. It runs at 50 W, and at 80 W for 10 s
 * at noon each day. That is the region "burst N", and within it lies "short N", of 2 ms. At the end
 * of each day the process's memory is printed, in kB. */
#include <dlfcn.h>
#include <joulekit/joulekit.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/bell.h"

#define DAY_NS (86400 * JK_NS_PER_S)
#define BOOTED_NS (400 * DAY_NS) /* how long the machine has been up at the start */
#define BURST_NS (10 * JK_NS_PER_S)
#define VISIBLE __attribute__((visibility("default")))

static _Atomic int64_t elapsed_ns;
static atomic_bool running;
static sem_t finished;
static sem_t recorder_waits;
static _Atomic uint32_t recorder_heard;
static _Thread_local bool reads_counter;
static struct stat counter;
static long (*real_syscall)(long, ...);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
VISIBLE int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return (int)real_syscall(SYS_clock_gettime, clock, time);
    *time = jk_timespec(BOOTED_NS + elapsed_ns);
    return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
VISIBLE ssize_t pread(int descriptor, void *buffer, size_t size, off_t offset)
{
    struct stat file;
    if (!reads_counter && (fstat(descriptor, &file) != 0 || file.st_ino != counter.st_ino ||
                           file.st_dev != counter.st_dev))
        return real_syscall(SYS_pread64, descriptor, buffer, size, offset);
    reads_counter = real_syscall(SYS_gettid) != getpid();
    int64_t today_ns = elapsed_ns % DAY_NS - DAY_NS / 2;
    today_ns = today_ns < 0 ? 0 : today_ns > BURST_NS ? BURST_NS : today_ns;
    long long microjoules =
        (50 * elapsed_ns + 30 * (elapsed_ns / DAY_NS * BURST_NS + today_ns)) / 1000;
    return snprintf(buffer, size, "%lld\n", microjoules % 10000000000);
}

static jk_region begin_at(int64_t time_ns, const char *kind)
{
    char name[32];
    elapsed_ns = time_ns;
    snprintf(name, sizeof name, "%s %d", kind, (int)(time_ns / DAY_NS) + 1);
    return jk_begin(name);
}

static void print_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            printf("%ld\n", strtol(line + 6, NULL, 10));
    if (status)
        fclose(status);
}

/* What the program does until the sampler's next tick. */
static void live_until(int64_t tick_ns)
{
    static jk_region burst;
    int64_t since_noon_ns = tick_ns % DAY_NS - DAY_NS / 2;
    if (since_noon_ns == 0)
        burst = begin_at(tick_ns, "burst");
    if (since_noon_ns == BURST_NS) {
        jk_region region = begin_at(tick_ns - JK_NS_PER_S / 3, "short");
        elapsed_ns += 2 * JK_NS_PER_MS;
        jk_end(region);
    }
    elapsed_ns = tick_ns;
    if (since_noon_ns == BURST_NS)
        jk_end(burst);
    if (tick_ns % DAY_NS == 0)
        print_memory();
    if (tick_ns == 7 * DAY_NS) {
        running = false;
        sem_post(&finished);
    }
}

static bool is_recorder(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(name, "jk-recorder") == 0;
}

static long wait_on(jk_bell *bell, int operation, uint32_t heard, const struct timespec *deadline)
{
    if (reads_counter && running) {
        live_until(deadline->tv_sec * JK_NS_PER_S + deadline->tv_nsec - BOOTED_NS);
        return 0;
    }
    if (is_recorder()) {
        recorder_heard = heard;
        sem_post(&recorder_waits);
    }
    /* The sampler has to notice that the week has begun. The others wait for their bells. */
    struct timespec moment = {.tv_nsec = JK_NS_PER_MS};
    return real_syscall(SYS_futex, bell, FUTEX_WAIT | (operation & FUTEX_PRIVATE_FLAG), heard,
                        reads_counter ? &moment : NULL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
VISIBLE long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    if (number != SYS_futex) { /* the session's other calls take no arguments */
        va_end(list);
        return real_syscall(number);
    }
    jk_bell *bell = va_arg(list, jk_bell *);
    int operation = va_arg(list, int);
    uint32_t value = va_arg(list, uint32_t);
    const struct timespec *deadline = va_arg(list, const struct timespec *);
    va_end(list);
    if ((operation & FUTEX_CMD_MASK) != FUTEX_WAKE)
        return wait_on(bell, operation, value, deadline);
    bool paces = reads_counter && running && elapsed_ns > 0;
    long woken = real_syscall(SYS_futex, bell, operation, value);
    /* The recorder takes no time either. */
    while (paces && recorder_heard != *bell)
        sem_wait(&recorder_waits);
    return woken;
}

int main(int argc, char **argv)
{
    static const char *const rapl[] = {"rapl", NULL};
    *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (argc != 3 || stat(argv[2], &counter) != 0)
        return EXIT_FAILURE;
    sem_init(&finished, 0, 0);
    sem_init(&recorder_waits, 0, 0);
    jk_session_options options = {sizeof options, rapl, .period_s = 2, .output = argv[1]};
    jk_session *session = NULL;
    if (jk_session_open(&options, &session, NULL) != JK_OK)
        return EXIT_FAILURE;
    running = true;
    sem_wait(&finished);
    jk_status status = jk_session_stop(session, NULL, NULL);
    jk_session_close(session);
    return status == JK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
