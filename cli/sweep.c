#include <joulekit/sweep.h>
#include <string.h>
#include <unistd.h>

#include "run.h"

enum {
    CLOCK = 0x300,
    CAP,
    FAN,
    IDLE,
    PREPARE,
    CLEANUP,
    COOL,
    COOL_TIMEOUT,
    SEED,
    IN_ORDER,
    DRY_RUN,
    RESUME,
    PROGRESS,
    RETRY_FAILED,
    RECORDINGS,
    PER_PASS,
    TABLE,
    IDLE_TABLE,
    BEST,
    PER,
    REGION,
    BUDGET,
    MAX_SLOWDOWN,
    SUMMARY
};

typedef struct arguments {
    jk_sweep_options sweep;
    run_choice run;
    sensor_choice sensors;
    analysis_choice analysis;
    jk_report_format format;
    text_list parameters;
    text_list settings[3]; /* clocks, caps and fans */
    text_list outputs;
    const char *summary;
    const char *tables[2]; /* for training: all of it, and the idle part */
    bool dry_run;
    bool quiet;
} arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to vary; each is repeatable:", 1},
    {"parameter-list", 'L', "NAME VALUES", 0,
     "Put each value, as in 1,2,4, in place of {NAME} in the command", 0},
    {"clock", CLOCK, "TARGET=VALUES", 0, "Such as gpu=all, cpu=min,max or mem=800MHz,1600MHz", 0},
    {"cap", CAP, "TARGET=VALUES", 0, "Power limits, such as gpu=200W,250W", 0},
    {"fan", FAN, "VALUES", 0, "Such as 50%,100%", 0},
    {NULL, 0, NULL, 0, "The procedure:", 2},
    {"idle", IDLE, "TIME", 0, "Also measure the idle machine this long, at each setting", 0},
    {"prepare", PREPARE, "CMD", 0, "Run this shell command, unmeasured, before each point", 0},
    {"cleanup", CLEANUP, "CMD", 0, "Run this one at the end", 0},
    {"cool", COOL, "TEMPERATURE", 0,
     "Before each point, wait to cool to 45C, say, or to +3C above the start", 0},
    {"cool-timeout", COOL_TIMEOUT, "TIME", 0, "Wait no longer than this; by default 5min", 0},
    {"per-pass", PER_PASS, "N", 0, "The most --counters in one pass; by default, what fits", 0},
    {"seed", SEED, "N", 0, "For the shuffled order", 0},
    {"in-order", IN_ORDER, NULL, 0, "Do not shuffle", 0},
    {"dry-run", DRY_RUN, NULL, 0, "Show the points, and run and change nothing", 0},
    {"resume", RESUME, NULL, 0, "Go on with this sweep where it stopped", 0},
    {"progress", PROGRESS, "FILE", 0, "Keep finished points there, even after the end", 0},
    {"retry-failed", RETRY_FAILED, NULL, 0, "On resuming, measure failed points again", 0},
    {NULL, 0, NULL, 0, "The best point:", 4},
    {"best", BEST, "WHAT", 0, "The least energy (the default), edp or time", 0},
    {"per", PER, "UNIT", 0, "Compare per unit of work", 0},
    {"region", REGION, "NAME", 0, "Compare this region", 0},
    {"budget", BUDGET, "POWER", 0, "The fastest whose mean power is no more than this", 0},
    {"max-slowdown", MAX_SLOWDOWN, "PERCENT", 0,
     "The least energy that is no more than this slower than the fastest", 0},
    {NULL, 0, NULL, 0, "Files:", 5},
    {"output", 'o', "FILE", 0, "Also write .txt, .json, .csv, .parquet or .html; repeatable", 0},
    {"recordings", RECORDINGS, "FOLDER", 0, "Keep each point's recordings there", 0},
    {"table", TABLE, "FILE.csv", 0, "With --counters: write the training table for `model fit`", 0},
    {"idle-table", IDLE_TABLE, "FILE.csv", 0,
     "The same of the idle points alone, for `model fit --idle`", 0},
    {"summary", SUMMARY, "FILE", 0, "Write the result there, not to standard error", 0},
    {"quiet", 'q', NULL, 0, "Show no progress", 0},
    {0},
};

/* "-L n 1,2" is two arguments, which become one as "n=1,2". They last as long as the program. */
static const char *join_parameter(struct argp_state *state, char *name)
{
    static char *joined[LENGTH(((text_list *)NULL)->items)];
    static size_t count;
    if (strchr(name, '='))
        return name;
    if (state->next == state->argc || strcmp(state->argv[state->next], "--") == 0)
        argp_error(state, "-L takes a name and its values, as in: -L n 1,2,4");
    else if (asprintf(&joined[count], "%s=%s", name, state->argv[state->next++]) < 0)
        argp_failure(state, EXIT_FAILED, ENOMEM, "-L");
    return joined[count++];
}

