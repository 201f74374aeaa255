#include "jobs/govern/feed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"

typedef struct jk_feed_part {
    jk_gauge gauge; /* whose channel has no strings */
    size_t series;
    size_t columns[2]; /* the second is JK_NO_INDEX, unless it is volts x amps */
} part;

/* Returns where the recording ends, which is after a whole block. */
static off_t flush(const jk_feed *feed)
{
    jk_recorder *recorder = &feed->session->recorder;
    jk_recording *recording = jk_recorder_lock(recorder);
    jk_sampler_drain(recorder->sampler, recording);
    jk_recording_flush(recording);
    off_t end = recording->failure ? -1 : lseek(recording->descriptor, 0, SEEK_CUR);
    jk_recorder_unlock(recorder);
    return end;
}

static size_t column_of(const jk_trace *trace, const jk_track *track)
{
    const jk_series *series = &trace->series.items[track->series];
    size_t column = 0;
    while (&trace->tracks.items[series->tracks.items[column]] != track)
        column++;
    return column;
}

/* `channel` is the track's, as the options and profiles have changed it. */
static jk_status add_part(jk_feed *feed, const jk_track *track, const jk_channel *channel, bool raw,
                          jk_error **error)
{
    const jk_trace *trace = feed->session->sensors.trace;
    bool product = track && track->formula.kind == JK_FORMULA_PRODUCT;
    const jk_track *first = product ? jk_trace_find(trace, track->formula.inputs[0]) : track;
    const jk_track *second = product ? jk_trace_find(trace, track->formula.inputs[1]) : NULL;
    if (!first || first->formula.kind != JK_FORMULA_NONE || first->series == JK_NO_INDEX ||
        (product && (!second || second->series != first->series)))
        return jk_fail(error, JK_ERROR_SENSOR,
                       "`joulekit list` shows the sensors here; --total names those to govern by.",
                       "%s is no live reading of power, so it cannot show what a clock does",
                       channel->id);
    part added = {
        .gauge.channel = {.quantity = channel->quantity,
                          .kind = channel->kind,
                          .wrap = channel->wrap,
                          .gain = channel->gain,
                          .offset_w = channel->offset_w},
        .series = first->series,
        .columns = {column_of(trace, first), second ? column_of(trace, second) : JK_NO_INDEX}};
    if (channel->response)
        JK_TRY(jk_response_parse(channel->response, &added.gauge.response, error));
    double update_s = added.gauge.response.update_s;
    if (raw)
        added.gauge.response = (jk_response){.update_s = update_s};
    feed->step_s = fmax(feed->step_s,
                        fmax(update_s, jk_seconds(trace->series.items[first->series].period_ns)));
    return JK_PUSH(feed->parts, added) ? JK_OK : jk_fail_memory(error);
}

/* A rig's sum is gauged input by input. */
static jk_status add_channel(jk_feed *feed, const jk_channel *channel, bool raw, jk_error **error)
{
    const jk_trace *trace = feed->session->sensors.trace;
    const jk_track *track = jk_trace_find(trace, channel->id);
    if (!track || track->formula.kind != JK_FORMULA_SUM)
        return add_part(feed, track, channel, raw, error);
    for (size_t i = 0; i < JK_MOST_INPUTS && track->formula.inputs[i]; i++) {
        const jk_track *input = jk_trace_find(trace, track->formula.inputs[i]);
        jk_channel own = input ? input->channel : *channel;
        own.response = channel->response ? channel->response : own.response;
        own.gain = (own.gain > 0 ? own.gain : 1) * (channel->gain > 0 ? channel->gain : 1);
        own.offset_w += i == 0 ? channel->offset_w : 0;
        JK_TRY(add_part(feed, input, &own, raw, error));
    }
    return JK_OK;
}

static jk_status add_total(jk_feed *feed, const jk_summary *so_far, bool raw, jk_error **error)
{
    const jk_energy *total = jk_summary_total(so_far);
    if (!total)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "Name those that the budget is for with --total A+B.",
                       "there is no total to govern, because the channels may overlap");
    const jk_energy *energy = NULL;
    for (size_t i = 0; (energy = jk_summary_channel(so_far, i)); i++) {
        if (energy->in_total && energy->status == JK_ENERGY_MISSING)
            return jk_fail(error, JK_ERROR_SENSOR,
                           "`joulekit list` says why; --sensor or --total can leave it out.",
                           "%s counts towards the budget, but gives no reading",
                           energy->channel->id);
        if (energy->in_total)
            JK_TRY(add_channel(feed, energy->channel, raw, error));
    }
    feed->idle_w = total->mean_w;
    return JK_OK;
}

