/* The fit's time and memory on long simulated logs. It needs `joulekit` on the PATH, and writes its
 * files into the folder that is its argument. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "figures.h"

enum {
    HOUR_S = 3600,
    REGIONS_PER_HOUR = 100000,
    TICKS_PER_S = 1000
};

/* Regions of 100 names, and pauses, 18 ms long on average. The sensor is polled at 100 Hz. */
static void simulate(bool boxcar, int seconds)
{
    FILE *log = fopen("sensor.csv", "w");
    FILE *regions = fopen("regions.csv", "w");
    if (!log || !regions)
        exit(EXIT_FAILURE);
    fputs("time_s,power_w\n", log);
    fputs("name,start_s,end_s\n", regions);
    double window_w[TICKS_PER_S] = {0};
    double sensed_w = 0;
    double shown_w = 0;
    double true_w = 0;
    uint64_t seed = 1;
    long count = (long)seconds * REGIONS_PER_HOUR / HOUR_S;
    for (long tick = 0, region = 0, until = 0; tick < (long)seconds * TICKS_PER_S; tick++) {
        if (tick == until) {
            bool on = true_w < 100 && region < count;
            until += 6 + (long)(24 * jk_random(&seed));
            true_w = on ? 200 + (double)(region % 100) : 70;
            if (on)
                fprintf(regions, "kernel %ld,%.3f,%.3f\n", region++ % 100,
                        (double)tick / TICKS_PER_S, (double)until / TICKS_PER_S);
        }
        if (!boxcar || tick % 100 == 37)
            shown_w = sensed_w + jk_random(&seed) - 0.5;
        if (tick % 10 == 0)
            fprintf(log, "%.3f,%.2f\n", (double)tick / TICKS_PER_S, shown_w);
        sensed_w += boxcar ? (true_w - window_w[tick % TICKS_PER_S]) / TICKS_PER_S
                           : (true_w - sensed_w) / 415.5;
        window_w[tick % TICKS_PER_S] = true_w;
    }
    fclose(log);
    fclose(regions);
}

static usage analyze(const char *response, const char *method)
{
    usage best = {INFINITY, 0};
    for (int round = 0; round < 2; round++) {
        usage used = run_quietly((const char *[]){"joulekit", "analyze", "sensor.csv", "--regions",
                                                  "regions.csv", "--response", response, "--method",
                                                  method, NULL});
        best = used.seconds < best.seconds ? used : best;
    }
    return best;
}

static void bench(const char *name, bool boxcar, const char *response, double goal_s)
{
    char what[64];
    simulate(boxcar, HOUR_S);
    usage raw = analyze(response, "raw");
    usage hour = analyze(response, "fit");
    simulate(boxcar, 10 * HOUR_S);
    usage ten = analyze(response, "fit");
    snprintf(what, sizeof what, "an hour's fit of a %s / the raw method", name);
    SHOW(what, hour.seconds, raw.seconds, "s", .most = goal_s);
    SHOW("  their memory", hour.megabytes, raw.megabytes, "MB", .most = 300);
    SHOW("  ten hours / one", ten.seconds, hour.seconds, "s", .most_ratio = 12);
    SHOW("  their memory", ten.megabytes, hour.megabytes, "MB", .most_ratio = 12);
}

int main(int argc, char **argv)
{
    if (argc != 2 || chdir(argv[1]) != 0)
        return EXIT_FAILURE;
    bench("lag", false, "lag:415ms", 5);
    bench("1 s boxcar", true, "boxcar:1s@100ms", 20);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
