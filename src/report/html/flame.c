#include "report/html/flame.h"

#include <math.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/units.h"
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
} box;

typedef struct palette {
    jk_names families;
    jk_map places;
} palette;

static double weight_of(const jk_flame_node *node)
{
    return isfinite(node->weight) && node->weight > 0 ? node->weight : 0;
}

static bool is_drawn(const box *placed)
{
    return placed->width >= least_width && placed->level <= MOST_LEVELS;
}

/* `boxes` has one more than `nodes`: the last stands above the roots. Returns the levels drawn. */
static size_t lay_out(const jk_flame_node *nodes, size_t count, box *boxes)
{
    size_t levels = 0;
    for (size_t i = 0; i < count; i++)
        boxes[nodes[i].parent < i ? nodes[i].parent : count].children += weight_of(&nodes[i]);
    boxes[count].scale = boxes[count].children > 0 ? 1 / boxes[count].children : 0;
    for (size_t i = 0; i < count; i++) {
        box *parent = &boxes[nodes[i].parent < i ? nodes[i].parent : count];
        box *placed = &boxes[i];
        double weight = weight_of(&nodes[i]);
        placed->left = placed->next = parent->next;
        placed->width = weight * parent->scale;
        placed->scale = weight > 0 ? placed->width / fmax(weight, placed->children) : 0;
        placed->level = parent->level + 1;
        parent->next += placed->width;
        if (is_drawn(placed) && placed->level > levels)
            levels = placed->level;
    }
    return levels;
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
                      const char *weight, const char *share)
{
    jk_page_markup(page, "<div class=\"c%u%s\" style=\"--x:%.7f;--w:%.7f;--y:%zu\" title=\"",
                   colour, node->unresolved ? " unresolved" : "", placed->left, placed->width,
                   placed->level - 1);
    jk_page_text(page, node->name);
    if (node->unresolved)
        jk_page_markup(page, ": unresolved, so its width is a guess");
    else
        jk_page_markup(page, ": %s, %s", weight, share);
    if (node->detail) {
        jk_page_markup(page, "; ");
        jk_page_text(page, node->detail);
    }
    jk_page_markup(page, "\">");
    jk_page_element(page, "span", node->name);
    jk_page_markup(page, " <small>%s</small></div>\n", node->unresolved ? "unresolved" : weight);
}

void jk_page_flame(jk_page *page, const jk_flame_node *nodes, size_t count, jk_quantity quantity)
{
    box *boxes = calloc(count + 1, sizeof *boxes);
    page->failed |= !boxes;
    if (!boxes)
        return;
    size_t left_out = 0;
    palette colours = {0};
    jk_page_markup(page, "<div class=\"flame\" style=\"--levels:%zu\">\n",
                   lay_out(nodes, count, boxes));
    for (size_t i = 0; i < count; i++) {
        if (is_drawn(&boxes[i]))
            write_box(page, &nodes[i], &boxes[i], colour_of(&nodes[i], &colours),
                      jk_show(nodes[i].weight, quantity).text,
                      jk_show(nodes[i].weight / boxes[count].children, JK_QUANTITY_LOAD).text);
        else
            left_out += boxes[i].width > 0;
    }
    jk_page_markup(page, "</div>\n");
    if (left_out)
        jk_page_note(page, "Not drawn, being under 0.01%% of the whole or over %d deep: %zu.",
                     MOST_LEVELS, left_out);
    page->failed |= colours.families.failed;
    jk_names_free(&colours.families);
    jk_map_free(&colours.places);
    free(boxes);
}
