/* Has a command load the CUDA tracer or the frame hook. What stands in the way is a warning in the
 * recording, and the command is measured all the same. */
#pragma once

#include <joulekit/jobs.h>

#include "capture/child.h"
#include "capture/session.h"

/* False without memory. */
bool jk_attach_tracers(jk_command *command, const jk_run_options *options, jk_session *session);
