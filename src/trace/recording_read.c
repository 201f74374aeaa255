#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "base/number.h"
#include "marks/ring.h"
#include "trace/clocks.h"
#include "trace/description.h"
#include "trace/head.h"
#include "trace/pairing.h"
#include "trace/pulses.h"
#include "trace/recording_events.h"

typedef enum block_state {
    BLOCK_WHOLE,
    BLOCK_CUT,
    BLOCK_DAMAGED,
    BLOCK_TOO_LARGE
} block_state;

typedef struct reader {
    jk_input *input;
    jk_trace *trace;
    jk_pairing pairing;
    jk_block_start start;
    JK_ARRAY(uint64_t) content; /* words, so that it is aligned for any number */
    size_t offset;              /* of the block in the file */
    bool has_head;
    bool described; /* it is an export, which says what a recording leaves to be worked out */
    bool peeking;
} reader;

bool jk_is_recording(const char *head, size_t size)
{
    /* The start of the signature is enough: that is a recording cut off, and nothing else. */
    return size > 0 && memcmp(head, JK_RECORDING_SIGNATURE,
                              size < JK_SIGNATURE_SIZE ? size : JK_SIGNATURE_SIZE) == 0;
}

static bool take_samples(reader *state)
{
    jk_trace *trace = state->trace;
    jk_samples_start start;
    if (state->start.size < sizeof start)
        return false;
    memcpy(&start, state->content.items, sizeof start);
    size_t row_size = (1 + (size_t)start.columns) * sizeof(double);
    if (start.series >= trace->series.count || (state->start.size - sizeof start) % row_size ||
        start.columns != trace->series.items[start.series].tracks.count ||
        trace->series.items[start.series].even_rows)
        return false;
    const jk_series *series = &trace->series.items[start.series];
    char *bytes = (char *)state->content.items;
    for (size_t at = sizeof start; at < state->start.size; at += row_size) {
        int64_t time_ns = 0;
        memcpy(&time_ns, bytes + at, sizeof time_ns);
        size_t rows = series->times_ns.count;
        int64_t earliest_ns = rows ? series->times_ns.items[rows - 1] : 1 - JK_TIME_LIMIT_NS;
        if (time_ns < earliest_ns || time_ns >= JK_TIME_LIMIT_NS)
            return false;
        double *values = (void *)(bytes + at + sizeof time_ns);
        for (size_t i = 0; i < start.columns; i++)
            values[i] = fabs(values[i]) < JK_OVERLOAD ? values[i] : NAN;
        jk_trace_append(trace, start.series, time_ns, values);
    }
    return true;
}

static bool take_marks(reader *state)
{
    size_t count = state->start.size / sizeof(uint64_t);
    for (size_t at = 0; at < count;) {
        uint64_t record[JK_RECORD_WORDS];
        size_t words = jk_record_words(state->content.items[at]) - JK_WORD_HEADING;
        if (words > count - at)
            return false;
        memcpy(&record[JK_WORD_HEADING], &state->content.items[at], words * sizeof *record);
        jk_pairing_add(&state->pairing, state->trace, record);
        at += words;
    }
    return true;
}

static json_t *content_as_json(const reader *state)
{
    return json_loadb((const char *)state->content.items, state->start.size, 0, NULL);
}

static jk_status take_head(reader *state, jk_error **error)
{
    json_t *head = state->start.kind == JK_BLOCK_HEAD ? content_as_json(state) : NULL;
    jk_status status = jk_head_check_size(head, jk_input_name(state->input), error);
    state->has_head = status == JK_OK && jk_head_from_json(head, state->trace);
    json_decref(head);
    return status;
}

static bool take_json(reader *state, jk_event_taker *take)
{
    json_t *object = content_as_json(state);
    bool valid = json_is_object(object) && take(state->trace, object);
    json_decref(object);
    return valid;
}

static bool take_block(reader *state)
{
    switch (state->start.kind) {
    case JK_BLOCK_DESCRIPTION:
        state->described = true;
        return take_json(state, jk_description_from_json);
    case JK_BLOCK_SAMPLES:
        return take_samples(state);
    case JK_BLOCK_EVEN:
        return jk_take_even_block(state->trace, state->content.items, state->start.size);
    case JK_BLOCK_MARKS:
        return take_marks(state);
    default:
        /* The end, and a kind from a later version, have no taker. */
        return !jk_event_taker_of(state->start.kind) ||
               take_json(state, jk_event_taker_of(state->start.kind));
    }
}

