#include "model.h"

enum {
    COUNTERS = 0x200,
    VARIANCE
};

typedef struct arguments {
    const char *path;
    jk_model_cluster_options options;
    text_list counters;
    table_choice table;
    output_choice output;
    jk_model_clusters *clusters;
} arguments;

static const struct argp_option options[] = {
    {"clusters", 'k', "N", 0, "How many workloads to pick; by default 6", 0},
    {"counters", COUNTERS, "A,B", 0, "Compare workloads by these; by default, by all", 0},
    {"variance", VARIANCE, "PERCENT", 0,
     "Keep the principal components that hold this much; by default 95%", 0},
    {"output", 'o', "OUT", 0,
     "Write a split file for `model fit`; JSON if OUT ends with .json, or a report if with .html; "
     "repeatable",
     0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    void *inputs[] = {&given->table, &given->table, &given->output};
    for (size_t i = 0; key == ARGP_KEY_INIT && i < LENGTH(inputs); i++)
        state->child_inputs[i] = inputs[i];
    if (key == 'k')
        given->options.clusters = parse_count(state, "--clusters", text, 1);
    else if (key == COUNTERS)
        add_text(state, &given->counters, text);
    else if (key == VARIANCE)
        given->options.variance = parse_positive(state, "--variance", text, JK_QUANTITY_LOAD);
    else if (key == 'o')
        add_text(state, &given->output.paths, text);
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        given->path = add_input(state, &given->output, text);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static jk_status write_clusters(const void *subject, const char *path, FILE *stream,
                                jk_error **error)
{
    const arguments *given = subject;
    if (!path || ends_with(path, ".json"))
        return jk_model_clusters_write(given->clusters,
                                       path ? JK_REPORT_JSON : given->output.format, stream, error);
    return ends_with(path, ".html") ? jk_model_clusters_write_html(given->clusters, stream, error)
                                    : jk_model_clusters_write_split(given->clusters, stream, error);
}

int model_cluster(int argc, char **argv)
{
    const struct argp argp = {
        options, parse, "TABLE",
        "Group workloads by their counters, and pick one of each group to train on.",
        .children = (const struct argp_child[]){{&table_reading_argp, 0, "Reading the table:", 1},
                                                {&table_part_argp, 0, NULL, 1},
                                                {&model_output_argp, 0, "Result:", 2},
                                                {0}}};
    arguments given = {
        .options = {sizeof given.options, &given.table.options, .counters = given.counters.items}};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_error *error = NULL;
    jk_status status = jk_model_cluster(given.path, &given.options, &given.clusters, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_clusters, &given, &error);
    jk_model_clusters_free(given.clusters);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