static error_t parse_goal(int key, char *text, struct argp_state *state)
{
    jk_sweep_options *sweep = &((arguments *)state->input)->sweep;
    switch (key) {
    case BEST:
        sweep->objective =
            JK_OBJECTIVE_ENERGY +
            parse_choice(state, "--best", text, (const char *[]){"energy", "edp", "time", NULL});
        return 0;
    case PER:
    case REGION:
        *(key == PER ? &sweep->per : &sweep->region) = text;
        return 0;
    case BUDGET:
        sweep->budget_w = parse_positive(state, "--budget", text, JK_QUANTITY_POWER);
        return 0;
    case MAX_SLOWDOWN:
        sweep->max_slowdown = parse_quantity(state, "--max-slowdown", text, JK_QUANTITY_LOAD);
        sweep->limit_slowdown = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_procedure(int key, char *text, struct argp_state *state)
{
    jk_sweep_options *sweep = &((arguments *)state->input)->sweep;
    switch (key) {
    case IDLE:
        sweep->idle_s = parse_positive(state, "--idle", text, JK_QUANTITY_TIME);
        return 0;
    case PREPARE:
    case CLEANUP:
        *(key == PREPARE ? &sweep->prepare : &sweep->cleanup) = text;
        return 0;
    case COOL:
        sweep->cool = text;
        return 0;
    case COOL_TIMEOUT:
        sweep->cool_timeout_s = parse_positive(state, "--cool-timeout", text, JK_QUANTITY_TIME);
        return 0;
    case PER_PASS:
        sweep->per_pass = parse_count(state, "--per-pass", text, 1);
        return 0;
    case SEED:
        sweep->seed = parse_count(state, "--seed", text, 1);
        return 0;
    case PROGRESS:
    case RECORDINGS:
        *(key == PROGRESS ? &sweep->progress : &sweep->recordings) = text;
        return 0;
    case IN_ORDER:
    case RESUME:
    case RETRY_FAILED:
        sweep->in_order |= key == IN_ORDER;
        sweep->resume |= key == RESUME;
        sweep->retry_failed |= key == RETRY_FAILED;
        return 0;
    default:
        return parse_goal(key, text, state);
    }
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &given->run;
        state->child_inputs[1] = state->child_inputs[2] = &given->sensors;
        state->child_inputs[3] = &given->analysis;
        state->child_inputs[4] = &given->format;
        return 0;
    case 'L':
        add_text(state, &given->parameters, join_parameter(state, text));
        return 0;
    case CLOCK:
    case CAP:
    case FAN:
        add_text(state, &given->settings[key - CLOCK], text);
        return 0;
    case 'o':
        add_text(state, &given->outputs, text);
        return 0;
    case SUMMARY:
        given->summary = text;
        return 0;
    case TABLE:
    case IDLE_TABLE:
        given->tables[key - TABLE] = text;
        return 0;
    case ARGP_KEY_END:
        if ((given->tables[0] || given->tables[1]) && !given->sensors.counters.count)
            argp_error(state, "a training table needs --counters");
        if (given->tables[1] && given->sweep.idle_s == 0)
            argp_error(state, "--idle-table needs --idle");
        return 0;
    case DRY_RUN:
    case 'q':
        *(key == 'q' ? &given->quiet : &given->dry_run) = true;
        return 0;
    default:
        return parse_procedure(key, text, state);
    }
}

/* Whole lines, since the command writes to the same terminal in between. */
static void show_point(const jk_sweep_progress *progress, void *context)
{
    (void)context;
    char left[64] = "";
    double left_s = progress->left_s;
    if (left_s >= 5400)
        snprintf(left, sizeof left, " (about %.1f h left)", left_s / 3600);
    else if (left_s >= 0)
        snprintf(left, sizeof left, " (about %.0f %s left)",
                 left_s < 90 ? left_s + 0.5 : left_s / 60, left_s < 90 ? "s" : "min");
    if (strcmp(progress->stage, "start") == 0)
        fprintf(stderr, "joulekit: point %zu of %zu: %s%s\n", progress->done + 1, progress->count,
                progress->label, left);
    else if (strcmp(progress->stage, "note") == 0)
        fprintf(stderr, "joulekit: %s\n", progress->detail);
    else if (progress->detail)
        fprintf(stderr, "joulekit:   %s: %s\n", progress->stage, progress->detail);
}

/* Before the sweep, so that a mistyped name does not cost it. */
static jk_status check_outputs(const arguments *given, jk_error **error)
{
    bool overwrite = given->sensors.options.overwrite;
    jk_sweep_format format = JK_SWEEP_TEXT;
    const char *paths[] = {given->summary, given->tables[0], given->tables[1]};
    jk_status status = JK_OK;
    for (size_t i = 0; status == JK_OK && i < LENGTH(paths); i++)
        status = paths[i] ? jk_report_check(paths[i], overwrite, error) : JK_OK;
    for (const char *const *path = given->outputs.items; status == JK_OK && *path; path++) {
        status = jk_sweep_format_of(*path, &format, error);
        if (status == JK_OK)
            status = jk_report_check(*path, overwrite, error);
    }
    return status;
}

static bool save(const jk_sweep *sweep, const arguments *given, const char *path,
                 jk_sweep_format format, jk_error **error)
{
    jk_draft *draft = NULL;
    jk_status status = jk_draft_open(path, given->sensors.options.overwrite,
                                     given->sensors.options.as_root, &draft, error);
    if (status == JK_OK)
        status = jk_sweep_write(sweep, format, jk_draft_stream(draft), error);
    return jk_draft_close(draft, status, error) == JK_OK;
}

static bool save_tables(jk_sweep *sweep, const arguments *given, jk_error **error)
{
    bool written = true;
    for (size_t i = 0; i < LENGTH(given->tables); i++) {
        jk_draft *draft = NULL;
        jk_status status = given->tables[i]
                               ? jk_draft_open(given->tables[i], given->sensors.options.overwrite,
                                               given->sensors.options.as_root, &draft, error)
                               : JK_OK;
        if (draft)
            status = jk_sweep_write_training(sweep, i == 1, jk_draft_stream(draft), error);
        written &= jk_draft_close(draft, status, error) == JK_OK;
    }
    return written;
}

/* One that fails costs none of the others. A dry run replaces no earlier result. */
static bool write_all(const jk_sweep *sweep, const arguments *given, jk_error **error)
{
    jk_sweep_format format = (jk_sweep_format)given->format;
    bool written = given->summary && save(sweep, given, given->summary, format, error);
    if (!written) {
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        written = jk_sweep_write(sweep, format, stderr, error) == JK_OK && !given->summary;
    }
    for (const char *const *path = given->outputs.items; *path && !given->dry_run; path++)
        written &= jk_sweep_format_of(*path, &format, error) == JK_OK &&
                   save(sweep, given, *path, format, error);
    return written;
}

static size_t count_points(const jk_sweep *sweep, jk_point_status status)
{
    size_t count = 0;
    for (size_t i = 0; jk_sweep_get(sweep, i); i++)
        count += jk_sweep_get(sweep, i)->status == status;
    return count;
}

static int conduct(jk_sweep *sweep, const arguments *given, jk_error **error)
{
    if (given->dry_run)
        return write_all(sweep, given, error) ? 0 : EXIT_FAILED;
    if (given->sensors.counters.count && !given->tables[0] && !given->sweep.recordings &&
        given->sweep.on_progress)
        fputs("joulekit: with no --table FILE.csv, only the counters' means are kept, in JSON\n",
              stderr);
    size_t pending = count_points(sweep, JK_POINT_PENDING);
    bool ran = jk_sweep_run(sweep, error) == JK_OK;
    if (!ran && count_points(sweep, JK_POINT_PENDING) == pending)
        return EXIT_FAILED;
    bool measured = count_points(sweep, JK_POINT_MEASURED);
    /* After a signal, the tables could take longer than a shutdown allows. */
    bool written = !measured || (stopping_signal() && count_points(sweep, JK_POINT_PENDING)) ||
                   save_tables(sweep, given, error);
    if (measured || count_points(sweep, JK_POINT_FAILED))
        written &= write_all(sweep, given, error);
    if (written)
        jk_sweep_forget(sweep);
    if (stopping_signal())
        return 128 + stopping_signal();
    return ran && measured ? 0 : EXIT_FAILED;
}

int command_sweep(int argc, char **argv)
{
    /* Its first option is -o, which here names a table. */
    const struct argp recording = {recording_argp.options + 1, .parser = recording_argp.parser};
    const struct argp argp = {
        options, parse, "[--] COMMAND [ARGUMENT...]",
        "Measure a command at every combination of parameters, clocks, caps and fans, and find "
        "the best. Settings are put back afterwards."
        "\vA point that fails is recorded, and the sweep goes on. The exit status is 1 if none "
        "could be measured.",
        .children = (const struct argp_child[]){{&run_argp, 0, "At each point:", 6},
                                                {&sensor_argp, 0, "Sensors:", 7},
                                                {&recording, 0, "Recording:", 8},
                                                {&analysis_argp, 0, "Analysis:", 9},
                                                {&format_argp, 0, "Result:", 10},
                                                {0}}};
    arguments given = {.sweep = {.size = sizeof given.sweep,
                                 .run = &given.run.options,
                                 .parameters = given.parameters.items,
                                 .clocks = given.settings[0].items,
                                 .caps = given.settings[1].items,
                                 .fans = given.settings[2].items}};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &given);
    bool parsed_stderr = given.format == JK_REPORT_JSON && !given.summary && !isatty(STDERR_FILENO);
    given.sweep.on_progress = given.quiet || parsed_stderr ? NULL : show_point;
    given.run.options.analysis = &given.analysis.options;
    given.run.options.stop = stop_on_signals();
    outlive_user_signals();

    jk_error *error = NULL;
    jk_sweep *sweep = NULL;
    int exit_status = EXIT_FAILED;
    if (check_outputs(&given, &error) == JK_OK &&
        jk_sweep_open(&given.sensors.options, &given.sweep, &sweep, &error) == JK_OK)
        exit_status = conduct(sweep, &given, &error);
    jk_sweep_close(sweep);
    return error ? fail(error, exit_status ? exit_status : EXIT_FAILED) : exit_status;
}
