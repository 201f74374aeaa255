#include <string.h>

#include "cli.h"

enum {
    METHOD = 0x200,
    EXCLUDE,
    TEST,
    NETWORK,
    BATCH,
    SEQUENCE,
    STEPS,
    EXAMPLES,
    EPOCHS
};

typedef struct arguments {
    int fewest_files;
    const char *const *files; /* then NULL */
    const char *output;
    text_list excluded;
    text_list tests;
    jk_nn_fit_options fit;
    jk_nn_predict_options predict;
    jk_read_options read;
    jk_report_format format;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == 'o')
        given->output = text;
    else if (key == ARGP_KEY_ARGS && state->argc - state->next >= given->fewest_files)
        given->files = (const char *const *)state->argv + state->next;
    else if (key == ARGP_KEY_ARGS || key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else if (key == ARGP_KEY_END && given->output &&
             (lists_file(given->files, given->output) ||
              lists_file(given->tests.items, given->output)))
        argp_error(state, "the output is one of the files that are read; choose another name");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static error_t parse_fitting(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == METHOD)
        given->fit.method = text;
    else if (key == EXCLUDE || key == TEST)
        add_text(state, key == TEST ? &given->tests : &given->excluded, text);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp fitting_argp = {
    (const struct argp_option[]){
        {"method", METHOD, "METHOD", 0,
         "auto (the default), loaded, irene-plus, unstructured, irene or flops", 0},
        {"exclude", EXCLUDE, "NETWORK", 0, "Leave this network out altogether; repeatable", 0},
        {"test", TEST, "TABLE", 0, "Score the model on this table; repeatable", 0},
        {0}},
    .parser = parse_fitting};

static error_t parse_predicting(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    jk_nn_predict_options *predict = &given->predict;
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
    else if (key == ARGP_KEY_END && given->output && !names_html(given->output))
        argp_error(state, "-o takes a name that ends in .html; for JSON, give --json");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp predicting_argp = {
    (const struct argp_option[]){
        {"network", NETWORK, "NAME", 0, "Only the samples of this network", 0},
        {"batch", BATCH, "N", 0, "Only the samples of this batch size", 0},
        {"sequence", SEQUENCE, "N", 0, "Only the samples of this sequence length", 0},
        {"steps", STEPS, "N", 0, "Scale to a run of so many training steps or inferences", 0},
        {"examples", EXAMPLES, "N", 0, "Scale to a run over so many examples", 0},
        {"epochs", EPOCHS, "N", 0, "With --examples: how often each is seen; by default 1", 0},
        {0}},
    .parser = parse_predicting};

static void parse_nn(command_syntax syntax, const struct argp *own, int argc, char **argv,
                     arguments *given)
{
    given->fit.size = sizeof given->fit;
    given->predict.size = sizeof given->predict;
    syntax.parse = parse;
    syntax.groups = (const option_group[]){{NULL, own, given},
                                           {"Reading tables:", &text_argp, &given->read},
                                           {"Result:", &format_argp, &given->format},
                                           {0}};
    parse_command(&syntax, argc, argv, given);
}

/* The caller frees the model. */
static jk_status fit(arguments *given, jk_nn_model **model, jk_error **error)
{
    jk_nn_table *table = NULL;
    jk_nn_table *test = NULL;
    jk_status status = jk_nn_table_read(given->files, &given->read, &table, error);
    if (status == JK_OK && given->tests.count)
        status = jk_nn_table_read(given->tests.items, &given->read, &test, error);
    given->fit.exclude = given->excluded.items;
    given->fit.test = test;
    if (status == JK_OK)
        status = jk_nn_fit(table, &given->fit, model, error);
    jk_nn_table_free(test);
    jk_nn_table_free(table);
    return status;
}

static int nn_fit(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "MODEL.json", 0, "The model to write", 0}, {0}};
    arguments given = {0};
    parse_nn(
        (command_syntax){"TABLE... -o MODEL.json",
                         "Fit a model of this machine to the measured energy of networks' nodes.",
                         .options = options},
        &fitting_argp, argc, argv, &given);
    jk_nn_model *model = NULL;
    jk_error *error = NULL;
    jk_status status = fit(&given, &model, &error);
    if (status == JK_OK && given.output)
        status = jk_nn_model_save(model, given.output, &error);
    if (status == JK_OK && !(given.output && strcmp(given.output, "-") == 0))
        status = jk_nn_model_write(model, given.format, stdout, &error);
    jk_nn_model_free(model);
    return conclude(status, error);
}

static int nn_eval(int argc, char **argv)
{
    arguments given = {0};
    parse_nn(
        (command_syntax){
            "TABLE...",
            .doc = "Give a method's errors with one network left out at a time, or on --test."},
        &fitting_argp, argc, argv, &given);
    jk_nn_model *model = NULL;
    jk_error *error = NULL;
    jk_status status = fit(&given, &model, &error);
    if (status == JK_OK)
        status = jk_nn_model_write_errors(model, given.format, stdout, &error);
    jk_nn_model_free(model);
    return conclude(status, error);
}

static int nn_predict(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "PAGE.html", 0, "Also write a page with a flame graph", 0}, {0}};
    arguments given = {.fewest_files = 2};
    parse_nn((command_syntax){"MODEL.json PROFILE...", "Give the energy of each node of a network.",
                              .options = options},
             &predicting_argp, argc, argv, &given);
    jk_nn_model *model = NULL;
    jk_nn_table *profile = NULL;
    jk_nn_prediction *prediction = NULL;
    jk_error *error = NULL;
    jk_status status = jk_nn_model_read(given.files[0], &model, &error);
    if (status == JK_OK)
        status = jk_nn_table_read(given.files + 1, &given.read, &profile, &error);
    if (status == JK_OK)
        status = jk_nn_predict(model, profile, &given.predict, &prediction, &error);
    if (status == JK_OK && given.output)
        status = jk_nn_prediction_save_html(prediction, given.output, &error);
    if (status == JK_OK)
        status = jk_nn_prediction_write(prediction, given.format, stdout, &error);
    jk_nn_prediction_free(prediction);
    jk_nn_table_free(profile);
    jk_nn_model_free(model);
    return conclude(status, error);
}

int command_nn(int argc, char **argv)
{
    static const command commands[] = {
        {"fit", nn_fit, "fit a model of this machine to a table of measured nodes", NULL},
        {"eval", nn_eval, "give a method's errors on networks that it has not seen", NULL},
        {"predict", nn_predict, "give the energy of each node of a profile", NULL},
        {0}};
    static const command_set set = {
        "joulekit nn", "Fit and use energy models of neural networks, layer by layer.", commands,
        "`python -m joulekit.nn collect` makes a table, and `python -m joulekit.nn profile` a "
        "profile.\nIrEne's files serve as either.\n"};
    return dispatch(&set, argc, argv);
}
