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
    {"output", 'o', "OUT", 0,
     "Write the rows as CSV; as JSON if OUT ends with .json, or a report if with .html; repeatable",
     0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &given->table;
        state->child_inputs[1] = &given->output;
    } else if (key == ADAPT) {
        given->options.adapt = true;
    } else if (key == 'o') {
        add_text(state, &given->output.paths, text);
    } else if (key == ARGP_KEY_ARG && state->arg_num < 2) {
        given->paths[state->arg_num] = add_input(state, &given->output, text);
    } else if (key == ARGP_KEY_END && !given->paths[1]) {
        argp_usage(state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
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
    const struct argp argp = {
        options, parse, "MODEL.json TABLE",
        "Give the power in each row of a table, and the error if the table has measured power.",
        .children = (const struct argp_child[]){{&table_reading_argp, 0, "Reading the table:", 1},
                                                {&model_output_argp, 0, "Result:", 2},
                                                {0}}};
    arguments given = {.options = {sizeof given.options, .read = &given.table.read}};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_model *model = NULL;
    jk_error *error = NULL;
    jk_status status = jk_model_read(given.paths[0], &model, &error);
    if (status == JK_OK)
        status = jk_model_predict(model, given.paths[1], &given.options, &given.prediction, &error);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_prediction, &given, &error);
    jk_model_prediction_free(given.prediction);
    jk_model_free(model);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
