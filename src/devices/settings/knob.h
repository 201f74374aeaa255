/* A setting from the inside, and how a machine's are found. */
#pragma once

#include <joulekit/settings.h>

#include "base/units.h"
#include "devices/device.h"
#include "devices/sysfs.h"

typedef struct jk_knob jk_knob;

/* How a knob stood, in its driver's own words. */
typedef struct jk_knob_state {
    char parts[2][32];
} jk_knob_state;

typedef struct jk_knob_ops {
    /* Either may be NULL. The first comes before the device is ours, and must not touch it. */
    jk_status (*check)(const jk_knob *knob, jk_error **error);
    jk_status (*hold)(const jk_knob *knob, jk_error **error);
    jk_status (*save)(const jk_knob *knob, jk_knob_state *state, jk_error **error);
    /* Both read back what they wrote. */
    jk_status (*set)(const jk_knob *knob, double value, jk_error **error);
    jk_status (*put_back)(const jk_knob *knob, const jk_knob_state *state, jk_error **error);
    double (*read)(const jk_knob *knob);
    bool all_or_nothing; /* a `set` that fails has changed nothing */
} jk_knob_ops;

struct jk_knob {
    jk_setting setting; /* first, so that a setting leads to its knob */
    const jk_knob_ops *ops;
    const char *hardware;  /* what an experiment holds in order to turn it; by default its device */
    const char *lock_path; /* something of the hardware's that every user can lock; or NULL */
    void *driver;

    /* For knobs that are files. */
    const char *file;       /* the value, or the lower end of a range */
    const char *upper_file; /* the upper end */
    const char *mode_file;  /* or NULL. It must say `manual` for the value to count */
    const char *manual;
    const char *actual_file; /* or NULL */
    double scale;            /* from the file's unit to ours */
    double slack;            /* by how much the driver may round, in the file's unit */

    /* Kept by settings.c. */
    bool claimed; /* its hardware is in the journal as ours */
    bool held;
    bool warned;
    int lock;
    jk_knob_state found;
};

typedef JK_ARRAY(double) jk_values;

typedef struct jk_knobs {
    jk_sensors owner;           /* of the memory, the strings and the libraries */
    const char *const *sensors; /* that the user named; only while knobs are being found */
    unsigned gpus;
    unsigned fans;
    JK_ARRAY(jk_knob) all;
} jk_knobs;

/* Close them even after a failure. They must not be moved. `sensors` may be NULL. */
JK_MUST_CHECK jk_status jk_knobs_find(jk_knobs *knobs, const char *const *sensors,
                                      jk_error **error);
void jk_knobs_close(jk_knobs *knobs);

#define jk_knobs_text(knobs, ...) jk_sensors_text(&(knobs)->owner, __VA_ARGS__)

/* Adds a knob with a choice of values, in any order, or with a range. Without any, it is left out.
 */
void jk_knobs_add(jk_knobs *knobs, jk_knob knob, const double *values, size_t count);
void jk_knobs_add_range(jk_knobs *knobs, jk_knob knob, double least, double most);

/* Whether "gpu" means GPUs of this source: the user named it, or named no source of GPUs. `which`
 * gets what followed "SOURCE:", joined by commas; "" stands for the source's own choice. */
bool jk_knobs_want_gpus(const jk_knobs *knobs, const char *source, char *which, size_t size);

/* A value with all its digits, as it can be typed: "76.8MHz". */
jk_shown jk_setting_show(jk_setting_kind kind, double value);

void jk_find_cpu_knobs(jk_knobs *knobs);
void jk_find_devfreq_knobs(jk_knobs *knobs);
void jk_find_fan_knobs(jk_knobs *knobs);
void jk_find_nvml_knobs(jk_knobs *knobs);
void jk_find_amdgpu_knobs(jk_knobs *knobs);
/* `name` is what follows "sim:". */
JK_MUST_CHECK jk_status jk_find_simulated_knobs(jk_knobs *knobs, const char *name,
                                                jk_error **error);
