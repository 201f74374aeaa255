/* A report's time and size for 10 M noisy samples and 100,000 regions, beside their analysis. */
#include <joulekit/picture.h>
#include <stdlib.h>

#include "base/random.h"
#include "figures.h"

enum {
    SAMPLES = 10000000,
    REGIONS = 100000,
    STEP_NS = 1000000
};

static jk_trace *simulate(void)
{
    jk_trace *trace = jk_trace_new();
    int64_t *times_ns = calloc(SAMPLES, sizeof *times_ns);
    double *power_w = calloc(SAMPLES, sizeof *power_w);
    if (!trace || !times_ns || !power_w)
        exit(EXIT_FAILURE);
    uint64_t seed = 1;
    for (int64_t i = 0; i < SAMPLES; i++) {
        times_ns[i] = i * STEP_NS;
        power_w[i] = 100 + 5 * jk_random(&seed) + (jk_random(&seed) < 1e-3 ? 200 : 0);
    }
    jk_error *error = NULL;
    jk_channel channel = {sizeof channel, "sim/power", "power", .origin = JK_ORIGIN_SIMULATED};
    require(jk_trace_add_channel(trace, &channel, times_ns, power_w, SAMPLES, &error), &error);
    for (int i = 0; i < REGIONS; i++) {
        char name[32];
        int64_t start_ns = times_ns[(size_t)i * (SAMPLES / REGIONS)];
        snprintf(name, sizeof name, "kernel %d", i % 100);
        require(
            jk_trace_add_region(trace, name, start_ns, start_ns + (int64_t)50 * STEP_NS, &error),
            &error);
    }
    free(times_ns);
    free(power_w);
    return trace;
}

int main(void)
{
    jk_trace *trace = simulate();
    jk_result *result = NULL;
    jk_error *error = NULL;
    FILE *page = tmpfile();
    if (!page)
        return EXIT_FAILURE;
    double start_s = now_s();
    require(jk_analyze(trace, NULL, &result, &error), &error);
    double analysis_s = now_s() - start_s;
    require(jk_picture_write((const jk_result *[]){result}, 1, NULL, page, &error), &error);
    double drawing_s = now_s() - start_s - analysis_s;
    SHOW("a report of 10 M samples / their analysis", drawing_s, analysis_s, "s", .most = 3);
    SHOW("  its size / the samples'", (double)ftell(page) / 1e6, 16e-6 * SAMPLES, "MB", .most = 15);
    fclose(page);
    jk_result_free(result);
    jk_trace_free(trace);
    return all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
}
