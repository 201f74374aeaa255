/* The trace from the inside. Adding to it cannot fail where the caller would notice: without memory
 * it remembers, and whoever builds it calls jk_trace_check once at the end. */
#pragma once

#include <joulekit/trace.h>
#include <stdatomic.h>

#include "base/names.h"

/* Evenly spaced times. */
typedef struct jk_beat {
    int64_t start_ns;
    double step_ns;
} jk_beat;

static inline int64_t jk_beat_time(jk_beat beat, size_t row)
{
    return beat.start_ns + (int64_t)((double)(int64_t)row * beat.step_ns + 0.5);
}

typedef struct jk_stored_beat {
    jk_beat beat;
    size_t first_row;
} jk_stored_beat;

/* Channels that were read together, and so share their times. Either each row has its own time and
 * the values are doubles, or the rows are evenly spaced and the values are floats. */
typedef struct jk_series {
    JK_ARRAY(int64_t) times_ns;
    JK_ARRAY(jk_stored_beat) beats; /* one for each unbroken stretch of even rows */
    size_t even_rows;
    JK_ARRAY(size_t) tracks;
    bool polled;       /* by our own sampler, as opposed to taken from a log */
    int64_t period_ns; /* if polled; 0 when free-running */
    uint64_t late_ticks;
} jk_series;

typedef enum jk_formula_kind {
    JK_FORMULA_NONE,
    JK_FORMULA_PRODUCT,   /* of two inputs of one series: volts x amps */
    JK_FORMULA_LOAD_LINE, /* idle_w + swing_w x an input's load */
    JK_FORMULA_SUM,       /* of the power of any channels, over the time that all of them cover */
    JK_FORMULA_MODEL      /* a power model of counters */
} jk_formula_kind;

enum {
    JK_MOST_INPUTS = 32
};

/* How analysis derives a channel that has no samples of its own. */
typedef struct jk_formula {
    jk_formula_kind kind;
    const char *inputs[JK_MOST_INPUTS]; /* channel ids; the rest are NULL */
    double idle_w[3];                   /* the best guess, the least and the most */
    double swing_w[3];
    struct json_t *recipe; /* the model, as model/live/recipe.h has it; each track holds it */
    const char *teacher;   /* the id of the sensor that the model adapts to, or NULL */
} jk_formula;

/* A channel and its samples. */
typedef struct jk_track {
    jk_channel channel;
    jk_formula formula;
    const char *twin; /* the id of a counter that this one may merely repeat */
    size_t series;    /* JK_NO_INDEX if it is derived, or could never be read */
    JK_ARRAY(double) values;
    JK_ARRAY(float) floats;
    JK_ARRAY(uint32_t) members; /* that recorded its device, in order; none if it serves them all */
} jk_track;

/* The ends of the ids of channels that watch for other people's work on a GPU. */
#define JK_OTHER_PROCESSES "/other-processes"
#define JK_OTHER_LOAD "/other-load"

typedef struct jk_trace_region {
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t process; /* both are 0 for a region from a shell script or a file */
    uint32_t thread;
    uint32_t member; /* whose it is, counted from 1; or 0 for all */
    bool unfinished; /* `end_ns` is then JK_TIME_LIMIT_NS */
    bool from_file;
    bool group;       /* a stretch of short kernels */
    bool from_pulses; /* a frame between two pulses of a channel */
    const char *gpu;  /* that a kernel or a copy ran on, whose stream is then the thread; or NULL */
} jk_trace_region;

typedef struct jk_trace_work {
    const char *unit;
    double amount;
    int64_t time_ns;
    size_t region;   /* or JK_NO_INDEX */
    bool of_run;     /* the user stated it for the whole run, so marks add nothing to it */
    uint32_t member; /* as in a region */
} jk_trace_work;

typedef enum jk_span_kind {
    JK_SPAN_RUN,
    JK_SPAN_WARMUP,
    JK_SPAN_BASELINE
} jk_span_kind;

/* A stretch of a recording with a purpose. The lead-in and the tail lie outside every span. */
typedef struct jk_span {
    jk_span_kind kind;
    int64_t start_ns;
    int64_t end_ns;
    bool finished;
    unsigned command;     /* of two that take turns, 1 or 2; otherwise 0 */
    int exit_status;      /* or -1 */
    double command_cpu_s; /* or NaN */
    double machine_cpu_s; /* or NaN */
} jk_span;

/* One of the recordings that a trace was merged from, such as a rank's. Its regions and its run
 * draw only on the devices that it recorded. */
typedef struct jk_trace_member {
    const char *file;
    const char *host;
    int rank; /* or -1 */
    bool cut_off;
    jk_span span; /* from its first run's start to its last one's end */
} jk_trace_member;

/* Time that a series did not see, whatever its samples suggest. */
typedef struct jk_gap {
    size_t series;
    int64_t start_ns;
    int64_t end_ns;
    const char *cause;
} jk_gap;

typedef struct jk_unavailable {
    const char *id;
    const char *reason;
    const char *remedy;
    bool absent; /* there is no such device, as opposed to one that cannot be read */
} jk_unavailable;

typedef struct jk_fact {
    const char *key;
    const char *value;
} jk_fact;

