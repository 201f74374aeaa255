/* Prints the joules of each channel in a recording or a log, and any warnings.
 *
 *     cc analyze_log.c -o analyze_log $(pkg-config --cflags --libs joulekit)
 */
#include <joulekit/joulekit.h>
#include <stdlib.h>

static void print(const jk_result *result)
{
    const jk_energy *energy = NULL;
    for (size_t i = 0; (energy = jk_summary_channel(jk_result_summary(result), i)); i++)
        printf("%s: %.1f J%s%s\n", energy->channel->id, energy->energy_j,
               energy->origin == JK_ORIGIN_MEASURED ? "" : " (estimated or simulated)",
               energy->status == JK_ENERGY_OK ? "" : " (partial, unresolved or missing)");
    for (size_t i = 0; jk_result_warning(result, i); i++)
        printf("warning: %s\n", jk_result_warning(result, i));
}

int main(int argc, char **argv)
{
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    jk_error *error = NULL;

    jk_status status = jk_trace_read(argc > 1 ? argv[1] : "-", NULL, &trace, &error);
    if (status == JK_OK)
        status = jk_analyze(trace, NULL, &result, &error);
    if (status == JK_OK)
        print(result);
    else
        fprintf(stderr, "%s\n%s\n", jk_error_message(error), jk_error_remedy(error));

    jk_error_free(error);
    jk_result_free(result);
    jk_trace_free(trace);
    return status == JK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
