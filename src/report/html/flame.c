#include "report/html/flame.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/html/listing.h"
#include "report/html/plot.h"

enum {
    MOST_LEVELS = 200
};

static const double least_width = 1e-4;

/* Positions are shares of the graph's width. */
typedef struct box {
    double children; /* their weight */
    double left;
    double width;
    double next;  /* where the next child begins */
    double scale; /* the width of a child, for each unit of its weight */
    size_t level;
    size_t slight; /* children too narrow for a box of their own */
    double slight_weight;
    bool slight_unresolved;
} box;

typedef struct palette {
    jk_names families;
    jk_map places;
} palette;

static double weight_of(const jk_flame_node *node)
{
    return isnormal(node->weight) && node->weight > 0 ? node->weight : 0;
}

static bool is_drawn(const box *placed)
{
    return placed->width >= least_width && placed->level <= MOST_LEVELS;
}

/* `boxes` has one more than `nodes`: the last stands above the roots. */
static void lay_out(const jk_flame_node *nodes, size_t count, box *boxes)
{
    for (size_t i = 0; i < count; i++)
        boxes[nodes[i].parent < i ? nodes[i].parent : count].children += weight_of(&nodes[i]);
    boxes[count].scale = boxes[count].children > 0 ? 1 / boxes[count].children : 0;
    for (size_t i = 0; i < count; i++) {
        box *parent = &boxes[nodes[i].parent < i ? nodes[i].parent : count];
        box *placed = &boxes[i];
        double weight = weight_of(&nodes[i]);
        placed->left = placed->next = parent->next;
        placed->width = weight * parent->scale;
        placed->scale =
            placed->width >= least_width ? placed->width / fmax(weight, placed->children) : 0;
        placed->level = parent->level + 1;
        if (placed->width >= least_width) {
            parent->next += placed->width;
        } else if (weight > 0) {
            parent->slight++;
            parent->slight_unresolved |= nodes[i].unresolved;
            parent->slight_weight += weight;
        }
    }
}

/* Families take the colours in turn. */
static unsigned colour_of(const jk_flame_node *node, palette *colours)
{
    if (node->colour)
        return node->colour - 1;
    uint64_t family =
        (uintptr_t)jk_names_keep(&colours->families, node->family ? node->family : node->name);
    size_t place = jk_map_get(&colours->places, family);
    if (place == JK_NO_INDEX) {
        place = colours->places.count;
        colours->families.failed |= !jk_map_set(&colours->places, family, place);
    }
    return (unsigned)(place % JK_COLOURS);
}

static void write_box(jk_page *page, const jk_flame_node *node, const box *placed, unsigned colour,
                      double whole, jk_quantity quantity)
{
    jk_shown weight = jk_show(node->weight, quantity);
    jk_page_markup(page, "<div class=\"c%u%s\" style=\"--x:%.7f;--w:%.7f;--y:%zu\" title=\"",
                   colour, node->unresolved ? " unresolved" : "", placed->left, placed->width,
                   placed->level - 1);
    jk_page_text(page, node->name);
    if (node->unresolved)
        jk_page_markup(page, ": unresolved, so its width is a guess");
    else
        jk_page_markup(page, ": %s, %s", weight.text, jk_show_share(node->weight / whole).text);
    if (node->detail) {
        jk_page_markup(page, "; ");
        jk_page_text(page, node->detail);
    }
    jk_page_markup(page, "\">");
    jk_page_element(page, "span", node->name);
    jk_page_markup(page, " <small>%s</small></div>\n",
                   node->unresolved ? "unresolved" : weight.text);
}

/* Without it, what slight children weigh would pass for their parent's own. */
static box rest_of(const box *parent)
{
    return (box){.left = parent->next,
                 .width = parent->slight_weight * parent->scale,
                 .level = parent->level + 1};
}

static void write_boxes(jk_page *page, const jk_flame_node *nodes, size_t count, const box *boxes,
                        jk_quantity quantity)
{
    palette colours = {0};
    double whole = boxes[count].children;
    for (size_t i = 0; i <= count; i++) {
        char name[48];
        box rest = rest_of(&boxes[i]);
        jk_flame_node slight = {name, .weight = boxes[i].slight_weight,
                                .unresolved = boxes[i].slight_unresolved};
        if (i < count && is_drawn(&boxes[i]))
            write_box(page, &nodes[i], &boxes[i], colour_of(&nodes[i], &colours), whole, quantity);
        if (is_drawn(&rest)) {
            jk_format(name, sizeof name, "%zu smaller ones", boxes[i].slight);
            write_box(page, &slight, &rest, JK_GREY, whole, quantity);
        }
    }
    page->failed |= colours.families.failed;
    jk_names_free(&colours.families);
    jk_map_free(&colours.places);
}

void jk_page_flame(jk_page *page, const jk_flame_node *nodes, size_t count, jk_quantity quantity)
{
    box *boxes = calloc(count + 1, sizeof *boxes);
    page->failed |= !boxes;
    if (!boxes)
        return;
    lay_out(nodes, count, boxes);
    size_t levels = 0;
    for (size_t i = 0; i <= count; i++) {
        box lowest = rest_of(&boxes[i]).width >= least_width ? rest_of(&boxes[i]) : boxes[i];
        if (lowest.width >= least_width && lowest.level > levels)
            levels = lowest.level;
    }
    jk_page_markup(page, "<div class=\"flame\" style=\"--levels:%zu\">\n",
                   levels < MOST_LEVELS ? levels : MOST_LEVELS);
    write_boxes(page, nodes, count, boxes, quantity);
    jk_page_markup(page, "</div>\n");
    if (levels > MOST_LEVELS)
        jk_page_note(page, "The first %d of %zu levels are drawn.", MOST_LEVELS, levels);
    free(boxes);
}
