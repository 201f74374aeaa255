#include <joulekit/export.h>
#include <signal.h>

#include "cli.h"

enum {
    TABLE = 0x200,
    RESAMPLE,
    OUTPUT_FORMAT,
    FORCE,
    AS_ROOT
};

typedef struct arguments {
    const char *const *paths;
    const char *output;
    input_choice input;
    analysis_choice analysis;
    jk_export_options options;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "The file to write, or - for standard output", 0},
    {"output-format", OUTPUT_FORMAT, "FORMAT", 0,
     "parquet, csv, json or jk; by default, by OUT's ending", 0},
    {"table", TABLE, "TABLE", 0, "samples (the default) or regions", 0},
    {"resample", RESAMPLE, "TIME", 0, "Give the mean power over steps this long, such as 10ms", 0},
    {"force", FORCE, NULL, 0, "Overwrite a recording, or one of the files that are read", 0},
    {"as-root", AS_ROOT, NULL, 0, "Under sudo, let the file belong to root", 0},
    {0},
};

static bool lists_file(const char *const *paths, const char *path)
{
    for (; *paths; paths++)
        if (same_file(path, *paths))
            return true;
    return false;
}

static void check(struct argp_state *state, const arguments *given)
{
    if (!given->paths)
        argp_error(state, "name a recording or a log, or - for standard input");
    else if (!given->output)
        argp_error(state, "name the file to write, as in -o run.parquet");
    else if (!given->options.overwrite && (lists_file(given->paths, given->output) ||
                                           lists_file(given->input.regions.items, given->output)))
        argp_error(state, "the output is one of the files that are read; choose another name, or "
                          "give --force");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &given->input;
        state->child_inputs[2] = state->child_inputs[3] = &given->analysis;
        return 0;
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
    case FORCE:
        given->options.overwrite = true;
        return 0;
    case AS_ROOT:
        given->options.as_root = true;
        return 0;
    case ARGP_KEY_ARGS:
        given->paths = (const char *const *)state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        check(state, given);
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
    const struct argp argp = {
        options, parse, "FILE... -o OUT",
        "Write samples or regions for other tools. OUT ends with .parquet, .csv, .json (a timeline "
        "for Perfetto, Chrome and Tracy) or .jk.",
        .children = (const struct argp_child[]){{&input_argp, 0, "Reading logs:", 1},
                                                {&offset_argp, 0, NULL, 1},
                                                {&analysis_argp, 0, "Analysis:", 2},
                                                {&window_argp, 0, NULL, 2},
                                                {0}}};
    arguments given = {.options = {.size = sizeof given.options,
                                   .analysis = &given.analysis.options,
                                   .warn = show_warning}};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on the file's size gets a message */
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = read_inputs(given.paths, &given.input, &trace, &error);
    if (status == JK_OK)
        status = jk_export(trace, given.output, &given.options, &error);
    jk_trace_free(trace);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
