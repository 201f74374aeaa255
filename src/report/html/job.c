/* A job's nodes and ranks, and how unevenly they drew. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/html/sections.h"

enum {
    MOST_DRAWN_NODES = 256,
    NODE_POINTS = 1000
};

typedef const jk_job_member *member_finder(const jk_result *result, size_t index);

static void add_member(jk_listing *table, const jk_job_member *member, double most_j)
{
    const jk_figures *run = jk_figures_of(member->summary);
    jk_energy total = run->has_total ? run->total : jk_energy_unknown();
    if (member->rank >= 0)
        jk_listing_number(table, member->rank, "%d", member->rank);
    else
        jk_listing_text(table, "%s", "");
    jk_listing_text(table, "%s", member->host ? member->host : "");
    jk_listing_text(table, "%s", member->file ? member->file : "");
    jk_listing_duration(table, run->summary.duration_s);
    jk_listing_energy(table, &total, most_j);
    jk_listing_figure(table, &total, total.mean_w, JK_QUANTITY_POWER);
    jk_listing_figure(table, &total, member->file ? total.attributed_j : NAN, JK_QUANTITY_ENERGY);
    jk_listing_text(table, "%s", jk_say_member(member).text);
    jk_listing_end_row(table);
}

static void write_members(jk_page *page, const jk_result *result, member_finder *member_at)
{
    const jk_job_member *member = NULL;
    double most_j = 0;
    for (size_t i = 0; (member = member_at(result, i)); i++)
        if (jk_summary_total(member->summary))
            most_j = fmax(most_j, jk_summary_total(member->summary)->energy_j);
    jk_listing table = {0};
    jk_listing_headings(&table, "Rank|Node|File|Time|Energy|95% interval|Mean|Own share|Notes");
    for (size_t i = 0; (member = member_at(result, i)); i++)
        add_member(&table, member, most_j);
    jk_page_listing(page, &table);
}

/* Too many for a colour each: the two extremes stand out from the rest. */
static void overlay_nodes(jk_page *page, const jk_scene *scene, jk_imbalance imbalance)
{
    const jk_result *result = scene->result;
    size_t stride = result->nodes.count / MOST_DRAWN_NODES + 1;
    jk_outline outlines[MOST_DRAWN_NODES + 2];
    jk_trail trails[MOST_DRAWN_NODES + 2];
    size_t count = 0;
    for (int extremes = 0; extremes < 2; extremes++) {
        for (size_t i = 0; i < result->nodes.count; i++) {
            const jk_node *node = &result->nodes.items[i];
            bool extreme = &node->member == imbalance.most || &node->member == imbalance.least;
            if (extreme != extremes || (!extreme && i % stride))
                continue;
            jk_outline *outline = &outlines[count];
            page->failed |= !jk_outline_make(outline, &node->outline, scene->view, NODE_POINTS);
            trails[count] = jk_trail_of(outline, extreme ? node->member.host : NULL);
            trails[count++].faint = !extreme;
        }
    }
    jk_phrase title = jk_say_named(stride > 1 ? "The extremes, and a sample of the other nodes"
                                              : "The extremes, and the other nodes",
                                   result->sheet.figures->total.origin);
    jk_page_chart(page, &(jk_chart){title.text, "Time (s)", "Power (W)", trails, count,
                                    .from_zero = true, .wide = true});
    for (size_t i = 0; i < count; i++)
        jk_outline_free(&outlines[i]);
}

void jk_write_job(jk_page *page, const jk_scene *scene)
{
    const jk_result *result = scene->result;
    jk_imbalance imbalance = jk_imbalance_of(result);
    if (result->nodes.count > 1) {
        jk_page_heading(page, "Nodes");
        if (imbalance.most)
            jk_page_paragraph(page, "%s", jk_say_imbalance(imbalance).text);
        write_members(page, result, jk_result_node);
    }
    if (imbalance.most && result->nodes.count > JK_COLOURS)
        overlay_nodes(page, scene, imbalance);
    if (result->ranks.count) {
        jk_page_heading(page, "Ranks");
        write_members(page, result, jk_result_rank);
        jk_page_note(page, JK_OWN_SHARE_NOTE);
    }
}

bool *jk_members_served(const jk_result *result, const jk_channel *channel)
{
    bool *served = calloc(result->ranks.count + 1, sizeof *served);
    if (!served)
        return NULL;
    served[0] = true;
    for (size_t i = 0; i < result->ranks.count; i++) {
        const jk_sheet *sheet = &result->ranks.items[i].sheet;
        for (size_t c = 0; sheet->count && c < sheet->figures->channel_count; c++)
            served[sheet->member] |= !channel || sheet->figures->channels[c].channel == channel;
    }
    return served;
}
