/* The parts of a machine that logs measure, and how they nest. Every tool's name for a part maps to
 * the same device, so that each watt counts once. */
#pragma once

#include "trace/trace.h"

typedef struct jk_part {
    const char *device; /* '#' stands for its number. NULL: it is a device of its own */
    jk_role role;
    jk_counting counting;
    const struct jk_part *inside;
    const char *response; /* or NULL */
    double most_lag_s;    /* that it may have, where its response is not known */
} jk_part;

/* Stands for a number where a channel is the sum of all sockets. */
#define JK_ALL_SOCKETS (-1L)

extern const jk_part jk_part_package;
extern const jk_part jk_part_cores;
extern const jk_part jk_part_one_core;
extern const jk_part jk_part_integrated_gpu;
extern const jk_part jk_part_dram;
extern const jk_part jk_part_platform; /* the whole system, as RAPL's psys */
extern const jk_part jk_part_gpu;      /* a discrete one's whole board */
extern const jk_part jk_part_gpu_chip;
extern const jk_part jk_part_gpu_rail; /* these overlap each other, and so are never added */

/* Gives a track of power or energy all that follows from being that part, but for its parent. */
void jk_part_describe(jk_trace *trace, size_t track, const jk_part *part, long number);

/* Once all tracks are described: the nearest part around it that has a track becomes its parent. */
void jk_part_nest(jk_trace *trace, size_t track, const jk_part *part, long number);
