#include "run.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    WARMUP = 0x200,
    BASELINE,
    WORK,
    WORK_FROM,
    KERNELS,
    FRAMES,
    FENCE,
    SUMMARY,
    CURVE
};

typedef struct arguments {
    const run_variant *variant;
    run_choice run;
    sensor_choice sensors;
    analysis_choice analysis;
    destination result;
    bool quiet;
    char *own_paths[3]; /* the names of the files, with this rank's in them */
} arguments;

static const struct argp_option shared_options[] = {
    {"repeat", 'r', "N", 0, "Run it N times, and give the mean with its spread", 0},
    {"warmup", WARMUP, "N", 0, "Run it N times first, without counting those", 0},
    {"baseline", BASELINE, "TIME", 0, "Measure idle power first, and also give the energy above it",
     0},
    {"work", WORK, "UNIT=N", 0, "One run does this much work: gives joules per unit; repeatable",
     0},
    {"work-from", WORK_FROM, "UNIT=REGEX", 0,
     "Count work in the output: each match adds the number in its group, or 1; repeatable", 0},
    {"kernels", KERNELS, NULL, 0, "Give the energy of each CUDA kernel, copy and NVTX range", 0},
    {"frames", FRAMES, NULL, 0, "Make each GLX or EGL buffer swap a frame", 0},
    {"fence", FENCE, NULL, 0, "As --frames, but finish the GPU's work before each swap", 0},
    {0},
};

