#include "model.h"

#include <string.h>
#include <strings.h>

enum {
    COLUMN = 0x300,
    ENCODING,
    DECIMAL,
    COUNTS,
    WORKLOADS,
    FREQUENCIES,
    EXCLUDE,
    FORCE,
    AS_ROOT
};

static error_t parse_table(int key, char *text, struct argp_state *state)
{
    table_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        choice->read = (jk_read_options){sizeof choice->read, .columns = choice->columns.items};
        choice->options = (jk_model_table_options){
            sizeof choice->options, &choice->read, .workloads = choice->workloads.items,
            .frequencies = choice->frequencies.items, .exclude = choice->exclude.items};
        return 0;
    case ENCODING:
        choice->read.encoding = text;
        return 0;
    case DECIMAL:
        choice->read.decimal = text;
        return 0;
    case COUNTS:
        choice->options.counts = (jk_counts)parse_choice(
            state, "--counts", text, (const char *[]){"per-second", "per-cycle", "per-row", NULL});
        return 0;
    case COLUMN:
        add_text(state, &choice->columns, text);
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

const struct argp table_reading_argp = {
    (const struct argp_option[]){
        {"column", COLUMN, "ROLE=NAME[:UNIT]", 0,
         "What a column holds, by name or number: power=7:mW, workload=app, voltage=none", 0},
        {"encoding", ENCODING, "NAME", 0, "The text's encoding, if it is not UTF-8", 0},
        {"decimal", DECIMAL, ".|,", 0, "The decimal mark, where the numbers leave it open", 0},
        {0}},
    .parser = parse_table};

const struct argp table_part_argp = {
    (const struct argp_option[]){
        {"counts", COUNTS, "KIND", 0, "Counters are per-second (the default), per-cycle or per-row",
         0},
        {"workloads", WORKLOADS, "A,B", 0, "Use only these workloads' rows", 0},
        {"frequencies", FREQUENCIES, "A,B", 0, "Use only rows at these, such as 76MHz,384MHz", 0},
        {"exclude", EXCLUDE, "A,B", 0, "Columns that are no counters", 0},
        {0}},
    .parser = parse_table};

const char *add_input(struct argp_state *state, output_choice *output, const char *path)
{
    add_text(state, &output->inputs, path);
    return path;
}

/* Before the work, which may take a while. */
static void check_outputs(struct argp_state *state, const output_choice *output)
{
    static jk_error *error; /* argp_failure does not return */
    for (const char *const *path = output->paths.items; *path; path++) {
        for (const char *const *input = output->inputs.items; *input; input++)
            if (!output->overwrite && same_file(*path, *input))
                argp_error(state, "an output is one of the files that are read; choose another "
                                  "name, or give --force");
        if (strcmp(*path, "-") != 0 && jk_report_check(*path, output->overwrite, &error) != JK_OK)
            argp_failure(state, EXIT_FAILED, 0, "%s", jk_error_message(error));
    }
}

static error_t parse_output(int key, char *text, struct argp_state *state)
{
    output_choice *output = state->input;
    (void)text;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &output->format;
    else if (key == FORCE)
        output->overwrite = true;
    else if (key == AS_ROOT)
        output->as_root = true;
    else if (key == ARGP_KEY_END)
        check_outputs(state, output);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp model_output_argp = {
    (const struct argp_option[]){
        {"force", FORCE, NULL, 0, "Overwrite a recording, or one of the files that are read", 0},
        {"as-root", AS_ROOT, NULL, 0, "Under sudo, let the files belong to root", 0},
        {0}},
    parse_output, .children = (const struct argp_child[]){{&format_argp, 0, NULL, 0}, {0}}};

jk_status write_model_outputs(const output_choice *output, output_writer *write,
                              const void *subject, jk_error **error)
{
    jk_status status = JK_OK;
    bool printed = false;
    for (const char *const *path = output->paths.items; *path; path++) {
        jk_draft *draft = NULL;
        jk_status own = jk_draft_open(*path, output->overwrite, output->as_root, &draft, error);
        if (own == JK_OK)
            own =
                jk_draft_close(draft, write(subject, *path, jk_draft_stream(draft), error), error);
        status = status == JK_OK ? own : status;
        printed |= strcmp(*path, "-") == 0;
    }
    /* The result is not lost with a file that could not be written. */
    jk_status own = printed ? JK_OK : write(subject, NULL, stdout, error);
    return status == JK_OK ? own : status;
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *job;
} verbs[] = {
    {"table", model_table, "make a table of counters and power from recordings and profiles"},
    {"fit", model_fit, "fit a model to a table of counters and power, and say how good it is"},
    {"predict", model_predict, "give the power in each row of a table"},
    {"cluster", model_cluster, "pick unlike workloads to train on"},
    {"export", model_export, "write a model as a C header"},
};

int command_model(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < LENGTH(verbs); i++) {
        static char title[32];
        if (strcmp(argv[1], verbs[i].name) != 0)
            continue;
        snprintf(title, sizeof title, "joulekit model %s", verbs[i].name);
        argv[1] = title; /* argp takes the name for its messages from there */
        return verbs[i].run(argc - 1, argv + 1);
    }
    bool help = argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    FILE *stream = help ? stdout : stderr;
    fputs("Usage: joulekit model VERB [OPTION...]\nPower models from performance counters.\n\n",
          stream);
    for (size_t i = 0; i < LENGTH(verbs); i++)
        fprintf(stream, "  %-8s %s\n", verbs[i].name, verbs[i].job);
    fputs("\n`joulekit model VERB --help` gives a verb's options.\n", stream);
    return help ? 0 : EXIT_USAGE;
}
