/* Clocks, power caps and fans. What a setting was is written to a journal before it changes, and
 * is put back by jk_settings_close; if the process dies first, a watcher process does that, and
 * after a power cut jk_restore does. One thread at a time may use a jk_settings. */
#ifndef JOULEKIT_SETTINGS_H
#define JOULEKIT_SETTINGS_H

#include <joulekit/session.h>
#include <joulekit/units.h>

typedef struct jk_settings jk_settings;

typedef enum jk_setting_kind {
    JK_SETTING_CLOCK = 0, /* Hz */
    JK_SETTING_CAP = 1,   /* W */
    JK_SETTING_FAN = 2,   /* 0 to 1 */
} jk_setting_kind;

/* One thing that can be set. It lives as long as the jk_settings. */
typedef struct jk_setting {
    size_t size;
    const char *device; /* "devfreq/17000000.gpu", "cpufreq/policy0", "nvml/GPU-.../mem" */
    const char *name;   /* "clock", "cap" or "fan" */
    const char *group;  /* "gpu", "cpu", "mem" or "fan", which names all of its kind; or "" */
    const char *alias;  /* "gpu0", "cpu4": a short name for this one */
    jk_setting_kind kind;
    jk_quantity quantity;
    const double *values; /* rising; what "all" stands for */
    size_t value_count;
    bool continuous; /* anything from the first value to the last will do */
    bool simulated;
} jk_setting;

/* Checked values for one or more settings that move together. It lives as long as the
 * jk_settings. */
typedef struct jk_setting_choice {
    size_t size;
    const char *target; /* what stood before "=", such as "gpu" */
    const char *name;   /* "clock", "cap" or "fan" */
    jk_setting_kind kind;
    jk_quantity quantity;
    const double *values; /* as the devices spell them, in the order given, each once */
    size_t value_count;
    const jk_setting *const *settings;
    size_t setting_count;
} jk_setting_choice;

/* Finds what can be set, and changes nothing. Of `session`, which may be NULL, only `sensors`
 * matters: with "sim:tx2" among them that board's settings are the only ones, and "nvml:1" or
 * "amdgpu:1" says which GPU "gpu" is; by default it is those that CUDA_VISIBLE_DEVICES leaves. The
 * caller closes the settings. */
JK_API JK_MUST_CHECK jk_status jk_settings_open(const jk_session_options *session,
                                                jk_settings **settings, jk_error **error);

/* NULL past the last. */
JK_API const jk_setting *jk_settings_get(const jk_settings *settings, size_t index);

/* Reads "gpu=408MHz,612MHz", "gpu=all", "cpu=min,max", "gpu1=200W" or, for fans, "50%,100%". Before
 * "=" stands a group, an alias or a device. A clock may leave out its fraction of a MHz. A value
 * that is not offered is JK_ERROR_INPUT, and the error lists those that are. Nothing is changed or
 * held, and no permission is needed. */
JK_API JK_MUST_CHECK jk_status jk_settings_resolve(jk_settings *settings, jk_setting_kind kind,
                                                   const char *text,
                                                   const jk_setting_choice **choice,
                                                   jk_error **error);

/* Checks the permission to change the choice's devices, and keeps other experiments off them until
 * jk_settings_close. What a dead experiment left is put back first. Hold every choice before
 * applying any, so that a refusal comes before the first change. */
JK_API JK_MUST_CHECK jk_status jk_settings_hold(jk_settings *settings,
                                                const jk_setting_choice *choice, jk_error **error);

/* Sets the choice's devices to `choice->values[index]` and reads that back, holding them first if
 * need be. A simulated clock slows every descendant of this process. */
JK_API JK_MUST_CHECK jk_status jk_settings_apply(jk_settings *settings,
                                                 const jk_setting_choice *choice, size_t index,
                                                 jk_error **error);

/* Resolves and applies one value, such as "gpu=408MHz". */
JK_API JK_MUST_CHECK jk_status jk_settings_set(jk_settings *settings, jk_setting_kind kind,
                                               const char *text, jk_error **error);

/* What the device says now: the clock that it runs at, its cap, or its fan's drive. Or NaN. */
JK_API double jk_settings_read(const jk_settings *settings, const jk_setting *setting);

/* Each different warning so far, such as a clock that differs from the one set; NULL past the
 * last. They live as long as the jk_settings. */
JK_API const char *jk_settings_warning(const jk_settings *settings, size_t index);

/* Puts back all that was changed; the devices stay held. What fails stays in the journal. */
JK_API JK_MUST_CHECK jk_status jk_settings_restore(jk_settings *settings, jk_error **error);

/* Restores too, but cannot say if that fails. NULL is fine. */
JK_API void jk_settings_close(jk_settings *settings);

typedef struct jk_restore_options {
    size_t size;
    bool dry_run; /* only tell what is left over */
    bool forget;  /* drop what cannot be put back, such as a setting of a card that is gone */
    /* Told of each setting; `outcome` is "restored", "left over" (in a dry run), "forgotten" or
     * "in use" (by an experiment that still runs). May be NULL. */
    void (*on_setting)(const char *device, const char *name, const char *outcome, void *context);
    void *context;
} jk_restore_options;

/* Puts back what experiments that no longer run have left. `options` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_restore(const jk_restore_options *options, jk_error **error);

#endif
