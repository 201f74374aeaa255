/* Workloads grouped by what they do to the counters. */
#pragma once

#include "model/data/counters.h"
#include "model/numeric/ward.h"

/* A workload or a merge, as it lies in the dendrogram. */
typedef struct jk_branch {
    size_t parent;  /* JK_NO_INDEX for the root */
    size_t cluster; /* JK_NO_INDEX above the cut */
    size_t first;   /* the place of its first workload in `order` */
    double place;   /* of its stem among the workloads */
    double height;
} jk_branch;

struct jk_model_clusters {
    jk_trace *notes;
    jk_pool pool;
    jk_samples samples;
    jk_counters counters;
    jk_screening screening;
    jk_indexes rows;
    size_t count; /* of workloads */
    const char **names;
    size_t components, kept;
    double *shares; /* of the variance, for each component */
    double *scores; /* for each workload, one for each component */
    jk_merge *merges;
    jk_branch *branches; /* the workloads, then the merges */
    size_t *order;       /* the workloads from the top of the dendrogram */
    size_t cluster_count;
    size_t *chosen; /* for each cluster, the workload nearest its centre */
};

static inline bool jk_workload_is_chosen(const jk_model_clusters *clusters, size_t workload)
{
    return clusters->chosen[clusters->branches[workload].cluster] == workload;
}
