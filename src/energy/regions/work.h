/* Units of work. A region's work is what was reported on it, or else the sum of its children's, so
 * that work reported at two levels counts once. A run's is what the user stated, or else the sum.
 */
#pragma once

#include "energy/regions/occurrences.h"

enum {
    JK_MOST_UNITS = 32
};

/* The trace's work, arranged for look-up. */
typedef struct jk_work_index {
    const jk_trace *trace;
    const char *units[JK_MOST_UNITS]; /* the trace's strings */
    size_t unit_count;
    size_t *latest;  /* for each region, and last for none: an entry of the trace's work, plus 1 */
    size_t *earlier; /* for each entry: the one before it in the same region, plus 1 */
} jk_work_index;

/* False without memory. Free it in any case. */
bool jk_work_index_make(jk_work_index *index, jk_analysis *analysis);
void jk_work_index_free(jk_work_index *index);

/* Fills in the work of each of a sheet's figures. False without memory. */
bool jk_add_work(jk_analysis *analysis, const jk_work_index *index, jk_sheet *sheet,
                 const jk_occurrences *occurrences, const jk_window *windows, size_t window_count);
