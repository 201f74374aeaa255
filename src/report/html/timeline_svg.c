/* The timeline as a still picture, which needs no style sheet and no script. */
#include <math.h>
#include <stdlib.h>

#include "report/html/pen.h"
#include "report/html/sections.h"

enum {
    AXIS_ROOM = 60,
    PLOT_HEIGHT = 200,
    FOOT_ROOM = 44,
    TITLE_ROOM = 22,
    LANE_HEIGHT = 15,
    LANES_HEIGHT = 150, /* more lanes than fit in this get thinner */
    MOST_KEYED_REGIONS = JK_COLOURS
};

typedef struct panel {
    jk_scene *scene;
    jk_scale x;
    jk_scale y;
    double top; /* of the legend */
    double lane_height;
    double axis; /* where the time axis lies, under the lanes */
    double bottom;
} panel;

/* Returns where it ends. */
static double write_legend(jk_page *page, const panel *own)
{
    jk_legend legend = {.left = own->x.from, .right = own->x.to, .y = own->top + 14};
    for (size_t i = 0; i < own->scene->strands.count; i++) {
        const jk_strand *strand = &own->scene->strands.items[i];
        legend.key = strand->raw ? JK_KEY_PALE_LINE : JK_KEY_LINE;
        if (strand->shown)
            jk_legend_add(page, &legend, strand->colour, strand->name);
    }
    /* Bars may be too short for their names, so while colours tell them apart they get a key. */
    const jk_lanes *lanes = &own->scene->lanes;
    legend.key = JK_KEY_BAR;
    for (size_t i = 0;
         lanes->count && lanes->names.count <= MOST_KEYED_REGIONS && i < lanes->names.count; i++)
        jk_legend_add(page, &legend, jk_bar_colour(i), lanes->names.items[i]);
    return legend.y;
}

static panel lay_out(jk_scene *scene, jk_scale power, double width, double top)
{
    panel own = {
        scene, {scene->view.start_s, scene->view.end_s, AXIS_ROOM, width - 20}, power, .top = top};
    double lanes = (double)scene->lanes.count;
    own.y.to = write_legend(NULL, &own) + 14;
    own.y.from = own.y.to + PLOT_HEIGHT;
    own.lane_height = fmin(LANE_HEIGHT, LANES_HEIGHT / fmax(1, lanes));
    own.axis = own.y.from + (lanes > 0 ? lanes * own.lane_height + 8 : 0);
    own.bottom = own.axis + FOOT_ROOM + (scene->lanes.left_out ? JK_PLOT_LINE : 0);
    jk_scale_settle(&own.y, true);
    return own;
}

/* One for all the panels, so that they compare. */
static jk_scale power_scale(const jk_scene *scenes, size_t count)
{
    jk_scale scale = {0};
    for (const jk_scene *scene = scenes; scene < scenes + count; scene++) {
        for (size_t s = 0; s < scene->strands.count; s++) {
            const jk_strand *strand = &scene->strands.items[s];
            for (size_t i = 0; strand->shown && i < strand->outline.power_w.count; i++) {
                scale.low = fmin(scale.low, strand->outline.power_w.items[i]);
                scale.high = fmax(scale.high, strand->outline.power_w.items[i]);
            }
        }
    }
    return scale;
}

static void shade(jk_page *page, const panel *own, double from_s, double to_s)
{
    double left = jk_scale_at(&own->x, from_s);
    if (to_s > from_s)
        jk_page_markup(page,
                       "<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%d\" "
                       "fill-opacity=\"0.06\"/>\n",
                       left, own->y.to, jk_scale_at(&own->x, to_s) - left, PLOT_HEIGHT);
}

static void shade_unmeasured(jk_page *page, const panel *own)
{
    const jk_figures *run = own->scene->result->sheet.figures;
    double since_s = own->x.low;
    for (size_t i = 0; i < run->interval_count; i++) {
        shade(page, own, since_s, run->intervals[i].start_s);
        since_s = run->intervals[i].end_s;
    }
    if (run->interval_count)
        shade(page, own, since_s, own->x.high);
}

