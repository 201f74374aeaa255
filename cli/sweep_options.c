#include <string.h>

#include "sweep.h"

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

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to vary; each is repeatable:", 1},
    {"parameter-list", 'L', "NAME VALUES", 0,
     "Put each value, as in 1,2,4, in place of {NAME} in the command", 0},
    {"clock", CLOCK, "TARGET=VALUES", 0,
     "Clocks, such as gpu=all, cpu=min,max or mem=800MHz,1600MHz", 0},
    {"cap", CAP, "TARGET=VALUES", 0, "Power limits, such as gpu=200W,250W", 0},
    {"fan", FAN, "VALUES", 0, "Fan speeds, such as 50%,100%", 0},
    {NULL, 0, NULL, 0, "The procedure:", 2},
    {"idle", IDLE, "TIME", 0, "Also measure the idle machine this long, at each setting", 0},
    {"prepare", PREPARE, "CMD", 0, "Run this shell command, unmeasured, before each point", 0},
    {"cleanup", CLEANUP, "CMD", 0, "Run this shell command once, at the end", 0},
    {"cool", COOL, "TEMPERATURE", 0,
     "Before each point, wait to cool to 45C, say, or to +3C above the start", 0},
    {"cool-timeout", COOL_TIMEOUT, "TIME", 0, "Wait to cool no longer than this; by default 5min",
     0},
    {"per-pass", PER_PASS, "N", 0, "The most --counters in one pass; by default, what fits", 0},
    {"seed", SEED, "N", 0, "For the shuffled order", 0},
    {"in-order", IN_ORDER, NULL, 0, "Do not shuffle the points", 0},
    {"dry-run", DRY_RUN, NULL, 0, "Show the points, and run and change nothing", 0},
    {"resume", RESUME, NULL, 0, "Go on with this sweep where it stopped", 0},
    {"progress-file", PROGRESS, "FILE", 0, "Keep finished points there, even after the end", 0},
    {"retry-failed", RETRY_FAILED, NULL, 0, "On resuming, measure failed points again", 0},
    {NULL, 0, NULL, 0, "The best point:", 4},
    {"best", BEST, "WHAT", 0, "The least energy (the default), edp or time", 0},
    {"per", PER, "UNIT", 0, "Compare per unit of this work", 0},
    {"region", REGION, "NAME", 0, "Compare only this region", 0},
    {"budget", BUDGET, "POWER", 0, "The fastest whose mean power is no more than this", 0},
    {"max-slowdown", MAX_SLOWDOWN, "PERCENT", 0,
     "The least energy that is no more than this slower than the fastest", 0},
    {NULL, 0, NULL, 0, "Files:", 5},
    {"output", 'o', "FILE", 0, "Also write .txt, .json, .csv, .parquet or .html; repeatable", 0},
    {"recordings", RECORDINGS, "FOLDER", 0, "Keep each point's recordings there", 0},
    {"table", TABLE, "FILE.csv", 0, "With --counters: write the training table for `model fit`", 0},
    {"idle-table", IDLE_TABLE, "FILE.csv", 0,
     "With --counters: write the idle points' table, for `model fit --idle`", 0},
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
    jk_sweep_options *sweep = &((sweep_choice *)state->input)->sweep;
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
        sweep->max_slowdown_pct =
            100 * parse_quantity(state, "--max-slowdown", text, JK_QUANTITY_LOAD);
        sweep->limit_slowdown = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_procedure(int key, char *text, struct argp_state *state)
{
    jk_sweep_options *sweep = &((sweep_choice *)state->input)->sweep;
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
        *(key == PROGRESS ? &sweep->progress_file : &sweep->recordings) = text;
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
    sweep_choice *given = state->input;
    switch (key) {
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

void parse_sweep(int argc, char **argv, sweep_choice *given)
{
    *given = (sweep_choice){.sweep = {.size = sizeof given->sweep,
                                      .run = &given->run.options,
                                      .parameters = given->parameters.items,
                                      .clocks = given->settings[0].items,
                                      .caps = given->settings[1].items,
                                      .fans = given->settings[2].items}};
    const command_syntax syntax = {
        "[--] COMMAND [ARGUMENT...]",
        "Measure a command at every combination of parameters, clocks, caps and fans, and find "
        "the best. Settings are put back afterwards."
        "\vA point that fails is recorded, and the sweep goes on. The exit status is 1 if none "
        "could be measured.",
        options,
        parse,
        (const option_group[]){{"At each point:", &run_argp, &given->run},
                               {"Sensors:", &sensor_argp, &given->sensors},
                               {"Recording:", &sampling_argp, &given->sensors},
                               {NULL, &recording_argp, &given->sensors},
                               {"Analysis:", &analysis_argp, &given->analysis},
                               {NULL, &each_argp, &given->analysis},
                               {NULL, &footprint_argp, &given->analysis},
                               {"Result:", &format_argp, &given->format},
                               {0}},
        .runs_program = true};
    parse_command(&syntax, argc, argv, given);
}
