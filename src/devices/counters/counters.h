/* Performance counters, recorded beside power. Each is a channel called counter/NAME. */
#pragma once

#include "devices/device.h"

/* Opens those that are not open yet. A name that means nothing is an error. One that cannot be read
 * here is a warning and an unavailable entry, and has no channel. `names` ends with NULL. */
JK_MUST_CHECK jk_status jk_counters_open(jk_sensors *sensors, const char *const *names,
                                         jk_error **error);

/* The rest is for the sources. */

typedef struct jk_counter_source {
    const char *prefix; /* of its names, such as "gpm:" */
    /* It gets all of its own names at once, whole. */
    jk_status (*open)(jk_sensors *sensors, const char *const *names, size_t count,
                      jk_error **error);
    /* Adds a channel for each that can be read, and says why others cannot. Or NULL. */
    void (*list)(jk_sensors *sensors);
} jk_counter_source;

extern const jk_counter_source jk_counters_perf;
extern const jk_counter_source jk_counters_nvml;
extern const jk_counter_source jk_counters_gpm;
extern const jk_counter_source jk_counters_cupti;
extern const jk_counter_source jk_counters_jetson;

/* `series` is JK_NO_INDEX in a list. Of `channel`, the id and the label are set here. */
void jk_counter_add(jk_sensors *sensors, size_t series, const char *name, jk_channel channel);

/* In a list, `name` may be a source's prefix. */
void jk_counter_lack(jk_sensors *sensors, const char *name, const char *reason, const char *remedy);

JK_MUST_CHECK jk_status jk_counter_unknown(const char *name, jk_error **error);

/* The name that a counter, "NAME" or "NAME@INDEX", has on one of `count` GPUs. NULL if it is for
 * another. */
const char *jk_counter_on_gpu(jk_sensors *sensors, const char *name, unsigned index, size_t count);

/* Whether it is that counter, on whichever GPU. */
bool jk_counter_is(const char *name, const char *plain);
