#pragma once

#include "model/cluster/clusters.h"
#include "report/html/page.h"

/* A line for each workload, with the chosen ones starred. False without memory. */
bool jk_dendrogram_text(const jk_model_clusters *clusters, FILE *stream);

void jk_page_dendrogram(jk_page *page, const jk_model_clusters *clusters);
