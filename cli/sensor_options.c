/* The options that say what to read, how to record it, and what load to run meanwhile. */
#include <string.h>

#include "cli.h"

enum {
    SENSOR = 0x100,
    COUNTERS,
    IDLE_POWER,
    PEAK_POWER,
    INSTRUMENT_TIMEOUT,
    RIG,
    FRAME_PIN,
    PERIOD,
    NO_SETTLE,
    FORCE,
    AS_ROOT,
    NO_PROFILES,
    DURATION,
    DEVICE,
    THREADS,
    SEED
};

static error_t parse_sensor(int key, char *text, struct argp_state *state)
{
    sensor_choice *choice = state->input;
    choice->any |= is_option(key);
    switch (key) {
    case ARGP_KEY_INIT:
        choice->options.size = sizeof choice->options;
        choice->options.sensors = choice->sensors.items;
        return 0;
    case SENSOR:
        add_text(state, &choice->sensors, text);
        return 0;
    case IDLE_POWER:
        choice->options.idle_w = parse_positive(state, "--idle-power", text, JK_QUANTITY_POWER);
        return 0;
    case INSTRUMENT_TIMEOUT:
        choice->options.instrument_timeout_s =
            parse_positive(state, "--instrument-timeout", text, JK_QUANTITY_TIME);
        return 0;
    case PEAK_POWER:
        choice->options.peak_w = parse_positive(state, "--peak-power", text, JK_QUANTITY_POWER);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp sensor_argp = {
    (const struct argp_option[]){
        {"sensor", SENSOR, "SPEC", 0,
         "Read this source; repeatable: auto (the default), rapl, nvml[:N], jetson, amdgpu[:N], "
         "arc[:N], hwmon, battery, cray, estimate, model:FILE.json, sim:tx2, sim:rtx3090, "
         "sim:a100, tinkerforge:HOST:PORT, hmc8015:VISA-RESOURCE, scope:SETUP.json, "
         "powersensor3:DEVICE",
         0},
        {"idle-power", IDLE_POWER, "POWER", 0,
         "For the estimate: this machine's power when idle, such as 8W", 0},
        {"peak-power", PEAK_POWER, "POWER", 0,
         "For the estimate: this machine's power with every CPU busy", 0},
        {"instrument-timeout", INSTRUMENT_TIMEOUT, "TIME", 0,
         "How long an instrument may be silent; by default 2.5s, or 10s over SCPI", 0},
        {0}},
    .parser = parse_sensor};

static error_t parse_recording(int key, char *text, struct argp_state *state)
{
    sensor_choice *choice = state->input;
    jk_session_options *options = &choice->options;
    choice->any |= is_option(key);
    switch (key) {
    case COUNTERS:
        options->counters = choice->counters.items;
        for (char *name = strtok(text, ", "); name; name = strtok(NULL, ", "))
            add_text(state, &choice->counters, name);
        return 0;
    case 'o':
        options->output = text;
        return 0;
    case FORCE:
        options->overwrite = true;
        return 0;
    case PERIOD:
        options->period_s = parse_quantity(state, "--period", text, JK_QUANTITY_TIME);
        options->free_run = options->period_s == 0;
        return 0;
    case RIG:
    case FRAME_PIN:
        *(key == RIG ? &options->rig : &options->frame_pin) = text;
        return 0;
    case NO_SETTLE:
        options->no_settle = true;
        return 0;
    case NO_PROFILES:
        options->no_profiles = true;
        return 0;
    case AS_ROOT:
        options->as_root = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp sampling_argp = {
    (const struct argp_option[]){
        {"period", PERIOD, "TIME", 0,
         "Read the sensors this often, such as 10ms; for a recording, 0 is as fast as they answer",
         0},
        {"no-profiles", NO_PROFILES, NULL, 0,
         "Do not use the profiles that `joulekit calibrate` has kept", 0},
        {"rig", RIG, "RIG.json", 0, "Name rails and add them up, as this file says", 0},
        {0}},
    .parser = parse_recording};

const struct argp recording_argp = {
    (const struct argp_option[]){
        {"force", FORCE, NULL, 0, "Overwrite a recording that exists", 0},
        {"counters", COUNTERS, "A,B", 0,
         "Record these performance counters too: see `joulekit list --counters`", 0},
        {"no-settle", NO_SETTLE, NULL, 0, "Do not wait for lagging sensors before and after", 0},
        {"as-root", AS_ROOT, NULL, 0, "Under sudo, keep root for the command and the files", 0},
        {"frame-pin", FRAME_PIN, "PIN", 0,
         "Have jk_frame pulse this pin, such as gpio:/dev/gpiochip0,line=17", 0},
        {0}},
    .parser = parse_recording};

const struct argp keep_argp = {
    (const struct argp_option[]){{"output", 'o', "FILE.jk", 0, "Keep the recording", 0}, {0}},
    .parser = parse_recording};

static error_t parse_load(int key, char *text, struct argp_state *state)
{
    jk_stress_options *options = state->input;
    if (key == DURATION)
        options->duration_s = parse_positive(state, "--duration", text, JK_QUANTITY_TIME);
    else if (key == DEVICE)
        options->device = (jk_load_device)parse_choice(
            state, "--device", text, (const char *[]){"auto", "cpu", "gpu", NULL});
    else if (key == THREADS)
        options->threads = parse_count(state, "--threads", text, 1);
    else if (key == SEED)
        options->seed = parse_count(state, "--seed", text, 0);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp load_argp = {
    (const struct argp_option[]){
        {"duration", DURATION, "TIME", 0,
         "How long the load lasts; by default 1s, or 13s of square wave", 0},
        {"device", DEVICE, "DEVICE", 0, "cpu, gpu, or auto: the first CUDA GPU if there is one", 0},
        {"threads", THREADS, "N", 0, "How many threads load the CPU; by default one for each CPU",
         0},
        {"seed", SEED, "N", 0, "For the square wave's lengths", 0},
        {0}},
    .parser = parse_load};