/* What the calendar said at time 0 of the trace's clock. */
typedef struct jk_calendar {
    bool known;
    bool utc;            /* otherwise local time, in a zone that was not given */
    int64_t epoch_ns[2]; /* twice the same, unless day and month could be swapped */
    int64_t cycle_ns;    /* as in jk_moment */
} jk_calendar;

struct jk_trace {
    jk_names names;
    JK_ARRAY(jk_series) series;
    JK_ARRAY(jk_track) tracks;
    jk_map by_id; /* from a hash of its id to a track */
    JK_ARRAY(jk_trace_region) regions;
    JK_ARRAY(jk_trace_work) work;
    JK_ARRAY(jk_span) spans;
    JK_ARRAY(jk_trace_member) members; /* if it has them, it has one span around them all */
    JK_ARRAY(jk_gap) gaps;
    JK_ARRAY(jk_unavailable) unavailable;
    JK_ARRAY(jk_fact) metadata;
    JK_ARRAY(const char *) warnings;
    jk_calendar calendar;
    int64_t zero_ns;
    uint64_t lost_marks;
    bool cut_off;    /* its recording ends too soon */
    bool incomplete; /* a recording that it should have been merged from is missing */
    bool failed;
    atomic_size_t holds; /* by results whose curves read its samples */
};

static inline size_t jk_series_count(const jk_series *series)
{
    return series->even_rows ? series->even_rows : series->times_ns.count;
}

/* Both are of a series of even rows. */
const jk_stored_beat *jk_series_beat(const jk_series *series, size_t row);
int64_t jk_even_time(const jk_series *series, size_t row);

static inline int64_t jk_series_time(const jk_series *series, size_t row)
{
    return series->even_rows ? jk_even_time(series, row) : series->times_ns.items[row];
}

static inline size_t jk_track_count(const jk_track *track)
{
    return track->floats.count ? track->floats.count : track->values.count;
}

static inline double jk_track_value(const jk_track *track, size_t row)
{
    return track->floats.count ? track->floats.items[row] : track->values.items[row];
}

/* The same for many rows, and faster. */
void jk_series_read(const jk_series *series, size_t first, size_t count, int64_t *times_ns);
void jk_track_read(const jk_track *track, size_t first, size_t count, double *values);

/* The usual time between rows; 0 if no two differ. */
double jk_series_step_s(const jk_series *series);

/* The first row at or after a time; the number of rows if there is none. */
size_t jk_series_find(const jk_series *series, int64_t time_ns);

/* Fills in `times_ns` and `values` for a track of even rows too. False without memory. */
bool jk_track_unpack(const jk_trace *trace, const jk_track *track);

/* Keeps the trace alive until one more jk_trace_free of what this returns. */
jk_trace *jk_trace_hold(const jk_trace *trace);

#define JK_TRACE_PUSH(trace, list, ...) ((trace)->failed |= !JK_PUSH(list, __VA_ARGS__))

JK_MUST_CHECK jk_status jk_trace_check(const jk_trace *trace, jk_error **error);

/* Both return the new index, or JK_NO_INDEX without memory. The track's strings are copied, and an
 * id that is taken gets a number. Its series must still be without samples. */
size_t jk_trace_add_series(jk_trace *trace);
size_t jk_trace_add_track(jk_trace *trace, const jk_track *track);

/* Adds a row: a value for each track of the series. */
void jk_trace_append(jk_trace *trace, size_t series, int64_t time_ns, const double *values);

/* Adds evenly spaced rows: an array of values for each track of the series. */
void jk_trace_append_even(jk_trace *trace, size_t series, jk_beat beat, size_t rows,
                          const float *const *columns);

/* Removes the tracks and series that were added since there were that many. */
void jk_trace_truncate(jk_trace *trace, size_t series_count, size_t track_count);

/* Call it after changing `tracks` in any other way. */
void jk_trace_index_tracks(jk_trace *trace);

/* NULL if there is none. */
const jk_track *jk_trace_find(const jk_trace *trace, const char *id);

/* Whether what a member did draws on the track. What all did, member 0, draws on any. */
bool jk_track_serves(const jk_track *track, uint32_t member);

/* Whether joules can be had from it. */
bool jk_channel_is_energy(const jk_channel *channel);

/* Whether they are views of the same watts. */
bool jk_same_device(const jk_channel *a, const jk_channel *b);

/* The times of the first and the last sample of any such channel. False if there is none. */
bool jk_trace_extent(const jk_trace *trace, int64_t *first_ns, int64_t *last_ns);

void jk_trace_set_metadata(jk_trace *trace, const char *key, const char *value);
void jk_trace_add_unavailable(jk_trace *trace, jk_unavailable entry);

/* NULL past the last. */
const char *jk_trace_warning(const jk_trace *trace, size_t index);

void jk_trace_copy_warnings(jk_trace *trace, const jk_trace *from);

/* Those, the metadata, what was unavailable, and the number of lost marks. */
void jk_trace_copy_notes(jk_trace *trace, const jk_trace *from);

/* The same warning is kept once, and past a thousand one more says that the rest are not. */
__attribute__((format(printf, 2, 3))) void jk_trace_warn(jk_trace *trace, const char *format, ...);
