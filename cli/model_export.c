#include "model.h"

enum {
    PREFIX = 0x200
};

typedef struct arguments {
    const char *path;
    const char *prefix;
    output_choice output;
    jk_model *model;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "OUT.h", 0, "The header to write; by default, to standard output", 0},
    {"prefix", PREFIX, "NAME", 0, "What its names begin with; by default power_model", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key != PREFIX)
        return parse_paths(key, text, state, &given->output, &given->path, 1);
    given->prefix = text;
    return 0;
}

static jk_status write_header(const void *subject, const char *path, FILE *stream, jk_error **error)
{
    const arguments *given = subject;
    return path ? jk_model_write_header(given->model, given->prefix, stream, error)
                : jk_model_write(given->model, given->output.format, stream, error);
}

int model_export(int argc, char **argv)
{
    arguments given = {0};
    const command_syntax syntax = {
        "MODEL.json", "Write a model as a C header that needs no library.", options, .parse = parse,
        .groups = (const option_group[]){{"Result:", &model_output_argp, &given.output}, {0}}};
    parse_command(&syntax, argc, argv, &given);
    if (given.output.paths.count == 0)
        given.output.paths = (text_list){{"-"}, 1};
    jk_error *error = NULL;
    jk_status status = jk_model_read(given.path, &given.model, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_header, &given, &error);
    jk_model_free(given.model);
    return conclude(status, error);
}
