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

/* Waits as jk_child_await does, and meanwhile lets requests reach the child. */
void jk_stop_await(jk_stop *stop, pid_t child, bool reap_others);
