/* Firing a trigger, and measuring its delay against another's on an oscilloscope.
 * docs/instruments.md says how triggers are named. */
#ifndef JOULEKIT_TRIGGER_H
#define JOULEKIT_TRIGGER_H

#include <joulekit/jobs.h>
#include <joulekit/report.h>

typedef struct jk_trigger_options {
    size_t size;
    const char *trigger; /* such as "gpio:/dev/gpiochip0,line=17" */
    unsigned repeats;    /* by default once, or 5 times to measure it */
    double pause_s;      /* between them */
    /* To measure it: a scope's setup file, and the id or label of the channel that it is wired to.
     * The scope is set off by the file's trigger just before, or by `against`. */
    const char *scope;
    const char *input;
    const char *against;
    double threshold_v;          /* by default, halfway between the channel's two levels */
    double instrument_timeout_s; /* by default 10 s */
    jk_stop *stop;               /* may be NULL */
} jk_trigger_options;

typedef struct jk_shots jk_shots;

typedef struct jk_shot {
    size_t size;
    int64_t sent_utc_ns; /* since 1970 */
    /* How much later it arrived than the other trigger, beyond what their delays say. NaN if that
     * was not measured. */
    double lag_s;
} jk_shot;

/* The caller frees the shots. */
JK_API JK_MUST_CHECK jk_status jk_trigger_fire(const jk_trigger_options *options, jk_shots **shots,
                                               jk_error **error);
JK_API void jk_shots_free(jk_shots *shots);

/* NULL past the last. */
JK_API const jk_shot *jk_shots_get(const jk_shots *shots, size_t index);
JK_API JK_MUST_CHECK jk_status jk_shots_write(const jk_shots *shots, jk_report_format format,
                                              FILE *stream, jk_error **error);

#endif
