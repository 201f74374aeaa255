/* The options that several subcommands have. */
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
    PROFILE,
    FROM,
    TO,
    DURATION,
    DEVICE,
    THREADS,
    SEED,
    METHOD,
    RESPONSE,
    CHANNEL,
    TOTAL,
    EACH,
    PRICE,
    CARBON,
    PUE,
    JSON
};

static error_t parse_sensor(int key, char *text, struct argp_state *state)
{
    sensor_choice *choice = state->input;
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
         "sim:a100, "
         "tinkerforge:HOST:PORT, hmc8015:VISA-RESOURCE, scope:SETUP.json, powersensor3:DEVICE",
         0},
        {"idle-power", IDLE_POWER, "POWER", 0,
         "For the estimate: this machine's power when idle, such as 8W", 0},
        {"peak-power", PEAK_POWER, "POWER", 0, "For the estimate: its power with every CPU busy",
         0},
        {"instrument-timeout", INSTRUMENT_TIMEOUT, "TIME", 0,
         "How long an instrument may be silent; by default 2.5s, or 10s over SCPI", 0},
        {0}},
    .parser = parse_sensor};

static error_t parse_recording(int key, char *text, struct argp_state *state)
{
    sensor_choice *choice = state->input;
    jk_session_options *options = &choice->options;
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

const struct argp recording_argp = {
    (const struct argp_option[]){
        {"output", 'o', "FILE.jk", 0, "Keep the recording", 0},
        {"force", FORCE, NULL, 0, "Overwrite a recording that exists", 0},
        {"period", PERIOD, "TIME", 0,
         "Read the sensors this often, such as 10ms; 0 is as fast as they answer", 0},
        {"counters", COUNTERS, "A,B", 0,
         "Record these performance counters too: see `joulekit list --counters`", 0},
        {"no-settle", NO_SETTLE, NULL, 0, "Do not wait for lagging sensors before and after", 0},
        {"no-profiles", NO_PROFILES, NULL, 0,
         "Do not use the profiles that `joulekit calibrate` has kept", 0},
        {"as-root", AS_ROOT, NULL, 0, "Under sudo, keep root for the command and the files", 0},
        {"rig", RIG, "FILE", 0,
         "Name rails and add them up, as this JSON file says; the recording keeps it", 0},
        {"frame-pin", FRAME_PIN, "PIN", 0,
         "Have jk_frame pulse this pin, such as gpio:/dev/gpiochip0,line=17", 0},
        {0}},
    .parser = parse_recording};

/* A number, a unit and "/kWh", as in 0.30EUR/kWh. The unit may be left out. */
static double parse_per_kwh(struct argp_state *state, const char *option, const char *text,
                            char *unit, size_t size)
{
    char number[64];
    int digits = (int)strspn(text, "0123456789.,");
    const char *rest = text + digits + (text[digits] == ' ');
    int length = (int)strcspn(rest, "/");
    if (digits == 0 || (size_t)length >= size || strpbrk(rest, "0123456789") ||
        (rest[length] && strcasecmp(rest + length, "/kWh") != 0))
        argp_error(state, "%s takes a number and a unit per kWh, such as 0.30EUR/kWh or 350g/kWh",
                   option);
    snprintf(number, sizeof number, "%.*s", digits, text);
    snprintf(unit, size, "%.*s", length, rest);
    return parse_positive(state, option, number, JK_QUANTITY_COUNT);
}

static double parse_carbon(struct argp_state *state, const char *text)
{
    char unit[32];
    double value = parse_per_kwh(state, "--carbon", text, unit, sizeof unit);
    return value *
           (parse_choice(state, "the unit of --carbon", unit, (const char *[]){"g", "kg", NULL})
                ? 1000
                : 1);
}

static error_t parse_analysis(int key, char *text, struct argp_state *state)
{
    analysis_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        choice->options.size = sizeof choice->options;
        choice->options.responses = choice->responses.items;
        choice->options.channels = choice->channels.items;
        return 0;
    case METHOD:
        choice->options.method = (jk_method)parse_choice(
            state, "--method", text, (const char *[]){"auto", "raw", "derivative", "fit", NULL});
        return 0;
    case RESPONSE:
        add_text(state, &choice->responses, text);
        return 0;
    case CHANNEL:
        add_text(state, &choice->channels, text);
        return 0;
    case TOTAL:
        choice->options.total = text;
        return 0;
    case EACH:
        choice->options.each = true;
        return 0;
    case PRICE:
        choice->options.price_per_kwh =
            parse_per_kwh(state, "--price", text, choice->currency, sizeof choice->currency);
        choice->options.currency = choice->currency;
        return 0;
    case CARBON:
        choice->options.carbon_g_per_kwh = parse_carbon(state, text);
        return 0;
    case PUE:
        choice->options.pue = parse_positive(state, "--pue", text, JK_QUANTITY_COUNT);
        return 0;
    case PROFILE:
        choice->options.profile = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp analysis_argp = {
    (const struct argp_option[]){
        {"method", METHOD, "METHOD", 0, "raw, derivative, or fit (the default where a sensor lags)",
         0},
        {"response", RESPONSE, "[CHANNEL=]SPEC", 0,
         "How a sensor lags: none, lag:415ms, boxcar:1s@100ms; repeatable", 0},
        {"channel", CHANNEL, "CHANNEL", 0, "Keep only this channel, by id or label; repeatable", 0},
        {"total", TOTAL, "A+B", 0, "The channels that make the total", 0},
        {"each", EACH, NULL, 0, "List each occurrence of a region", 0},
        {"profile", PROFILE, "FILE", 0, "Apply what `joulekit calibrate -o` wrote", 0},
        {"price", PRICE, "PRICE", 0, "Give the cost too, at a price such as 0.30EUR/kWh", 0},
        {"carbon", CARBON, "INTENSITY", 0, "Give the CO2e too, at an intensity such as 350g/kWh",
         0},
        {"pue", PUE, "FACTOR", 0, "For both: the facility's energy over the computers'", 0},
        {0}},
    .parser = parse_analysis};

static error_t parse_window(int key, char *text, struct argp_state *state)
{
    jk_analysis_options *options = &((analysis_choice *)state->input)->options;
    if (key != FROM && key != TO)
        return ARGP_ERR_UNKNOWN;
    *(key == FROM ? &options->from : &options->to) = text;
    return 0;
}

const struct argp window_argp = {
    (const struct argp_option[]){
        {"from", FROM, "TIME", 0, "Leave out what came before, such as 1.5s or 10:30:00", 0},
        {"to", TO, "TIME", 0, "Leave out what came after", 0},
        {0}},
    .parser = parse_window};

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
        {"threads", THREADS, "N", 0, "On the CPU: how many; by default one for each", 0},
        {"seed", SEED, "N", 0, "For the square wave's lengths", 0},
        {0}},
    .parser = parse_load};

static error_t parse_format(int key, char *text, struct argp_state *state)
{
    jk_report_format *format = state->input;
    (void)text;
    if (key == JSON)
        *format = JK_REPORT_JSON;
    else if (key == 'v' && *format != JK_REPORT_JSON)
        *format = JK_REPORT_VERBOSE_TEXT;
    return key == JSON || key == 'v' ? 0 : ARGP_ERR_UNKNOWN;
}

const struct argp format_argp = {
    (const struct argp_option[]){
        {"json", JSON, NULL, 0, "Write JSON", 0},
        {"verbose", 'v', NULL, 0, "Write all there is, temperatures and clocks included", 0},
        {0}},
    .parser = parse_format};