static jk_status read_block(reader *state, block_state *found, jk_error **error)
{
    size_t got = 0;
    uint32_t stored = 0;
    JK_TRY(jk_input_read(state->input, &state->start, sizeof state->start, &got, error));
    *found = got < sizeof state->start ? BLOCK_CUT : BLOCK_DAMAGED;
    if (*found == BLOCK_DAMAGED && state->start.size > JK_LARGEST_BLOCK)
        *found = BLOCK_TOO_LARGE;
    if (*found != BLOCK_DAMAGED)
        return JK_OK;
    if (!JK_RESERVE(state->content, state->start.size / sizeof(uint64_t) + 1))
        return jk_fail_memory(error);
    JK_TRY(jk_input_read(state->input, state->content.items, state->start.size, &got, error));
    JK_TRY(jk_input_read(state->input, &stored, sizeof stored, &got, error));
    if (got < sizeof stored) {
        *found = BLOCK_CUT;
        return JK_OK;
    }
    uLong checksum = crc32(0, (const Bytef *)&state->start, sizeof state->start);
    checksum = crc32(checksum, (const Bytef *)state->content.items, state->start.size);
    bool first = !state->has_head;
    if (checksum == stored && first)
        JK_TRY(take_head(state, error));
    if (checksum == stored && (first ? state->has_head : take_block(state)))
        *found = BLOCK_WHOLE;
    if (state->trace->metadata.count > JK_MOST_FACTS)
        return jk_fail_facts(error, jk_input_name(state->input));
    return jk_trace_check(state->trace, error);
}

static jk_status read_signature(reader *state, jk_error **error)
{
    const char *name = jk_input_name(state->input);
    struct {
        char signature[JK_SIGNATURE_SIZE];
        uint32_t version;
    } start = {0};
    JK_TRY(jk_input_read(state->input, &start, sizeof start, &state->offset, error));
    if (!jk_is_recording(start.signature, state->offset))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it is not a joulekit recording", name);
    if (start.version > JK_RECORDING_VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is a recording of version %u, and this joulekit reads up to %d",
                       name, start.version, JK_RECORDING_VERSION);
    return JK_OK;
}

static bool has_read_enough(const reader *state)
{
    size_t spans = state->trace->spans.count;
    return state->start.kind == JK_BLOCK_END ||
           (state->peeking && spans && state->trace->spans.items[spans - 1].kind == JK_SPAN_RUN);
}

static jk_status read_blocks(reader *state, jk_error **error)
{
    const char *name = jk_input_name(state->input);
    block_state found = BLOCK_WHOLE;
    JK_TRY(read_signature(state, error));
    while (found == BLOCK_WHOLE && !has_read_enough(state)) {
        JK_TRY(read_block(state, &found, error));
        if (found == BLOCK_WHOLE)
            state->offset += sizeof state->start + state->start.size + sizeof(uint32_t);
    }
    const char *fault = found == BLOCK_CUT       ? "cut off"
                        : found == BLOCK_DAMAGED ? "damaged"
                                                 : "damaged (a block claims more than 64 MiB)";
    if (!state->has_head)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: the recording is %s in its first block",
                       name, fault);
    /* An export says for itself whether what it was made from was cut off. */
    state->trace->cut_off |= found != BLOCK_WHOLE;
    if (found != BLOCK_WHOLE)
        jk_trace_warn(state->trace, "%s: the recording is %s; only its first %zu bytes were used",
                      name, fault, state->offset);
    return JK_OK;
}

/* A span that was still open lasts as long as the samples do. Time 0 is the first run's start. */
static void close_spans(jk_trace *trace)
{
    int64_t last_ns = 0;
    jk_trace_extent(trace, &trace->zero_ns, &last_ns);
    for (size_t i = trace->spans.count; i-- > 0;) {
        jk_span *span = &trace->spans.items[i];
        if (!span->finished && last_ns > span->start_ns)
            span->end_ns = last_ns;
        if (span->kind == JK_SPAN_RUN || i + 1 == trace->spans.count)
            trace->zero_ns = span->start_ns;
    }
}

static jk_status read_recording(jk_input *input, bool peeking, jk_trace *trace, jk_error **error)
{
    reader state = {.input = input, .trace = trace, .peeking = peeking};
    jk_status status = read_blocks(&state, error);
    bool raw = status == JK_OK && !state.described;
    if (raw) {
        jk_trace_follow_clocks(trace);
        close_spans(trace);
    }
    jk_pairing_finish(&state.pairing, trace);
    if (raw && !peeking)
        jk_trace_follow_pulses(trace);
    free(state.content.items);
    return status == JK_OK ? jk_trace_check(trace, error) : status;
}

jk_status jk_recording_read(jk_input *input, jk_trace *trace, jk_error **error)
{
    return read_recording(input, false, trace, error);
}

jk_status jk_recording_peek(jk_input *input, jk_trace *trace, jk_error **error)
{
    return read_recording(input, true, trace, error);
}
