/* One line of `perf stat`, as text, with -x or with -j. */
#pragma once

#include "table/cells.h"

typedef struct jk_perf_count {
    char event[64];   /* "power/energy-pkg/" */
    char place[32];   /* "S0" or "CPU0" where the counts are not added up; otherwise "" */
    bool has_unit;    /* it is in joules */
    double joules;    /* NaN if it was not counted */
    double time_s;    /* at the end of its interval; NaN without -I */
    double counted_s; /* added up over the CPUs that counted; or NaN */
    double cpus;      /* how many those were; or NaN */
} jk_perf_count;

/* Whether the line gives a count of energy. It is changed, and `cells` is scratch space. */
bool jk_perf_read_count(char *line, jk_cells *cells, jk_perf_count *count);

/* From "5.001 seconds time elapsed", or the event duration_time. Otherwise NaN. */
double jk_perf_read_elapsed_s(char *line, jk_cells *cells);
