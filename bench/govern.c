/* Holds a budget on sim:tx2, in real time, under a load that changes phase: with lag-corrected
 * readings, with raw ones, and at the best fixed clock. Usage: bench-govern [SECONDS A PHASE] */
#include <joulekit/govern.h>
#include <joulekit/settings.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/array.h"
#include "base/clock.h"
#include "figures.h"

static const double budget_w = 6;

/* Busy cores. At the highest clock these want 10, 4.4, 14 and 7.6 W. */
static const double phases[] = {1, 0.3, 1.5, 0.7, 1, 0.3};

typedef struct worker {
    double start_s;
    double phase_s;
    int number;
} worker;

/* In each 10 ms it computes for its share, by its own CPU time, and waits for the rest. So a lower
 * clock stretches the computing, as it would a real program's. */
static void *work(void *context)
{
    const worker *self = context;
    for (size_t phase = 0; phase < JK_LENGTH(phases);
         phase = (size_t)((now_s() - self->start_s) / self->phase_s)) {
        double share = fmax(0, fmin(1, phases[phase] - self->number));
        int64_t until_ns = jk_clock_ns(CLOCK_THREAD_CPUTIME_ID) + jk_nanoseconds(0.01 * share);
        while (jk_clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
            continue;
        struct timespec rest = jk_timespec(jk_nanoseconds(0.01 * (1 - share)));
        if (share < 1)
            nanosleep(&rest, NULL);
    }
    return NULL;
}

static int be_the_load(double phase_s)
{
    worker workers[2] = {{now_s(), phase_s, 0}, {now_s(), phase_s, 1}};
    pthread_t second;
    if (pthread_create(&second, NULL, work, &workers[1]) != 0)
        return EXIT_FAILURE;
    work(&workers[0]);
    pthread_join(second, NULL);
    return EXIT_SUCCESS;
}

typedef struct outcome {
    double over_pct; /* of the time, the true 1 s mean was over the budget by more than 2% */
    double work;     /* CPU time per second: a simulated clock does nothing but ration that */
    double mean_w;
    double others; /* cores that other processes kept busy */
} outcome;

static double over_budget_pct(const jk_trace *trace, double duration_s)
{
    size_t channel = 0;
    while (strcmp(jk_trace_channel(trace, channel)->id, "sim/true") != 0)
        channel++;
    const int64_t *times_ns = NULL;
    const double *watts = NULL; /* each the mean since the one before */
    size_t count = jk_trace_samples(trace, channel, &times_ns, &watts);
    double window_j = 0;
    double over_s = 0;
    for (size_t i = 1, first = 1; i < count; i++) {
        double step_s = jk_seconds(times_ns[i] - times_ns[i - 1]);
        window_j += watts[i] * step_s;
        for (; times_ns[i] - times_ns[first] >= JK_NS_PER_S; first++)
            window_j -= watts[first] * jk_seconds(times_ns[first] - times_ns[first - 1]);
        double early_s = fmax(0, jk_seconds(times_ns[i] - times_ns[first - 1]) - 1);
        over_s += window_j - watts[first] * early_s > 1.02 * budget_w ? step_s : 0;
    }
    return 100 * over_s / duration_s;
}

static outcome judge(jk_trace *trace)
{
    jk_error *error = NULL;
    jk_result *result = NULL;
    jk_analysis_options options = {sizeof options, .channels = (const char *[]){"sim/true", NULL}};
    require(jk_analyze(trace, &options, &result, &error), &error);
    const jk_summary *run = jk_result_summary(result);
    outcome found = {over_budget_pct(trace, run->duration_s), run->command_cpu_s / run->duration_s,
                     jk_summary_channel(run, 0)->mean_w,
                     (run->machine_cpu_s - run->command_cpu_s) / run->duration_s};
    jk_result_free(result);
    jk_trace_free(trace);
    return found;
}

static const char *const sensors[] = {"sim:tx2", NULL};
static const jk_session_options session = {sizeof session, .sensors = sensors};

static outcome govern(jk_run_options run, jk_method method)
{
    jk_error *error = NULL;
    jk_trace *trace = NULL;
    jk_analysis_options analysis = {sizeof analysis, .method = method};
    jk_govern_options options = {sizeof options, .budget_w = budget_w};
    run.analysis = &analysis;
    require(jk_govern(&session, &run, &options, &trace, NULL, &error), &error);
    return judge(trace);
}

/* By halving, since power rises with the clock. */
static outcome best_fixed(jk_run_options run, double *hertz)
{
    jk_error *error = NULL;
    jk_settings *settings = NULL;
    const jk_setting_choice *clocks = NULL;
    outcome best = {.work = NAN};
    require(jk_settings_open(&session, &settings, &error), &error);
    require(jk_settings_resolve(settings, JK_SETTING_CLOCK, "gpu=all", &clocks, &error), &error);
    for (size_t low = 0, high = clocks->value_count; low < high;) {
        size_t middle = (low + high) / 2;
        jk_trace *trace = NULL;
        require(jk_settings_apply(settings, clocks, middle, &error), &error);
        require(jk_run(&session, &run, &trace, NULL, &error), &error);
        outcome found = judge(trace);
        if (found.over_pct < 5) {
            best = found;
            *hertz = clocks->values[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    jk_settings_close(settings);
    return best;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "load") == 0)
        return be_the_load(strtod(argv[2], NULL));
    const char *command[] = {"/proc/self/exe", "load", argc > 1 ? argv[1] : "4", NULL};
    jk_run_options run = {sizeof run, .command = command};
    double hertz = NAN;
    outcome corrected = govern(run, JK_METHOD_AUTO);
    outcome raw = govern(run, JK_METHOD_RAW);
    outcome fixed = best_fixed(run, &hertz);
    SHOW("time over 6 W by 2% / that on raw readings", corrected.over_pct, raw.over_pct, "%",
         .most = 5, .note = "simulated; a 1 s mean");
    char clock[32];
    snprintf(clock, sizeof clock, "%g MHz", hertz / 1e6);
    SHOW("work of the best fixed clock / ours", fixed.work, corrected.work, "CPUs",
         .most_ratio = 1 / 0.97, .note = clock);
    SHOW("  the same / that on raw readings", fixed.work, raw.work, .unit = "CPUs");
    SHOW("true mean power / the budget", corrected.mean_w, budget_w, .unit = "W");
    SHOW("  on raw readings", raw.mean_w, budget_w, .unit = "W");
    SHOW("  at the fixed clock", fixed.mean_w, budget_w, .unit = "W");
    /* A starved load stays under any budget, which would pass for success. */
    double others = fmax(corrected.others, fmax(raw.others, fixed.others));
    SHOW("other work on the machine / the load's", others, corrected.work, "CPUs", .most = 0.25,
         .note = "above that, the figures say little");
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
