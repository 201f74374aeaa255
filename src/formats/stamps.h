/* The time stamps of a log: numbers or moments on the way in, and put right afterwards. */
#pragma once

#include "table/moment.h"
#include "trace/trace.h"

/* A zeroed one has seen no stamp. */
typedef struct jk_stamps {
    jk_moment_column moments;
    bool numeric;
    int64_t unix_ns; /* the first stamp, if the numbers are Unix time */
} jk_stamps;

/* Both are false if the stamp is not of the kind that came first. */
bool jk_stamps_take_seconds(jk_stamps *stamps, double seconds, int64_t *time_ns);
bool jk_stamps_take_moment(jk_stamps *stamps, const char *text, int64_t *time_ns);

/* Gives the trace its calendar, where the stamps had one. */
void jk_stamps_finish(const jk_stamps *stamps, jk_trace *trace);

/* Spaces a series' rows evenly, and says so. */
void jk_stamps_assume(jk_trace *trace, size_t series, double period_s, const char *file);

/* Mends what real logs do: rows newest first or slightly out of order, a clock that is set back,
 * and stamps too coarse for the rate. `period_s`, if not 0, serves where the stamps say nothing. */
JK_MUST_CHECK jk_status jk_stamps_mend(jk_trace *trace, size_t series, double period_s,
                                       const char *file, jk_error **error);
