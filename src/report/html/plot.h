/* The parts of an SVG picture: scales, axes and a legend. Colours are plain attributes, which any
 * program can draw, and classes, by which a page's style overrides them in the dark. */
#pragma once

#include "report/html/page.h"

enum {
    JK_COLOURS = 8,
    JK_GREY = JK_COLOURS, /* one more, for what stands back */
    JK_INK,               /* and that of the text */
    JK_PLOT_LINE = 18,    /* the height of a line of text */
    JK_PLOT_LETTER = 7    /* what a letter may be taken to need across */
};

/* From values to positions in the picture. */
typedef struct jk_scale {
    double low;
    double high;
    double from;
    double to;
} jk_scale;

static inline double jk_scale_at(const jk_scale *scale, double value)
{
    double share = (value - scale->low) / (scale->high - scale->low);
    return scale->from + share * (scale->to - scale->from);
}

/* Gives it some length if it has none, and with `round`, widens it to end on ticks. */
void jk_scale_settle(jk_scale *scale, bool round);

/* `description` is for those who cannot see it. The caller ends it with </svg>. */
void jk_plot_begin(jk_page *page, double width, double height, const char *description);

/* Opens a group whose currentColor is that colour. The caller ends it with </g>. */
void jk_plot_colour(jk_page *page, unsigned colour);

/* Text, cut short if it needs more than `room`. `anchor` is "start", "middle" or "end". */
void jk_plot_text(jk_page *page, double x, double y, const char *anchor, double room,
                  const char *text);

/* Grid lines, ticks and a label. The x axis without a label has grid lines alone. */
void jk_plot_x_axis(jk_page *page, const jk_scale *x, const jk_scale *y, const char *label);
void jk_plot_y_axis(jk_page *page, const jk_scale *x, const jk_scale *y, const char *label);

typedef enum jk_key {
    JK_KEY_DOT,
    JK_KEY_LINE,
    JK_KEY_PALE_LINE,
    JK_KEY_BAR
} jk_key;

/* Entries flow from `left` to `right`, line after line. */
typedef struct jk_legend {
    double left;
    double right;
    double used; /* of this line */
    double y;    /* of this line's text */
    jk_key key;  /* of the next entry */
} jk_legend;

/* With no page it only moves on, which tells how much room a legend needs. */
void jk_legend_add(jk_page *page, jk_legend *legend, unsigned colour, const char *name);
