/* The regions as a flame graph. A box is a path of names from the outermost region inwards, and
 * weighs the attributed energy of that path and of those within it. So the boxes add up. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "energy/regions/occurrences.h"
#include "report/html/flame.h"
#include "report/html/sections.h"

enum {
    MOST_SENSOR_GRAPHS = 4
};

typedef struct path {
    size_t parent;
    const jk_figures *region; /* of its first occurrence; for the root, the run */
} path;

typedef struct tree {
    JK_ARRAY(path) paths;
    jk_occurrences occurrences; /* whose `figures` are their paths */
    jk_sheet sheet;             /* with figures for each path, in one channel */
    jk_flame_node *nodes;
} tree;

static bool find_paths(tree *found, const jk_scene *scene)
{
    const jk_result *result = scene->result;
    jk_map known = {0};
    bool allocated = JK_PUSH(found->paths, (path){JK_NO_INDEX, result->sheet.figures}) &&
                     JK_RESERVE(found->occurrences, result->occurrences.count);
    for (size_t i = 0; allocated && i < result->occurrences.count; i++) {
        jk_occurrence one = result->occurrences.items[i];
        const jk_figures *region = &result->sheet.figures[one.figures];
        size_t parent = one.parent < i ? found->occurrences.items[one.parent].figures : 0;
        uint64_t key = (uint64_t)parent << 32 |
                       jk_map_get(&scene->lanes.by_name, (uintptr_t)region->summary.name);
        one.figures = jk_map_get(&known, key);
        if (one.figures == JK_NO_INDEX) {
            one.figures = found->paths.count;
            allocated = jk_map_set(&known, key, one.figures) &&
                        JK_PUSH(found->paths, (path){parent, region});
        }
        found->occurrences.items[found->occurrences.count++] = one;
    }
    jk_map_free(&known);
    return allocated;
}

static bool grow(tree *grown, const jk_scene *scene)
{
    if (!find_paths(grown, scene))
        return false;
    jk_sheet *sheet = &grown->sheet;
    sheet->runs = scene->result->sheet.runs;
    sheet->count = grown->paths.count;
    sheet->figures = calloc(sheet->count, sizeof *sheet->figures);
    sheet->energies = calloc(sheet->count, sizeof *sheet->energies);
    grown->nodes = calloc(sheet->count, sizeof *grown->nodes);
    if (!sheet->figures || !sheet->energies || !grown->nodes)
        return false;
    for (size_t i = 0; i < sheet->count; i++)
        sheet->figures[i].channels = &sheet->energies[i];
    return jk_find_leaves(sheet, &grown->occurrences);
}

/* `channel` is JK_NO_INDEX for the total. */
static const jk_energy *energy_of(const jk_figures *figures, size_t channel)
{
    return channel == JK_NO_INDEX ? &figures->total : &figures->channels[channel];
}

/* Lays the sheet out anew, with no time for the occurrences that do not draw on the channel. */
static bool narrow(tree *grown, const jk_result *result, size_t channel)
{
    bool *served = jk_members_served(result, jk_trace_channel(result->about, channel));
    if (!served)
        return false;
    for (size_t i = 0; i < result->occurrences.count; i++) {
        const jk_occurrence *one = &result->occurrences.items[i];
        grown->occurrences.items[i].time = served[one->member] && jk_reaches(result, one, channel)
                                               ? one->time
                                               : (jk_interval){0, 0};
    }
    free(served);
    grown->sheet.edges.count = grown->sheet.leaves.count = 0;
    return jk_find_leaves(&grown->sheet, &grown->occurrences);
}

static bool weigh(tree *weighed, const jk_scene *scene, size_t channel)
{
    const jk_figures *run = scene->result->sheet.figures;
    jk_flame_node *nodes = weighed->nodes;
    for (size_t i = 0; i < weighed->paths.count; i++) {
        const jk_figures *region = weighed->paths.items[i].region;
        const jk_energy *energy = energy_of(region, channel);
        nodes[i] = (jk_flame_node){
            .name = i ? region->summary.name : "whole run",
            .detail = energy->status == JK_ENERGY_PARTIAL ? "partial: some is missing" : NULL,
            .parent = weighed->paths.items[i].parent,
            .colour = 1 + jk_lanes_colour(&scene->lanes, region->summary.name),
            .unresolved = !jk_is_resolved(energy)};
    }
    for (size_t c = 0; c < run->channel_count; c++) {
        if (channel == JK_NO_INDEX ? !run->channels[c].in_total : c != channel)
            continue;
        if (!narrow(weighed, scene->result, c))
            return false;
        if (!jk_attribute(&weighed->sheet, 0, jk_best_curve(&scene->result->curves[c])))
            return false;
        for (size_t i = 1; i < weighed->paths.count; i++)
            nodes[i].weight += weighed->sheet.energies[i].attributed_j;
    }
    for (size_t i = weighed->paths.count; i-- > 1;)
        nodes[nodes[i].parent].weight += nodes[i].weight;
    nodes->weight = energy_of(run, channel)->energy_j;
    return true;
}

