/* The CPU time of a whole `joulekit run` while its command sleeps, beside that of a process which
 * only wakes at the same rate, and of one that also reads the counter, as any recorder must. It
 * needs `joulekit` on the PATH and a fake RAPL zone under JOULEKIT_SYSROOT; scripts/bench sets both
 * up. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "figures.h"

/* What a wake-up costs can double from one second to the next on a virtual machine. */
enum {
    ROUNDS = 21
};

static int counter;

static void loop(int64_t period_ns, bool reads)
{
    char text[32];
    for (int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC);; deadline_ns += period_ns) {
        struct timespec deadline = jk_timespec(deadline_ns);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
        if (reads && pread(counter, text, sizeof text, 0) <= 0)
            return;
    }
}

static void tick_for_ever(int64_t period_ns)
{
    loop(period_ns, false);
}

static void read_for_ever(int64_t period_ns)
{
    loop(period_ns, true);
}

static void record_for_ever(int64_t period_ns)
{
    char period[32];
    snprintf(period, sizeof period, "--period=%lldns", (long long)period_ns);
    execlp("joulekit", "joulekit", "run", "--sensor=rapl", period, "--summary=/dev/null", "sleep",
           "600", (char *)NULL);
}

/* Of all its threads, once it has started, and for the time between two of its writes, so that
 * those are counted too. They run in turn: side by side, each would wake the CPU for the other. */
static double cpu_us_per_s(void (*body)(int64_t), int64_t period_ns)
{
    clockid_t clock = 0;
    pid_t child = fork();
    if (child == 0) {
        body(period_ns);
        _exit(EXIT_FAILURE);
    }
    if (child < 0 || clock_getcpuclockid(child, &clock) != 0)
        exit(EXIT_FAILURE);
    usleep(100000);
    double began_s = now_s();
    int64_t before_ns = jk_clock_ns(clock);
    usleep(750000);
    double used = (double)(jk_clock_ns(clock) - before_ns) / 1e3 / (now_s() - began_s);
    if (waitpid(child, NULL, WNOHANG) != 0) {
        fputs("the process that was timed has ended\n", stderr);
        exit(EXIT_FAILURE);
    }
    kill(child, SIGTERM);
    waitpid(child, NULL, 0);
    return used;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, by_size);
    return values[ROUNDS / 2];
}

static void bench_rate(const char *what, int64_t period_ns)
{
    double floors[ROUNDS];
    double reading[ROUNDS];
    double ours[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = cpu_us_per_s(tick_for_ever, period_ns);
        reading[round] = cpu_us_per_s(read_for_ever, period_ns);
        ours[round] = cpu_us_per_s(record_for_ever, period_ns);
    }
    SHOW(what, median(ours), median(floors), "us/s", .most_ratio = 1.5);
    SHOW("  the loop with one read of the counter / without", median(reading), median(floors),
         .unit = "us/s");
}

int main(void)
{
    const char *root = getenv("JOULEKIT_SYSROOT");
    int folder = root ? open(root, O_PATH | O_CLOEXEC) : -1;
    counter = openat(folder, "sys/class/powercap/intel-rapl:0/energy_uj", O_RDONLY | O_CLOEXEC);
    if (counter < 0)
        return EXIT_FAILURE;
    bench_rate("the recorder's CPU at 100 Hz / a timer loop", 10 * JK_NS_PER_MS);
    bench_rate("the recorder's CPU at 1 kHz / a timer loop", JK_NS_PER_MS);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
