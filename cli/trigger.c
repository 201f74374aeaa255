#include "cli.h"

enum {
    PAUSE = 0x200,
    SCOPE,
    INPUT,
    AGAINST,
    THRESHOLD,
    TIMEOUT
};

typedef struct arguments {
    jk_trigger_options options;
    jk_report_format format;
} arguments;

static const struct argp_option options[] = {
    {"repeat", 'r', "N", 0, "Fire N times; by default once, or 5 times with --scope", 0},
    {"pause", PAUSE, "TIME", 0, "Rest this long between repeats; by default 100ms", 0},
    {"instrument-timeout", TIMEOUT, "TIME", 0,
     "How long an instrument may be silent; by default 10s", 0},
    {NULL, 0, NULL, 0, "To measure its delay:", 1},
    {"scope", SCOPE, "SETUP.json", 0, "A scope, which its own trigger sets off just before", 1},
    {"input", INPUT, "CHANNEL", 0, "The scope's channel that TRIGGER is wired to, such as C4", 1},
    {"against", AGAINST, "TRIGGER", 0, "Set the scope off with this, not with its setup's trigger",
     1},
    {"threshold", THRESHOLD, "VOLTAGE", 0, "Where the pulse counts; by default halfway up", 1},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    jk_trigger_options *how = &given->options;
    if (key == 'r')
        how->repeats = parse_count(state, "--repeat", text, 1);
    else if (key == PAUSE)
        how->pause_s = parse_quantity(state, "--pause", text, JK_QUANTITY_TIME);
    else if (key == TIMEOUT)
        how->instrument_timeout_s =
            parse_positive(state, "--instrument-timeout", text, JK_QUANTITY_TIME);
    else if (key == SCOPE)
        how->scope = text;
    else if (key == INPUT)
        how->input = text;
    else if (key == AGAINST)
        how->against = text;
    else if (key == THRESHOLD)
        how->threshold_v = parse_positive(state, "--threshold", text, JK_QUANTITY_VOLTAGE);
    else if (key == ARGP_KEY_ARG && !how->trigger)
        how->trigger = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a trigger, such as gpio:/dev/gpiochip0,line=17");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_trigger(int argc, char **argv)
{
    arguments given = {.options = {sizeof given.options, .pause_s = 0.1}};
    const command_syntax syntax = {
        "TRIGGER",
        "Fire a trigger, or measure its delay against another's on an oscilloscope."
        "\vTRIGGER is parport:DEVICE,pin=N, gpio:CHIP,line=N, serial:DEVICE,line=rts|dtr, "
        "audio:PCM or scpi:VISA-RESOURCE. Each takes ,delay=TIME.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Result:", &format_argp, &given.format}, {0}}};
    parse_command(&syntax, argc, argv, &given);
    given.options.stop = stop_on_signals();
    jk_shots *shots = NULL;
    jk_error *error = NULL;
    jk_status status = jk_trigger_fire(&given.options, &shots, &error);
    if (status == JK_OK)
        status = jk_shots_write(shots, given.format, stdout, &error);
    jk_shots_free(shots);
    return conclude(status, error);
}