static void write_graph(jk_page *page, tree *grown, const jk_scene *scene, size_t channel)
{
    const jk_energy *whole = energy_of(scene->result->sheet.figures, channel);
    jk_phrase root =
        jk_say_named(whole->channel ? jk_channel_name(scene->result, whole->channel) : "whole run",
                     whole->origin);
    page->failed |= !weigh(grown, scene, channel);
    grown->nodes->name = root.text;
    jk_page_flame(page, grown->nodes, grown->paths.count, JK_QUANTITY_ENERGY);
}

static jk_flame_node share_of(const jk_figures *region, const char *name, size_t parent,
                              unsigned colour)
{
    return (jk_flame_node){name, .parent = parent, .weight = region->total.attributed_j,
                           .colour = 1 + colour, .unresolved = !jk_is_resolved(&region->total)};
}

/* Of several nodes no nesting is kept, so each region has its own share, and under it the nodes'.
 */
static void write_job_graph(jk_page *page, const jk_scene *scene)
{
    const jk_result *job = scene->result;
    const jk_figures *run = job->sheet.figures;
    JK_ARRAY(jk_flame_node) boxes = {0};
    jk_phrase root = jk_say_named("whole job", run->total.origin);
    page->failed |= !JK_PUSH(boxes, share_of(run, root.text, JK_NO_INDEX, JK_GREY));
    if (!boxes.count)
        return;
    boxes.items->weight = run->total.energy_j;
    for (size_t i = 1; i < job->sheet.count && !page->failed; i++) {
        const char *name = run[i].summary.name;
        unsigned colour = jk_lanes_colour(&scene->lanes, name);
        size_t parent = boxes.count;
        page->failed |= !JK_PUSH(boxes, share_of(&run[i], name, 0, colour));
        bool split =
            isnan(run[i].summary.start_s) && run[i].total.attributed_j > 1e-3 * run->total.energy_j;
        for (size_t n = 0; split && n < job->nodes.count; n++) {
            const jk_job_member *node = &job->nodes.items[n].member;
            const jk_figures *own = jk_figures_of(jk_summary_find_region(node->summary, name));
            if (own && node->host)
                page->failed |= !JK_PUSH(boxes, share_of(own, node->host, parent, JK_GREY));
        }
    }
    jk_page_heading(page, "Where the energy went");
    jk_page_flame(page, boxes.items, boxes.count, JK_QUANTITY_ENERGY);
    jk_page_note(page, "Width is a region's own share of the energy, which leaves inner regions "
                       "out. Under it are the nodes that drew it. Click a box to zoom in.");
    free(boxes.items);
}

void jk_write_region_flame(jk_page *page, const jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    if (scene->result->nodes.count > 1 && run->has_total && run->region_count)
        write_job_graph(page, scene);
    if (!scene->result->occurrences.count || !(jk_main_energy(run)->energy_j > 0))
        return;
    tree grown = {0};
    if (grow(&grown, scene)) {
        jk_page_heading(page, "Where the energy went");
        if (run->has_total)
            write_graph(page, &grown, scene, JK_NO_INDEX);
        for (size_t c = 0; !run->has_total && c < run->channel_count && c < MOST_SENSOR_GRAPHS; c++)
            write_graph(page, &grown, scene, c);
        jk_page_note(page, "Width is energy; regions that are open together share it. What a box's "
                           "children leave free is its own. Click a box to zoom in.");
    } else {
        page->failed = true;
    }
    free(grown.paths.items);
    free(grown.occurrences.items);
    free(grown.nodes);
    jk_sheet_free(&grown.sheet);
}
