/* From the marks of the CUDA tracer to regions on GPUs, and to warnings about what it missed. */
#pragma once

#include "trace/trace.h"

/* A zeroed one has seen no marks. */
typedef struct jk_tracing {
    JK_ARRAY(struct jk_traced_kernel) kernels;
    JK_ARRAY(const char *) texts;
    jk_map tracers; /* from a process to its latest tracer, counted from 1 */
    jk_map names;   /* from a tracer and a number to one of the texts */
    jk_map gpus;
    size_t started; /* tracers, and how many of those were flushed at their exit */
    size_t flushed;
    double dropped;
    bool kernels_asked;
    bool frames_asked;
    bool explained;
} jk_tracing;

/* Takes a record of the marker ring whose time and amount are in range. False if it is of another
 * type. */
bool jk_tracing_add(jk_tracing *tracing, jk_trace *trace, const uint64_t *record, const char *name);

/* Adds the regions and the warnings, and frees the rest. */
void jk_tracing_finish(jk_tracing *tracing, jk_trace *trace, bool has_frames);

/* kernel_groups.c: adds a region around each unbroken stretch of short kernels, among the regions
 * from that index on. */
void jk_trace_group_kernels(jk_trace *trace, size_t from);
