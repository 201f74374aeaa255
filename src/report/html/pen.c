#include "report/html/pen.h"

#include <math.h>

enum {
    FIRST,
    LOWEST,
    HIGHEST,
    LAST
};

jk_pen jk_pen_begin(jk_page *page, double width)
{
    jk_page_markup(page,
                   "<path fill=\"none\" stroke=\"currentColor\" stroke-width=\"%g\" "
                   "stroke-linejoin=\"round\" stroke-linecap=\"round\" d=\"",
                   width);
    return (jk_pen){.page = page};
}

static void draw_column(jk_pen *pen)
{
    bool rising = pen->x[LOWEST] <= pen->x[HIGHEST];
    const int order[] = {FIRST, rising ? LOWEST : HIGHEST, rising ? HIGHEST : LOWEST, LAST};
    for (int i = 0; pen->held && i < 4; i++) {
        double x = pen->x[order[i]];
        double y = pen->y[order[i]];
        if (i && x == pen->x[order[i - 1]] && y == pen->y[order[i - 1]])
            continue;
        /* A move and a stroke of no length, so that a point between two gaps shows. */
        jk_page_markup(pen->page, pen->down ? "L%.2f %.2f" : "M%.2f %.2fh0", x, y);
        pen->down = true;
    }
    pen->held = 0;
}

void jk_pen_add(jk_pen *pen, double x, double y)
{
    if (!isfinite(x) || !isfinite(y)) {
        draw_column(pen);
        pen->down = false;
        return;
    }
    if (floor(4 * x) != pen->column)
        draw_column(pen);
    pen->column = floor(4 * x);
    for (int i = FIRST; i <= LAST; i++) {
        if (!pen->held || i == LAST || (i == LOWEST && y < pen->y[i]) ||
            (i == HIGHEST && y > pen->y[i])) {
            pen->x[i] = x;
            pen->y[i] = y;
        }
    }
    pen->held++;
}

void jk_pen_end(jk_pen *pen)
{
    draw_column(pen);
    jk_page_markup(pen->page, "\"/>\n");
}
