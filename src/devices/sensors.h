/* Opens the sources that the user asked for. */
#pragma once

#include <joulekit/session.h>

#include "devices/device.h"

/* Close them even after a failure. */
JK_MUST_CHECK jk_status jk_sensors_open(jk_sensors *sensors, const jk_session_options *options,
                                        jk_subject subject, jk_error **error);
/* The same with no source yet, for a caller that opens its own. */
JK_MUST_CHECK jk_status jk_sensors_begin(jk_sensors *sensors, const jk_session_options *options,
                                         jk_subject subject, jk_error **error);
void jk_sensors_close(jk_sensors *sensors);
