/* Intel's and AMD's RAPL counters, through whichever of three interfaces can be read. */
#pragma once

#include "devices/device.h"

typedef enum jk_rapl_domain {
    JK_RAPL_PACKAGE,
    JK_RAPL_CORE,
    JK_RAPL_UNCORE,
    JK_RAPL_DRAM,
    JK_RAPL_PSYS,
    JK_RAPL_DOMAINS
} jk_rapl_domain;

/* The same channel whichever interface reads it. `zone` is "package-0", "package-0-die-1" or
 * "psys". */
jk_track jk_rapl_track(jk_sensors *sensors, const char *zone, jk_rapl_domain domain);

/* A CPU that speaks for a package, or for a die where each has counters of its own. */
typedef struct jk_rapl_site {
    int cpu;
    int package;
    int die;
    char zone[48];
} jk_rapl_site;

enum {
    JK_MOST_RAPL_SITES = 64,
    JK_MOST_RAPL_COUNTERS = JK_MOST_RAPL_SITES * JK_RAPL_DOMAINS
};

typedef struct jk_rapl_sites {
    jk_rapl_site items[JK_MOST_RAPL_SITES];
    size_t count;
} jk_rapl_sites;

/* Adds the CPU unless its package, or with `by_die` its die, is there already. */
void jk_rapl_sites_add(jk_sensors *sensors, jk_rapl_sites *sites, int cpu, bool by_die);

/* Each adds what it can read, and says why it cannot read the rest. */
void jk_rapl_open_perf(jk_sensors *sensors);
void jk_rapl_open_msr(jk_sensors *sensors);
