#include "report/html/chart.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "report/html/pen.h"
#include "report/html/plot.h"

enum {
    WIDE = 1080,
    NARROW = 530,
    AXIS_ROOM = 66,
    FOOT_ROOM = 44,
    MOST_NAME_ROOM = 260
};

typedef struct frame {
    jk_scale x;
    jk_scale y;
    double width;
} frame;

static bool is_finite(const jk_trail *trail, size_t point)
{
    return isfinite(trail->x[point]) && isfinite(trail->y[point]);
}

static double spread_at(const jk_trail *trail, size_t point)
{
    return trail->spread && isfinite(trail->spread[point]) ? trail->spread[point] : 0;
}

static void include(jk_scale *scale, double low, double high)
{
    scale->low = fmin(scale->low, low);
    scale->high = fmax(scale->high, high);
}

static void find_ranges(const jk_chart *chart, frame *around)
{
    around->x.low = around->y.low = INFINITY;
    around->x.high = around->y.high = -INFINITY;
    for (size_t t = 0; t < chart->trail_count; t++) {
        const jk_trail *trail = &chart->trails[t];
        for (size_t i = 0; i < trail->count; i++) {
            if (!is_finite(trail, i))
                continue;
            include(&around->x, trail->x[i], trail->x[i]);
            include(&around->y, trail->y[i] - spread_at(trail, i),
                    trail->y[i] + spread_at(trail, i));
        }
    }
    if (chart->from_zero)
        include(&around->y, 0, 0);
    if (chart->diagonal)
        include(&around->x, around->y.low, around->y.high);
    jk_scale_settle(&around->x, true);
    jk_scale_settle(&around->y, true);
    if (chart->diagonal) {
        around->y.low = around->x.low;
        around->y.high = around->x.high;
    }
    if (chart->row_count) {
        around->y.low = (double)chart->row_count - 0.4;
        around->y.high = -0.6;
    }
}

static unsigned colour_of(const jk_chart *chart, size_t index)
{
    unsigned before = 0;
    for (size_t i = 0; i < index; i++)
        before += !chart->trails[i].faint;
    return chart->trails[index].faint ? JK_GREY : before % JK_COLOURS;
}

/* Returns where it ends. */
static double write_legend(jk_page *page, const jk_chart *chart, const frame *around)
{
    jk_legend legend = {.left = around->x.from, .right = around->x.to, .y = 14};
    for (size_t i = 0; i < chart->trail_count; i++) {
        legend.key = chart->trails[i].kind == JK_TRAIL_POINTS ? JK_KEY_DOT : JK_KEY_LINE;
        if (chart->trails[i].name)
            jk_legend_add(page, &legend, colour_of(chart, i), chart->trails[i].name);
    }
    return legend.used > 0 ? legend.y : 0;
}

static frame frame_of(const jk_chart *chart)
{
    frame around = {.width = chart->wide ? WIDE : NARROW, .x.from = AXIS_ROOM};
    for (size_t i = 0; i < chart->row_count; i++) {
        double room = (double)jk_text_width(chart->rows[i]) * JK_PLOT_LETTER + 10;
        around.x.from = fmax(around.x.from, fmin(room, MOST_NAME_ROOM));
    }
    around.x.to = around.width - 22;
    around.y.to = write_legend(NULL, chart, &around) + 12;
    double height = chart->diagonal ? 400 : 250;
    around.y.from = around.y.to + (chart->row_count ? 16 * (double)chart->row_count + 4 : height);
    find_ranges(chart, &around);
    return around;
}

static void write_points(jk_page *page, const jk_trail *trail, const frame *around)
{
    jk_map taken = {0};
    jk_page_markup(page, "<g fill-opacity=\"%g\">\n", trail->count > 500 ? 0.4 : 0.75);
    for (size_t i = 0; i < trail->count; i++) {
        if (!is_finite(trail, i))
            continue;
        double x = jk_scale_at(&around->x, trail->x[i]);
        double y = jk_scale_at(&around->y, trail->y[i]);
        uint64_t pixel = (uint64_t)lround(x) << 32 | (uint32_t)lround(y);
        if (jk_map_get(&taken, pixel) != JK_NO_INDEX)
            continue;
        page->failed |= !jk_map_set(&taken, pixel, i);
        jk_page_markup(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\">", x, y,
                       trail->count > 500 ? 2 : 3);
        if (trail->labels && trail->labels[i])
            jk_page_element(page, "title", trail->labels[i]);
        jk_page_markup(page, "</circle>\n");
    }
    jk_page_markup(page, "</g>\n");
    jk_map_free(&taken);
}

