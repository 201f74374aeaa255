#include "cli.h"

enum {
    COUNTERS = 0x200
};

typedef struct arguments {
    bool counters;
    sensor_choice sensors;
    jk_report_format format;
} arguments;

static const struct argp_option options[] = {
    {"counters", COUNTERS, NULL, 0, "Show the performance counters instead", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    (void)text;
    given->counters |= key == COUNTERS;
    return key == COUNTERS ? 0 : ARGP_ERR_UNKNOWN;
}

int command_list(int argc, char **argv)
{
    arguments given = {0};
    const command_syntax syntax = {
        NULL, "Show what can be measured here; for the rest, why not and what to do.", options,
        .parse = parse,
        .groups = (const option_group[]){{"Sensors:", &sensor_argp, &given.sensors},
                                         {"Result:", &format_argp, &given.format},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = given.counters ? jk_counters_list(&trace, &error)
                                      : jk_sensors_list(&given.sensors.options, &trace, &error);
    if (status == JK_OK)
        status = jk_trace_write_channels(trace, given.format, stdout, &error);
    jk_trace_free(trace);
    return conclude(status, error);
}
