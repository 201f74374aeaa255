/* An output that tells an instrument "now": a pin, a sound card, or SCPI's *TRG. */
#pragma once

#include "base/spec.h"
#include "devices/instruments/scpi.h"
#include "marks/pin.h"

typedef struct jk_firing {
    int64_t sent_ns;
    int64_t edge_ns;  /* when it should arrive: that, plus the delay */
    int64_t doubt_ns; /* how long the call took, within which it was sent */
} jk_firing;

typedef struct jk_trigger {
    const char *name; /* its spec */
    double delay_s;
    double width_s;
    jk_pin pin;  /* if it is one */
    void *state; /* otherwise */
    jk_status (*fire)(const struct jk_trigger *trigger, jk_firing *firing, jk_error **error);
} jk_trigger;

/* It is left at rest, and stays open as long as the sensors. A bare "scpi" goes to `scpi`, which
 * may be NULL. */
JK_MUST_CHECK jk_status jk_trigger_open(jk_sensors *sensors, const char *text, jk_scpi *scpi,
                                        jk_trigger *trigger, jk_error **error);

/* Returns once the pulse is over. */
JK_MUST_CHECK jk_status jk_trigger_send(const jk_trigger *trigger, jk_firing *firing,
                                        jk_error **error);

/* A pin for jk_frame, whose descriptor programs inherit. Its delay goes into the metadata. */
JK_MUST_CHECK jk_status jk_frame_pin_open(jk_sensors *sensors, const char *text, jk_pin *pin,
                                          jk_error **error);

/* The kinds, in pins.c and audio.c. The spec's subject is "KIND:DEVICE". */
jk_status jk_open_parport(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                          jk_error **error);
jk_status jk_open_gpio(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                       jk_error **error);
jk_status jk_open_serial(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                         jk_error **error);
jk_status jk_open_audio(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                        jk_error **error);

/* What follows "KIND:". */
const char *jk_trigger_device(const jk_spec *spec);
JK_MUST_CHECK jk_status jk_trigger_polarity(const jk_spec *spec, unsigned *inverted,
                                            jk_error **error);
