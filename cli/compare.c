#include "cli.h"

typedef struct arguments {
    text_list paths;
    reference_choice reference;
    input_choice input;
    analysis_choice analysis;
    jk_report_format format;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    void *inputs[] = {&given->reference, &given->input, &given->analysis, &given->analysis,
                      &given->format};
    for (size_t i = 0; key == ARGP_KEY_INIT && i < LENGTH(inputs); i++)
        state->child_inputs[i] = inputs[i];
    if (key == ARGP_KEY_ARG)
        add_text(state, &given->paths, text);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a FILE, and its ground truth with --reference METER");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_compare(int argc, char **argv)
{
    const struct argp argp = {
        NULL, parse, "FILE... --reference METER\nFILE... [--rig RIG.json]",
        "Give each sensor's deviation from ground truth: in all, by region and by frame."
        "\vWith no reference, the rig names it: the one that is given, or that FILE was recorded "
        "with.",
        .children = (const struct argp_child[]){{&reference_argp, 0, "The reference:", 1},
                                                {&input_argp, 0, "Reading logs:", 2},
                                                {&analysis_argp, 0, "Analysis:", 3},
                                                {&window_argp, 0, NULL, 3},
                                                {&format_argp, 0, "Result:", 4},
                                                {0}}};
    arguments given = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_trace *trace = NULL;
    jk_comparison *comparison = NULL;
    jk_error *error = NULL;
    jk_status status = read_inputs(given.paths.items, &given.input, &trace, &error);
    if (status == JK_OK)
        status = read_reference(&given.reference, &given.input, &error);
    if (status == JK_OK)
        status = jk_compare(trace, &given.analysis.options, &given.reference.options, &comparison,
                            &error);
    if (status == JK_OK)
        status = jk_comparison_write(comparison, given.format, stdout, &error);
    jk_comparison_free(comparison);
    jk_trace_free(given.reference.trace);
    jk_trace_free(trace);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
