/* How long a node of a training table takes to reach a 2% interval on each simulated board, against
 * the fixed 10 s of IrEne+. The nodes are loops of known lengths, so no PyTorch is needed.
 * Usage: bench-collect FOLDER */
#include <joulekit/nn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "figures.h"

#define PAPER_S 10.0

enum {
    NODES = 5,
    LATENCY_COLUMN = 11 /* then the energy and the interval */
};

/* From about 30 ms down to 3 us. */
static const uint64_t lengths[NODES] = {10000000, 1000000, 100000, 10000, 1000};

/* Its true power is idle_w + swing_w x busy cores. */
typedef struct board {
    const char *sensor;
    double idle_w;
    double swing_w;
} board;

typedef struct outcome {
    double seconds; /* for all nodes, with the waits for the sensor */
    double busy_s[NODES];
    double running_s[NODES];
    double widest_pct;
    double furthest_pct; /* from the true power */
} outcome;

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void run(const jk_nn_task *task, outcome *seen)
{
    static volatile double sink = 2;
    double began_s = now_s();
    double busy_s = cpu_s();
    for (uint64_t i = 0; i < task->repeats * lengths[task->node]; i++)
        sink = sink * 0.999 + 1;
    seen->busy_s[task->node] += cpu_s() - busy_s;
    seen->running_s[task->node] += now_s() - began_s;
}

static jk_nn_table *make_profile(size_t count)
{
    static const char *const names[NODES] = {"a", "b", "c", "d", "e"};
    jk_nn_node nodes[NODES];
    const jk_nn_node *pointers[NODES];
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = (jk_nn_node){sizeof *nodes, names[i], "Loop",
                                .level = i ? JK_NN_PRIMITIVE : JK_NN_MODEL};
        pointers[i] = &nodes[i];
    }
    jk_nn_table *profile = jk_nn_table_new();
    jk_error *error = NULL;
    require(jk_nn_table_add(profile, &(jk_nn_sample){sizeof(jk_nn_sample), .network = "loops"},
                            pointers, count, &error),
            &error);
    return profile;
}

static void check_table(const char *path, const board *kind, size_t count, outcome *seen)
{
    FILE *file = fopen(path, "re");
    char line[1024];
    for (size_t row = 0; row <= count; row++) {
        if (!file || !fgets(line, sizeof line, file))
            exit(EXIT_FAILURE);
        if (row == 0)
            continue;
        char *at = line;
        for (int column = 0; column < LATENCY_COLUMN; column++)
            at += strcspn(at, ",") + 1;
        double latency_s = strtod(at, &at);
        double power_w = strtod(at + 1, &at) / latency_s;
        double true_w =
            kind->idle_w + kind->swing_w * seen->busy_s[row - 1] / seen->running_s[row - 1];
        seen->widest_pct = fmax(seen->widest_pct, strtod(at + 1, NULL));
        seen->furthest_pct = fmax(seen->furthest_pct, 100 * fabs(power_w / true_w - 1));
    }
    fclose(file);
}

static outcome collect(const char *path, const board *kind, size_t count, double fixed_s)
{
    jk_session_options session = {.size = sizeof session,
                                  .sensors = (const char *[]){kind->sensor, NULL}};
    jk_nn_collect_options options = {sizeof options, &session, .fixed_s = fixed_s};
    jk_nn_table *profile = make_profile(count);
    jk_nn_collector *collector = NULL;
    const jk_nn_task *task = NULL;
    jk_error *error = NULL;
    outcome seen = {.seconds = -now_s()};
    remove(path);
    require(jk_nn_collector_open(path, profile, &options, &collector, &error), &error);
    for (;;) {
        require(jk_nn_collector_next(collector, &task, &error), &error);
        if (!task)
            break;
        run(task, &seen);
    }
    seen.seconds += now_s();
    jk_nn_collector_close(collector);
    jk_nn_table_free(profile);
    check_table(path, kind, count, &seen);
    remove(path);
    return seen;
}

int main(int argc, char **argv)
{
    static const board boards[] = {
        {"sim:tx2", 2, 8}, {"sim:rtx3090", 125, 300}, {"sim:a100", 56, 140}};
    char path[4096];
    char what[64];
    if (argc != 2) {
        fputs("Usage: bench-collect FOLDER\n", stderr);
        return 2;
    }
    snprintf(path, sizeof path, "%s/collected.csv", argv[1]);
    for (const board *kind = boards; kind < boards + sizeof boards / sizeof *boards; kind++) {
        outcome fixed = collect(path, kind, 1, PAPER_S);
        outcome own = collect(path, kind, NODES, 0);
        snprintf(what, sizeof what, "a node on %s / the paper's fixed time", kind->sensor);
        SHOW(what, own.seconds / NODES, PAPER_S, "s", .most_ratio = 0.5);
        SHOW("  the same / --fixed 10s, with its waits", own.seconds / NODES, fixed.seconds,
             .unit = "s");
        SHOW("  its widest interval / that of --fixed 10s", own.widest_pct, fixed.widest_pct, "%",
             .most = 2);
        SHOW("  its worst error / that of --fixed 10s", own.furthest_pct, fixed.furthest_pct,
             .unit = "%");
    }
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
