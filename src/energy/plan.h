/* What capture needs to know about an analysis before anything is recorded. */
#pragma once

#include <joulekit/analysis.h>

typedef struct jk_settling {
    double lead_in_s;
    double tail_s;
    double update_s; /* the longest of any sensor */
} jk_settling;

/* Checks the options, which may be NULL, against a trace that has its channels but no samples yet.
 * Gives the time that its slowest channel needs. */
JK_MUST_CHECK jk_status jk_analysis_plan(const jk_trace *trace, const jk_analysis_options *options,
                                         jk_settling *settling, jk_error **error);
