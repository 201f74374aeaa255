/* What is known about the Jetsons' power rails, for live sensors and logs alike. */
#pragma once

#include "energy/response.h"
#include "trace/trace.h"

bool jk_jetson_knows_rail(const char *name);

/* Gives the power channels from `first_track` on, whose labels are rail names, their roles, their
 * parents and their place in the total. */
void jk_jetson_describe_rails(jk_trace *trace, size_t first_track);

/* For those that have no response yet: the board's usual one, where the rails tell the board. */
void jk_jetson_assume_response(jk_trace *trace, size_t first_track);

/* The INA3221 averages recursively, so it lags by `samples` cycles over its enabled channels. */
jk_response jk_ina3221_response(double samples, double cycle_s);

/* The lags seen on real boards lie within about this part of the one worked out so. */
#define JK_INA3221_RELATIVE_STDEV 0.03
