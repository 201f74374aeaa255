#include <unistd.h>

#include "cli.h"

enum {
    CHANNEL = 0x200,
    PERIOD,
    SAVE
};

typedef struct arguments {
    const char *path;
    const char *output;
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
    {"save", SAVE, NULL, 0, "Keep a recording's profile for later runs, as is done with no FILE",
     0},
    {"period", PERIOD, "TIME", 0, "With no FILE: read the sensors this often", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    void *inputs[] = {&given->input, &given->reference, &given->sensors, &given->load,
                      &given->format};
    for (size_t i = 0; key == ARGP_KEY_INIT && i < LENGTH(inputs); i++)
        state->child_inputs[i] = inputs[i];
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
    else if (key == ARGP_KEY_END && !given->path &&
             (given->reference.path || given->input.regions.count))
        argp_error(state, "--reference and --regions go with a FILE");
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

static jk_status deliver(const arguments *given, const jk_calibration *calibration,
                         jk_error **error)
{
    jk_status status = jk_calibration_write(calibration, given->format, stdout, error);
    FILE *file = NULL;
    if (status == JK_OK && given->output)
        status = jk_report_open(given->output, false, false, &file, error);
    if (file) {
        status = jk_calibration_write(calibration, JK_REPORT_JSON, file, error);
        fclose(file);
    }
    if (status != JK_OK || (given->path && !given->save))
        return status;
    status = jk_calibration_save(calibration, false, error);
    if (status == JK_OK && given->format != JK_REPORT_JSON)
        puts("Saved: later runs on this machine will use it.");
    return status;
}

int command_calibrate(int argc, char **argv)
{
    const struct argp argp = {
        options, parse, "[FILE]",
        "Find how a sensor responds. With no FILE, drive a square wave on this machine and keep a "
        "profile for later runs; with one, use its regions or a meter.",
        .children = (const struct argp_child[]){{&input_argp, 0, "With a FILE:", 1},
                                                {&reference_argp, 0, "Against a meter:", 2},
                                                {&sensor_argp, 0, "With no FILE:", 3},
                                                {&load_argp, 0, NULL, 3},
                                                {&format_argp, 0, "Result:", 4},
                                                {0}}};
    arguments given = {.load = {.size = sizeof given.load, .load = JK_LOAD_SQUARE}};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    bool metered = given.reference.path || given.reference.options.channels;
    jk_calibration_options how = {sizeof how, given.channels.items,
                                  metered ? &given.reference.options : NULL};
    jk_trace *trace = NULL;
    jk_calibration *calibration = NULL;
    jk_error *error = NULL;
    jk_status status = given.output ? jk_report_check(given.output, false, &error) : JK_OK;
    if (status == JK_OK)
        status = read_reference(&given.reference, &given.input, &error);
    if (status == JK_OK)
        status = obtain_trace(&given, &trace, &error);
    if (status == JK_OK)
        status = jk_calibrate(trace, &how, &calibration, &error);
    if (status == JK_OK)
        status = deliver(&given, calibration, &error);
    jk_calibration_free(calibration);
    jk_trace_free(given.reference.trace);
    jk_trace_free(trace);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
