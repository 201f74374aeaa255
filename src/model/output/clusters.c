/* Clusters as text, JSON, a page and a split file. */
#include "base/error.h"
#include "base/text.h"
#include "export/frame.h"
#include "model/output/dendrogram.h"
#include "model/output/parts.h"
#include "report/document.h"
#include "report/html/chart.h"
#include "trace/head.h"

static void describe(jk_outlet *out, const jk_model_clusters *clusters)
{
    double kept = 0;
    char list[4000] = "";
    for (size_t i = 0; i < clusters->kept; i++)
        kept += clusters->shares[i];
    jk_outlet_fact(out, "Table", "%zu rows of %zu workloads in %s", clusters->rows.count,
                   clusters->count, clusters->samples.table.name);
    jk_describe_columns(out, clusters->samples.taken);
    jk_outlet_fact(out, "Components", "%zu keep %.1f%% of the variance of %zu counters",
                   clusters->kept, 100 * kept, clusters->counters.columns.count);
    for (size_t i = 0; i < clusters->cluster_count; i++)
        jk_text_append(list, sizeof list, ", ", jk_model_clusters_chosen(clusters, i));
    jk_outlet_fact(out, "Train on", "%s", list);
    jk_outlet_flush(out);
}

static json_t *workloads_to_json(const jk_model_clusters *clusters)
{
    json_t *workloads = json_array();
    for (size_t i = 0; i < clusters->count; i++)
        workloads = jk_json_append(
            workloads, json_pack("{ss sI so}", "name", clusters->names[i], "cluster",
                                 (json_int_t)clusters->branches[i].cluster, "scores",
                                 jk_numbers_to_json(clusters->scores + i * clusters->components,
                                                    clusters->kept)));
    return workloads;
}

static json_t *to_json(const jk_model_clusters *clusters)
{
    json_t *chosen = json_array(), *counters = json_array(), *linkage = json_array();
    for (size_t i = 0; i < clusters->cluster_count; i++)
        chosen = jk_json_append(chosen, json_string(jk_model_clusters_chosen(clusters, i)));
    for (size_t i = 0; i < clusters->counters.columns.count; i++)
        counters = jk_json_append(counters, json_string(jk_counters_name(&clusters->counters, i)));
    for (const jk_merge *merge = clusters->merges; merge + 1 < clusters->merges + clusters->count;
         merge++)
        linkage = jk_json_append(linkage, json_pack("[IIfI]", (json_int_t)merge->left,
                                                    (json_int_t)merge->right, merge->distance,
                                                    (json_int_t)merge->size));
    return jk_json_merge(json_pack("{so so so so sI so so}", "chosen", chosen, "counters", counters,
                                   "columns", jk_columns_to_json(clusters->samples.taken),
                                   "variance_shares",
                                   jk_numbers_to_json(clusters->shares, clusters->components),
                                   "components", (json_int_t)clusters->kept, "workloads",
                                   workloads_to_json(clusters), "linkage", linkage),
                         jk_screening_to_json(&clusters->screening));
}

jk_status jk_model_clusters_write(const jk_model_clusters *clusters, jk_report_format format,
                                  FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(clusters, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_write_document(to_json(clusters), clusters->notes, stream),
                                stream, error);
    jk_outlet out = {.stream = stream};
    describe(&out, clusters);
    jk_outlet_heading(&out, "Clusters; the farther right two join, the more they differ");
    out.failed |= !jk_dendrogram_text(clusters, stream);
    jk_outlet_warnings(&out, clusters->notes);
    return jk_finish_report(!out.failed, stream, error);
}

static void plot_components(jk_page *page, const jk_model_clusters *clusters)
{
    size_t n = clusters->count, k = clusters->cluster_count;
    jk_pool pool = {0};
    jk_trail *trails = NULL;
    const char **names = NULL;
    double *x = NULL, *y = NULL;
    bool room = JK_TAKE(&pool, trails, k) && JK_TAKE(&pool, names, n) && JK_TAKE(&pool, x, n) &&
                JK_TAKE(&pool, y, n);
    for (size_t i = 0; room && i < n; i++) {
        size_t workload = clusters->order[i], cluster = clusters->branches[workload].cluster;
        const double *scores = clusters->scores + workload * clusters->components;
        x[i] = scores[0];
        y[i] = clusters->components > 1 ? scores[1] : 0;
        names[i] = clusters->names[workload];
        if (!trails[cluster].count)
            trails[cluster] =
                (jk_trail){JK_TRAIL_POINTS, jk_model_clusters_chosen(clusters, cluster), .x = x + i,
                           .y = y + i, .labels = names + i};
        trails[cluster].count++;
    }
    if (room)
        jk_page_chart(page, &(jk_chart){"Workloads by cluster", "First principal component",
                                        "Second principal component", trails, .trail_count = k});
    page->failed |= !room;
    jk_pool_free(&pool);
}

jk_status jk_model_clusters_write_html(const jk_model_clusters *clusters, FILE *stream,
                                       jk_error **error)
{
    JK_TRY(jk_check_report(clusters, JK_REPORT_TEXT, stream, error));
    jk_page page;
    jk_outlet out = {.page = &page};
    jk_page_begin(&page, stream, "Workloads to train on", clusters->samples.table.name);
    jk_outlet_warnings(&out, clusters->notes);
    describe(&out, clusters);
    jk_page_dendrogram(&page, clusters);
    plot_components(&page, clusters);
    return jk_page_end(&page, error);
}

typedef struct cursor {
    const jk_model_clusters *clusters;
    size_t cluster, workload;
} cursor;

static bool next_pair(void *context, jk_value *values)
{
    cursor *at = context;
    const jk_model_clusters *clusters = at->clusters;
    while (at->workload < clusters->count && jk_workload_is_chosen(clusters, at->workload))
        at->workload++;
    values[0].text = jk_model_clusters_chosen(clusters, at->cluster++);
    values[1].text = at->workload < clusters->count ? clusters->names[at->workload++] : NULL;
    return values[0].text || values[1].text;
}

jk_status jk_model_clusters_write_split(const jk_model_clusters *clusters, FILE *stream,
                                        jk_error **error)
{
    static const jk_field fields[] = {{"train", JK_FIELD_TEXT}, {"test", JK_FIELD_TEXT}};
    JK_TRY(jk_check_report(clusters, JK_REPORT_TEXT, stream, error));
    cursor at = {.clusters = clusters};
    JK_TRY(
        jk_frame_write_csv(&(jk_frame){fields, JK_LENGTH(fields), next_pair, &at}, stream, error));
    return jk_finish_report(true, stream, error);
}
