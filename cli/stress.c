#include "cli.h"

enum {
    PAUSE = 0x200
};

static const struct argp_option options[] = {
    {"repeat", 'r', "N", 0, "Run the load N times", 0},
    {"pause", PAUSE, "TIME", 0, "Rest this long between repeats; by default 1s", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const loads[] = {"mul", "mem", "sin", "square", NULL};
    jk_stress_options *given = state->input;
    if (key == 'r')
        given->repeats = parse_count(state, "--repeat", text, 1);
    else if (key == PAUSE)
        given->pause_s = parse_quantity(state, "--pause", text, JK_QUANTITY_TIME);
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        given->load = (jk_load)parse_choice(state, "the load", text, loads);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_stress(int argc, char **argv)
{
    jk_stress_options given = {.size = sizeof given, .pause_s = 1};
    const command_syntax syntax = {
        "mul|mem|sin|square",
        "Run a known load, and mark it: arithmetic, memory, special functions, or a square wave of "
        "random lengths."
        "\vMeasure it with: joulekit run -- joulekit stress mul --duration 160ms",
        options, .parse = parse, .groups = (const option_group[]){{NULL, &load_argp, &given}, {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_error *error = NULL;
    jk_status status = jk_stress(&given, &error);
    return conclude(status, error);
}
