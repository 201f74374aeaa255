/* The timeline of a page: a still picture, and the points from which timeline.js draws one that
 * zooms. Names stand in the page as text, so the script's data holds numbers alone. */
#include <math.h>

#include "report/digits.h"
#include "report/html/assets.h"
#include "report/html/sections.h"

enum {
    STILL_WIDTH = 1080,
    MOST_BARS = 200000
};

/* Enough to tell apart times that are a thousandth of `step_s` from each other. */
static int decimals_for(double step_s)
{
    return step_s > 0 ? (int)fmax(3, fmin(9, ceil(3 - log10(step_s)))) : 9;
}

/* There may be a million of these, for which printf is too slow. */
static void write_item(jk_page *page, size_t place, double value)
{
    char digits[JK_DIGITS_SIZE];
    if (place)
        fputc(',', page->stream);
    if (isfinite(value))
        fwrite(digits, 1, jk_digits_exact(digits, value), page->stream);
    else
        fputs("null", page->stream);
}

static void write_strand(jk_page *page, const jk_strand *strand)
{
    const jk_outline *outline = &strand->outline;
    double scale = pow(10, decimals_for(strand->curve->step_s));
    jk_page_markup(page, "{\"colour\":%u,\"raw\":%s,\"time\":[", strand->colour,
                   strand->raw ? "true" : "false");
    for (size_t i = 0; i < outline->time_s.count; i++)
        write_item(page, i, round(outline->time_s.items[i] * scale) / scale);
    jk_page_markup(page, "],\n\"power\":[");
    for (size_t i = 0; i < outline->power_w.count; i++)
        write_item(page, i, jk_digits_round_to(outline->power_w.items[i], 6));
    jk_page_markup(page, "]}\n");
}

static double whole_ns(double seconds)
{
    return round(seconds * 1e9) / 1e9;
}

static void write_data(jk_page *page, const jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    jk_page_markup(page, "<script type=\"application/json\">\n{\"view\":[%.16g,%.16g],\"runs\":[",
                   scene->view.start_s, scene->view.end_s);
    for (size_t i = 0; i < run->interval_count; i++)
        jk_page_markup(page, "%s[%.16g,%.16g]", i ? "," : "", run->intervals[i].start_s,
                       run->intervals[i].end_s);
    jk_page_markup(page, "],\n\"strands\":[");
    for (size_t i = 0; i < scene->strands.count; i++) {
        jk_page_markup(page, "%s", i ? "," : "");
        write_strand(page, &scene->strands.items[i]);
    }
    jk_page_markup(page, "],\"lanes\":%zu,\"bars\":[", scene->lanes.count);
    for (size_t i = 0; i < scene->lanes.bars.count; i++) {
        const jk_bar *bar = &scene->lanes.bars.items[i];
        jk_page_markup(page, i ? ",[" : "[");
        write_item(page, 0, whole_ns(bar->time.start_s));
        write_item(page, 1, whole_ns(bar->time.end_s));
        jk_page_markup(page, ",%zu,%u,%td,%zu]", bar->lane, jk_bar_colour(bar->name),
                       (ptrdiff_t)bar->name, bar->count);
    }
    jk_page_markup(page, "]}\n</script>\n<div class=\"names\" hidden>");
    for (size_t i = 0; i < scene->lanes.names.count; i++) {
        jk_page_text(page, scene->lanes.names.items[i]);
        jk_page_markup(page, "\n");
    }
    jk_page_markup(page, "</div>\n");
}

static void write_legend(jk_page *page, const jk_scene *scene)
{
    jk_page_markup(page, "<div class=\"legend\" hidden>\n");
    for (size_t i = 0; i < scene->strands.count; i++) {
        const jk_strand *strand = &scene->strands.items[i];
        jk_page_markup(page, "<label><input type=\"checkbox\"%s><i class=\"c%u%s\"></i>",
                       strand->shown ? " checked" : "", strand->colour, strand->raw ? " raw" : "");
        jk_page_element(page, "span", strand->name);
        jk_page_markup(page, "</label>\n");
    }
    jk_page_markup(page, "</div>\n");
}

static void write_notes(jk_page *page, const jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    if (run->interval_count > 1 ||
        (run->interval_count && (scene->view.start_s < run->intervals->start_s ||
                                 scene->view.end_s > run->intervals->end_s)))
        jk_page_note(page, "Shaded time is not in the figures.");
    double error_w = 0;
    size_t samples = 0;
    for (size_t i = 0; i < scene->strands.count; i++) {
        const jk_outline *outline = &scene->strands.items[i].outline;
        error_w = fmax(error_w, outline->error_w);
        samples = outline->samples > samples ? outline->samples : samples;
    }
    if (error_w > 0)
        jk_page_note(page,
                     "Thinned from %zu samples, with peaks and dips kept: no sample lies more than "
                     "%s from its line. A report with --from and --to shows more detail.",
                     samples, jk_watts(error_w).text);
    if (scene->result->nodes.count > 1)
        jk_page_note(page, "A job on several nodes is drawn as means over long steps. A report of "
                           "one node's files has its spikes and its regions.");
    if (scene->left_out)
        jk_page_note(page, "%zu more sensors are not drawn; --channel picks others.",
                     scene->left_out);
    if (scene->lanes.left_out)
        jk_page_note(page, "%zu regions are not drawn, because more than %d lanes would be needed.",
                     scene->lanes.left_out, JK_MOST_LANES);
}

void jk_write_timeline(jk_page *page, jk_scene *scene)
{
    if (!scene->strands.count)
        return;
    double grain_s = (scene->view.end_s - scene->view.start_s) / (10 * MOST_BARS);
    for (int tries = 0; scene->lanes.bars.count > MOST_BARS && tries < 12; tries++)
        jk_lanes_join(&scene->lanes, ldexp(grain_s, tries));
    jk_page_heading(page, "Timeline");
    jk_page_markup(page, "<div class=\"timeline\">\n");
    write_legend(page, scene);
    if (*jk_asset_dygraphs_js)
        write_data(page, scene);
    jk_write_timeline_svg(page, scene, 1, STILL_WIDTH, NULL);
    jk_page_markup(page, "</div>\n");
    write_notes(page, scene);
}

void jk_write_timeline_scripts(jk_page *page)
{
    if (*jk_asset_dygraphs_js)
        jk_page_markup(page, "<script>\n%s\n</script>\n<script>\n%s</script>\n",
                       jk_asset_dygraphs_js, jk_asset_timeline_js);
}
