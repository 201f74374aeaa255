/* The time stamps of a log: numbers or moments on the way in, and put right afterwards. */
#pragma once

#include <math.h>

#include "table/minute.h"
#include "trace/axis.h"

/* A zeroed one has seen no stamp. */
typedef struct jk_stamps {
    jk_moment_column moments;
    jk_minute minute;
    bool numeric;
    int64_t unix_ns; /* the first stamp, if the numbers are Unix time */
} jk_stamps;

/* Half the range, so that a clock that was set back can still be made up for. */
static inline bool jk_stamp_fits(double seconds)
{
    return fabs(seconds) < jk_seconds(JK_TIME_LIMIT_NS / 2);
}

static inline int64_t jk_stamp_ns(double seconds)
{
    /* A double holds Unix time to a quarter of a microsecond, so anything finer is its rounding. */
    if (seconds >= JK_FIRST_UNIX_S)
        return (int64_t)(seconds * 1e6 + 0.5) * 1000;
    return (int64_t)(seconds * 1e9 + copysign(0.5, seconds));
}

/* Both are false if the stamp is not of the kind that came first. */
bool jk_stamps_take_moment(jk_stamps *stamps, const char *text, int64_t *time_ns);
bool jk_stamps_take_seconds(jk_stamps *stamps, double seconds, int64_t *time_ns);

/* Gives the trace its calendar, where the stamps had one. */
void jk_stamps_finish(const jk_stamps *stamps, jk_trace *trace);

/* For a log that gives its date or time of day apart from its stamps: the calendar showed `moment`
 * at `time_ns`. Does nothing if that is no moment. */
void jk_stamps_anchor(jk_trace *trace, const char *moment, int64_t time_ns);

/* Spaces a series' rows evenly, and says so. */
void jk_stamps_assume(jk_trace *trace, size_t series, double period_s, const char *file);

/* Mends what real logs do: rows newest first or slightly out of order, a clock that is set back,
 * and stamps too coarse for the rate, unless they are known to be `exact`. `period_s`, if not 0,
 * serves where the stamps say nothing. */
JK_MUST_CHECK jk_status jk_stamps_mend(jk_trace *trace, size_t series, double period_s, bool exact,
                                       const char *file, jk_error **error);
