#include "cli.h"

enum {
    REGIONS = 0x200,
    FROM,
    TO
};

typedef struct arguments {
    const char *path;
    text_list regions;
    input_choice input;
    analysis_choice analysis;
    destination result;
} arguments;

static const struct argp_option options[] = {
    {"regions", REGIONS, "FILE", 0, "A table with name, start_s and end_s; repeatable", 0},
    {"from", FROM, "TIME", 0, "Leave out what came before, such as 1.5s or 10:30:00", 0},
    {"to", TO, "TIME", 0, "Leave out what came after", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &given->input;
        state->child_inputs[1] = &given->analysis;
        state->child_inputs[2] = &given->result.format;
        return 0;
    case REGIONS:
        add_text(state, &given->regions, text);
        return 0;
    case FROM:
        given->analysis.options.from = text;
        return 0;
    case TO:
        given->analysis.options.to = text;
        return 0;
    case ARGP_KEY_ARG:
        if (given->path)
            argp_error(state, "give one file at a time");
        given->path = text;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a recording or a log, or - for standard input");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_analyze(int argc, char **argv)
{
    const struct argp argp = {options, parse, "FILE",
                              "Give the energy in a recording, or in a log from nvidia-smi, "
                              "tegrastats or anything that writes CSV.",
                              .children =
                                  (const struct argp_child[]){{&input_argp, 0, "Reading logs:", 1},
                                                              {&analysis_argp, 0, "Analysis:", 2},
                                                              {&format_argp, 0, "Result:", 3},
                                                              {0}}};
    arguments given = {.result.stream = stdout};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = jk_trace_read(given.path, &given.input.options, &trace, &error);
    for (size_t i = 0; status == JK_OK && i < given.regions.count; i++)
        status = jk_trace_read_regions(trace, given.regions.items[i], &given.input.options, &error);
    if (status == JK_OK)
        status = report(trace, &given.analysis, &given.result, &error);
    jk_trace_free(trace);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
