#include "cli.h"

enum {
    CURVE = 0x200
};

typedef struct arguments {
    const char *const *paths;
    input_choice input;
    analysis_choice analysis;
    destination result;
} arguments;

static const struct argp_option options[] = {
    {"curve", CURVE, "FILE.csv", 0, "Write raw and corrected power over time", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &given->input;
        state->child_inputs[1] = state->child_inputs[2] = &given->analysis;
        state->child_inputs[3] = &given->result.format;
        state->child_inputs[4] = &given->input;
        return 0;
    case CURVE:
        given->result.curve = text;
        return 0;
    case ARGP_KEY_ARGS:
        given->paths = (const char *const *)state->argv + state->next;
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
    const struct argp argp = {options, parse, "FILE...",
                              "Give the energy in recordings, or in other tools' logs. Several "
                              "files are one run, such as a job's ranks.",
                              .children =
                                  (const struct argp_child[]){{&input_argp, 0, "Reading logs:", 1},
                                                              {&analysis_argp, 0, "Analysis:", 2},
                                                              {&window_argp, 0, NULL, 2},
                                                              {&format_argp, 0, "Result:", 3},
                                                              {&offset_argp, 0, NULL, 1},
                                                              {0}}};
    arguments given = {.result.stream = stdout};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_result *result = NULL;
    jk_error *error = NULL;
    jk_status status = analyze_inputs(given.paths, &given.input, &given.analysis, &result, &error);
    if (status == JK_OK)
        status = write_outputs(result, &given.result, &error);
    jk_result_free(result);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
