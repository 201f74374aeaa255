#include <joulekit/nn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

enum verb {
    FIT,
    EVAL,
    PREDICT
};

enum {
    METHOD = 0x200,
    EXCLUDE,
    TEST,
    NETWORK,
    BATCH,
    SEQUENCE,
    STEPS,
    EXAMPLES,
    EPOCHS,
    ENCODING,
    DECIMAL
};

typedef struct arguments {
    enum verb verb;
    const char *const *files; /* then NULL */
    const char *output;
    text_list excluded;
    text_list tests;
    bool given_for[2]; /* an option for fitting; one for predicting */
    jk_nn_fit_options fit;
    jk_nn_predict_options predict;
    jk_read_options read;
    jk_report_format format;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "For fit: the model file. For predict: an .html page", 0},
    {"encoding", ENCODING, "NAME", 0, "The tables' encoding, if it is not UTF-8", 0},
    {"decimal", DECIMAL, ".|,", 0, "The decimal mark, where the numbers leave it open", 0},
    {NULL, 0, NULL, 0, "For fit and eval:", 1},
    {"method", METHOD, "METHOD", 0,
     "auto (the default), loaded, irene-plus, unstructured, irene or flops", 0},
    {"exclude", EXCLUDE, "NETWORK", 0, "Leave this network out altogether; repeatable", 0},
    {"test", TEST, "TABLE", 0, "Score the model on this table; repeat it for each file", 0},
    {NULL, 0, NULL, 0, "For predict:", 2},
    {"network", NETWORK, "NAME", 0, "Only the samples of this network", 0},
    {"batch", BATCH, "N", 0, "Only those of this batch size", 0},
    {"sequence", SEQUENCE, "N", 0, "Only those of this sequence length", 0},
    {"steps", STEPS, "N", 0, "Scale to a run of so many training steps or inferences", 0},
    {"examples", EXAMPLES, "N", 0, "Scale to a run over so many examples", 0},
    {"epochs", EPOCHS, "N", 0, "With --examples: how often each is seen; by default 1", 0},
    {0},
};

static void take_arguments(arguments *given, struct argp_state *state)
{
    static const char *const verbs[] = {"fit", "eval", "predict", NULL};
    given->verb = parse_choice(state, "the first argument", state->argv[state->next], verbs);
    given->files = (const char *const *)state->argv + state->next + 1;
    bool predicts = given->verb == PREDICT;
    if (state->argc - state->next < (predicts ? 3 : 2))
        argp_usage(state);
    if (given->given_for[!predicts])
        argp_error(state, "%s",
                   predicts ? "--method, --exclude and --test are for fit and eval"
                            : "options that pick or scale samples are for predict");
    if (given->output && given->verb == EVAL)
        argp_error(state, "eval writes no file; fit -o writes the model");
    if (given->output && predicts && !names_html(given->output))
        argp_error(state, "predict -o takes a name that ends in .html; for JSON, give --json");
}

static error_t parse_predicting(int key, const char *text, struct argp_state *state)
{
    jk_nn_predict_options *predict = &((arguments *)state->input)->predict;
    if (key == NETWORK)
        predict->network = text;
    else if (key == BATCH)
        predict->batch = parse_count(state, "--batch", text, 1);
    else if (key == SEQUENCE)
        predict->sequence = parse_count(state, "--sequence", text, 1);
    else if (key == STEPS)
        predict->steps = parse_positive(state, "--steps", text, JK_QUANTITY_COUNT);
    else if (key == EXAMPLES)
        predict->examples = parse_positive(state, "--examples", text, JK_QUANTITY_COUNT);
    else if (key == EPOCHS)
        predict->epochs = parse_positive(state, "--epochs", text, JK_QUANTITY_COUNT);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    given->given_for[0] |= key >= METHOD && key <= TEST;
    given->given_for[1] |= key >= NETWORK && key <= EPOCHS;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->format;
    else if (key == 'o')
        given->output = text;
    else if (key == ENCODING)
        given->read.encoding = text;
    else if (key == DECIMAL)
        given->read.decimal = text;
    else if (key == METHOD)
        given->fit.method = text;
    else if (key == EXCLUDE)
        add_text(state, &given->excluded, text);
    else if (key == TEST)
        add_text(state, &given->tests, text);
    else if (key == ARGP_KEY_ARGS)
        take_arguments(given, state);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return parse_predicting(key, text, state);
    return 0;
}

static jk_status fit(arguments *given, jk_error **error)
{
    jk_nn_table *table = NULL;
    jk_nn_table *test = NULL;
    jk_nn_model *model = NULL;
    jk_status status = jk_nn_table_read(given->files, &given->read, &table, error);
    if (status == JK_OK && given->tests.count)
        status = jk_nn_table_read(given->tests.items, &given->read, &test, error);
    given->fit.exclude = given->excluded.items;
    given->fit.test = test;
    if (status == JK_OK)
        status = jk_nn_fit(table, &given->fit, &model, error);
    if (status == JK_OK && given->output)
        status = jk_nn_model_save(model, given->output, error);
    if (status == JK_OK && given->verb == EVAL)
        status = jk_nn_model_write_errors(model, given->format, stdout, error);
    else if (status == JK_OK && !(given->output && strcmp(given->output, "-") == 0))
        status = jk_nn_model_write(model, given->format, stdout, error);
    jk_nn_model_free(model);
    jk_nn_table_free(test);
    jk_nn_table_free(table);
    return status;
}

static jk_status predict(const arguments *given, jk_error **error)
{
    jk_nn_model *model = NULL;
    jk_nn_table *profile = NULL;
    jk_nn_prediction *prediction = NULL;
    jk_status status = jk_nn_model_read(given->files[0], &model, error);
    if (status == JK_OK)
        status = jk_nn_table_read(given->files + 1, &given->read, &profile, error);
    if (status == JK_OK)
        status = jk_nn_predict(model, profile, &given->predict, &prediction, error);
    if (status == JK_OK && given->output)
        status = jk_nn_prediction_save_html(prediction, given->output, error);
    if (status == JK_OK)
        status = jk_nn_prediction_write(prediction, given->format, stdout, error);
    jk_nn_prediction_free(prediction);
    jk_nn_table_free(profile);
    jk_nn_model_free(model);
    return status;
}

int command_nn(int argc, char **argv)
{
    const struct argp argp = {
        options, parse, "fit TABLE... -o MODEL.json\neval TABLE...\npredict MODEL.json PROFILE...",
        "The energy of a neural network, layer by layer. `python -m joulekit.nn collect` makes a "
        "TABLE, and `python -m joulekit.nn profile` a PROFILE; IrEne's files serve as either.",
        .children = (const struct argp_child[]){{&format_argp, 0, "Result:", 3}, {0}}};
    arguments given = {.fit.size = sizeof given.fit,
                       .predict.size = sizeof given.predict,
                       .read.size = sizeof given.read};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    jk_error *error = NULL;
    jk_status status = given.verb == PREDICT ? predict(&given, &error) : fit(&given, &error);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
