/* Stops and continues every descendant of this process, and leaves none stopped however this
 * process ends. For one thread only. */
#pragma once

#include "devices/processes.h"

/* Set `cpu.subject` in a zeroed one. */
typedef struct jk_brake {
    jk_cpu_watch cpu;
    JK_ARRAY(struct jk_braked) processes;
} jk_brake;

void jk_brake_stop(jk_brake *brake);
void jk_brake_release(jk_brake *brake);

/* Releases too. */
void jk_brake_free(jk_brake *brake);
