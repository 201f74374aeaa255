/* The output of NVIDIA's tegrastats, from the TX1 to Thor. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "catalog/jetson.h"
#include "formats/format.h"
#include "formats/stamps.h"

enum {
    MOST_FIELDS = 128,
    NAME_SIZE = 64
};

static const double default_period_s = 1;

typedef struct field {
    char name[NAME_SIZE];
    jk_quantity quantity;
    double value;
} field;

typedef struct fields {
    field items[MOST_FIELDS];
    size_t count;
    size_t rails;
    bool overflowed;
} fields;

typedef struct reader {
    jk_trace *trace;
    fields first; /* the first line with rails decides the channels */
    fields line;
    jk_stamps stamps;
    bool stamped;
    size_t series;
    jk_skipped skipped;
} reader;

/* Every line of readings has "RAM 936/3964MB", after at most a time stamp. */
static const char *find_readings(const char *text)
{
    for (const char *at = text; (at = strstr(at, "RAM ")); at++) {
        const char *slash = at + 4 + strspn(at + 4, "0123456789");
        if (slash > at + 4 && *slash == '/' &&
            jk_text_starts(slash + 1 + strspn(slash + 1, "0123456789"), "MB"))
            return at;
    }
    return NULL;
}

static bool recognises(const char *head, size_t size)
{
    (void)size;
    return find_readings(head) != NULL;
}

static void add_field(fields *line, const char *name, const char *ending, jk_quantity quantity,
                      double value)
{
    line->overflowed |= line->count == MOST_FIELDS;
    if (line->overflowed)
        return;
    field *added = &line->items[line->count++];
    *added = (field){.quantity = quantity, .value = fabs(value) < JK_OVERLOAD ? value : NAN};
    jk_format(added->name, sizeof added->name, "%s%s", name, ending);
    line->rails += quantity == JK_QUANTITY_POWER;
}

/* "153/153", "2798mW/2798mW" or with a third value: the present reading comes first. */
static void take_rail(fields *line, const char *name, const char *word)
{
    double milliwatts = 0;
    const char *rest = jk_number_scan(word, '.', &milliwatts);
    if (!rest || !jk_is_letter(*name) || jk_text_is_one_of(name, "RAM SWAP IRAM NC"))
        return;
    rest += jk_text_starts(rest, "mW") ? 2 : 0;
    if (*rest == '/' && !rest[strspn(rest, "/0123456789mW")])
        add_field(line, name, "", JK_QUANTITY_POWER, milliwatts / 1000);
}

/* "GPU@31C". The PMIC's is a constant, and -256 means that a sensor is off. */
static void take_temperature(fields *line, char *word)
{
    char *at = strchr(word, '@');
    double celsius = 0;
    const char *rest = at ? jk_number_scan(at + 1, '.', &celsius) : NULL;
    if (!rest || *rest != 'C')
        return;
    *at = '\0';
    if (!jk_text_is(word, "PMIC"))
        add_field(line, word, " temperature", JK_QUANTITY_TEMPERATURE,
                  celsius > -200 ? celsius : NAN);
}

/* "42%@76", "39%@[305,0]", "0%" or "@0". */
static void take_engine(fields *line, const char *name, const char *word)
{
    double value = 0;
    const char *at = strchr(word, '@');
    if (strchr(word, '%') && jk_number_scan(word, '.', &value))
        add_field(line, name, " load", JK_QUANTITY_LOAD, value / 100);
    if (at && jk_is_digit(at[1 + (at[1] == '[')]))
        add_field(line, name, " clock", JK_QUANTITY_FREQUENCY,
                  1e6 * (double)strtol(at + 1 + (at[1] == '['), NULL, 10));
}

static void take_fields(fields *line, char *text)
{
    line->count = line->rails = 0;
    const char *before = "";
    char *rest = NULL;
    for (char *word = strtok_r(text, " \t\"", &rest); word; word = strtok_r(NULL, " \t\"", &rest)) {
        if (strcmp(before, "GR3D_FREQ") == 0)
            take_engine(line, "GPU", word);
        else if (strcmp(before, "EMC_FREQ") == 0)
            take_engine(line, "memory", word);
        else if (jk_is_letter(*word))
            take_temperature(line, word);
        else
            take_rail(line, before, word);
        before = word;
    }
}

