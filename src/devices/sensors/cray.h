#pragma once

#include "devices/device.h"

/* Call once every source is open. Where another one reads the CPUs, the memory or the GPUs, Cray's
 * counters of them stand beside the total, so that those watts count once. */
void jk_cray_give_way(jk_trace *trace);
