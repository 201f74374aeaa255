#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

enum {
    POWER = 0x200,
    ROWS,
    WINDOW
};

typedef struct arguments {
    jk_training_options options;
    char **files;
    input_choice input;
    analysis_choice analysis;
    output_choice output;
    jk_training *training;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "TABLE.csv", 0, "The table to write; by default, to standard output", 0},
    {"power", POWER, "CHANNEL", 0, "The channel to learn; by default, the total", 0},
    {"rows", ROWS, "KIND", 0, "One row for each of the windows, runs or regions", 0},
    {"window", WINDOW, "TIME", 0, "A window's length; by default 250ms, or what the sensor needs",
     0},
    {0},
};

/* The FILE of NAME=FILE. Either may have an = of its own. */
static const char *path_of(const char *argument)
{
    for (const char *path = argument; path; path = strchr(path, '=') ? strchr(path, '=') + 1 : NULL)
        if (strcmp(path, "-") == 0 || access(path, F_OK) == 0)
            return path;
    return argument;
}

static void take_files(struct argp_state *state, arguments *given)
{
    given->files = state->argv + state->next;
    /* There may be more recordings than a list holds, and those are never overwritten anyway. */
    for (char **file = given->files; *file; file++)
        if (!ends_with(*file, ".jk"))
            add_input(state, &given->output, path_of(*file));
    state->next = state->argc;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == 'o' && ends_with(text, ".parquet")) {
        argp_error(state, "the table is CSV, which is what `model fit` reads");
    } else if (key == 'o') {
        add_text(state, &given->output.paths, text);
    } else if (key == POWER) {
        given->options.power = text;
    } else if (key == ROWS) {
        const char *const kinds[] = {"windows", "runs", "regions", NULL};
        given->options.rows = (jk_training_rows)(1 + parse_choice(state, "--rows", text, kinds));
    } else if (key == WINDOW) {
        given->options.window_s = parse_positive(state, "--window", text, JK_QUANTITY_TIME);
    } else if (key == ARGP_KEY_ARGS) {
        take_files(state, given);
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_usage(state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static jk_status add_file(jk_training *training, const char *argument, jk_error **error)
{
    const char *path = path_of(argument);
    char *workload = path > argument ? strndup(argument, (size_t)(path - argument - 1)) : NULL;
    jk_status status = jk_training_add_file(training, path, workload, error);
    free(workload);
    return status;
}

static jk_status write_table(const void *subject, const char *path, FILE *stream, jk_error **error)
{
    const arguments *given = subject;
    if (!path)
        return jk_training_write(given->training, given->output.format, stream, error);
    jk_status status = jk_training_write_csv(given->training, stream, error);
    return status == JK_OK && strcmp(path, "-") == 0
               ? jk_training_write(given->training, given->output.format, stderr, error)
               : status;
}

int model_table(int argc, char **argv)
{
    arguments given = {.options = {sizeof given.options, &given.analysis.options,
                                   &given.input.options, .prepare = prepare_trace,
                                   .context = &given.input}};
    const command_syntax syntax = {
        "[WORKLOAD=]FILE...",
        "Make a table for `model fit` from recordings with counters, and from the CSV of ncu or "
        "nvprof.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Reading logs:", &input_argp, &given.input},
                                         {NULL, &offset_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {NULL, &window_argp, &given.analysis},
                                         {"Result:", &model_output_argp, &given.output},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    if (given.output.paths.count == 0)
        given.output.paths = (text_list){{"-"}, 1};
    jk_error *error = NULL;
    jk_status status = jk_training_new(&given.options, &given.training, &error);
    for (char **file = given.files; status == JK_OK && *file; file++)
        status = add_file(given.training, *file, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_table, &given, &error);
    jk_training_free(given.training);
    return conclude(status, error);
}
