#include "cli.h"

typedef struct arguments {
    reference_choice reference;
    input_choice input;
    analysis_choice analysis;
    jk_report_format format;
} arguments;

int command_compare(int argc, char **argv)
{
    arguments given = {0};
    const command_syntax syntax = {
        "FILE... --reference METER\nFILE... [--rig RIG.json]",
        "Give each sensor's deviation from ground truth: in all, by region and by frame."
        "\vWith no reference, the rig names it: the one that is given, or that FILE was recorded "
        "with.",
        NULL, .parse = NULL,
        .groups = (const option_group[]){{NULL, &files_argp, &given.input},
                                         {"The reference:", &reference_argp, &given.reference},
                                         {"Reading logs:", &input_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {NULL, &each_argp, &given.analysis},
                                         {NULL, &window_argp, &given.analysis},
                                         {"Result:", &format_argp, &given.format},
                                         {0}}};
    parse_command(&syntax, argc, argv, NULL);
    jk_trace *trace = NULL;
    jk_comparison *comparison = NULL;
    jk_error *error = NULL;
    jk_status status = read_inputs(given.input.paths, &given.input, &trace, &error);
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
    return conclude(status, error);
}
