/* Exports beside pandas writing the same table, and a Chrome trace read beside Python's json. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/random.h"
#include "figures.h"

#define COMMAND(...) run_quietly((const char *const[]){__VA_ARGS__, NULL})

enum {
    ROWS = 2000000,
    EVENTS = 500000
};

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return file;
}

static void simulate(void)
{
    uint64_t seed = 1;
    FILE *log = create("samples.csv");
    fputs("time_ms,power_w\n", log);
    for (int row = 0; row < ROWS; row++)
        fprintf(log, "%d,%.2f\n", row, 200 + 50 * sin(row / 300.0) + 5 * jk_random(&seed));
    fclose(log);
    FILE *trace = create("trace.json");
    fputs("{\"traceEvents\": [{}", trace);
    for (int event = 0; event < EVENTS; event++)
        fprintf(
            trace,
            ",\n{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"gemm_%d\", \"pid\": 0, \"tid\": "
            "7, "
            "\"ts\": %d.125, \"dur\": 900.5, \"args\": {\"correlation\": %d, \"grid\": [8, 16, 5], "
            "\"block\": [128, 1, 1], \"registers per thread\": 122}}",
            event % 50, 1000 * event, event);
    fputs("]}\n", trace);
    fclose(trace);
}

static usage read_trace(void)
{
    jk_error *error = NULL;
    jk_trace *trace = jk_trace_new();
    struct rusage used;
    double began_s = now_s();
    require(jk_trace_read_regions(trace, "trace.json", NULL, &error), &error);
    double seconds = now_s() - began_s;
    jk_trace_free(trace);
    getrusage(RUSAGE_SELF, &used);
    return (usage){seconds, (double)used.ru_maxrss / 1024};
}

static void compare(const char *what, usage ours, usage peer, double goal)
{
    SHOW(what, ours.seconds, peer.seconds, "s", .most_ratio = goal);
    SHOW("  their memory", ours.megabytes, peer.megabytes, .unit = "MB");
}

int main(int argc, char **argv)
{
    if (argc != 2 || chdir(argv[1]) != 0) {
        fputs("usage: bench-export SCRATCH-FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    simulate();
    COMMAND("joulekit", "export", "samples.csv", "--force", "-o", "samples.jk");
    usage ours = COMMAND("joulekit", "export", "samples.jk", "-o", "ours.parquet");
    compare("2 M rows to Parquet / pandas copying it", ours,
            COMMAND("python3", "-c",
                    "import pandas; pandas.read_parquet('ours.parquet')"
                    ".to_parquet('theirs.parquet', compression='zstd')"),
            1);
    ours = COMMAND("joulekit", "export", "samples.jk", "-o", "ours.csv");
    compare("2 M rows to CSV / pandas from Parquet", ours,
            COMMAND("python3", "-c",
                    "import pandas; pandas.read_parquet('ours.parquet').iloc[:, :4]"
                    ".to_csv('theirs.csv', index=False)"),
            0.5);
    compare("500,000 kernels read / json.load", read_trace(),
            COMMAND("python3", "-c", "import json; json.load(open('trace.json'))"), 0.5);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
