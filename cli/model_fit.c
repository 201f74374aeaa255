#include <ctype.h>
#include <time.h>
#include <unistd.h>

#include "model.h"

enum {
    SPLIT = 0x200,
    TEST,
    VOLTAGE_TABLE,
    KIND,
    FORM,
    TEMPERATURE,
    COMPARE,
    ANCHOR,
    STATIC,
    IDLE,
    COUNTERS,
    CANDIDATES,
    SELECT,
    MAX_COUNTERS,
    CRITERION,
    MIN_CORRELATION,
    MAX_CORRELATION,
    TOGETHER
};

typedef struct arguments {
    const char *path;
    jk_model_fit_options fit;
    text_list counters, candidates, idle;
    table_choice table;
    output_choice output;
    jk_model_fitting *fitting;
    time_t started;
    bool progress_shown;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0,
     "The model as JSON, a C header if OUT ends with .h, or a report if with .html; repeatable", 0},
    {NULL, 0, NULL, 0, "Data:", 1},
    {"split", SPLIT, "FILE", 0, "The workloads to train on and to test on, as two columns", 0},
    {"test", TEST, "TABLE", 0, "Test on a second table", 0},
    {"voltage-table", VOLTAGE_TABLE, "FILE", 0, "The voltage at each frequency", 0},
    {NULL, 0, NULL, 0, "Model:", 2},
    {"kind", KIND, "KIND", 0, "per-frequency, unified, physical or auto (the default)", 0},
    {"form", FORM, "FORM", 0, "SLR, MLR (the default), MLR+I, QMLR or QMLR+I", 0},
    {"temperature", TEMPERATURE, NULL, 0, "Add a term for temperature", 0},
    {"compare", COMPARE, NULL, 0, "Score every form, with temperature and without", 0},
    {"anchor", ANCHOR, "FREQUENCY", 0, "Unified: the frequency to fit at, such as 384MHz", 0},
    {"static", STATIC, "POWER", 0, "Unified: static power at the anchor's voltage, such as 0.21W",
     0},
    {"idle", IDLE, "FILE", 0,
     "Unified: idle power by frequency, to find static power from; repeatable", 0},
    {NULL, 0, NULL, 0, "Counters:", 3},
    {"counters", COUNTERS, "A,B", 0, "Use these counters, by name or number", 0},
    {"candidates", CANDIDATES, "A,B", 0, "Choose from these counters; by default, from all", 0},
    {"select", SELECT, "METHOD", 0, "forward (the default), backward, exhaustive or pearson", 0},
    {"max-counters", MAX_COUNTERS, "N", 0, "Choose up to so many; by default 4", 0},
    {"criterion", CRITERION, "WHAT", 0,
     "Choose by error (the default), deviation, max-correlation or mean-correlation", 0},
    {"min-correlation", MIN_CORRELATION, "R", 0, "Pearson: |r| with power must be above this", 0},
    {"max-correlation", MAX_CORRELATION, "R", 0,
     "Pearson: |r| between counters must be below this; by default 0.8", 0},
    {"together", TOGETHER, "FILE", 0, "A line for each set of counters that can be read at once",
     0},
    {0},
};

