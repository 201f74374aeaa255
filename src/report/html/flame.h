/* A weighted tree as a flame graph, with the roots on top. A click zooms in on a box. */
#pragma once

#include <joulekit/units.h>

#include "base/array.h"
#include "report/html/page.h"

typedef struct jk_flame_node {
    const char *name;
    const char *detail; /* added to what the pointer shows; may be NULL */
    const char *family; /* nodes of one family share a colour; by default, those of one name */
    size_t parent;      /* an earlier node, or JK_NO_INDEX */
    double weight;      /* its children's included */
    unsigned colour;    /* if not 0, one more than a colour of plot.h, in place of its family's */
    bool unresolved;    /* its weight is a guess, so it is hatched and shows no figure */
} jk_flame_node;

/* Siblings keep their order. Children that outweigh their parent are drawn to fit it, and still
 * show their own weights. Siblings under 0.01% of the whole become one grey box. */
void jk_page_flame(jk_page *page, const jk_flame_node *nodes, size_t count, jk_quantity quantity);