/* Along the top of each unbroken stretch, and back along its bottom. */
static void write_band(jk_page *page, const jk_trail *trail, const frame *around)
{
    jk_page_markup(page, "<path fill-opacity=\"0.22\" d=\"");
    for (size_t first = 0, end = 0; first < trail->count; first = end + 1) {
        for (end = first; end < trail->count && is_finite(trail, end);)
            end++;
        for (size_t step = 0; step < 2 * (end - first); step++) {
            bool top = step < end - first;
            size_t i = top ? first + step : 2 * end - first - 1 - step;
            double y = trail->y[i] + (top ? 1 : -1) * spread_at(trail, i);
            jk_page_markup(page, "%c%.1f %.1f", step ? 'L' : 'M',
                           jk_scale_at(&around->x, trail->x[i]), jk_scale_at(&around->y, y));
        }
    }
    jk_page_markup(page, "\"/>\n");
}

static void write_line(jk_page *page, const jk_trail *trail, const frame *around)
{
    if (trail->spread)
        write_band(page, trail, around);
    jk_pen pen = jk_pen_begin(page, trail->faint ? 0.5 : 1.8);
    for (size_t i = 0; i < trail->count; i++)
        jk_pen_add(&pen, jk_scale_at(&around->x, trail->x[i]),
                   jk_scale_at(&around->y, trail->y[i]));
    jk_pen_end(&pen);
}

static void write_segments(jk_page *page, const jk_trail *trail, const frame *around)
{
    jk_page_markup(page,
                   "<path fill=\"none\" stroke=\"currentColor\" stroke-width=\"%g\" "
                   "stroke-linecap=\"round\" d=\"",
                   trail->faint ? 1 : 1.5);
    for (size_t i = 0; i + 1 < trail->count; i += 2)
        if (is_finite(trail, i) && is_finite(trail, i + 1))
            jk_page_markup(page, "M%.1f %.1fL%.1f %.1f", jk_scale_at(&around->x, trail->x[i]),
                           jk_scale_at(&around->y, trail->y[i]),
                           jk_scale_at(&around->x, trail->x[i + 1]),
                           jk_scale_at(&around->y, trail->y[i + 1]));
    jk_page_markup(page, "\"/>\n");
}

static void write_axes(jk_page *page, const jk_chart *chart, const frame *around)
{
    jk_plot_x_axis(page, &around->x, &around->y, chart->x_label ? chart->x_label : "");
    if (!chart->row_count)
        jk_plot_y_axis(page, &around->x, &around->y, chart->y_label ? chart->y_label : "");
    for (size_t i = 0; i < chart->row_count; i++)
        jk_plot_text(page, around->x.from - 7, jk_scale_at(&around->y, (double)i) + 4, "end",
                     around->x.from - 9, chart->rows[i]);
    if (chart->diagonal)
        jk_page_markup(page,
                       "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\" "
                       "stroke-opacity=\"0.6\" stroke-dasharray=\"4 4\"/>\n",
                       around->x.from, around->y.from, around->x.to, around->y.to);
}

void jk_page_chart(jk_page *page, const jk_chart *chart)
{
    frame around = frame_of(chart);
    jk_page_markup(page, "<figure class=\"chart%s\">", chart->wide ? " wide" : "");
    if (chart->title)
        jk_page_element(page, "figcaption", chart->title);
    jk_plot_begin(page, around.width, around.y.from + FOOT_ROOM,
                  chart->title ? chart->title : "Chart");
    write_axes(page, chart, &around);
    write_legend(page, chart, &around);
    for (size_t i = 0; i < chart->trail_count; i++) {
        const jk_trail *trail = &chart->trails[i];
        jk_plot_colour(page, colour_of(chart, i));
        if (trail->kind == JK_TRAIL_POINTS)
            write_points(page, trail, &around);
        else if (trail->kind == JK_TRAIL_LINE)
            write_line(page, trail, &around);
        else
            write_segments(page, trail, &around);
        jk_page_markup(page, "</g>\n");
    }
    jk_page_markup(page, "</svg></figure>");
}