static error_t parse_run(int key, char *text, struct argp_state *state)
{
    run_choice *given = state->input;
    jk_run_options *run = &given->options;
    switch (key) {
    case ARGP_KEY_INIT:
        *run = (jk_run_options){.size = sizeof *run,
                                .work = given->work.items,
                                .work_from = given->work_from.items,
                                .adopt_orphans = true};
        return 0;
    case 'r':
        run->repeats = parse_count(state, "--repeat", text, 1);
        return 0;
    case WARMUP:
        run->warmups = parse_count(state, "--warmup", text, 0);
        return 0;
    case BASELINE:
        run->baseline_s = parse_positive(state, "--baseline", text, JK_QUANTITY_TIME);
        return 0;
    case WORK:
    case WORK_FROM:
        add_text(state, key == WORK ? &given->work : &given->work_from, text);
        return 0;
    case KERNELS:
    case FRAMES:
    case FENCE:
        run->kernels |= key == KERNELS;
        run->frames |= key == FRAMES;
        run->fence |= key == FENCE;
        return 0;
    case ARGP_KEY_ARG: /* the command's own options are not ours */
        run->command = (const char *const *)&state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a command to measure, as in: %s -- ./app", state->name);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp run_argp = {shared_options, .parser = parse_run};

static const struct argp_option options[] = {
    {"curve", CURVE, "FILE.csv", 0, "Write raw and corrected power over time", 0},
    {"summary", SUMMARY, "FILE", 0, "Write the result there, not to standard error", 0},
    {"quiet", 'q', NULL, 0, "Only record, as each rank of a large job should: give no result", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case SUMMARY:
    case CURVE:
        *(key == CURVE ? &given->result.curve : &given->result.path) = text;
        return 0;
    case 'q':
        given->quiet = true;
        return 0;
    case ARGP_KEY_END:
        if (given->quiet &&
            (!given->sensors.options.output || given->result.path || given->result.curve))
            argp_error(state, "--quiet needs -o FILE.jk, and goes with no --summary or --curve");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void show_failure(const jk_error *error, void *shown)
{
    print_error(error);
    fputs("  The command goes on, unmeasured.\n", stderr);
    *(bool *)shown = true;
}

static jk_status name_outputs(arguments *given, jk_error **error)
{
    const char **paths[] = {&given->sensors.options.output, &given->result.path,
                            &given->result.curve};
    jk_status status = JK_OK;
    for (size_t i = 0; status == JK_OK && i < LENGTH(paths); i++) {
        if (*paths[i])
            status =
                jk_rank_path(*paths[i], given->result.files.as_root, &given->own_paths[i], error);
        *paths[i] = given->own_paths[i];
    }
    return status;
}

static jk_status report(const jk_trace *trace, const arguments *given, jk_error **error)
{
    jk_result *result = NULL;
    jk_status status = jk_analyze(trace, &given->analysis.options, &result, error);
    if (status == JK_OK)
        status = write_result(result, &given->result, error);
    jk_result_free(result);
    return status;
}

static jk_status measure(arguments *given, int *exit_status, jk_error **error)
{
    jk_trace *trace = NULL;
    jk_status status = name_outputs(given, error);
    if (status == JK_OK)
        status = check_file(given->result.path, given->result.files, error);
    if (status == JK_OK)
        status = check_file(given->result.curve, given->result.files, error);
    if (status == JK_OK)
        status =
            given->variant->run(given->variant->input, &given->sensors.options, &given->run.options,
                                given->quiet ? NULL : &trace, exit_status, error);
    if (trace) {
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        jk_status reported = report(trace, given, error);
        status = status == JK_OK ? reported : status;
    }
    jk_trace_free(trace);
    return status;
}

static int exit_status_for(jk_error *error, bool shown)
{
    jk_status status = jk_error_status(error);
    if (shown) {
        jk_error_free(error);
        return EXIT_RUN_FAILED;
    }
    if (status == JK_ERROR_COMMAND_NOT_FOUND || status == JK_ERROR_COMMAND_NOT_RUNNABLE)
        return fail(error, status == JK_ERROR_COMMAND_NOT_FOUND ? 127 : 126);
    return fail(error, stopping_signal() ? 128 + stopping_signal() : EXIT_RUN_FAILED);
}

int run_as(const run_variant *variant, int argc, char **argv)
{
    char doc[512];
    snprintf(doc, sizeof doc,
             "%s\vThe exit status is the command's own, or 125 if joulekit fails. "
             "In file names, %%h is the host, %%r the rank, %%j the job and %%s its step.",
             variant->summary);
    arguments given = {.variant = variant, .result.stream = stderr};
    const command_syntax syntax = {
        "[--] COMMAND [ARGUMENT...]",
        doc,
        options,
        parse,
        (const option_group[]){{NULL, &run_argp, &given.run},
                               {NULL, variant->argp, variant->input},
                               {"Sensors:", &sensor_argp, &given.sensors},
                               {"Recording:", &sampling_argp, &given.sensors},
                               {NULL, &recording_argp, &given.sensors},
                               {NULL, &keep_argp, &given.sensors},
                               {"Analysis:", &analysis_argp, &given.analysis},
                               {NULL, &each_argp, &given.analysis},
                               {NULL, &footprint_argp, &given.analysis},
                               {"Result:", &format_argp, &given.result.format},
                               {0}},
        .runs_program = true};
    parse_command(&syntax, argc, argv, &given);
    bool failure_shown = false;
    given.sensors.options.on_failure = show_failure;
    given.sensors.options.context = &failure_shown;
    /* --force is for the old recording, and must not let a report replace the new one. */
    given.result.files.overwrite = given.sensors.options.overwrite && !given.sensors.options.output;
    given.result.files.as_root = given.sensors.options.as_root;
    given.run.options.analysis = &given.analysis.options;
    given.run.options.on_progress = isatty(STDERR_FILENO) && !given.quiet ? show_progress : NULL;
    given.run.options.stop = stop_on_signals();
    outlive_user_signals();

    jk_error *error = NULL;
    int exit_status = 0;
    jk_status status = measure(&given, &exit_status, &error);
    for (size_t i = 0; i < LENGTH(given.own_paths); i++)
        free(given.own_paths[i]);
    return status == JK_OK ? exit_status : exit_status_for(error, failure_shown);
}

static jk_status run(void *input, const jk_session_options *session,
                     const jk_run_options *run_options, jk_trace **trace, int *exit_status,
                     jk_error **error)
{
    (void)input;
    return jk_run(session, run_options, trace, exit_status, error);
}

int command_run(int argc, char **argv)
{
    static const struct argp no_more_options;
    static const run_variant plain = {
        "Measure a command's energy, and that of each region that it marks.", &no_more_options,
        .run = run};
    return run_as(&plain, argc, argv);
}
