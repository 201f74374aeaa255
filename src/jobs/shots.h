#pragma once

#include <joulekit/trigger.h>

#include "trace/trace.h"

struct jk_shots {
    jk_trace *notes; /* which holds the names too */
    const char *trigger;
    const char *against; /* NULL if nothing was measured */
    double delay_s;      /* as they were given */
    double against_delay_s;
    jk_origin origin;
    JK_ARRAY(jk_shot) all;
};
