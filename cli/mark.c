#include "cli.h"

enum {
    TO = 0x200
};

typedef struct arguments {
    const char *to;
    jk_mark_type type;
    const char *name;
    double amount;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    unsigned wanted = given->type == JK_MARK_WORK ? 3 : 2;
    if (key == TO)
        given->to = text;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        given->type =
            (jk_mark_type)(JK_MARK_BEGIN +
                           parse_choice(state, "a mark", text,
                                        (const char *[]){"begin", "end", "work", "frame", NULL}));
    else if (key == ARGP_KEY_ARG && state->arg_num == 1)
        given->name = text;
    else if (key == ARGP_KEY_ARG && state->arg_num < wanted)
        given->amount = parse_quantity(state, "the amount", text, JK_QUANTITY_COUNT);
    else if (key == ARGP_KEY_END && state->arg_num < wanted)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_mark(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"to", TO, "RECORDER", 0,
         "A running `joulekit record`: its file, its process id, or its --pid", 0},
        {0}};
    arguments given = {0};
    const command_syntax syntax = {"begin|end|frame NAME\nwork UNIT N",
                                   "Mark a region, a frame or some work from a shell script."
                                   "\vWithout --to, the mark goes to the `joulekit run` that "
                                   "started the script, and does nothing if there is none.",
                                   options, .parse = parse};
    parse_command(&syntax, argc, argv, &given);
    jk_error *error = NULL;
    jk_status status = jk_mark(given.to, given.type, given.name, given.amount, &error);
    return conclude(status, error);
}
