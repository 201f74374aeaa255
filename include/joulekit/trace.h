/* A trace is what was recorded: channels, their raw samples, regions and metadata. It comes from a
 * session, from a file, or from the caller's own arrays. Whatever these functions return belongs to
 * the trace, and lives until the trace is changed or freed. */
#ifndef JOULEKIT_TRACE_H
#define JOULEKIT_TRACE_H

#include <joulekit/units.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct jk_trace jk_trace;

/* What a channel's samples mean. */
typedef enum jk_kind {
    JK_KIND_INSTANT = 0,
    JK_KIND_MEAN = 1,   /* the mean since the sample before */
    JK_KIND_AMOUNT = 2, /* the amount since the sample before */
    JK_KIND_CUMULATIVE = 3,
} jk_kind;

/* The part of the machine that a channel measures. */
typedef enum jk_role {
    JK_ROLE_OTHER = 0,
    JK_ROLE_CPU = 1,
    JK_ROLE_GPU = 2,
    JK_ROLE_DRAM = 3,
    JK_ROLE_SOC = 4,
    JK_ROLE_MODULE = 5,
    JK_ROLE_SYSTEM = 6,
} jk_role;

/* A role as a member of a set of roles. */
#define JK_ROLE_BIT(role) (1U << (unsigned)(role))

/* From the strongest to the weakest. */
typedef enum jk_origin {
    JK_ORIGIN_MEASURED = 0,
    JK_ORIGIN_ESTIMATED = 1,
    JK_ORIGIN_SIMULATED = 2,
} jk_origin;

/* How a channel enters the total. */
typedef enum jk_counting {
    JK_COUNTING_UNKNOWN = 0, /* may overlap the others, so it counts only when it is alone */
    JK_COUNTING_PART = 1,    /* is added, unless another part contains it */
    JK_COUNTING_WHOLE = 2,   /* sees the whole system, so it counts only when there is no part */
    JK_COUNTING_NEVER = 3,
} jk_counting;

typedef struct jk_channel {
    size_t size;
    const char *id;       /* stable, and begins with its source: "rapl/package-0" */
    const char *label;    /* what people call it */
    const char *host;     /* or NULL */
    const char *device;   /* channels of one host and device are views of the same watts */
    const char *parent;   /* the id of the channel that contains it, or NULL */
    const char *response; /* how it lags, such as "lag:415ms" or "none"; NULL if not known */
    jk_quantity quantity;
    jk_kind kind;
    jk_role role;
    jk_origin origin;
    jk_counting counting;
    unsigned also_covers; /* JK_ROLE_BITs of what it measures beside its role */
    bool shared;          /* other tenants draw on the same device, as under MIG */
    /* For the rest, zero means that it is not known. */
    double step;             /* the smallest change that it shows */
    double wrap;             /* where a counter returns to zero */
    double limit_w;          /* the most that the device can draw */
    double tolerance_pct;    /* the sensor's own gain error */
    double response_stdev_s; /* of the response's constant; with no response, the lag it may have */
    double delay_stdev_s;    /* of the response's delay */
    double gain;             /* from a meter: true power = gain x reading + offset */
    double offset_w;
} jk_channel;

/* The name of the regions that are put around stretches of short kernels. */
#define JK_KERNEL_GROUP "[short kernels]"

/* An empty trace, or NULL without memory. The caller frees it. */
JK_API jk_trace *jk_trace_new(void);

/* NULL is fine. */
JK_API void jk_trace_free(jk_trace *trace);

/* Copies a channel and its samples into the trace. Times must not fall. NaN is a failed read.
 * Times from 1e9 s on are Unix time, and results then count from the first channel's first. */
JK_API JK_MUST_CHECK jk_status jk_trace_add_channel(jk_trace *trace, const jk_channel *channel,
                                                    const int64_t *times_ns, const double *values,
                                                    size_t count, jk_error **error);

/* Adds a region, on the samples' clock. */
JK_API JK_MUST_CHECK jk_status jk_trace_add_region(jk_trace *trace, const char *name,
                                                   int64_t start_ns, int64_t end_ns,
                                                   jk_error **error);

/* NULL past the last channel. */
JK_API const jk_channel *jk_trace_channel(const jk_trace *trace, size_t index);

/* Points at a channel's raw samples and returns their number. A channel that is derived at
 * analysis, such as volts x amps, has none. */
JK_API size_t jk_trace_samples(const jk_trace *trace, size_t index, const int64_t **times_ns,
                               const double **values);

/* The time that results call 0 s: the command's start, or the zero of a log's own axis. */
JK_API int64_t jk_trace_zero_ns(const jk_trace *trace);

/* The value of a key such as "host" or "command", or NULL. */
JK_API const char *jk_trace_metadata(const jk_trace *trace, const char *key);

/* NULL past the last key. */
JK_API const char *jk_trace_metadata_key(const jk_trace *trace, size_t index);

#endif
