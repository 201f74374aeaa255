/* A program that measures itself. Its argument, if any, is a sensor such as sim:tx2.
 *
 *     cc session.c -o session $(pkg-config --cflags --libs joulekit)
 */
#include <joulekit/joulekit.h>
#include <stdlib.h>

static void compute(void)
{
    jk_region region = jk_begin("compute");
    volatile double sum = 0;
    for (int i = 1; i <= 100000000; i++)
        sum = sum + 1.0 / i;
    jk_end(region);
}

int main(int argc, char **argv)
{
    const char *sensors[] = {argc > 1 ? argv[1] : "auto", NULL};
    jk_session_options options = {.size = sizeof options, .sensors = sensors};
    jk_session *session = NULL;
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    jk_error *error = NULL;

    jk_status status = jk_session_open(&options, &session, &error);
    if (status == JK_OK) {
        compute();
        status = jk_session_stop(session, &trace, &error);
    }
    if (status == JK_OK)
        status = jk_analyze(trace, NULL, &result, &error);
    if (status == JK_OK)
        status = jk_result_write(result, JK_REPORT_TEXT, stdout, &error);
    if (status != JK_OK)
        fprintf(stderr, "%s\n%s\n", jk_error_message(error), jk_error_remedy(error));

    jk_error_free(error);
    jk_result_free(result);
    jk_trace_free(trace);
    jk_session_close(session);
    return status == JK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
