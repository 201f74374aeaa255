#include <fcntl.h>
#include <unistd.h>

#include "cli.h"

enum {
    FAIL_ABOVE = 0x200,
    PER,
    REGION,
    RUN,
    WARMUP,
    EXIT_ABOVE = 3,
    EXIT_UNSURE = 4,
    USUAL_REPEATS = 5
};

typedef struct arguments {
    const char *sides[2];
    bool runs;
    jk_diff_options diff;
    jk_run_options run;
    input_choice input;
    analysis_choice analysis;
    sensor_choice sensors;
    jk_report_format format;
} arguments;

static const struct argp_option options[] = {
    {"fail-above", FAIL_ABOVE, "PERCENT", 0,
     "Exit with 3 if B is surely more than this above A, such as 5%; with 4 if that cannot be told",
     0},
    {"per", PER, "UNIT", 0,
     "Compare per unit of this work, or per run; by default, per the first unit that both have", 0},
    {"region", REGION, "NAME", 0, "Compare only this region", 0},
    {"run", RUN, NULL, 0, "A and B are shell commands: run them in turns", 0},
    {"repeat", 'r', "N", 0, "With --run: how often each runs; by default 5", 0},
    {"warmup", WARMUP, "N", 0, "With --run: how often each runs first, uncounted", 0},
    {0},
};

static void check(struct argp_state *state, const arguments *given)
{
    if (!given->sides[1])
        argp_error(state, "name two recordings or logs, or with --run two commands");
    if (!given->runs && (given->run.repeats || given->run.warmups || given->sensors.any))
        argp_error(state,
                   "--repeat, --warmup and the options of sensors and recording go with --run");
    if (given->runs && (given->input.regions.count || given->input.pulses))
        argp_error(state, "--regions and --pulses go with files, not with --run");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    given->diff.guard |= key == FAIL_ABOVE;
    if (key == FAIL_ABOVE)
        given->diff.limit_pct = 100 * parse_quantity(state, "--fail-above", text, JK_QUANTITY_LOAD);
    else if (key == PER)
        given->diff.per = text;
    else if (key == REGION)
        given->diff.region = text;
    else if (key == RUN)
        given->runs = true;
    else if (key == 'r')
        given->run.repeats = parse_count(state, "--repeat", text, 1);
    else if (key == WARMUP)
        given->run.warmups = parse_count(state, "--warmup", text, 0);
    else if (key == ARGP_KEY_ARG && state->arg_num < 2)
        given->sides[state->arg_num] = text;
    else if (key == ARGP_KEY_END)
        check(state, given);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static jk_status run_both(arguments *given, jk_trace **trace, int *exit_status, jk_error **error)
{
    jk_run_options run = given->run;
    run.command = (const char *[]){"/bin/sh", "-c", given->sides[0], NULL};
    run.other_command = (const char *[]){"/bin/sh", "-c", given->sides[1], NULL};
    run.repeats = run.repeats ? run.repeats : USUAL_REPEATS;
    run.analysis = &given->analysis.options;
    run.on_progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    run.stop = stop_on_signals();
    /* Standard output is for the result, so the commands' goes to standard error. */
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    jk_status status = jk_run(&given->sensors.options, &run, trace, exit_status, error);
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        close(output);
    }
    return status;
}

/* `both` is the trace of --run, or NULL. */
static jk_status analyze_side(arguments *given, const jk_trace *both, size_t side,
                              jk_result **result, jk_error **error)
{
    jk_trace *own = NULL;
    jk_status status = both ? JK_OK : read_input(given->sides[side], &given->input, &own, error);
    given->analysis.options.command = both ? side + 1 : 0;
    if (status == JK_OK)
        status = jk_analyze(both ? both : own, &given->analysis.options, result, error);
    jk_trace_free(own);
    return status;
}

static int compare(arguments *given, const jk_trace *both)
{
    jk_result *results[2] = {NULL, NULL};
    jk_difference *difference = NULL;
    jk_error *error = NULL;
    jk_status status = JK_OK;
    for (size_t side = 0; status == JK_OK && side < 2; side++)
        status = analyze_side(given, both, side, &results[side], &error);
    if (status == JK_OK)
        status = jk_diff(results[0], results[1], &given->diff, &difference, &error);
    if (status == JK_OK)
        status = jk_difference_write(difference, given->format, stdout, &error);
    jk_verdict verdict = jk_difference_verdict(difference);
    jk_difference_free(difference);
    jk_result_free(results[0]);
    jk_result_free(results[1]);
    if (status != JK_OK)
        return fail(error, EXIT_FAILED);
    return verdict == JK_VERDICT_ABOVE    ? EXIT_ABOVE
           : verdict == JK_VERDICT_UNSURE ? EXIT_UNSURE
                                          : 0;
}

int command_diff(int argc, char **argv)
{
    arguments given = {.diff.size = sizeof given.diff,
                       .run = {.size = sizeof given.run, .adopt_orphans = true}};
    const command_syntax syntax = {
        "A B\n--run 'COMMAND A' 'COMMAND B'",
        "Tell whether B used more energy than A. They are two recordings or logs, or two commands.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Reading logs:", &input_argp, &given.input},
                                         {NULL, &offset_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {"With --run:", &sensor_argp, &given.sensors},
                                         {NULL, &sampling_argp, &given.sensors},
                                         {NULL, &recording_argp, &given.sensors},
                                         {NULL, &keep_argp, &given.sensors},
                                         {"Result:", &format_argp, &given.format},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    /* argp gives --rig to the first group that has it. */
    given.sensors.options.rig = given.input.rig;
    jk_trace *both = NULL;
    jk_error *error = NULL;
    int exit_status = 0;
    if (given.runs && run_both(&given, &both, &exit_status, &error) != JK_OK)
        return fail(error, EXIT_FAILED);
    if (exit_status != 0 || stopping_signal())
        fprintf(stderr, "joulekit: the runs did not finish: the last ended with status %d\n",
                exit_status);
    exit_status = exit_status != 0 || stopping_signal() ? EXIT_FAILED : compare(&given, both);
    jk_trace_free(both);
    return exit_status;
}
