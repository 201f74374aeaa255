/* The options that say how to read files, and reading them. */
#include "cli.h"

enum {
    REGIONS = 0x180,
    INPUT_FORMAT,
    COLUMN,
    ASSUME_PERIOD,
    ENCODING,
    DECIMAL,
    REGIONS_OFFSET,
    RIG,
    PULSES,
    REFERENCE,
    REFERENCE_CHANNEL,
    OFFSET
};

static error_t parse_files(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key == ARGP_KEY_ARGS)
        ((input_choice *)state->input)->paths = (const char *const *)state->argv + state->next;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a recording or a log, or - for standard input");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp files_argp = {.parser = parse_files};

static error_t parse_text(int key, char *text, struct argp_state *state)
{
    jk_read_options *options = state->input;
    options->size = sizeof *options;
    if (key != ENCODING && key != DECIMAL)
        return ARGP_ERR_UNKNOWN;
    *(key == ENCODING ? &options->encoding : &options->decimal) = text;
    return 0;
}

const struct argp text_argp = {
    (const struct argp_option[]){
        {"encoding", ENCODING, "NAME", 0, "The text's encoding, if it is not UTF-8", 0},
        {"decimal", DECIMAL, ".|,", 0, "The decimal mark, where the numbers leave it open", 0},
        {0}},
    .parser = parse_text};

static error_t parse_input(int key, char *text, struct argp_state *state)
{
    input_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &choice->options;
        choice->options.columns = choice->columns.items;
        return 0;
    case REGIONS:
        add_text(state, &choice->regions, text);
        return 0;
    case REGIONS_OFFSET:
        choice->options.regions_offset = text;
        return 0;
    case RIG:
    case PULSES:
        *(key == RIG ? &choice->rig : &choice->pulses) = text;
        return 0;
    case INPUT_FORMAT:
        choice->options.format = text;
        return 0;
    case COLUMN:
        add_text(state, &choice->columns, text);
        return 0;
    case ASSUME_PERIOD:
        choice->options.assume_period_s =
            parse_positive(state, "--assume-period", text, JK_QUANTITY_TIME);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp input_argp = {
    (const struct argp_option[]){
        {"regions", REGIONS, "FILE", 0,
         "A table with name, start_s and end_s, a Chrome trace, or a CSV from Nsight Systems or "
         "Tracy; repeatable",
         0},
        {"regions-offset", REGIONS_OFFSET, "TIME", 0,
         "Add this to the regions' times (-1.5s), or give the moment of their time 0 (10:30:00.2)",
         0},
        {"input-format", INPUT_FORMAT, "FORMAT", 0,
         "csv, nvidia-smi, perf, turbostat and so on; by default, by content", 0},
        {"column", COLUMN, "ROLE=NAME[:UNIT]", 0,
         "What a column holds, by name or number: time=2:ms, power=GPU; repeatable", 0},
        {"assume-period", ASSUME_PERIOD, "TIME", 0, "The time between rows that have no time stamp",
         0},
        {"rig", RIG, "RIG.json", 0, "Name rails and add them up, as this file says", 0},
        {"pulses", PULSES, "CHANNEL[,name=NAME][,threshold=1.5V]", 0,
         "Make a frame from each pulse of this channel to the next", 0},
        {0}},
    parse_input, .children = (const struct argp_child[]){{.argp = &text_argp}, {0}}};

static error_t parse_offset(int key, char *text, struct argp_state *state)
{
    return key == REGIONS_OFFSET ? parse_input(key, text, state) : ARGP_ERR_UNKNOWN;
}

const struct argp offset_argp = {
    (const struct argp_option[]){
        {"offset", REGIONS_OFFSET, "TIME", 0, "Short for --regions-offset", 0}, {0}},
    .parser = parse_offset};

bool is_read(const input_choice *input, const char *path)
{
    return path && (lists_file(input->paths, path) || lists_file(input->regions.items, path) ||
                    lists_file((const char *[]){input->rig, NULL}, path));
}

jk_status prepare_trace(jk_trace *trace, void *context, jk_error **error)
{
    const input_choice *input = context;
    jk_status status = input->rig ? jk_trace_apply_rig(trace, input->rig, error) : JK_OK;
    if (status == JK_OK && input->pulses)
        status = jk_trace_add_frames(trace, input->pulses, error);
    for (size_t i = 0; status == JK_OK && i < input->regions.count; i++) {
        reading_line line;
        jk_read_options options = begin_reading(input, &line);
        status = jk_trace_read_regions(trace, input->regions.items[i], &options, error);
        end_reading(&line);
    }
    return status;
}

jk_status read_inputs(const char *const *paths, const input_choice *input, jk_trace **trace,
                      jk_error **error)
{
    reading_line line;
    jk_read_options options = begin_reading(input, &line);
    jk_status status = jk_trace_read_files(paths, &options, trace, error);
    end_reading(&line);
    return status == JK_OK ? prepare_trace(*trace, (void *)input, error) : status;
}

jk_status read_input(const char *path, const input_choice *input, jk_trace **trace,
                     jk_error **error)
{
    return read_inputs((const char *[]){path, NULL}, input, trace, error);
}

jk_status analyze_inputs(const char *const *paths, const input_choice *input,
                         const analysis_choice *analysis, jk_result **result, jk_error **error)
{
    reading_line line;
    jk_read_options read = begin_reading(input, &line);
    jk_files_options options = {sizeof options, &read, &analysis->options, prepare_trace,
                                (void *)input};
    jk_status status = jk_analyze_files(paths, &options, result, error);
    end_reading(&line);
    return status;
}

static error_t parse_reference(int key, char *text, struct argp_state *state)
{
    reference_choice *choice = state->input;
    choice->options.size = sizeof choice->options;
    if (key == REFERENCE)
        choice->path = text;
    else if (key == REFERENCE_CHANNEL)
        choice->options.channels = text;
    else if (key == OFFSET)
        choice->options.offset = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp reference_argp = {
    (const struct argp_option[]){
        {"reference", REFERENCE, "METER", 0, "A recording or log of the true power", 0},
        {"reference-channel", REFERENCE_CHANNEL, "A+B", 0,
         "The channels of METER to add; without --reference, those of FILE itself", 0},
        {"offset", OFFSET, "TIME|auto", 0,
         "Add this to the reference's times, or find it by cross-correlation", 0},
        {0}},
    .parser = parse_reference};

jk_status read_reference(reference_choice *reference, const input_choice *input, jk_error **error)
{
    /* The format and the columns are the sensor's own. */
    jk_read_options options = {sizeof options, .encoding = input->options.encoding,
                               .decimal = input->options.decimal};
    jk_status status = reference->path
                           ? jk_trace_read(reference->path, &options, &reference->trace, error)
                           : JK_OK;
    reference->options.trace = reference->trace;
    return status;
}
