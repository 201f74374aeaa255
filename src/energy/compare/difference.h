#pragma once

#include <joulekit/diff.h>

#include "energy/result.h"

/* Something that was set differently, or ran differently, in the two. */
typedef struct jk_setting {
    const char *name;
    const char *values[2]; /* NULL where that side does not say */
} jk_setting;

struct jk_difference {
    jk_trace *about; /* its strings and warnings */
    jk_origin origin;
    double runs[2];
    bool comparable;
    jk_verdict verdict;
    double limit_pct;
    JK_ARRAY(jk_change) changes;
    JK_ARRAY(jk_setting) settings;
};

/* circumstances.c: fills in `comparable` and `settings`. `guarded` are the figures that the verdict
 * is about, NULL where a side lacks them. */
void jk_compare_circumstances(jk_difference *difference, const jk_result *const results[2],
                              const jk_figures *const guarded[2]);