/* "07-21-2025 16:33:42", or Unix time, perhaps followed by "::" and such a date. */
static bool take_stamp(jk_stamps *stamps, char *prefix, int64_t *time_ns)
{
    char *text = jk_text_trim(prefix + strspn(prefix, " \t[\""));
    double seconds = 0;
    const char *rest = jk_number_scan(text, '.', &seconds);
    if (rest && (!*rest || jk_text_starts(rest, "::") || (strchr(" ,]:", *rest) && seconds >= 1e9)))
        return jk_stamps_take_seconds(stamps, seconds, time_ns);
    return jk_stamps_take_moment(stamps, text, time_ns);
}

static void add_channels(reader *state)
{
    state->first = state->line;
    state->series = jk_trace_add_series(state->trace);
    for (size_t i = 0; i < state->first.count; i++) {
        const field *one = &state->first.items[i];
        const char *id = jk_names_format(&state->trace->names, "tegrastats/%s", one->name);
        jk_track track = {.channel = {.id = id,
                                      .label = one->name,
                                      .device = one->name,
                                      .quantity = one->quantity},
                          .series = state->series};
        jk_trace_add_track(state->trace, &track);
    }
    jk_jetson_describe_rails(state->trace, 0);
    jk_jetson_assume_response(state->trace, 0);
}

static double value_of(const fields *line, const field *wanted, size_t usual_place)
{
    for (size_t i = 0; i < line->count; i++) {
        const field *one = &line->items[(usual_place + i) % line->count];
        if (strcmp(one->name, wanted->name) == 0)
            return one->value;
    }
    return NAN;
}

static void take_line(reader *state, const jk_line *line)
{
    char *readings = (char *)find_readings(line->text);
    bool started = state->first.count > 0;
    if (!readings) {
        /* A date or a shell prompt before the first readings is usual. */
        if (started && *jk_text_trim(line->text))
            jk_skip_line(&state->skipped, line->number);
        return;
    }
    take_fields(&state->line, readings);
    *readings = '\0';
    int64_t time_ns = 0;
    bool usable =
        started ? line->whole || state->line.rails >= state->first.rails : state->line.rails > 0;
    bool stamped = usable && take_stamp(&state->stamps, line->text, &time_ns);
    if (!usable || (state->stamped && !stamped)) {
        jk_skip_line(&state->skipped, line->number);
        return;
    }
    if (!started) {
        state->stamped = stamped;
        add_channels(state);
    }
    double values[MOST_FIELDS];
    for (size_t i = 0; i < state->first.count; i++)
        values[i] = value_of(&state->line, &state->first.items[i], i);
    jk_trace_append(state->trace, state->series, time_ns, values);
}

static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    const char *file = jk_input_name(input);
    reader state = {.trace = trace};
    for (jk_line line = {.text = ""}; line.text;) {
        JK_TRY(jk_input_line(input, &line, error));
        if (line.text)
            take_line(&state, &line);
        if (state.line.overflowed)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: there are more than %d readings",
                           file, line.number, MOST_FIELDS);
    }
    JK_TRY(jk_trace_check(trace, error));
    if (state.first.rails == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "tegrastats shows them only when it is run with sudo.",
                       "%s: there are no power rails in it", file);
    jk_warn_skipped(trace, file, state.skipped);
    double period_s = options->assume_period_s;
    if (!state.stamped) {
        jk_stamps_assume(trace, state.series, period_s > 0 ? period_s : default_period_s, file);
        return JK_OK;
    }
    JK_TRY(jk_stamps_mend(trace, state.series, period_s, false, file, error));
    jk_stamps_finish(&state.stamps, trace);
    return JK_OK;
}

const jk_format_ops jk_format_tegrastats = {
    .name = "tegrastats",
    .recognises = recognises,
    .read = read_log,
};
