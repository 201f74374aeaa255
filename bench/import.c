/* `joulekit analyze` on long CSV files, beside pandas.read_csv alone. Usage: bench-import FOLDER
 * [ROWS]. It runs the `joulekit` and the `python3` that PATH finds. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "figures.h"

static void write_seconds(FILE *file, long row)
{
    fprintf(file, "%.4f", (double)row / 1e4);
}

static void write_date(FILE *file, long row)
{
    time_t seconds = 1772359200 + row / 1000;
    struct tm date;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &date));
    fprintf(file, "%s.%03ld", text, row % 1000);
}

static void write_log(const char *path, long rows, void (*write_time)(FILE *, long))
{
    FILE *file = fopen(path, "w");
    uint64_t seed = 1;
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fputs("time_s,gpu_w,cpu_w\n", file);
    for (long row = 0; row < rows; row++) {
        double gpu_w = 50 + 250 * jk_random(&seed);
        double cpu_w = 5 + 60 * jk_random(&seed);
        write_time(file, row);
        fprintf(file, ",%.2f,%.2f\n", gpu_w, cpu_w);
    }
    if (fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

static void keep_best(usage *best, const char *const *command)
{
    usage used = run_quietly(command);
    *best = (usage){fmin(best->seconds, used.seconds), fmin(best->megabytes, used.megabytes)};
}

/* What Python takes to start and to import pandas is not held against it. */
static void compare(const char *what, const char *path, double goal)
{
    usage ours = {INFINITY, INFINITY};
    usage theirs = ours;
    usage start = ours;
    for (int round = 0; round < 3; round++) {
        keep_best(&ours, (const char *[]){"joulekit", "analyze", path, NULL});
        keep_best(&theirs,
                  (const char *[]){"python3", "-c",
                                   "import pandas, sys; pandas.read_csv(sys.argv[1])", path, NULL});
        keep_best(&start, (const char *[]){"python3", "-c", "import pandas", NULL});
    }
    double pandas_s = theirs.seconds - start.seconds;
    double pandas_mb = theirs.megabytes - start.megabytes;
    SHOW(what, ours.seconds, pandas_s, "s", .most_ratio = goal);
    SHOW("  their memory", ours.megabytes, pandas_mb, "MB", .most_ratio = 1);
}

/* Both use the cores there are. */
static void compare_on_one_core(const char *path)
{
    cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof all, &all) != 0 || sched_setaffinity(0, sizeof one, &one) != 0)
        return;
    compare("the same, both on one core", path, 0.5);
    sched_setaffinity(0, sizeof all, &all);
}

int main(int argc, char **argv)
{
    long rows = argc > 2 ? strtol(argv[2], NULL, 10) : 10000000;
    char path[4096];
    if (argc < 2 || rows < 2) {
        fputs("usage: bench-import FOLDER [ROWS]\n", stderr);
        return EXIT_FAILURE;
    }
    snprintf(path, sizeof path, "%s/long.csv", argv[1]);
    write_log(path, rows, write_seconds);
    compare("analyze a CSV / pandas.read_csv", path, 0.5);
    compare_on_one_core(path);
    write_log(path, rows, write_date);
    /* pandas leaves dates as text, which is less work than reading them. */
    compare("the same with ISO dates", path, 1);
    remove(path);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
