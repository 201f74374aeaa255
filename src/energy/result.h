/* The result from the inside. */
#pragma once

#include <joulekit/files.h>

#include "energy/curves/curve.h"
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
    const jk_footprint *footprint;
    size_t region_count;          /* the figures that follow this one in its sheet */
    const jk_interval *intervals; /* the time that it covers, in order and without overlaps */
    size_t interval_count;
} jk_figures;

/* On a GPU, an instant goes to the kernels that run then; without one, to a group of them; and only
 * without that to the host's regions. */
typedef enum jk_claim {
    JK_CLAIM_HOST,
    JK_CLAIM_GROUP,
    JK_CLAIM_KERNEL,
    JK_CLAIM_COUNT
} jk_claim;

typedef struct jk_occurrence {
    const jk_trace_region *region;
    jk_interval time;
    size_t parent;   /* an earlier occurrence, or JK_NO_INDEX */
    size_t figures;  /* in its sheet */
    uint32_t member; /* as in its region */
    jk_claim claim;
    uintptr_t gpu; /* stands for the name in its region; 0 on the host */
} jk_occurrence;

typedef JK_ARRAY(jk_occurrence) jk_occurrences;

/* Where a region is innermost: from one edge of the sheet to another. */
typedef struct jk_leaf {
    size_t figures;
    size_t first_edge;
    size_t last_edge;
    jk_claim claim;
} jk_leaf;

/* A time at which some region opens or closes. */
typedef struct jk_edge {
    double time_s;
    uint32_t sharers[JK_CLAIM_COUNT]; /* the innermost open regions, from here to the next edge */
} jk_edge;

/* The figures of one or more runs: first the runs' own, then each region's. */
typedef struct jk_sheet {
    double runs;     /* what sums are divided by to give means per run */
    bool in_mean;    /* of a single run */
    uint32_t member; /* of a rank's sheet, counted from 1 */
    size_t count;
    jk_figures *figures;
    jk_footprint *footprints;
    jk_energy *energies;
    jk_work_done *work;
    jk_interval *intervals;
    JK_ARRAY(jk_edge) edges;
    JK_ARRAY(jk_leaf) leaves;
    jk_occurrences occurrences; /* of a run's or a rank's sheet, where there are kernels */
} jk_sheet;

typedef struct jk_curves {
    jk_curve raw;
    jk_curve corrected; /* empty where the method is raw */
    jk_curve stored;    /* a copy of a view, for jk_result_curve */
} jk_curves;

typedef struct jk_rank {
    jk_job_member member;
    jk_sheet sheet; /* empty in a result of several nodes, whose own results have it */
} jk_rank;

typedef struct jk_node {
    jk_job_member member;
    jk_result *result; /* NULL for the only node, whose figures are the job's */
    jk_curve outline;  /* its total's power, coarsely, on the job's axis */
} jk_node;

/* NaN where a figure was not given. */
typedef struct jk_tariff {
    bool asked;
    double price_per_kwh;
    const char *currency;
    double carbon_g_per_kwh;
    double pue;
} jk_tariff;

struct jk_result {
    /* The trace's metadata and notes with our warnings added, and the channels that are reported:
     * first those with energy, then the conditions. It has no samples. */
    jk_trace *about;
    size_t channel_count;
    jk_curves *curves;
    uintptr_t *channel_gpus; /* whose kernels draw on each channel, as in an occurrence */
    jk_sheet sheet;
    JK_ARRAY(jk_sheet) runs;    /* only if there are several */
    jk_occurrences occurrences; /* of the mean sheet, for pictures; their `region` is NULL */
    JK_ARRAY(jk_condition) conditions;
    JK_ARRAY(jk_rank) ranks;
    JK_ARRAY(jk_node) nodes;
    JK_ARRAY(int) missing_ranks;
    jk_tariff tariff;
    double baseline_s; /* or 0 */
    uint64_t late_ticks;
};

/* Whether it ran on the host, or on the GPU that the channel measures. */
static inline bool jk_reaches(const jk_result *result, const jk_occurrence *one, size_t channel)
{
    return !one->gpu || one->gpu == result->channel_gpus[channel];
}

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

/* What a channel has in the figures of a member that did not record it: no joules, and no part. */
jk_energy jk_energy_apart(const jk_channel *channel);

static inline bool jk_is_apart(const jk_energy *energy)
{
    return energy->channel && energy->covers == 0;
}

/* sum.c. A zeroed total has no parts. */
typedef struct jk_total {
    jk_energy energy;
    size_t count; /* of the parts that are not missing */
    jk_origin origin;
    unsigned lacks;
    bool shared;
    bool incomplete;
} jk_total;

void jk_total_add(jk_total *total, const jk_energy *part);
jk_energy jk_total_finish(const jk_total *total);

/* Something of unknown size is missing from one energy, or from all of a result's totals. */
void jk_mark_partial(jk_energy *energy);
void jk_mark_incomplete(jk_result *result);

/* conditions.c: warns of throttling and of other work. */
void jk_warn_about_disturbances(jk_trace *notes, const jk_result *result);

/* Adds an interval to those that began no later, joining it to the last if they touch. */
void jk_cover(jk_interval *intervals, size_t *count, jk_interval time);

/* Sorts and joins them, and returns how many are left. */
size_t jk_unite(jk_interval *intervals, size_t count);

/* job.c: how far the node that drew the most, and the one that ran longest, lie above the mean. */
typedef struct jk_imbalance {
    double energy_pct; /* NaN unless there are two nodes with totals, and the rest is then empty */
    double duration_pct;
    const jk_job_member *most;
    const jk_job_member *least;
} jk_imbalance;

jk_imbalance jk_imbalance_of(const jk_result *result);

/* For sorting what begins with a jk_job_member. */
int jk_by_rank(const void *a, const void *b);

/* Room for a sheet that has its count. False without memory. */
bool jk_sheet_allocate(jk_sheet *sheet, size_t channels, size_t intervals);

/* Gives the regions their intervals, in `room`, and all the figures their durations. */
void jk_cover_occurrences(jk_sheet *sheet, const jk_occurrences *occurrences, jk_interval *room);

/* Whether each occurrence is one frame. */
bool jk_figures_are_frames(const jk_figures *figures);

void jk_sheet_free(jk_sheet *sheet);
void jk_curves_free(jk_curves *curves);
void jk_nodes_free(jk_node *nodes, size_t count);

/* The sheet of the means, then that of each run or rank; NULL past the last. */
jk_sheet *jk_result_sheet(jk_result *result, size_t index);
