/* A program in another locale. It measures itself and analyses a log, prints the results with a
 * form feed after each, and then a number in its own way. Arguments: LOCALE RECORDING LOG. */
#include <joulekit/joulekit.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

static jk_error *error;

static void require(jk_status status)
{
    if (status == JK_OK)
        return;
    fprintf(stderr, "%s\n", jk_error_message(error));
    exit(EXIT_FAILURE);
}

static void print(jk_trace *trace, jk_report_format format)
{
    jk_result *result = NULL;
    jk_analysis_options options = {sizeof options,
                                   .responses = (const char *[]){"lag:1.5ms", NULL}};
    require(jk_analyze(trace, &options, &result, &error));
    require(jk_result_write(result, format, stdout, &error));
    putchar('\f');
    jk_result_free(result);
}

int main(int argc, char **argv)
{
    if (argc != 4 || !setlocale(LC_ALL, argv[1]))
        return EXIT_FAILURE;
    jk_session_options options = {sizeof options, .output = argv[2], .no_settle = true};
    jk_session *session = NULL;
    jk_trace *trace = NULL;
    require(jk_session_open(&options, &session, &error));
    usleep(100000);
    require(jk_session_stop(session, &trace, &error));
    jk_session_close(session);
    print(trace, JK_REPORT_JSON);
    jk_trace_free(trace);

    require(jk_trace_read(argv[3], NULL, &trace, &error));
    print(trace, JK_REPORT_JSON);
    print(trace, JK_REPORT_TEXT);
    jk_trace_free(trace);
    printf("%.1f", 1.5);
    return EXIT_SUCCESS;
}
