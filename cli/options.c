/* The options that several subcommands have. */
#include <string.h>

#include "cli.h"

enum {
    SENSOR = 0x100,
    IDLE_POWER,
    PEAK_POWER,
    PERIOD,
    NO_SETTLE,
    FORCE,
    AS_ROOT,
    INPUT_FORMAT,
    COLUMN,
    ASSUME_PERIOD,
    ENCODING,
    DECIMAL,
    METHOD,
    RESPONSE,
    CHANNEL,
    TOTAL,
    EACH,
    CURVE,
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
         "arc[:N], hwmon, battery, estimate, sim:tx2, sim:rtx3090, sim:a100",
         0},
        {"idle-power", IDLE_POWER, "POWER", 0,
         "For the estimate: this machine's power when idle, such as 8W", 0},
        {"peak-power", PEAK_POWER, "POWER", 0, "For the estimate: its power with every CPU busy",
         0},
        {0}},
    .parser = parse_sensor};

static error_t parse_recording(int key, char *text, struct argp_state *state)
{
    jk_session_options *options = &((sensor_choice *)state->input)->options;
    switch (key) {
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
    case NO_SETTLE:
        options->no_settle = true;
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
        {"no-settle", NO_SETTLE, NULL, 0, "Do not wait for lagging sensors before and after", 0},
        {"as-root", AS_ROOT, NULL, 0, "Under sudo, keep root for the command and the files", 0},
        {0}},
    .parser = parse_recording};

static error_t parse_input(int key, char *text, struct argp_state *state)
{
    input_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        choice->options.size = sizeof choice->options;
        choice->options.columns = choice->columns.items;
        return 0;
    case INPUT_FORMAT:
        choice->options.format = text;
        return 0;
    case COLUMN:
        add_text(state, &choice->columns, text);
        return 0;
    case ASSUME_PERIOD:
        choice->options.assumed_period_s =
            parse_positive(state, "--assume-period", text, JK_QUANTITY_TIME);
        return 0;
    case ENCODING:
        choice->options.encoding = text;
        return 0;
    case DECIMAL:
        choice->options.decimal = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp input_argp = {
    (const struct argp_option[]){
        {"input-format", INPUT_FORMAT, "FORMAT", 0,
         "jk, tegrastats, nvidia-smi or csv; by default, by content", 0},
        {"column", COLUMN, "ROLE=NAME[:UNIT]", 0,
         "What a column holds, by name or number: time=2:ms, power=GPU; repeatable", 0},
        {"assume-period", ASSUME_PERIOD, "TIME", 0, "The time between rows that have no time stamp",
         0},
        {"encoding", ENCODING, "NAME", 0, "The text's encoding, if it is not UTF-8", 0},
        {"decimal", DECIMAL, ".|,", 0, "The decimal mark, where the numbers leave it open", 0},
        {0}},
    .parser = parse_input};

static jk_method parse_method(struct argp_state *state, const char *text)
{
    static const char *const names[] = {"auto", "raw", "derivative", "fit"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(text, names[i]) == 0)
            return (jk_method)i;
    argp_error(state, "--method is auto, raw, derivative or fit");
    return JK_METHOD_AUTO;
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
        choice->options.method = parse_method(state, text);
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
    case CURVE:
        choice->curve = text;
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
        {"curve", CURVE, "FILE.csv", 0, "Write raw and corrected power over time", 0},
        {0}},
    .parser = parse_analysis};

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
