/* What a source of readings is, and what it may call while it opens. sensors.c lists them. */
#pragma once

#include "base/clock.h"
#include "devices/instrument.h"
#include "devices/processes.h"
#include "trace/trace.h"

#define JK_USUAL_PERIOD_NS (10 * JK_NS_PER_MS)
/* For temperatures, clocks and the like, whatever --period says. */
#define JK_CONDITION_PERIOD_NS (250 * JK_NS_PER_MS)

/* Channels that are read together. */
typedef struct jk_probe {
    /* Gives a value for each channel, in the order in which they were added; NaN where one fails.
     * It is called on one thread, and should not allocate, open or lock. */
    void (*read)(void *state, int64_t now_ns, double *values);
    void *state;
    int64_t period_ns;
    int64_t shortest_period_ns; /* limits on --period; 0 for none */
    int64_t longest_period_ns;
    bool reads_given_time; /* its values are those at `now_ns` exactly, as a simulator's are */
    size_t series;
} jk_probe;

/* The sources that are open. Their channels and notes are in a trace that has no samples. */
typedef struct jk_sensors {
    jk_trace *trace;
    jk_subject subject;
    double idle_w; /* the user's, for the estimate; 0 if not given */
    double peak_w;
    double period_s;             /* the user's; NaN if not given, and 0 for as fast as can be */
    double timeout_s;            /* the user's, for instruments; 0 if not given */
    const char *frame_pin;       /* the user's, or a scope setup's; or NULL */
    struct jk_parport *parports; /* that have been claimed */
    bool named;                  /* the source that is being opened was asked for by name */
    bool had_it; /* it sets this if what was named is open already, under another name */
    JK_ARRAY(jk_probe) probes;
    JK_ARRAY(jk_instrument) instruments;
    JK_ARRAY(struct jk_resource) resources;
} jk_sensors;

typedef struct jk_device_ops {
    const char *name;
    bool automatic;      /* one of those that "auto" tries */
    bool takes_argument; /* as in "nvml:1" */
    /* Adds the probes that can be read, and says with jk_sensors_lack why others cannot. That is no
     * failure: only a wrong argument is, or an instrument that does not answer. `argument` may be
     * NULL. */
    jk_status (*open)(jk_sensors *sensors, const char *argument, jk_error **error);
} jk_device_ops;

extern const jk_device_ops jk_device_jetson;
extern const jk_device_ops jk_device_rapl;
extern const jk_device_ops jk_device_nvml;
extern const jk_device_ops jk_device_amdgpu;
extern const jk_device_ops jk_device_arc;
extern const jk_device_ops jk_device_hwmon;
extern const jk_device_ops jk_device_battery;
extern const jk_device_ops jk_device_cray;
extern const jk_device_ops jk_device_estimate;
extern const jk_device_ops jk_device_model;
extern const jk_device_ops jk_device_sim;
extern const jk_device_ops jk_device_tinkerforge;
extern const jk_device_ops jk_device_hmc8015;
extern const jk_device_ops jk_device_scope;
extern const jk_device_ops jk_device_powersensor3;

/* Zeroed memory that lives as long as the sensors; `close`, if any, is called on it first. NULL
 * without memory, which the trace remembers. */
void *jk_sensors_allocate(jk_sensors *sensors, size_t size, void (*close)(void *));

/* A descriptor that is closed with the sensors. -1, with errno set, if it cannot be opened. */
int jk_sensors_open_file(jk_sensors *sensors, const char *path);
void jk_sensors_keep_descriptor(jk_sensors *sensors, int descriptor);

/* Returns the series that the probe's channels are then added to. */
size_t jk_sensors_add_probe(jk_sensors *sensors, jk_probe probe);

/* A probe of conditions, read at their own slow pace. */
size_t jk_sensors_add_slow_probe(jk_sensors *sensors, void (*read)(void *, int64_t, double *),
                                 void *state);

void jk_sensors_add_instrument(jk_sensors *sensors, jk_instrument instrument);

/* Returns a series for an instrument to push rows to, about that far apart. */
size_t jk_sensors_add_stream(jk_sensors *sensors, int64_t period_ns);

/* What the user gave, or else what is usual for this instrument. */
double jk_sensors_period_s(const jk_sensors *sensors, double usual_s);
int64_t jk_sensors_timeout_ns(const jk_sensors *sensors, double usual_s);

/* Returns the id that the channel was given. */
const char *jk_sensors_add(jk_sensors *sensors, size_t series, jk_channel channel);
const char *jk_sensors_add_track(jk_sensors *sensors, jk_track track);

/* A string that lives as long as the sensors. */
#define jk_sensors_text(sensors, ...) jk_names_format(&(sensors)->trace->names, __VA_ARGS__)

/* Something exists but cannot be read. */
void jk_sensors_lack(jk_sensors *sensors, const char *id, const char *reason, const char *remedy);

/* This machine has no such thing. */
void jk_sensors_absent(jk_sensors *sensors, const char *id, const char *reason);

typedef struct jk_checkpoint {
    size_t probes;
    size_t series;
    size_t tracks;
    size_t unavailable;
} jk_checkpoint;

jk_checkpoint jk_sensors_checkpoint(const jk_sensors *sensors);

/* True if a channel of energy that can be read was added since. If not, takes back the channels. */
bool jk_sensors_confirm(jk_sensors *sensors, jk_checkpoint since);

/* How often the recording is written and the machine's load is read. Each time costs as much CPU as
 * two or three samples do. A recorder that is killed can lose this much. */
static inline int64_t jk_sensors_chore_period_ns(const jk_sensors *sensors)
{
    return (sensors->subject.watched ? 1 : 3) * JK_CONDITION_PERIOD_NS;
}
