#include "model/cluster/clusters.h"

#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "model/numeric/pca.h"

#define USUAL_VARIANCE 0.95

enum {
    USUAL_CLUSTERS = 6,
    MOST_WORKLOADS = 10000 /* each pair has a distance */
};

/* Each workload's mean of each counter, per cycle so that its clocks do not matter; standardised,
 * and column by column. NULL without memory. */
static double *profile_workloads(jk_model_clusters *c, const jk_groups *workloads)
{
    size_t columns = c->counters.columns.count;
    jk_indexes rows = {.items = workloads->rows, .count = c->rows.count};
    double *x = NULL, *rates = NULL;
    if (!JK_TAKE(&c->pool, x, c->count * columns) || !JK_TAKE(&c->pool, rates, rows.count))
        return NULL;
    for (size_t j = 0; j < columns; j++) {
        bool by_clock = jk_samples_have(&c->samples, JK_USE_FREQUENCY) &&
                        jk_counters_counts(&c->counters, j) != JK_COUNTS_PER_CYCLE;
        jk_counters_rates(&c->counters, j, &rows, rates);
        for (size_t w = 0; w < c->count; w++)
            for (size_t i = workloads->starts[w]; i < workloads->starts[w + 1]; i++)
                x[j * c->count + w] +=
                    rates[i] / (double)jk_group(workloads, w).count /
                    (by_clock ? c->samples.rows.items[rows.items[i]].state.mhz : 1);
        jk_standardise(x + j * c->count, c->count);
    }
    return x;
}

static jk_status find_components(jk_model_clusters *c, const jk_groups *workloads, double variance,
                                 jk_error **error)
{
    size_t columns = c->counters.columns.count;
    c->components = columns < c->count ? columns : c->count;
    const double *x = profile_workloads(c, workloads);
    if (!x || !JK_TAKE(&c->pool, c->shares, c->components) ||
        !JK_TAKE(&c->pool, c->scores, c->count * c->components))
        return jk_fail_memory(error);
    JK_TRY(jk_principal_components(x, c->count, columns, c->shares, c->scores, error));
    if (c->shares[0] == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: no counter tells its workloads apart",
                       c->samples.table.name);
    for (double kept = 0; c->kept < c->components && kept < variance - 1e-12;)
        kept += c->shares[c->kept++];
    return JK_OK;
}

static size_t size_of(const jk_model_clusters *c, size_t branch)
{
    return branch < c->count ? 1 : c->merges[branch - c->count].size;
}

/* A merge comes after its parts, so one pass down from the root and one back up lay it all out. */
static void lay_out(jk_model_clusters *c)
{
    size_t n = c->count, root = 2 * n - 2, cut = 2 * n - c->cluster_count;
    jk_branch *branches = c->branches;
    branches[root] = (jk_branch){JK_NO_INDEX, .cluster = root < cut ? root : JK_NO_INDEX};
    for (size_t id = root; id >= n; id--) {
        const jk_merge *merge = &c->merges[id - n];
        size_t parts[] = {merge->left, merge->right}, inherited = branches[id].cluster;
        for (size_t i = 0; i < 2; i++)
            branches[parts[i]] =
                (jk_branch){id, inherited == JK_NO_INDEX && parts[i] < cut ? parts[i] : inherited,
                            .first = branches[id].first + (i ? size_of(c, merge->left) : 0)};
        branches[id].height = merge->distance;
    }
    for (size_t id = 0; id < n; id++) {
        c->order[branches[id].first] = id;
        branches[id].place = (double)branches[id].first;
    }
    for (size_t id = n; id <= root; id++)
        branches[id].place =
            (branches[c->merges[id - n].left].place + branches[c->merges[id - n].right].place) / 2;
}

/* The workload nearest the centre of those from `first` on. Of two that tie, as a pair always
 * does, it is the one that the table names first. */
static size_t most_central(const jk_model_clusters *c, size_t first, size_t count, double *centre)
{
    memset(centre, 0, c->kept * sizeof *centre);
    for (size_t i = first; i < first + count; i++)
        for (size_t k = 0; k < c->kept; k++)
            centre[k] += c->scores[c->order[i] * c->components + k] / (double)count;
    size_t best = c->order[first];
    double least = INFINITY;
    for (size_t w = 0; w < c->count; w++) {
        if (c->branches[w].first < first || c->branches[w].first >= first + count)
            continue;
        double distance = 0;
        for (size_t k = 0; k < c->kept; k++)
            distance += pow(c->scores[w * c->components + k] - centre[k], 2);
        best = distance < least * (1 - 1e-9) ? w : best;
        least = fmin(least, distance);
    }
    return best;
}

