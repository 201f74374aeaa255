#include "energy/curves/samples.h"

#include <stdlib.h>

#include "base/bisect.h"
#include "base/clock.h"

static int by_start(const void *a, const void *b)
{
    return JK_COMPARE(((const jk_gap *)a)->start_ns, ((const jk_gap *)b)->start_ns);
}

bool jk_breaks_find(jk_breaks *breaks, const jk_trace *trace, size_t series)
{
    const jk_series *rows = &trace->series.items[series];
    JK_ARRAY(jk_gap) own = {0};
    bool allocated = true;
    *breaks = (jk_breaks){0};
    for (size_t i = 0; allocated && i < trace->gaps.count; i++)
        allocated = trace->gaps.items[i].series != series || JK_PUSH(own, trace->gaps.items[i]);
    jk_sort(own.items, own.count, sizeof *own.items, by_start);
    for (size_t i = 0, row = 1; i < own.count; i++) {
        size_t first = jk_series_find(rows, own.items[i].start_ns + 1);
        for (row = first > row ? first : row; allocated && row < jk_series_count(rows) &&
                                              jk_series_time(rows, row - 1) < own.items[i].end_ns;
             row++)
            allocated = JK_PUSH(*breaks, (jk_break){row, own.items[i].cause});
    }
    free(own.items);
    return allocated;
}

static void take_track(jk_samples *samples, const jk_track *track)
{
    if (!track || track->values.count == 0)
        return;
    const jk_series *series = &samples->trace->series.items[track->series];
    samples->series = track->series;
    samples->count = track->values.count;
    samples->times_ns = series->times_ns.items;
    samples->values = track->values.items;
    samples->kind = track->channel.kind;
    samples->polled = series->polled;
    samples->step_s = jk_series_step_s(series);
}

static void multiply(jk_samples *samples, const jk_track *other)
{
    if (!other || other->series != samples->series)
        samples->count = 0;
    for (size_t i = 0; i < samples->count; i++)
        samples->derived[i] = samples->values[i] * jk_track_value(other, i);
}

/* The input counts seconds of full load, so the line through it counts joules. */
static void follow_load(jk_samples *samples, const jk_formula *formula)
{
    for (size_t i = 0; i < samples->count; i++)
        samples->derived[i] =
            formula->idle_w[0] * jk_seconds(samples->times_ns[i] - samples->times_ns[0]) +
            formula->swing_w[0] * samples->values[i];
}

bool jk_samples_open(jk_samples *samples, const jk_trace *trace, const jk_track *track)
{
    const jk_formula *formula = &track->formula;
    *samples = (jk_samples){.trace = trace, .channel = &track->channel, .series = JK_NO_INDEX};
    bool derived = formula->kind != JK_FORMULA_NONE;
    const jk_track *read = derived ? jk_trace_find(trace, formula->inputs[0]) : track;
    if (read && !jk_track_unpack(trace, read))
        return false;
    take_track(samples, read);
    if (samples->count && !jk_breaks_find(&samples->breaks, trace, samples->series))
        return false;
    if (!derived || samples->count == 0)
        return true;
    samples->derived = calloc(samples->count, sizeof *samples->derived);
    if (!samples->derived)
        return false;
    if (formula->kind == JK_FORMULA_PRODUCT)
        multiply(samples, jk_trace_find(trace, formula->inputs[1]));
    else
        follow_load(samples, formula);
    samples->values = samples->derived;
    return true;
}

void jk_samples_close(jk_samples *samples)
{
    free(samples->derived);
    free(samples->breaks.items);
    *samples = (jk_samples){0};
}

const char *jk_samples_gap(const jk_samples *samples, size_t before, size_t after)
{
    const jk_break *all = samples->breaks.items;
    size_t next = 0;
    JK_BISECT(next, samples->breaks.count, all[next].row <= before);
    return next < samples->breaks.count && all[next].row <= after ? all[next].cause : NULL;
}

bool jk_faults_note_gap(jk_faults *faults, const char *cause)
{
    if (cause && faults->gaps++ == 0)
        faults->cause = cause;
    return cause != NULL;
}
