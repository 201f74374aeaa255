/* Points, lines and segments between two axes, as SVG in a page. */
#pragma once

#include "report/html/page.h"

typedef enum jk_trail_kind {
    JK_TRAIL_POINTS,   /* of those that would cover each other, the first is drawn */
    JK_TRAIL_LINE,     /* x must not fall, and NaN breaks it; thinned with every peak kept */
    JK_TRAIL_SEGMENTS, /* from point 0 to 1, from 2 to 3, and so on */
} jk_trail_kind;

/* One series of a chart. Points that are not finite are left out. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best
typedef struct jk_trail {
    jk_trail_kind kind;
    const char *name; /* for the legend; may be NULL */
    size_t count;
    const double *x;
    const double *y;
    const double *spread;      /* may be NULL; a line gets a band of y ± spread */
    const char *const *labels; /* may be NULL; what the pointer shows at each of the points */
    bool faint;                /* thin and grey, and takes no colour from the others */
} jk_trail;

typedef struct jk_chart {
    const char *title; /* may be NULL */
    const char *x_label;
    const char *y_label;
    const jk_trail *trails;
    size_t trail_count;
    bool diagonal;  /* both axes get one range, and the line y = x is drawn */
    bool from_zero; /* the y axis includes zero */
    bool wide;      /* the page's whole width; otherwise two charts go side by side */
    /* In place of the y axis: names for y = 0, 1, 2 and so on, from the top, as the leaves of a
     * dendrogram. The chart grows to hold them. */
    const char *const *rows;
    size_t row_count;
} jk_chart;

void jk_page_chart(jk_page *page, const jk_chart *chart);
