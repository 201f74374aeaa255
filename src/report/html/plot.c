#include "report/html/plot.h"

#include <math.h>

#include "base/text.h"

enum {
    X_TICK_SPACING = 90,
    Y_TICK_SPACING = 45,
    MOST_TICKS = 64
};

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const jk_scale *scale)
{
    double spacing = scale->to > scale->from ? X_TICK_SPACING : Y_TICK_SPACING;
    double rough = (scale->high - scale->low) / fmax(2, fabs(scale->to - scale->from) / spacing);
    double power = pow(10, floor(log10(rough)));
    double digit = rough / power;
    return power * (digit > 7 ? 10 : digit > 3.2 ? 5 : digit > 1.4 ? 2 : 1);
}

void jk_scale_settle(jk_scale *scale, bool round)
{
    if (!isfinite(scale->high - scale->low) || scale->low > scale->high ||
        fmax(fabs(scale->low), fabs(scale->high)) < 1e-200)
        scale->low = scale->high = 0;
    if (scale->high - scale->low <= 1e-14 * fabs(scale->high)) {
        double half = scale->high == 0 ? 0.5 : 0.05 * fabs(scale->high);
        scale->low -= scale->high == 0 ? 0 : half;
        scale->high += half;
    }
    if (!round)
        return;
    double step = tick_step(scale);
    scale->low = step * floor(scale->low / step + 1e-9);
    scale->high = step * ceil(scale->high / step - 1e-9);
}

void jk_plot_begin(jk_page *page, double width, double height, const char *description)
{
    jk_page_markup(page,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
                   "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
                   "font-size=\"12\" color=\"#222222\" fill=\"currentColor\" role=\"img\" "
                   "aria-label=\"",
                   width, height, width, height);
    jk_page_text(page, description);
    jk_page_markup(page, "\">\n");
}

void jk_plot_colour(jk_page *page, unsigned colour)
{
    /* As in page.css. */
    static const char *const colours[] = {"#1f6fc5", "#d9640d", "#12916b", "#b8479b", "#b08900",
                                          "#6f5bd0", "#1298b5", "#cf3f4b", "#8b939e", "#1b2129"};
    jk_page_markup(page, "<g class=\"c%u\" color=\"%s\" fill=\"currentColor\">\n", colour,
                   colours[colour]);
}

void jk_plot_text(jk_page *page, double x, double y, const char *anchor, double room,
                  const char *text)
{
    char shown[512];
    size_t size = sizeof shown - sizeof "…";
    jk_text_printable(shown, size, text);
    if ((double)jk_text_width(shown) * JK_PLOT_LETTER > room) {
        while (size > 1 && (double)(jk_text_width(shown) + 1) * JK_PLOT_LETTER > room)
            jk_text_printable(shown, --size, text);
        jk_text_append(shown, sizeof shown, "", "…");
    }
    jk_page_markup(page, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    jk_page_text(page, shown);
    jk_page_markup(page, "</text>\n");
}

/* False past the last tick. */
static bool find_tick(const jk_scale *scale, int index, double *position, char text[40])
{
    double step = tick_step(scale);
    double value = step * (ceil(scale->low / step - 1e-9) + index) + 0.0; /* never minus zero */
    *position = jk_scale_at(scale, value);
    if (step < 1e-9 || step >= 1e6)
        jk_format(text, 40, "%.6g", value);
    else
        jk_format(text, 40, "%.*f", (int)fmax(0, -floor(log10(step) + 1e-9)), value);
    return index < MOST_TICKS && value <= scale->high + 1e-9 * step;
}

static void write_rule(jk_page *page, double x1, double y1, double x2, double y2, double opacity)
{
    jk_page_markup(page,
                   "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\" "
                   "stroke-opacity=\"%g\"/>\n",
                   x1, y1, x2, y2, opacity);
}

void jk_plot_x_axis(jk_page *page, const jk_scale *x, const jk_scale *y, const char *label)
{
    char text[40];
    double at = 0;
    for (int i = 0; find_tick(x, i, &at, text); i++) {
        write_rule(page, at, y->from, at, y->to, 0.1);
        if (label)
            jk_plot_text(page, at, y->from + 16, "middle", INFINITY, text);
    }
    write_rule(page, x->from, y->from, x->to, y->from, 0.6);
    if (label)
        jk_plot_text(page, (x->from + x->to) / 2, y->from + 35, "middle", x->to - x->from, label);
}

void jk_plot_y_axis(jk_page *page, const jk_scale *x, const jk_scale *y, const char *label)
{
    char text[40];
    char scaled_label[256];
    double at = 0;
    /* Long numbers would run into the label, so it takes their power of ten. */
    double largest = fmax(fabs(y->low), fabs(y->high));
    bool scaled = isnormal(largest) && (largest >= 1e5 || largest < 0.01);
    int exponent = scaled ? 3 * (int)floor(log10(largest) / 3) : 0;
    jk_scale ticks = {y->low / pow(10, exponent), y->high / pow(10, exponent), y->from, y->to};
    if (exponent)
        label = jk_format(scaled_label, sizeof scaled_label, "%.200s × 1e%d", label, exponent);
    for (int i = 0; find_tick(&ticks, i, &at, text); i++) {
        write_rule(page, x->from, at, x->to, at, 0.1);
        jk_plot_text(page, x->from - 7, at + 4, "end", INFINITY, text);
    }
    write_rule(page, x->from, y->from, x->from, y->to, 0.6);
    jk_page_markup(page, "<g transform=\"rotate(-90)\">");
    jk_plot_text(page, -(y->from + y->to) / 2, 14, "middle", y->from - y->to + 40, label);
    jk_page_markup(page, "</g>\n");
}

void jk_legend_add(jk_page *page, jk_legend *legend, unsigned colour, const char *name)
{
    enum {
        KEY = 19,
        SPACE = 12
    };
    double line = legend->right - legend->left;
    double room = fmin(line - KEY, (double)jk_text_width(name) * JK_PLOT_LETTER);
    if (legend->used > 0 && legend->used + KEY + room > line) {
        legend->used = 0;
        legend->y += JK_PLOT_LINE;
    }
    double x = legend->left + legend->used;
    legend->used += KEY + room + SPACE;
    if (!page)
        return;
    jk_plot_colour(page, colour);
    static const struct {
        double width;
        double height;
        double radius;
        double opacity;
    } keys[] = {{8, 8, 4, 1}, {14, 2.5, 1, 1}, {14, 2.5, 1, 0.45}, {14, 10, 0, 0.4}};
    jk_page_markup(page,
                   "<rect x=\"%.1f\" y=\"%.1f\" width=\"%g\" height=\"%g\" rx=\"%g\" "
                   "fill-opacity=\"%g\"/></g>",
                   x + 14 - keys[legend->key].width, legend->y - 4 - keys[legend->key].height / 2,
                   keys[legend->key].width, keys[legend->key].height, keys[legend->key].radius,
                   keys[legend->key].opacity);
    jk_plot_text(page, x + KEY, legend->y, "start", room, name);
}
