#include "cli.h"

enum {
    CURVE = 0x200
};

typedef struct arguments {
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
    if (key == CURVE)
        given->result.curve = text;
    else if (key == ARGP_KEY_END)
        require_writable(state, given->result.curve, is_read(&given->input, given->result.curve),
                         given->result.files);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_analyze(int argc, char **argv)
{
    arguments given = {.result.stream = stdout};
    const command_syntax syntax = {
        "FILE...",
        "Give the energy in recordings, or in other tools' logs. Several files are one run, such "
        "as a job's ranks.",
        options, .parse = parse,
        .groups = (const option_group[]){{NULL, &files_argp, &given.input},
                                         {NULL, &file_argp, &given.result.files},
                                         {"Reading logs:", &input_argp, &given.input},
                                         {NULL, &offset_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {NULL, &each_argp, &given.analysis},
                                         {NULL, &window_argp, &given.analysis},
                                         {NULL, &footprint_argp, &given.analysis},
                                         {"Result:", &format_argp, &given.result.format},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_result *result = NULL;
    jk_error *error = NULL;
    jk_status status =
        analyze_inputs(given.input.paths, &given.input, &given.analysis, &result, &error);
    if (status == JK_OK)
        status = write_result(result, &given.result, &error);
    jk_result_free(result);
    return conclude(status, error);
}
