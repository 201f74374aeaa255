#include <unistd.h>

#include "cli.h"

enum {
    CHANNEL = 0x200,
    PERIOD,
    SAVE,
    DOUBTFUL_RESIDUAL_PCT = 5
};

typedef struct arguments {
    const char *path;
    const char *output;
    file_choice files;
    bool save;
    text_list channels;
    input_choice input;
    reference_choice reference;
    sensor_choice sensors;
    jk_stress_options load;
    jk_report_format format;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "PROFILE.json", 0, "Write the profile there, for --profile", 0},
    {"channel", CHANNEL, "CHANNEL", 0, "Calibrate only this channel; repeatable", 0},
    {"save", SAVE, NULL, 0,
     "Keep the profile for later runs, even a doubtful one or that of a FILE", 0},
    {"period", PERIOD, "TIME", 0, "With no FILE: read the sensors this often", 0},
    {0},
};

static bool is_metered(const arguments *given)
{
    return given->reference.path || given->reference.options.channels;
}

static void check(struct argp_state *state, const arguments *given)
{
    const jk_stress_options *load = &given->load;
    bool for_live = given->sensors.any || given->sensors.options.period_s > 0 ||
                    load->duration_s > 0 || load->device || load->threads || load->seed;
    if (!given->path && (given->reference.path || given->input.regions.count))
        argp_error(state, "--reference and --regions go with a FILE");
    if (given->path && for_live)
        argp_error(state, "--period and the options of sensors and loads do not go with a FILE");
    if (given->reference.options.offset && !is_metered(given))
        argp_error(state, "--offset moves a reference; for regions, give --regions-offset");
    if (given->output) {
        const char *paths[] = {given->path, given->reference.path, NULL};
        require_writable(state, given->output,
                         lists_file(paths, given->output) || is_read(&given->input, given->output),
                         given->files);
    }
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    if (key == 'o')
        given->output = text;
    else if (key == CHANNEL)
        add_text(state, &given->channels, text);
    else if (key == SAVE)
        given->save = true;
    else if (key == PERIOD)
        given->sensors.options.period_s = parse_positive(state, "--period", text, JK_QUANTITY_TIME);
    else if (key == ARGP_KEY_ARG && !given->path)
        given->path = text;
    else if (key == ARGP_KEY_END)
        check(state, given);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static jk_status obtain_trace(arguments *given, jk_trace **trace, jk_error **error)
{
    if (given->path)
        return read_input(given->path, &given->input, trace, error);
    if (isatty(STDERR_FILENO))
        fputs("joulekit: driving a square wave; leave the machine alone until it is done\n",
              stderr);
    given->load.stop = stop_on_signals();
    given->sensors.options.rig = given->input.rig;
    return jk_record_stress(&given->sensors.options, &given->load, trace, error);
}

static jk_status write_profile(const void *calibration, const char *path, FILE *stream,
                               jk_error **error)
{
    (void)path;
    return jk_calibration_write(calibration, JK_REPORT_JSON, stream, error);
}

/* Other work spoils a live calibration, and a spoilt profile would mislead every later run. */
static bool is_doubtful(const jk_calibration *calibration)
{
    const jk_calibrated_channel *found = NULL;
    for (size_t i = 0; (found = jk_calibration_channel(calibration, i)); i++)
        if (found->ambiguous && found->residual_pct > DOUBTFUL_RESIDUAL_PCT)
            return true;
    return false;
}

/* A step that fails costs none of the others. Printing is last: a closed pipe ends the program. */
static bool deliver(const arguments *given, const jk_calibration *calibration, jk_error **error)
{
    bool done = !given->output ||
                write_file(given->output, given->files, write_profile, calibration, error) == JK_OK;
    bool wanted = given->save || (!given->path && !is_doubtful(calibration));
    bool saved = wanted && jk_calibration_save(calibration, given->files.as_root, error) == JK_OK;
    done &= jk_calibration_write(calibration, given->format, stdout, error) == JK_OK;
    if (saved && given->format != JK_REPORT_JSON)
        puts("Saved: later runs on this machine will use it.");
    if (!wanted && !given->path)
        fputs("joulekit: not saved, since the readings fit no response well\n"
              "  Try again on a quiet machine. --save keeps whatever is found.\n",
              stderr);
    return done && saved == wanted;
}

int command_calibrate(int argc, char **argv)
{
    arguments given = {.load = {.size = sizeof given.load, .load = JK_LOAD_SQUARE}};
    const command_syntax syntax = {
        "[FILE]",
        "Find how a sensor responds. With no FILE, drive a square wave on this machine and keep a "
        "profile for later runs; with one, use its regions or a meter.",
        options, .parse = parse,
        .groups = (const option_group[]){{NULL, &file_argp, &given.files},
                                         {"With a FILE:", &input_argp, &given.input},
                                         {"Against a meter:", &reference_argp, &given.reference},
                                         {"With no FILE:", &sensor_argp, &given.sensors},
                                         {NULL, &load_argp, &given.load},
                                         {"Result:", &format_argp, &given.format},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_calibration_options how = {sizeof how, given.channels.items,
                                  is_metered(&given) ? &given.reference.options : NULL};
    jk_trace *trace = NULL;
    jk_calibration *calibration = NULL;
    jk_error *error = NULL;
    jk_status status = read_reference(&given.reference, &given.input, &error);
    if (status == JK_OK)
        status = obtain_trace(&given, &trace, &error);
    if (status == JK_OK)
        status = jk_calibrate(trace, &how, &calibration, &error);
    if (status == JK_OK && !deliver(&given, calibration, &error))
        status = jk_error_status(error);
    jk_calibration_free(calibration);
    jk_trace_free(given.reference.trace);
    jk_trace_free(trace);
    return conclude(status, error);
}
