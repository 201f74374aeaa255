#include "trace/stitch.h"

#include <math.h>

/* The step of the later record in which the earlier one ends. */
typedef struct seam {
    size_t row;  /* where that step ends */
    double rest; /* the part of it that is still to come; NaN if the records do not meet */
} seam;

static double rise_of(const jk_channel *counter, double from, double to)
{
    return to - from + (to < from ? counter->wrap : 0);
}

/* What brings the later counter's values to the earlier one's level, or NaN. */
static double counter_offset(const jk_track *later, seam at, double last)
{
    double before = later->values.items[at.row - 1];
    double rise = rise_of(&later->channel, before, later->values.items[at.row]);
    double risen = rise_of(&later->channel, before, last);
    /* Both read the same register, unless each began its own count, as perf's events do. */
    if (risen >= 0 && risen <= rise)
        return 0;
    return rise >= 0 ? last - (before + (1 - at.rest) * rise) : NAN;
}

/* False if the step across the seam is not known. */
static bool append_values(jk_track *track, const jk_track *later, seam at)
{
    jk_kind kind = track->channel.kind;
    double wrap = track->channel.wrap;
    size_t joint = track->values.count;
    double offset = 0;
    if (kind == JK_KIND_CUMULATIVE && !isnan(at.rest))
        offset = counter_offset(later, at, track->values.items[joint - 1]);
    for (size_t row = at.row; row < later->values.count; row++) {
        double value = later->values.items[row];
        if (offset != 0 && !isnan(offset))
            value = wrap > 0 ? fmod(value + offset + wrap, wrap) : value + offset;
        track->values.items[track->values.count++] = value;
    }
    if (kind == JK_KIND_AMOUNT && !isnan(at.rest))
        track->values.items[joint] *= at.rest;
    return !isnan(offset) && (kind == JK_KIND_INSTANT || !isnan(at.rest));
}

void jk_stitch(jk_trace *trace, size_t series, const jk_trace *other, size_t other_series)
{
    jk_series *own = &trace->series.items[series];
    const jk_series *later = &other->series.items[other_series];
    int64_t end_ns = own->times_ns.items[own->times_ns.count - 1];
    seam at = {jk_series_find(later, end_ns + 1), NAN};
    if (at.row == later->times_ns.count)
        return;
    int64_t next_ns = later->times_ns.items[at.row];
    if (at.row > 0)
        at.rest =
            (double)(next_ns - end_ns) / (double)(next_ns - later->times_ns.items[at.row - 1]);

    size_t rows = own->times_ns.count + later->times_ns.count - at.row;
    trace->failed |= !JK_RESERVE(own->times_ns, rows);
    for (size_t i = 0; i < own->tracks.count; i++)
        trace->failed |= !JK_RESERVE(trace->tracks.items[own->tracks.items[i]].values, rows);
    if (trace->failed)
        return;
    bool known = true;
    for (size_t i = 0; i < own->tracks.count; i++)
        known &= append_values(&trace->tracks.items[own->tracks.items[i]],
                               &other->tracks.items[later->tracks.items[i]], at);
    for (size_t row = at.row; row < later->times_ns.count; row++)
        own->times_ns.items[own->times_ns.count++] = later->times_ns.items[row];
    if (!known)
        JK_TRACE_PUSH(trace, trace->gaps,
                      (jk_gap){series, end_ns, next_ns, "none of the files covers that time"});
}
