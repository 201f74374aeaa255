/* A prediction as one HTML page. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "model/network/prediction.h"
#include "report/html/flame.h"
#include "report/html/listing.h"

enum {
    MOST_IN_FULL = 8
};

static void add_joules(jk_listing *listing, double energy_j)
{
    jk_listing_number(listing, energy_j, "%s", isfinite(energy_j) ? jk_joules(energy_j).text : "");
}

static void add_share(jk_listing *listing, double share)
{
    jk_listing_bar(listing, share, isnan(share) ? 0 : share, jk_nn_say_share(share).text);
}

static void add_estimate(jk_listing *listing, const jk_nn_prediction *prediction, size_t row)
{
    const jk_nn_estimate *estimate = &prediction->estimates[row];
    add_joules(listing, estimate->energy_j);
    jk_listing_number(listing, estimate->high_j, "%s", jk_nn_say_interval(estimate, 1).text);
    jk_listing_text(listing, "%s", jk_nn_say_outside(prediction->outside[row]).text);
}

static void write_flame(jk_page *page, const jk_nn_prediction *prediction, size_t tree)
{
    size_t first = prediction->table->trees.items[tree].first;
    size_t count = prediction->table->trees.items[tree].count;
    jk_flame_node *nodes = calloc(count, sizeof *nodes);
    jk_names details = {0};
    for (size_t i = 0; nodes && i < count; i++) {
        const jk_nn_row *row = &prediction->table->rows.items[first + i];
        nodes[i] =
            (jk_flame_node){.name = jk_nn_short_name(prediction->table, row),
                            .detail = jk_names_format(&details, "%s: %s", row->name, row->type),
                            .family = row->type,
                            .parent = row->parent - (row->parent == JK_NO_INDEX ? 0 : first),
                            .weight = fmax(prediction->estimates[first + i].attributed_j, 0)};
    }
    if (nodes)
        jk_page_flame(page, nodes, count, JK_QUANTITY_ENERGY);
    page->failed |= !nodes || details.failed;
    jk_names_free(&details);
    free(nodes);
}

static void write_totals(jk_page *page, const jk_nn_totals *totals, bool named, double whole_j)
{
    jk_listing listing = {0};
    jk_page_subheading(page, named ? "Worst offenders" : "By type");
    jk_listing_headings(&listing, "Node|Type|Energy|Share|Nodes");
    for (size_t i = 0; i < totals->count; i++) {
        const jk_nn_total *total = &totals->items[i];
        jk_listing_text(&listing, "%s", named ? total->name : "");
        jk_listing_text(&listing, "%s", jk_nn_say_type(total));
        add_joules(&listing, total->energy_j);
        add_share(&listing, total->energy_j / whole_j);
        jk_listing_number(&listing, (double)total->count, "%zu", total->count);
        jk_listing_end_row(&listing);
    }
    jk_page_listing(page, &listing);
}

static void write_nodes(jk_page *page, const jk_nn_prediction *prediction, const jk_nn_tree *tree)
{
    jk_listing listing = {0};
    jk_page_subheading(page, "Every node");
    jk_listing_headings(&listing,
                        "Node|Type|Share|Energy|95% interval|Extrapolates in|FLOPs|Bytes|Latency");
    for (size_t i = tree->first; i < tree->first + tree->count; i++) {
        const jk_nn_row *row = &prediction->table->rows.items[i];
        const double *values = row->values;
        jk_listing_text(&listing, "%s", row->name);
        jk_listing_text(&listing, "%s", row->type);
        add_share(&listing, jk_nn_share(prediction, i));
        add_estimate(&listing, prediction, i);
        jk_listing_number(&listing, values[JK_NN_FLOPS], "%s",
                          jk_nn_say_amount(values[JK_NN_FLOPS], "FLOP").text);
        jk_listing_number(&listing, values[JK_NN_BYTES], "%s",
                          jk_nn_say_amount(values[JK_NN_BYTES], "B").text);
        jk_listing_number(&listing, values[JK_NN_LATENCY], "%s",
                          jk_duration(values[JK_NN_LATENCY]).text);
        jk_listing_end_row(&listing);
    }
    jk_page_listing(page, &listing);
}

static void write_sample(jk_page *page, const jk_nn_prediction *prediction, size_t index)
{
    const jk_nn_tree *tree = &prediction->table->trees.items[index];
    const jk_nn_estimate *root = jk_nn_root(prediction, index);
    const char *origin = jk_word(&jk_origins, jk_nn_origin(prediction));
    jk_nn_fact facts[JK_NN_MOST_FACTS];
    jk_page_heading(page, "%s", jk_nn_say_sample(&tree->sample).text);
    jk_page_card(page, "Energy", jk_joules(root->energy_j).text, origin);
    if (tree->sample.tokens > 0)
        jk_page_card(page, "Per token", jk_joules(root->energy_j / tree->sample.tokens).text,
                     origin);
    for (size_t i = 0, count = jk_nn_say_facts(prediction, index, facts); i < count; i++)
        jk_page_fact(page, facts[i].name, "%s", facts[i].value.text);
    write_flame(page, prediction, index);
    write_totals(page, &prediction->outcomes[index].types, false, root->energy_j);
    write_totals(page, &prediction->outcomes[index].worst, true, root->energy_j);
    write_nodes(page, prediction, tree);
}

static void write_overview(jk_page *page, const jk_nn_prediction *prediction)
{
    const jk_nn_table *table = prediction->table;
    jk_listing listing = {0};
    jk_page_heading(page, "Samples");
    jk_listing_headings(&listing, "Sample|Energy|95% interval|Extrapolates in|Per token");
    for (size_t i = 0; i < table->trees.count; i++) {
        const jk_nn_tree *tree = &table->trees.items[i];
        jk_listing_text(&listing, "%s", jk_nn_say_sample(&tree->sample).text);
        add_estimate(&listing, prediction, tree->first);
        add_joules(&listing, jk_nn_root(prediction, i)->energy_j / tree->sample.tokens);
        jk_listing_end_row(&listing);
    }
    jk_page_listing(page, &listing);
    if (table->trees.count > MOST_IN_FULL)
        jk_page_note(page,
                     "The first %d follow in full. Pick others with --network, --batch and "
                     "--sequence.",
                     MOST_IN_FULL);
}

jk_status jk_nn_prediction_save_html(const jk_nn_prediction *prediction, const char *path,
                                     jk_error **error)
{
    if (!prediction)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_prediction_save_html was given NULL");
    const jk_nn_table *table = prediction->table;
    jk_draft *draft = NULL;
    jk_page page;
    char subtitle[640];
    JK_TRY(jk_nn_draft_open(path, &draft, error));
    jk_page_begin(&page, jk_draft_stream(draft), "Energy, layer by layer",
                  jk_format(subtitle, sizeof subtitle, "Predicted by %s; its table: %s",
                            prediction->method, jk_nn_truth_phrase(prediction->truth).text));
    for (size_t i = 0; i < table->notes->warnings.count; i++)
        jk_page_warning(&page, "%s", table->notes->warnings.items[i]);
    if (table->trees.count > 1)
        write_overview(&page, prediction);
    for (size_t i = 0; i < table->trees.count && i < MOST_IN_FULL; i++)
        write_sample(&page, prediction, i);
    return jk_draft_close(draft, jk_page_end(&page, error), error);
}