static bool build_tree(jk_model_clusters *c)
{
    size_t n = c->count, *numbers = NULL;
    double *points = NULL;
    if (!JK_TAKE(&c->pool, points, n * c->kept) || !JK_TAKE(&c->pool, c->merges, n) ||
        !JK_TAKE(&c->pool, c->branches, 2 * n) || !JK_TAKE(&c->pool, c->order, n) ||
        !JK_TAKE(&c->pool, c->chosen, c->cluster_count) || !JK_TAKE(&c->pool, numbers, 2 * n))
        return false;
    for (size_t w = 0; w < n; w++)
        memcpy(points + w * c->kept, c->scores + w * c->components, c->kept * sizeof *points);
    if (!jk_ward(points, n, c->kept, c->merges))
        return false;
    lay_out(c);
    /* Clusters go by their top branch so far. They get their numbers from the top of the page. */
    for (size_t first = 0, number = 0; first < n; number++) {
        size_t top = c->branches[c->order[first]].cluster;
        numbers[top] = number;
        c->chosen[number] = most_central(c, first, size_of(c, top), points);
        first += size_of(c, top);
    }
    for (jk_branch *branch = c->branches; branch < c->branches + 2 * n - 1; branch++)
        branch->cluster = branch->cluster == JK_NO_INDEX ? JK_NO_INDEX : numbers[branch->cluster];
    return true;
}

static jk_status read_table(jk_model_clusters *c, const char *table,
                            const jk_model_cluster_options *options, jk_error **error)
{
    jk_model_table_options own;
    jk_read_options read;
    JK_TRY(jk_table_options_copy(&own, &read, options->table, error));
    jk_samples_request request = {table, &read, .counts = own.counts, .any_power = true};
    JK_TRY(jk_samples_read(&c->samples, &request, c->notes, error));
    JK_TRY(jk_samples_need(&c->samples, JK_USE_WORKLOAD, error));
    JK_TRY(jk_samples_rows(&c->samples, &own, &c->rows, error));
    c->counters = (jk_counters){&c->samples, .counts = own.counts};
    JK_TRY(jk_samples_counters(&c->samples, options->counters, &c->counters.columns, error));
    c->counters.fixed = c->counters.columns.count;
    if (c->counters.fixed == 0)
        JK_TRY(jk_samples_all_counters(&c->samples, &own, &c->counters.columns, error));
    bool needs[JK_USES] = {[JK_USE_FREQUENCY] = jk_samples_have(&c->samples, JK_USE_FREQUENCY),
                           [JK_USE_DURATION] = jk_counters_timed(&c->counters)};
    return jk_counters_screen(&c->counters, &c->rows, needs, &c->screening, error);
}

static jk_status cluster(jk_model_clusters *c, const char *table,
                         const jk_model_cluster_options *options, jk_error **error)
{
    if (!(options->variance >= 0 && options->variance <= 1))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the variance to keep is 100%% at most");
    JK_TRY(read_table(c, table, options, error));
    jk_groups workloads;
    if (!jk_group_rows(&workloads, &c->samples, &c->rows, JK_BY_WORKLOAD, &c->pool) ||
        !JK_TAKE(&c->pool, c->names, workloads.count))
        return jk_fail_memory(error);
    if (workloads.count > MOST_WORKLOADS)
        return jk_fail(
            error, JK_ERROR_INPUT,
            "Is the right column taken for the workload? --column workload=NAME picks another.",
            "%s: it has more than %d workloads", c->samples.table.name, MOST_WORKLOADS);
    c->count = workloads.count;
    for (size_t w = 0; w < c->count; w++)
        c->names[w] =
            c->samples.workloads.items[jk_group_row(&workloads, &c->samples, w)->workload];
    c->cluster_count = options->clusters           ? options->clusters
                       : c->count < USUAL_CLUSTERS ? c->count
                                                   : USUAL_CLUSTERS;
    if (c->count < 2 || c->cluster_count > c->count)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: too few workloads: %zu for %zu clusters",
                       c->samples.table.name, c->count, c->count < 2 ? 2 : c->cluster_count);
    JK_TRY(find_components(c, &workloads,
                           options->variance > 0 ? options->variance : USUAL_VARIANCE, error));
    return build_tree(c) ? JK_OK : jk_fail_memory(error);
}

jk_status jk_model_cluster(const char *table, const jk_model_cluster_options *options,
                           jk_model_clusters **clusters, jk_error **error)
{
    if (!table || !clusters)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_model_cluster was given NULL");
    *clusters = NULL;
    jk_model_cluster_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    jk_model_clusters *made = calloc(1, sizeof *made);
    if (made)
        made->notes = jk_trace_new();
    jk_status status =
        made && made->notes ? cluster(made, table, &own, error) : jk_fail_memory(error);
    if (status == JK_OK)
        *clusters = made;
    else
        jk_model_clusters_free(made);
    return status;
}

void jk_model_clusters_free(jk_model_clusters *clusters)
{
    if (!clusters)
        return;
    free(clusters->rows.items);
    free(clusters->counters.columns.items);
    free(clusters->screening.faults.items);
    jk_samples_free(&clusters->samples);
    jk_pool_free(&clusters->pool);
    jk_trace_free(clusters->notes);
    free(clusters);
}

const char *jk_model_clusters_chosen(const jk_model_clusters *clusters, size_t index)
{
    return clusters && index < clusters->cluster_count ? clusters->names[clusters->chosen[index]]
                                                       : NULL;
}
