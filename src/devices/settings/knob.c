#include "devices/settings/knob.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/sensors.h"

static const struct {
    const char *name;
    jk_quantity quantity;
    const char *unit;
    double scale;
    double least_step; /* of the values that stand for a range */
} kinds[] = {
    [JK_SETTING_CLOCK] = {"clock", JK_QUANTITY_FREQUENCY, "MHz", 1e6, 100e6},
    [JK_SETTING_CAP] = {"cap", JK_QUANTITY_POWER, "W", 1, 1},
    [JK_SETTING_FAN] = {"fan", JK_QUANTITY_LOAD, "%", 0.01, 0.25},
};

jk_shown jk_setting_show(jk_setting_kind kind, double value)
{
    jk_shown shown;
    jk_format(shown.text, sizeof shown.text, "%.7g%s", value / kinds[kind].scale, kinds[kind].unit);
    return shown;
}

static int by_value(const void *a, const void *b)
{
    return JK_COMPARE(*(const double *)a, *(const double *)b);
}

void jk_knobs_add(jk_knobs *knobs, jk_knob knob, const double *values, size_t count)
{
    double *kept = count ? jk_sensors_allocate(&knobs->owner, count * sizeof *kept, NULL) : NULL;
    if (!kept)
        return;
    memcpy(kept, values, count * sizeof *kept);
    jk_sort(kept, count, sizeof *kept, by_value);
    jk_setting *setting = &knob.setting;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || kept[i] != kept[setting->value_count - 1])
            kept[setting->value_count++] = kept[i];
    setting->size = sizeof *setting;
    setting->values = kept;
    setting->name = kinds[setting->kind].name;
    setting->quantity = kinds[setting->kind].quantity;
    knob.hardware = knob.hardware ? knob.hardware : setting->device;
    knob.lock = -1;
    JK_TRACE_PUSH(knobs->owner.trace, knobs->all, knob);
}

/* Both ends, and round values between them. */
void jk_knobs_add_range(jk_knobs *knobs, jk_knob knob, double least, double most)
{
    static const double multiples[] = {1, 2, 5, 10, 25, 50, 100, 250, 1000};
    enum {
        MOST_STEPS = 16
    };
    double values[MOST_STEPS + 2] = {least, most};
    size_t count = 2;
    double step = 0;
    if (!(least >= 0 && most >= least && most > 0))
        return;
    for (size_t i = 0; i < JK_LENGTH(multiples) && most - least > MOST_STEPS * step; i++)
        step = multiples[i] * kinds[knob.setting.kind].least_step;
    for (int i = 1; step > 0 && i <= MOST_STEPS && (floor(least / step) + i) * step < most; i++)
        values[count++] = (floor(least / step) + i) * step;
    knob.setting.continuous = true;
    jk_knobs_add(knobs, knob, values, count);
}

/* What follows "SOURCE:", "" for the source alone, or NULL for another source. */
static const char *argument_of(const char *spec, const char *source)
{
    size_t length = strcspn(spec, ":");
    if (length != strlen(source) || !jk_text_starts(spec, source))
        return NULL;
    return spec + length + (spec[length] == ':');
}

bool jk_knobs_want_gpus(const jk_knobs *knobs, const char *source, char *which, size_t size)
{
    bool named = false;
    bool others = false;
    bool whole = false;
    *which = '\0';
    for (const char *const *spec = knobs->sensors; spec && *spec; spec++) {
        const char *argument = argument_of(*spec, source);
        named |= argument != NULL;
        whole |= argument && !*argument;
        others |= argument_of(*spec, "nvml") || argument_of(*spec, "amdgpu") ||
                  argument_of(*spec, "jetson");
        if (argument)
            jk_text_append(which, size, ",", argument);
    }
    if (whole)
        *which = '\0';
    return named || !others;
}

jk_status jk_knobs_find(jk_knobs *knobs, const char *const *sensors, jk_error **error)
{
    *knobs = (jk_knobs){.sensors = sensors};
    JK_TRY(jk_sensors_begin(&knobs->owner, &(jk_session_options){0}, (jk_subject){.root = getpid()},
                            error));
    /* Whoever tries things out on a simulated board does not mean to change a real one. */
    for (; sensors && *sensors; sensors++)
        if (argument_of(*sensors, "sim")) {
            JK_TRY(jk_find_simulated_knobs(knobs, argument_of(*sensors, "sim"), error));
            return jk_trace_check(knobs->owner.trace, error);
        }
    jk_find_devfreq_knobs(knobs);
    jk_find_nvml_knobs(knobs);
    jk_find_amdgpu_knobs(knobs);
    jk_find_cpu_knobs(knobs);
    jk_find_fan_knobs(knobs);
    return jk_trace_check(knobs->owner.trace, error);
}

void jk_knobs_close(jk_knobs *knobs)
{
    jk_sensors_close(&knobs->owner);
    free(knobs->all.items);
    *knobs = (jk_knobs){0};
}
