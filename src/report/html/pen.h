/* Draws a line of any number of points as one SVG path. Of the points that share a quarter of a
 * pixel across, it keeps the first, the lowest, the highest and the last, so no spike is lost. */
#pragma once

#include "report/html/page.h"

typedef struct jk_pen {
    jk_page *page;
    bool down;   /* the path has a point that the next one joins */
    size_t held; /* the points in this column */
    double column;
    double x[4]; /* the first, the lowest, the highest, the last */
    double y[4];
} jk_pen;

jk_pen jk_pen_begin(jk_page *page, double width);

/* A position in the picture. x must not fall. One that is not finite breaks the line. */
void jk_pen_add(jk_pen *pen, double x, double y);

void jk_pen_end(jk_pen *pen);
