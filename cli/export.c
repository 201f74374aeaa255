#include <signal.h>

#include "cli.h"

enum {
    TABLE = 0x200,
    RESAMPLE,
    OUTPUT_FORMAT
};

typedef struct arguments {
    const char *output;
    file_choice files;
    input_choice input;
    analysis_choice analysis;
    jk_export_options options;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "The file to write, or - for standard output", 0},
    {"output-format", OUTPUT_FORMAT, "FORMAT", 0,
     "parquet, csv, json or jk; by default, by OUT's ending", 0},
    {"table", TABLE, "KIND", 0, "What the rows are: samples (the default) or regions", 0},
    {"resample", RESAMPLE, "TIME", 0, "Give the mean power over steps this long, such as 10ms", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case 'o':
        given->output = text;
        return 0;
    case OUTPUT_FORMAT:
        given->options.format =
            (jk_export_format)(JK_EXPORT_PARQUET +
                               parse_choice(
                                   state, "--output-format", text,
                                   (const char *[]){"parquet", "csv", "json", "jk", NULL}));
        return 0;
    case TABLE:
        given->options.table = (jk_export_table)parse_choice(
            state, "--table", text, (const char *[]){"samples", "regions", NULL});
        return 0;
    case RESAMPLE:
        given->options.resample_s = parse_positive(state, "--resample", text, JK_QUANTITY_TIME);
        return 0;
    case ARGP_KEY_END:
        if (!given->output)
            argp_error(state, "name the file to write, as in -o run.parquet");
        require_writable(state, given->output, is_read(&given->input, given->output), given->files);
        given->options.overwrite = given->files.overwrite;
        given->options.as_root = given->files.as_root;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void show_warning(const char *warning, void *context)
{
    (void)context;
    fprintf(stderr, "joulekit: warning: %s\n", warning);
}

int command_export(int argc, char **argv)
{
    arguments given = {.options = {.size = sizeof given.options,
                                   .analysis = &given.analysis.options,
                                   .on_warning = show_warning}};
    const command_syntax syntax = {
        "FILE... -o OUT",
        "Write samples or regions for other tools. OUT ends with .parquet, .csv, .json (a timeline "
        "for Perfetto, Chrome and Tracy) or .jk.",
        options, .parse = parse,
        .groups = (const option_group[]){{NULL, &files_argp, &given.input},
                                         {NULL, &file_argp, &given.files},
                                         {"Reading logs:", &input_argp, &given.input},
                                         {NULL, &offset_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {NULL, &each_argp, &given.analysis},
                                         {NULL, &window_argp, &given.analysis},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on the file's size gets a message */
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = read_inputs(given.input.paths, &given.input, &trace, &error);
    if (status == JK_OK)
        status = jk_export(trace, given.output, &given.options, &error);
    jk_trace_free(trace);
    return conclude(status, error);
}
