/* From times as users give them to the trace's own clock. */
#pragma once

#include "table/moment.h"
#include "trace/trace.h"

/* Seconds from here on (September 2001) are Unix time, in a trace that knows its date. */
#define JK_FIRST_UNIX_S 1e9

/* Ties time 0 of the trace to the first moment of a log's column. */
void jk_axis_start(jk_trace *trace, const jk_moment_column *column);

int64_t jk_axis_from_seconds(const jk_trace *trace, double seconds);

/* A moment with no zone is local time. Where it could be one of several days, it is the one nearest
 * to the samples. False if the trace has no calendar. */
bool jk_axis_from_moment(const jk_trace *trace, const jk_moment *moment, int64_t *time_ns);

/* The same for a time on another trace's clock. False unless both have a calendar. */
bool jk_axis_from_calendar(const jk_trace *trace, const jk_calendar *other, int64_t other_ns,
                           int64_t *time_ns);

/* Seconds since the trace's zero: the axis of every result. */
static inline double jk_axis_seconds(const jk_trace *trace, int64_t time_ns)
{
    return jk_seconds(time_ns - trace->zero_ns);
}
