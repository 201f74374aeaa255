#include "model.h"

enum {
    ADAPT = 0x200
};

typedef struct arguments {
    const char *paths[2]; /* the model and the table */
    jk_model_predict_options options;
    table_choice table;
    output_choice output;
    jk_model_prediction *prediction;
} arguments;

static const struct argp_option options[] = {
    {"adapt", ADAPT, NULL, 0,
     "After predicting each row, learn from its measured power; afresh for each workload", 0},
    {"output", 'o', "OUT", 0, "The rows as CSV, or the result as .json or .html; repeatable", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key != ADAPT)
        return parse_paths(key, text, state, &given->output, given->paths, 2);
    given->options.adapt = true;
    return 0;
}

static jk_status write_prediction(const void *subject, const char *path, FILE *stream,
                                  jk_error **error)
{
    const arguments *given = subject;
    if (!path || ends_with(path, ".json"))
        return jk_model_prediction_write(
            given->prediction, path ? JK_REPORT_JSON : given->output.format, stream, error);
    return ends_with(path, ".html")
               ? jk_model_prediction_write_html(given->prediction, stream, error)
               : jk_model_prediction_write_csv(given->prediction, stream, error);
}

int model_predict(int argc, char **argv)
{
    arguments given = {.options = {sizeof given.options, .read = &given.table.read}};
    const command_syntax syntax = {
        "MODEL.json TABLE",
        "Give the power in each row of a table, and the error if the table has measured power.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Reading the table:", &table_reading_argp, &given.table},
                                         {"Result:", &model_output_argp, &given.output},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_model *model = NULL;
    jk_error *error = NULL;
    jk_status status = jk_model_read(given.paths[0], &model, &error);
    if (status == JK_OK)
        status = jk_model_predict(model, given.paths[1], &given.options, &given.prediction, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_prediction, &given, &error);
    jk_model_prediction_free(given.prediction);
    jk_model_free(model);
    return conclude(status, error);
}
