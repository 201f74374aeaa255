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
     "A split file for `model fit`, or the result as .json or .html; repeatable", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == 'k')
        given->options.clusters = parse_count(state, "--clusters", text, 1);
    else if (key == COUNTERS)
        add_text(state, &given->counters, text);
    else if (key == VARIANCE)
        given->options.variance = parse_positive(state, "--variance", text, JK_QUANTITY_LOAD);
    else
        return parse_paths(key, text, state, &given->output, &given->path, 1);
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
    arguments given = {
        .options = {sizeof given.options, &given.table.options, .counters = given.counters.items}};
    const command_syntax syntax = {
        "TABLE", "Group workloads by their counters, and pick one of each group to train on.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Reading the table:", &table_reading_argp, &given.table},
                                         {NULL, &table_part_argp, &given.table},
                                         {"Result:", &model_output_argp, &given.output},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_error *error = NULL;
    jk_status status = jk_model_cluster(given.path, &given.options, &given.clusters, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_clusters, &given, &error);
    jk_model_clusters_free(given.clusters);
    return conclude(status, error);
}
