/* Frames from a pulse channel. jk_trace_add_frames is the public way to them. */
#pragma once

#include "trace/trace.h"

/* Keys of the metadata: what jk_trace_add_frames was or is to be given, and the delay in seconds
 * of the pin that jk_frame pulsed. */
#define JK_PULSES_KEY "pulses"
#define JK_PIN_DELAY_KEY "frame_pin_delay_s"

/* For a trace with no samples yet: checks the spec, and keeps it for jk_trace_follow_pulses. */
JK_MUST_CHECK jk_status jk_trace_declare_pulses(jk_trace *trace, const char *spec,
                                                jk_error **error);

/* Adds the frames that were declared. If that fails, it warns. */
void jk_trace_follow_pulses(jk_trace *trace);