static jk_model_form parse_form(struct argp_state *state, char *text)
{
    static const char *const forms[] = {"SLR", "MLR", "MLR+I", "QMLR", "QMLR+I", NULL};
    for (char *at = text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return (jk_model_form)(JK_FORM_SLR + parse_choice(state, "--form", text, forms));
}

static error_t parse_selection(int key, char *text, struct argp_state *state)
{
    static const char *const searches[] = {"forward", "backward", "exhaustive", "pearson", NULL};
    static const char *const criteria[] = {"error", "deviation", "max-correlation",
                                           "mean-correlation", NULL};
    arguments *given = state->input;
    jk_model_fit_options *fit = &given->fit;
    if (key == COUNTERS)
        add_text(state, &given->counters, text);
    else if (key == CANDIDATES)
        add_text(state, &given->candidates, text);
    else if (key == SELECT)
        fit->search =
            (jk_model_search)(JK_SEARCH_FORWARD + parse_choice(state, "--select", text, searches));
    else if (key == MAX_COUNTERS)
        fit->max_counters = parse_count(state, "--max-counters", text, 1);
    else if (key == CRITERION)
        fit->criterion = (jk_model_criterion)parse_choice(state, "--criterion", text, criteria);
    else if (key == MIN_CORRELATION)
        fit->min_correlation = parse_quantity(state, "--min-correlation", text, JK_QUANTITY_COUNT);
    else if (key == MAX_CORRELATION)
        fit->max_correlation = parse_positive(state, "--max-correlation", text, JK_QUANTITY_COUNT);
    else if (key == TOGETHER)
        fit->together = add_input(state, &given->output, text);
    else
        return parse_paths(key, text, state, &given->output, &given->path, 1);
    return 0;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const kinds[] = {"auto", "per-frequency", "unified", "physical", NULL};
    arguments *given = state->input;
    jk_model_fit_options *fit = &given->fit;
    if (key == SPLIT)
        fit->split = add_input(state, &given->output, text);
    else if (key == TEST)
        fit->test = add_input(state, &given->output, text);
    else if (key == VOLTAGE_TABLE)
        fit->voltage_table = add_input(state, &given->output, text);
    else if (key == KIND)
        fit->kind = (jk_model_kind)parse_choice(state, "--kind", text, kinds);
    else if (key == FORM)
        fit->form = parse_form(state, text);
    else if (key == TEMPERATURE)
        fit->temperature = true;
    else if (key == COMPARE)
        fit->compare = true;
    else if (key == ANCHOR)
        fit->anchor_hz = parse_positive(state, "--anchor", text, JK_QUANTITY_FREQUENCY);
    else if (key == STATIC)
        fit->static_w = parse_positive(state, "--static", text, JK_QUANTITY_POWER);
    else if (key == IDLE)
        add_text(state, &given->idle, add_input(state, &given->output, text));
    else
        return parse_selection(key, text, state);
    return 0;
}

static void show_fits(size_t done, size_t fits, void *context)
{
    arguments *given = context;
    given->progress_shown |= time(NULL) > given->started + 1;
    if (given->progress_shown)
        fprintf(stderr, "\rjoulekit: fit %zu of %zu", done + 1, fits);
}

static jk_status write_fitting(const void *subject, const char *path, FILE *stream,
                               jk_error **error)
{
    const arguments *given = subject;
    const jk_model *model = jk_model_fitting_model(given->fitting);
    if (!path)
        return jk_model_fitting_write(given->fitting, given->output.format, stream, error);
    if (ends_with(path, ".html"))
        return jk_model_fitting_write_html(given->fitting, stream, error);
    return ends_with(path, ".h") ? jk_model_write_header(model, NULL, stream, error)
                                 : jk_model_write(model, JK_REPORT_JSON, stream, error);
}

int model_fit(int argc, char **argv)
{
    arguments given = {
        .fit = {sizeof given.fit, &given.table.options, .counters = given.counters.items,
                .candidates = given.candidates.items, .idle = given.idle.items,
                .on_progress = isatty(STDERR_FILENO) ? show_fits : NULL, .context = &given},
        .started = time(NULL)};
    const command_syntax syntax = {
        "TABLE", "Fit a model of power to a table of performance counters, and say how good it is.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Reading the table:", &table_reading_argp, &given.table},
                                         {NULL, &table_part_argp, &given.table},
                                         {"Result:", &model_output_argp, &given.output},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_error *error = NULL;
    jk_status status = jk_model_fit(given.path, &given.fit, &given.fitting, &error);
    if (given.progress_shown)
        fputs("\r\033[K", stderr);
    if (status == JK_OK)
        status = write_model_outputs(&given.output, write_fitting, &given, &error);
    jk_model_fitting_free(given.fitting);
    return conclude(status, error);
}
