/* The load that a sensor is calibrated on. Both are false without memory; free it in any case. */
#pragma once

#include "energy/fit/identify.h"
#include "energy/fit/markers.h"

/* A shape for each kind of segment, which is 1 during it. */
bool jk_load_from_markers(jk_known_load *load, const jk_markers *markers, jk_interval time);

/* Two shapes: the meter's power, and a constant. */
bool jk_load_from_meter(jk_known_load *load, const jk_curve *meter, jk_interval time);

void jk_load_free(jk_known_load *load);
