#include "devices/instruments/trigger.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "trace/pulses.h"

static const struct kind {
    const char *name;
    const char *settings;
    bool is_pin;
    jk_status (*open)(jk_sensors *, const jk_spec *, jk_trigger *, jk_error **);
} kinds[] = {
    {"parport", "pin delay width", true, jk_open_parport},
    {"gpio", "line polarity delay width", true, jk_open_gpio},
    {"serial", "line polarity delay width", true, jk_open_serial},
    {"audio", "polarity delay width", false, jk_open_audio},
    {"scpi", "delay", false, NULL},
};

const char *jk_trigger_device(const jk_spec *spec)
{
    const char *colon = strchr(spec->subject, ':');
    return colon ? colon + 1 : "";
}

static jk_status fire_pin(const jk_trigger *self, jk_firing *firing, jk_error **error)
{
    firing->sent_ns = jk_now_ns();
    bool raised = jk_pin_set(self->pin, true);
    firing->doubt_ns = jk_now_ns() - firing->sent_ns;
    if (raised)
        jk_sleep_until(jk_now_ns() + jk_nanoseconds(self->width_s));
    if (!raised || !jk_pin_set(self->pin, false))
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", self->name, jk_errno_text(errno));
    return JK_OK;
}

static jk_status fire_scpi(const jk_trigger *self, jk_firing *firing, jk_error **error)
{
    firing->sent_ns = jk_now_ns();
    jk_scpi_send(self->state, "*TRG");
    firing->doubt_ns = jk_now_ns() - firing->sent_ns;
    return jk_scpi_status(self->state, error);
}

static jk_status read_spec(jk_spec *spec, const char *text, const struct kind **kind,
                           jk_trigger *trigger, jk_error **error)
{
    size_t length = strcspn(text, ":,");
    *kind = NULL;
    for (size_t i = 0; i < JK_LENGTH(kinds); i++)
        if (strlen(kinds[i].name) == length && strncmp(kinds[i].name, text, length) == 0)
            *kind = &kinds[i];
    if (!*kind)
        return jk_fail(error, JK_ERROR_ARGUMENT,
                       "Write parport:DEVICE,pin=2, gpio:CHIP,line=N, serial:DEVICE,line=rts, "
                       "audio:PCM or scpi:RESOURCE.",
                       "'%s' is not a trigger", text);
    JK_TRY(jk_spec_parse(spec, text, (*kind)->settings, error));
    JK_TRY(jk_spec_quantity(spec, "delay", JK_QUANTITY_TIME, &trigger->delay_s, error));
    JK_TRY(jk_spec_quantity(spec, "width", JK_QUANTITY_TIME, &trigger->width_s, error));
    if (fabs(trigger->delay_s) > 10 || trigger->width_s <= 0 || trigger->width_s > 10)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "%s: a width is more than 0, and neither it nor a delay is over 10s", text);
    return JK_OK;
}

jk_status jk_trigger_open(jk_sensors *sensors, const char *text, jk_scpi *scpi, jk_trigger *trigger,
                          jk_error **error)
{
    jk_spec spec;
    const struct kind *kind = NULL;
    *trigger =
        (jk_trigger){jk_sensors_text(sensors, "%s", text), .width_s = 1e-3, .fire = fire_pin};
    JK_TRY(read_spec(&spec, text, &kind, trigger, error));
    if (!*jk_trigger_device(&spec) && (kind->open || !scpi))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: name its %s after a colon", text,
                       kind->open ? "device" : "VISA resource");
    if (kind->open)
        return kind->open(sensors, &spec, trigger, error);
    if (*jk_trigger_device(&spec))
        JK_TRY(jk_scpi_open(sensors, "the trigger", jk_trigger_device(&spec), &scpi, error));
    trigger->state = scpi;
    trigger->fire = fire_scpi;
    return JK_OK;
}

jk_status jk_trigger_send(const jk_trigger *trigger, jk_firing *firing, jk_error **error)
{
    *firing = (jk_firing){0};
    JK_TRY(trigger->fire(trigger, firing, error));
    firing->edge_ns = firing->sent_ns + jk_nanoseconds(trigger->delay_s);
    return JK_OK;
}

jk_status jk_frame_pin_open(jk_sensors *sensors, const char *text, jk_pin *pin, jk_error **error)
{
    /* High up, where a shell script's own redirections do not reach. */
    const int first_descriptor = 100;
    jk_spec spec;
    const struct kind *kind = NULL;
    jk_trigger trigger = {text, .width_s = 50e-6};
    JK_TRY(read_spec(&spec, text, &kind, &trigger, error));
    if (!kind->is_pin || trigger.width_s < 1e-6 || trigger.width_s > 0.05)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "%s: frames pulse a parport, gpio or serial pin, for 1us to 50ms", text);
    JK_TRY(kind->open(sensors, &spec, &trigger, error));
    struct stat file;
    *pin = trigger.pin;
    pin->width_us = (uint16_t)lround(1e6 * trigger.width_s);
    pin->descriptor = fcntl(trigger.pin.descriptor, F_DUPFD, first_descriptor);
    if (pin->descriptor < 0 || fstat(pin->descriptor, &file) != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: %s", text, jk_errno_text(errno));
    pin->device = file.st_dev;
    pin->inode = file.st_ino;
    jk_sensors_keep_descriptor(sensors, pin->descriptor);
    jk_trace_set_metadata(sensors->trace, "frame_pin", text);
    jk_trace_set_metadata(sensors->trace, JK_PIN_DELAY_KEY,
                          jk_sensors_text(sensors, "%g", trigger.delay_s));
    return jk_trace_check(sensors->trace, error);
}
