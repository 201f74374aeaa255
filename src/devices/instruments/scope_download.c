/* Fetching a scope's record, and placing it on our timeline. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "devices/instruments/scope.h"

typedef struct waveform {
    jk_scpi_block block;
    float *values; /* its bytes, with room for the longest record */
    size_t count;
    double origin_s; /* of the first sample, after the trigger */
    double step_s;
} waveform;

static waveform fetch(const jk_scope *scope, unsigned input)
{
    jk_scpi *scpi = scope->scpi;
    char query[32];
    jk_scpi_send(scpi, "CHAN%u:DATA:POIN DMAX", input);
    jk_scpi_ask(scpi, "*OPC?");
    waveform found = {.origin_s = jk_scpi_number(scpi, "CHAN%u:DATA:XOR?", input)};
    found.step_s = jk_scpi_number(scpi, "CHAN%u:DATA:XINC?", input);
    /* It rounds what it is asked for, but not by more than this. */
    double length_s = jk_record_length_s(scope->chain);
    double most = 5 * length_s * scope->chain->rate_hz + 1e5;
    if (!(fabs(found.origin_s) <= 5 * length_s && found.step_s >= 1e-12 && found.step_s < length_s))
        jk_scpi_fail(scpi, "the time axis that it gives for input %u makes no sense", input);
    jk_format(query, sizeof query, "CHAN%u:DATA?", input);
    jk_scpi_block block = jk_scpi_download(scpi, query, (size_t)most * sizeof(float));
    found.block = block;
    found.values = block.bytes;
    found.count = block.size / sizeof(float);
    if (!jk_scpi_failed(scpi) && (found.count == 0 || block.size % sizeof(float) ||
                                  (double)found.count * found.step_s > 10 * length_s)) {
        jk_scpi_fail(scpi, "%s: its %zu bytes are no such record", query, block.size);
        found.count = 0;
    }
    return found;
}

/* The record stays in the scope, so a download that breaks off is tried once more. */
static waveform fetch_patiently(const jk_scope *scope, unsigned input)
{
    waveform first = fetch(scope, input);
    if (jk_scpi_status(scope->scpi, NULL) == JK_OK)
        return first;
    waveform second = fetch(scope, input);
    jk_scpi_block_free(second.count >= first.count ? first.block : second.block);
    return second.count >= first.count ? second : first;
}

static void check_values(const jk_scope *scope, size_t index, waveform *wave, const jk_sink *sink)
{
    /* The last of its converter's 1024 levels lies a step short of the edge. */
    double step = (scope->highest[index] - scope->lowest[index]) / 1024;
    float low = (float)(scope->lowest[index] + 1.5 * step);
    float high = (float)(scope->highest[index] - 1.5 * step);
    const jk_input_setup *input = &scope->setup->inputs[index];
    size_t clipped = 0;
    for (size_t i = 0; i < wave->count; i++) {
        bool at_edge = wave->values[i] <= low || wave->values[i] >= high;
        clipped += at_edge;
        /* A rail's true value may lie anywhere beyond the edge, so that is no reading. */
        if ((at_edge && input->rail) || !(fabsf(wave->values[i]) < 9e37F))
            wave->values[i] = NAN;
    }
    if (clipped && input->rail)
        jk_sink_warn(sink,
                     "%s clipped: %zu samples (%.2g%%) are at the edge of its range, %s to %s, so "
                     "that time is left out of %s; widen the range, or move its offset",
                     scope->ids[index], clipped, 100.0 * (double)clipped / (double)wave->count,
                     jk_show(scope->lowest[index], input->quantity).text,
                     jk_show(scope->highest[index], input->quantity).text, input->rail);
}

static void hand_over(jk_scope *scope, waveform *waves, const waveform *longest,
                      const jk_sink *sink, int64_t trigger_ns)
{
    const float *columns[JK_SCOPE_INPUTS];
    jk_beat beat = {trigger_ns + jk_nanoseconds(longest->origin_s), 1e9 * longest->step_s};
    size_t count = longest->count;
    /* A record cannot have begun before the last one ended, whatever the delays make of it. */
    size_t first = 0;
    while (first < count && jk_beat_time(beat, first) <= scope->last_ns)
        first++;
    for (size_t i = 0; i < scope->setup->input_count; i++) {
        if (waves[i].count && (fabs(waves[i].origin_s - longest->origin_s) > longest->step_s ||
                               fabs(waves[i].step_s / longest->step_s - 1) * (double)count > 1)) {
            jk_sink_warn(sink, "%s is left out: its times are not those of its scope's others",
                         scope->ids[i]);
            waves[i].count = 0;
        }
        if (!waves[i].values)
            return;
        for (size_t missing = waves[i].count; missing < count; missing++)
            waves[i].values[missing] = NAN;
        columns[i] = waves[i].values + first;
    }
    if (first == count)
        return;
    jk_beat kept = {jk_beat_time(beat, first), beat.step_ns};
    if (scope->last_ns)
        jk_sink_gap(sink, (jk_gap){scope->series, scope->last_ns, kept.start_ns,
                                   "the scope was between two records"});
    jk_sink_block(sink, scope->series, kept, count - first, scope->setup->input_count, columns);
    scope->last_ns = jk_beat_time(beat, count - 1);
}

void jk_scope_download(jk_scope *scope, const jk_sink *sink, int64_t trigger_ns)
{
    waveform waves[JK_SCOPE_INPUTS] = {{.count = 0}};
    const waveform *longest = waves;
    for (size_t i = 0; i < scope->setup->input_count; i++) {
        char consequence[256];
        waves[i] = fetch_patiently(scope, scope->setup->inputs[i].number);
        jk_format(consequence, sizeof consequence, "%s %s", scope->ids[i],
                  waves[i].count ? "is cut short" : "has no record of this run");
        jk_scpi_report(scope->scpi, sink, consequence);
        check_values(scope, i, &waves[i], sink);
        longest = waves[i].count > longest->count ? &waves[i] : longest;
    }
    if (longest->count)
        hand_over(scope, waves, longest, sink, trigger_ns);
    for (size_t i = 0; i < scope->setup->input_count; i++)
        jk_scpi_block_free(waves[i].block);
}
