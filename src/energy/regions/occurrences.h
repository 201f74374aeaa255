/* A trace's regions within a run: cut to it, and nested. */
#pragma once

#include "energy/analysis.h"

/* The regions in order of their starts, the longer first. */
typedef struct jk_region_order {
    const jk_trace *trace;
    struct jk_ordered_region *entries;
} jk_region_order;

/* Both are false without memory. Free the order's `entries` in any case. */
bool jk_region_order_make(jk_region_order *order, const jk_trace *trace);
bool jk_occurrences_add(jk_occurrences *occurrences, const jk_region_order *order,
                        const jk_window *window);

/* narrow.c: a sheet with the same energies, but only what draws on one source. It stays zeroed
 * where that is everything. False without memory; free it in any case. */
bool jk_narrow_sheet(const jk_analysis *analysis, size_t source, const jk_sheet *whole,
                     jk_sheet *narrow);

/* attribution.c: a sheet's edges and leaves. False without memory. */
bool jk_find_leaves(jk_sheet *sheet, const jk_occurrences *occurrences);

/* Sets `attributed_j` of one channel in every region. False without memory. */
bool jk_attribute(jk_sheet *sheet, size_t channel, const jk_curve *curve);
