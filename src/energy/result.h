/* The result from the inside. */
#pragma once

#include <joulekit/analysis.h>

#include "energy/curve.h"
#include "trace/trace.h"

/* A run, a region or one occurrence. The public summary comes first, so that one is the other. */
typedef struct jk_figures {
    jk_summary summary;
    jk_energy total;
    bool has_total;
    jk_energy *channels;
    size_t channel_count;
    jk_work_done *work;
    size_t work_count;
    size_t region_count;          /* the figures that follow this one in its sheet */
    const jk_interval *intervals; /* the time that it covers, in order and without overlaps */
    size_t interval_count;
} jk_figures;

/* Where a region is innermost: from one edge of the sheet to another. */
typedef struct jk_leaf {
    size_t figures;
    size_t first_edge;
    size_t last_edge;
} jk_leaf;

/* A time at which some region opens or closes. */
typedef struct jk_edge {
    double time_s;
    size_t sharers; /* the innermost open regions, from here to the next edge */
} jk_edge;

/* The figures of one or more runs: first the runs' own, then each region's. */
typedef struct jk_sheet {
    double runs;  /* what sums are divided by to give means per run */
    bool in_mean; /* of a single run */
    size_t count;
    jk_figures *figures;
    jk_energy *energies;
    jk_work_done *work;
    jk_interval *intervals;
    JK_ARRAY(jk_edge) edges;
    JK_ARRAY(jk_leaf) leaves;
} jk_sheet;

typedef struct jk_occurrence {
    const jk_trace_region *region;
    jk_interval time;
    size_t parent;  /* an earlier occurrence, or JK_NO_INDEX */
    size_t figures; /* in its sheet */
} jk_occurrence;

typedef JK_ARRAY(jk_occurrence) jk_occurrences;

typedef struct jk_curves {
    jk_curve raw;
    jk_curve corrected; /* empty where the method is raw */
    jk_curve stored;    /* a copy of a view, for jk_result_curve */
} jk_curves;

struct jk_result {
    /* The trace's metadata and notes with our warnings added, and the channels that are reported:
     * first those with energy, then the conditions. It has no samples. */
    jk_trace *about;
    size_t channel_count;
    jk_curves *curves;
    jk_sheet sheet;
    JK_ARRAY(jk_sheet) runs;    /* only if there are several */
    jk_occurrences occurrences; /* of the mean sheet, for pictures; their `region` is NULL */
    JK_ARRAY(jk_condition) conditions;
    double baseline_s; /* or 0 */
    uint64_t late_ticks;
};

static inline const jk_curve *jk_best_curve(const jk_curves *curves)
{
    return curves->corrected.count ? &curves->corrected : &curves->raw;
}

static inline const jk_figures *jk_figures_of(const jk_summary *summary)
{
    return (const jk_figures *)summary;
}

static inline double jk_gain_of(const jk_channel *channel)
{
    return channel->gain > 0 ? channel->gain : 1;
}

/* With every number NaN. */
jk_energy jk_energy_unknown(void);

/* Whether each occurrence is one frame. */
bool jk_figures_are_frames(const jk_figures *figures);

void jk_sheet_free(jk_sheet *sheet);

/* The sheet of the means, then that of each run; NULL past the last. */
jk_sheet *jk_result_sheet(jk_result *result, size_t index);
