#include "run.h"

enum {
    BUDGET = 0x400,
    CLOCK,
    MODEL
};

typedef struct arguments {
    jk_govern_options options;
    const char *model;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case BUDGET:
        given->options.budget_w = parse_positive(state, "--budget", text, JK_QUANTITY_POWER);
        return 0;
    case CLOCK:
        if (given->options.clock)
            argp_error(state, "it turns one --clock only");
        given->options.clock = text;
        return 0;
    case MODEL:
        given->model = text;
        return 0;
    case ARGP_KEY_END:
        if (given->options.budget_w == 0)
            argp_error(state, "give a budget, as in: joulekit govern --budget 6W -- ./app");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static jk_status govern(void *input, const jk_session_options *session, const jk_run_options *run,
                        jk_trace **trace, int *exit_status, jk_error **error)
{
    arguments *given = input;
    jk_model *model = NULL;
    jk_status status = given->model ? jk_model_read(given->model, &model, error) : JK_OK;
    given->options.model = model;
    if (status == JK_OK)
        status = jk_govern(session, run, &given->options, trace, exit_status, error);
    jk_model_free(model);
    return status;
}

int command_govern(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"budget", BUDGET, "POWER", 0, "Hold the total's mean power under this, such as 6W", 0},
        {"clock", CLOCK, "TARGET[=VALUES]", 0,
         "The clock to turn, and the values to use; by default gpu, or else cpu", 0},
        {"model", MODEL, "MODEL.json", 0,
         "From `joulekit model fit`: tells how power rises with the clock", 0},
        {0}};
    static const struct argp argp = {.options = options, .parser = parse};
    arguments given = {.options.size = sizeof given.options};
    const run_variant variant = {
        "Run a command at the highest clock that a power budget allows, and measure it.", &argp,
        &given, govern};
    return run_as(&variant, argc, argv);
}