/* Through a descriptor of its own, since the recorder writes where its own one stands. */
static jk_status read_so_far(jk_feed *feed, jk_trace *trace, jk_error **error)
{
    char path[64];
    jk_input *input = NULL;
    jk_recorder *recorder = &feed->session->recorder;
    jk_sampler_read_now(recorder->sampler);
    if (flush(feed) <= 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: it cannot be written and read back",
                       recorder->file.name);
    jk_format(path, sizeof path, "/proc/self/fd/%d", recorder->file.recording.descriptor);
    JK_TRY(jk_input_open(path, &input, error));
    jk_status status = jk_recording_read(input, trace, error);
    jk_input_close(input);
    return status;
}

jk_status jk_feed_open(jk_feed *feed, jk_session *session, const jk_analysis_options *analysis,
                       jk_error **error)
{
    jk_analysis_options options;
    JK_TRY(jk_sized_copy(&options, sizeof options, analysis, error));
    bool raw = options.method == JK_METHOD_RAW;
    options.method = JK_METHOD_RAW;
    options.from = options.to = NULL;
    options.command = 0;
    *feed = (jk_feed){.session = session, .offset = JK_SIGNATURE_SIZE + sizeof(uint32_t)};
    jk_trace *trace = jk_trace_new();
    jk_result *result = NULL;
    jk_status status = trace ? read_so_far(feed, trace, error) : jk_fail_memory(error);
    if (status == JK_OK) {
        trace->spans.count = 0;
        status = jk_analyze(trace, &options, &result, error);
    }
    if (status == JK_OK)
        status = add_total(feed, jk_result_summary(result), raw, error);
    jk_result_free(result);
    jk_trace_free(trace);
    return status;
}

static double cell(const char *row, size_t column)
{
    double value = 1;
    if (column != JK_NO_INDEX)
        memcpy(&value, row + (1 + column) * sizeof value, sizeof value);
    return value;
}

static void take_samples(jk_feed *feed, const char *content, size_t size)
{
    jk_samples_start start;
    memcpy(&start, content, sizeof start);
    size_t row_size = (1 + (size_t)start.columns) * sizeof(double);
    for (part *one = feed->parts.items; one < feed->parts.items + feed->parts.count; one++)
        for (size_t at = sizeof start; one->series == start.series && at + row_size <= size;
             at += row_size) {
            int64_t time_ns = 0;
            memcpy(&time_ns, content + at, sizeof time_ns);
            jk_gauge_add(&one->gauge, jk_seconds(time_ns),
                         cell(content + at, one->columns[0]) * cell(content + at, one->columns[1]));
        }
}

static void take_blocks(jk_feed *feed)
{
    off_t end = flush(feed);
    size_t size = end > feed->offset ? (size_t)(end - feed->offset) : 0;
    if (size == 0 || !JK_RESERVE(feed->bytes, size) ||
        pread(feed->session->recorder.file.recording.descriptor, feed->bytes.items, size,
              feed->offset) != (ssize_t)size)
        return;
    feed->offset = end;
    jk_block_start block;
    for (size_t at = 0; at + sizeof block <= size;
         at += sizeof block + block.size + sizeof(uint32_t)) {
        memcpy(&block, feed->bytes.items + at, sizeof block);
        if (block.kind == JK_BLOCK_SAMPLES && block.size <= size - at - sizeof block &&
            block.size >= sizeof(jk_samples_start))
            take_samples(feed, feed->bytes.items + at + sizeof block, block.size);
    }
}

jk_observation jk_feed_look(jk_feed *feed)
{
    take_blocks(feed);
    double now_s = jk_seconds(jk_now_ns());
    jk_observation total = {.start_s = now_s, .end_s = now_s};
    for (size_t i = 0; i < feed->parts.count; i++)
        total = jk_observation_sum(total, jk_gauge_look(&feed->parts.items[i].gauge, now_s));
    return total;
}

void jk_feed_free(jk_feed *feed)
{
    free(feed->bytes.items);
    free(feed->parts.items);
}
