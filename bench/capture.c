/* What measuring costs, each beside its floor. It needs `joulekit` on the PATH and a fake RAPL zone
 * under JOULEKIT_SYSROOT, whose counter file is its argument; scripts/bench sets both up. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "figures.h"

enum {
    ROUNDS = 9
};

static const char *const rapl[] = {"rapl", NULL};

static double bare_read_s(const char *path)
{
    enum {
        READS = 200000
    };
    int descriptor = open(path, O_RDONLY);
    volatile unsigned long long value = 0;
    double began_s = now_s();
    for (int i = 0; i < READS; i++) {
        char text[32];
        ssize_t got = pread(descriptor, text, sizeof text - 1, 0);
        text[got > 0 ? got : 0] = '\0';
        value = strtoull(text, NULL, 10);
    }
    double each_s = (now_s() - began_s) / READS;
    close(descriptor);
    return value > 0 ? each_s : NAN;
}

/* The whole path of a free-running session: read, parse, stamp, queue, and the recorder behind it.
 */
static double sample_s(void)
{
    jk_session_options options = {.size = sizeof options, .sensors = rapl, .free_run = true};
    jk_session *session = NULL;
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    require(jk_session_open(&options, &session, &error), &error);
    usleep(200000);
    require(jk_session_stop(session, &trace, &error), &error);
    const int64_t *times_ns = NULL;
    size_t count = jk_trace_samples(trace, 0, &times_ns, NULL);
    double each_s = (double)(times_ns[count - 1] - times_ns[0]) / 1e9 / (double)(count - 1);
    jk_trace_free(trace);
    jk_session_close(session);
    return each_s;
}

static void bench_sample(const char *counter)
{
    double floor_s = INFINITY;
    double ours_s = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        floor_s = fmin(floor_s, bare_read_s(counter));
        ours_s = fmin(ours_s, sample_s());
    }
    SHOW("a sample / pread and parse", 1e9 * ours_s, 1e9 * floor_s, "ns", .most_ratio = 1.3);
}

static double pair_s(int pairs)
{
    double began_s = now_s();
    for (int i = 0; i < pairs; i++)
        jk_end(jk_begin("empty"));
    return (now_s() - began_s) / pairs;
}

static double two_clock_reads_s(int pairs)
{
    struct timespec time;
    double began_s = now_s();
    for (int i = 0; i < 2 * pairs; i++)
        clock_gettime(CLOCK_MONOTONIC, &time);
    return (now_s() - began_s) / pairs;
}

static void bench_marks(void)
{
    enum {
        PAIRS = 10000
    };
    double idle_s = INFINITY;
    for (int round = 0; round < ROUNDS; round++)
        idle_s = fmin(idle_s, pair_s(1000 * PAIRS));

    jk_session_options options = {.size = sizeof options, .sensors = rapl};
    jk_session *session = NULL;
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    jk_error *error = NULL;
    double floor_s = INFINITY;
    double marked_s = INFINITY;
    require(jk_session_open(&options, &session, &error), &error);
    for (int round = 0; round < ROUNDS; round++, usleep(50000)) {
        floor_s = fmin(floor_s, two_clock_reads_s(PAIRS));
        marked_s = fmin(marked_s, pair_s(PAIRS));
    }
    require(jk_session_stop(session, &trace, &error), &error);
    require(jk_analyze(trace, NULL, &result, &error), &error);
    /* A mark that was dropped would be cheap. */
    double recorded = jk_summary_region(jk_result_summary(result), 0)->count;
    SHOW("begin and end / two clock reads", recorded == ROUNDS * PAIRS ? 1e9 * marked_s : NAN,
         1e9 * floor_s, "ns", .most_ratio = 3);
    SHOW("  when nobody measures", 1e9 * idle_s, 1e9 * floor_s, "ns", .most = 5);
    jk_result_free(result);
    jk_trace_free(trace);
    jk_session_close(session);
}

static void bench_start_up(void)
{
    double floor_s = INFINITY;
    double ours_s = INFINITY;
    for (int round = 0; round < 3 * ROUNDS; round++) {
        floor_s = fmin(floor_s, run_quietly((const char *[]){"true", NULL}).seconds);
        ours_s = fmin(ours_s,
                      run_quietly((const char *[]){"joulekit", "run", "--", "true", NULL}).seconds);
    }
    SHOW("what `run -- true` adds / `true` alone", 1e3 * (ours_s - floor_s), 1e3 * floor_s, "ms",
         .most = 20);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    bench_marks();
    bench_sample(argv[1]);
    bench_start_up();
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
