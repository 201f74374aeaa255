/* What the pfm plugin gives: the names of this CPU's own events, from libpfm4. */
#pragma once

#include <stdbool.h>

/* The kernel and libpfm4 each have a header that defines it, and the two do not go together. */
struct perf_event_attr;

typedef struct jk_pfm_plugin {
    /* False if it knows no such event on this CPU. */
    bool (*encode)(const char *name, struct perf_event_attr *attributes);
    void (*list)(void (*visit)(const char *name, void *context), void *context);
} jk_pfm_plugin;
