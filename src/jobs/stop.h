#pragma once

#include <joulekit/jobs.h>

#include "base/bell.h"

struct jk_stop {
    jk_bell requests;
    _Atomic int signal_number; /* of the latest request */
    _Atomic pid_t command;     /* while one is running */
};

/* Sleeps, unless a further request comes meanwhile. */
void jk_stop_pause(jk_stop *stop, double seconds);
