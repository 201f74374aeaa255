/* One prediction by each kind of model, beside a bare sum of as many products. */
#include <joulekit/model.h>
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "figures.h"

enum {
    COUNTERS = 4,
    CLOCKS = 13,
    READINGS = 4096,
    PASSES = 4,
    ROUNDS = 300,
    GOAL_NS = 100
};

static double counters[READINGS][COUNTERS];
static jk_model_reading readings[READINGS];

/* The clocks come in no order, so that no branch on them can be learnt. */
static void simulate(FILE *table)
{
    uint64_t seed = 1;
    fputs("workload,frequency_mhz,voltage_v,power_w,a,b,c,d\n", table);
    for (size_t i = 0; i < READINGS; i++) {
        double mhz = 76 * (1 + floor(CLOCKS * jk_random(&seed)));
        double volts = 0.82 + fmax(0, mhz - 540) / 1800, activity = 1, *x = counters[i];
        for (size_t j = 0; j < COUNTERS; j++)
            activity += x[j] = jk_random(&seed);
        fprintf(table, "w%zu,%g,%g,%g,%g,%g,%g,%g\n", i % 8, mhz, volts,
                volts * volts * (0.3 + 0.002 * mhz * activity), x[0], x[1], x[2], x[3]);
        /* Without a voltage, so the model has to look it up. */
        readings[i] = (jk_model_reading){sizeof *readings, x, .frequency_hz = 1e6 * mhz};
    }
}

__attribute__((noinline)) static double bare_sum(const jk_model *model,
                                                 const jk_model_reading *reading)
{
    double sum = model ? 0.3 : 0;
    for (size_t j = 0; j < COUNTERS; j++)
        sum += reading->frequency_hz * reading->counters[j];
    return sum;
}

static double fastest_ns(double (*predict)(const jk_model *, const jk_model_reading *),
                         const jk_model *model)
{
    double fastest = INFINITY, sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double began = now_s();
        for (size_t i = 0; i < (size_t)PASSES * READINGS; i++)
            sum += predict(model, &readings[i % READINGS]);
        fastest = fmin(fastest, 1e9 * (now_s() - began) / (PASSES * READINGS));
    }
    return sum > 0 ? fastest : INFINITY;
}

static void measure(const char *what, const char *path, jk_model_fit_options options)
{
    options.size = sizeof options;
    options.table = &(jk_model_table_options){sizeof *options.table, .counts = JK_COUNTS_PER_CYCLE};
    options.counters = (const char *[]){"a,b,c,d", NULL};
    jk_model_fitting *fitting = NULL;
    jk_error *error = NULL;
    require(jk_model_fit(path, &options, &fitting, &error), &error);
    const jk_model *model = jk_model_fitting_model(fitting);
    SHOW(what, fastest_ns(jk_model_power, model), fastest_ns(bare_sum, model), "ns",
         .most = GOAL_NS, .note = "4 counters, 13 clocks");
    jk_model_fitting_free(fitting);
}

int main(void)
{
    char path[64];
    FILE *table = tmpfile();
    if (!table)
        return EXIT_FAILURE;
    simulate(table);
    fflush(table);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(table));
    measure("a prediction, physical / a bare sum of products", path,
            (jk_model_fit_options){.kind = JK_MODEL_PHYSICAL});
    measure("  per frequency", path, (jk_model_fit_options){.kind = JK_MODEL_PER_FREQUENCY});
    measure("  unified", path, (jk_model_fit_options){.anchor_hz = 380e6, .static_w = 0.2});
    fclose(table);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
