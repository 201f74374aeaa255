#include "model.h"

#include <string.h>

enum {
    COLUMN = 0x300,
    COUNTS,
    WORKLOADS,
    FREQUENCIES,
    EXCLUDE
};

static error_t parse_reading(int key, char *text, struct argp_state *state)
{
    table_choice *choice = state->input;
    if (key == ARGP_KEY_INIT) {
        choice->read.columns = choice->columns.items;
        state->child_inputs[0] = &choice->read;
    } else if (key == COLUMN) {
        add_text(state, &choice->columns, text);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp table_reading_argp = {
    (const struct argp_option[]){
        {"column", COLUMN, "ROLE=NAME[:UNIT]", 0,
         "What a column holds, by name or number: power=7:mW, workload=app, voltage=none", 0},
        {0}},
    parse_reading, .children = (const struct argp_child[]){{.argp = &text_argp}, {0}}};

static error_t parse_part(int key, char *text, struct argp_state *state)
{
    table_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        choice->options = (jk_model_table_options){
            sizeof choice->options, &choice->read, .workloads = choice->workloads.items,
            .frequencies = choice->frequencies.items, .exclude = choice->exclude.items};
        return 0;
    case COUNTS:
        choice->options.counts = (jk_counts)parse_choice(
            state, "--counts", text, (const char *[]){"per-second", "per-cycle", "per-row", NULL});
        return 0;
    case WORKLOADS:
        add_text(state, &choice->workloads, text);
        return 0;
    case FREQUENCIES:
        add_text(state, &choice->frequencies, text);
        return 0;
    case EXCLUDE:
        add_text(state, &choice->exclude, text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp table_part_argp = {
    (const struct argp_option[]){
        {"counts", COUNTS, "KIND", 0, "Counters are per-second (the default), per-cycle or per-row",
         0},
        {"workloads", WORKLOADS, "A,B", 0, "Use only these workloads' rows", 0},
        {"frequencies", FREQUENCIES, "A,B", 0, "Use only rows at these, such as 76MHz,384MHz", 0},
        {"exclude", EXCLUDE, "A,B", 0, "Columns that are no counters", 0},
        {0}},
    .parser = parse_part};

const char *add_input(struct argp_state *state, output_choice *output, const char *path)
{
    add_text(state, &output->inputs, path);
    return path;
}

error_t parse_paths(int key, char *text, struct argp_state *state, output_choice *output,
                    const char **paths, unsigned count)
{
    if (key == 'o')
        add_text(state, &output->paths, text);
    else if (key == ARGP_KEY_ARG && state->arg_num < count)
        paths[state->arg_num] = add_input(state, output, text);
    else if (key == ARGP_KEY_END && !paths[count - 1])
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static error_t parse_output(int key, char *text, struct argp_state *state)
{
    output_choice *output = state->input;
    (void)text;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &output->format;
        state->child_inputs[1] = &output->files;
    }
    for (const char *const *path = output->paths.items; key == ARGP_KEY_END && *path; path++)
        require_writable(state, *path, lists_file(output->inputs.items, *path), output->files);
    return key == ARGP_KEY_INIT || key == ARGP_KEY_END ? 0 : ARGP_ERR_UNKNOWN;
}

const struct argp model_output_argp = {
    .parser = parse_output,
    .children = (const struct argp_child[]){{.argp = &format_argp}, {.argp = &file_argp}, {0}}};

jk_status write_model_outputs(const output_choice *output, file_writer *write, const void *subject,
                              jk_error **error)
{
    jk_status status = JK_OK;
    bool printed = false;
    for (const char *const *path = output->paths.items; *path; path++) {
        jk_status own = write_file(*path, output->files, write, subject, error);
        status = status == JK_OK ? own : status;
        printed |= strcmp(*path, "-") == 0;
    }
    /* The result is not lost with a file that could not be written. */
    jk_status own = printed ? JK_OK : write(subject, NULL, stdout, error);
    return status == JK_OK ? own : status;
}

int command_model(int argc, char **argv)
{
    static const command commands[] = {
        {"table", model_table, "make a table of counters and power from recordings", NULL},
        {"fit", model_fit, "fit a model to counters and power, and say how good it is", NULL},
        {"predict", model_predict, "give the power in each row of a table", NULL},
        {"cluster", model_cluster, "pick unlike workloads to train on", NULL},
        {"export", model_export, "write a model as a C header", NULL},
        {0}};
    static const command_set set = {
        "joulekit model", "Fit and use power models from performance counters.", commands, NULL};
    return dispatch(&set, argc, argv);
}