static void write_strand(jk_page *page, const panel *own, const jk_strand *strand)
{
    const jk_outline *outline = &strand->outline;
    jk_plot_colour(page, strand->colour);
    jk_page_element(page, "title", strand->name);
    jk_page_markup(page, "<g stroke-opacity=\"%g\">", strand->raw ? 0.45 : 1);
    jk_pen pen = jk_pen_begin(page, outline->samples > 5000 ? 0.7 : 1.3);
    for (size_t i = 0; i < outline->time_s.count; i++)
        jk_pen_add(&pen, jk_scale_at(&own->x, outline->time_s.items[i]),
                   jk_scale_at(&own->y, outline->power_w.items[i]));
    jk_pen_end(&pen);
    jk_page_markup(page, "</g></g>\n");
}

static void write_bar(jk_page *page, const panel *own, const jk_bar *bar)
{
    const jk_lanes *lanes = &own->scene->lanes;
    double left = fmax(own->x.from, jk_scale_at(&own->x, bar->time.start_s));
    double width = fmin(own->x.to, jk_scale_at(&own->x, bar->time.end_s)) - left;
    double top = own->y.from + 4 + (double)bar->lane * own->lane_height;
    const char *name = bar->name == JK_NO_INDEX ? "several regions" : lanes->names.items[bar->name];
    if (width < 0)
        return;
    jk_plot_colour(page, jk_bar_colour(bar->name));
    jk_page_markup(page,
                   "<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\" "
                   "fill-opacity=\"0.4\"/></g>",
                   left, top, width > 2 ? width - 0.5 : fmax(width, 0.4), own->lane_height - 1);
    if (own->lane_height >= LANE_HEIGHT && width > 6 * JK_PLOT_LETTER)
        jk_plot_text(page, left + 4, top + 11, "start", width - 6, name);
}

static void write_panel(jk_page *page, const panel *own)
{
    jk_scene *scene = own->scene;
    jk_scale down_to_axis = {.from = own->axis, .to = own->y.to};
    write_legend(page, own);
    shade_unmeasured(page, own);
    jk_plot_x_axis(page, &own->x, &down_to_axis, "Time (s)");
    jk_plot_y_axis(page, &own->x, &own->y, "Power (W)");
    for (size_t i = scene->strands.count; i-- > 0;)
        if (scene->strands.items[i].shown)
            write_strand(page, own, &scene->strands.items[i]);
    jk_lanes_join(&scene->lanes, (own->x.high - own->x.low) / (own->x.to - own->x.from));
    for (size_t i = 0; i < scene->lanes.bars.count; i++)
        write_bar(page, own, &scene->lanes.bars.items[i]);
    if (scene->lanes.left_out)
        jk_plot_text(page, own->x.from, own->bottom - 6, "start", INFINITY,
                     "Not all regions are drawn: too many are open at once.");
}

static void write_title(jk_page *page, double top, double width, const char *title)
{
    jk_page_markup(page, "<g font-weight=\"bold\">");
    jk_plot_text(page, AXIS_ROOM, top + 16, "start", width - 2 * AXIS_ROOM, title);
    jk_page_markup(page, "</g>\n");
}

void jk_write_timeline_svg(jk_page *page, jk_scene *scenes, size_t count, double width,
                           const char *title)
{
    panel *panels = calloc(count, sizeof *panels);
    page->failed |= !panels;
    if (!panels)
        return;
    jk_scale power = power_scale(scenes, count);
    double height = title ? TITLE_ROOM : 0;
    for (size_t i = 0; i < count; i++) {
        panels[i] = lay_out(&scenes[i], power, width, height + (count > 1 ? TITLE_ROOM : 0));
        height = panels[i].bottom;
    }
    jk_plot_begin(page, width, height, title ? title : "Power over time");
    jk_page_markup(page,
                   "<rect class=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n");
    if (title)
        write_title(page, 0, width, title);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            write_title(page, panels[i].top - TITLE_ROOM, width, scenes[i].name);
        write_panel(page, &panels[i]);
    }
    jk_page_markup(page, "</svg>\n");
    free(panels);
}
