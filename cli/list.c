#include "cli.h"

enum {
    COUNTERS = 0x200
};

typedef struct arguments {
    bool counters;
    sensor_choice sensors;
    jk_report_format format;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    (void)text;
    given->counters |= key == COUNTERS;
    if (key != ARGP_KEY_INIT)
        return key == COUNTERS ? 0 : ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = &given->sensors;
    state->child_inputs[1] = &given->format;
    return 0;
}

int command_list(int argc, char **argv)
{
    const struct argp argp = {
        .options =
            (const struct argp_option[]){
                {"counters", COUNTERS, NULL, 0, "Show the performance counters instead", 0}, {0}},
        .parser = parse,
        .doc = "Show what can be measured here; for the rest, why not and what to do.",
        .children =
            (const struct argp_child[]){{.argp = &sensor_argp}, {.argp = &format_argp}, {0}}};
    arguments given = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = given.counters ? jk_counters_list(&trace, &error)
                                      : jk_sensors_list(&given.sensors.options, &trace, &error);
    if (status == JK_OK)
        status = jk_trace_write_channels(trace, given.format, stdout, &error);
    jk_trace_free(trace);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
