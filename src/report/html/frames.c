/* Frames laid over each other from their starts. In each bin, every frame that reaches it gives its
 * mean power there, weighted by the time for which it was seen. The chart has the mean and the
 * standard deviation of those. */
#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "base/text.h"
#include "energy/response.h"
#include "report/html/sections.h"

enum {
    MOST_BINS = 2000,
    MOST_KINDS = 8, /* of frames */
    MOST_CHARTS = 6,
    DRAWN_FRAMES = 24,
    FRAME_POINTS = 600
};

/* A bin that a frame only touches, by rounding, is not one that it reaches. */
static const double sliver_s = 1e-9;

typedef struct frames {
    const char *name;
    JK_ARRAY(jk_interval) times; /* of those that draw on the channel in hand */
    double bin_s;
    double length_s; /* as far as they are drawn */
    size_t bins;
} frames;

typedef struct bin {
    size_t count;
    double weight_s;
    double weight_squares;
    double mean_w;
    double squares;
} bin;

static void add_to_bin(bin *own, double power_w, double weight_s)
{
    double away_w = power_w - own->mean_w;
    own->count++;
    own->weight_s += weight_s;
    own->weight_squares += weight_s * weight_s;
    own->mean_w += away_w * weight_s / own->weight_s;
    own->squares += weight_s * away_w * (power_w - own->mean_w);
}

/* With equal weights, the divisor is the usual n - 1. */
static double deviation_of(const bin *own)
{
    double divisor = own->weight_s - own->weight_squares / own->weight_s;
    return own->count > 1 ? sqrt(fmax(0, own->squares / divisor)) : NAN;
}

static jk_interval bin_time(const frames *all, size_t index)
{
    return (jk_interval){(double)index * all->bin_s,
                         fmin((double)(index + 1) * all->bin_s, all->length_s)};
}

static void fill_bins(const frames *all, const jk_curve *curve, bin *bins)
{
    for (size_t f = 0; f < all->times.count; f++) {
        jk_interval frame = all->times.items[f];
        for (size_t i = 0; i < all->bins; i++) {
            jk_interval time = {frame.start_s + bin_time(all, i).start_s,
                                fmin(frame.start_s + bin_time(all, i).end_s, frame.end_s)};
            if (time.end_s - time.start_s < sliver_s)
                break;
            jk_tally tally = jk_curve_tally(curve, &time, 1);
            if (tally.seen_s >= sliver_s)
                add_to_bin(&bins[i], tally.energy_j / tally.seen_s, tally.seen_s);
        }
    }
}

/* Frames from all over the run, as they were. Returns how many. */
static size_t outline_frames(jk_page *page, const frames *all, const jk_curve *curve,
                             jk_outline *outlines, jk_trail *trails)
{
    size_t count = all->times.count < DRAWN_FRAMES ? all->times.count : DRAWN_FRAMES;
    for (size_t i = 0; i < count; i++) {
        jk_outline *outline = &outlines[i];
        jk_interval time = all->times.items[i * all->times.count / count];
        time.end_s = fmin(time.end_s, time.start_s + all->length_s);
        page->failed |= !jk_outline_make(outline, curve, time, FRAME_POINTS);
        jk_outline_shift(outline, time.start_s);
        for (size_t point = 0; point < outline->time_s.count; point++)
            outline->time_s.items[point] *= 1000;
        trails[i] = jk_trail_of(outline, i ? NULL : "single frames");
        trails[i].faint = true;
    }
    return count;
}

static void write_chart(jk_page *page, const frames *all, const jk_strand *strand, const bin *bins,
                        bool wide)
{
    size_t points = 2 * all->bins;
    double *x = calloc(3 * points, sizeof *x);
    page->failed |= !x;
    if (!x)
        return;
    double *y = x + points;
    double *spread = y + points;
    for (size_t i = 0; i < points; i++) {
        x[i] = 1000 * (i % 2 ? bin_time(all, i / 2).end_s : bin_time(all, i / 2).start_s);
        y[i] = bins[i / 2].count ? bins[i / 2].mean_w : NAN;
        spread[i] = deviation_of(&bins[i / 2]);
    }
    jk_outline outlines[DRAWN_FRAMES];
    jk_trail trails[DRAWN_FRAMES + 1];
    size_t drawn = outline_frames(page, all, strand->curve, outlines, trails);
    trails[drawn] =
        (jk_trail){JK_TRAIL_LINE, "mean ± standard deviation", points, x, y, .spread = spread};
    jk_page_chart(page, &(jk_chart){strand->name, "Time since the frame began (ms)", "Power (W)",
                                    trails, drawn + 1, .from_zero = true, .wide = wide});
    for (size_t i = 0; i < drawn; i++)
        jk_outline_free(&outlines[i]);
    free(x);
}

static void list_bins(jk_listing *table, const frames *all, const char *name, const bin *bins)
{
    for (size_t i = 0; i < all->bins; i++) {
        double from_ms = 1000 * bin_time(all, i).start_s;
        double mean_w = bins[i].count ? bins[i].mean_w : NAN;
        double deviation_w = deviation_of(&bins[i]);
        jk_listing_text(table, "%s", name);
        jk_listing_number(table, from_ms, "%.9g ms", from_ms);
        jk_listing_number(table, (double)bins[i].count, "%zu", bins[i].count);
        jk_listing_number(table, mean_w, "%s", jk_watts(mean_w).text);
        jk_listing_number(table, deviation_w, "%s", jk_watts(deviation_w).text);
        jk_listing_end_row(table);
    }
}

/* A flat line from a slow sensor must not pass for a frame of even power. */
static void warn_if_slow(jk_page *page, const jk_scene *scene, double bin_s)
{
    const jk_figures *run = scene->result->sheet.figures;
    const jk_channel *slowest = NULL;
    double blur_s = 1.5 * bin_s;
    for (size_t i = 0; i < run->channel_count; i++) {
        const jk_channel *channel = run->channels[i].channel;
        jk_response response = {0};
        if (channel->response && jk_response_parse(channel->response, &response, NULL) != JK_OK)
            continue;
        double own_s =
            fmax(scene->result->curves[i].raw.step_s, fmax(response.update_s, response.constant_s));
        if (own_s > blur_s && (run->channels[i].in_total || jk_scene_shows(scene, channel))) {
            slowest = channel;
            blur_s = own_s;
        }
    }
    if (slowest)
        jk_page_warning(page,
                        "%s takes %s to follow the power, which is longer than a bin, so the shape "
                        "within a frame is not to be trusted",
                        jk_channel_name(scene->result, slowest), jk_duration(blur_s).text);
}

/* Where --from cut the readings, the frame that it cut has lost the start that would line it up. */
static double cut_at(const jk_scene *scene)
{
    double start_s = scene->result->sheet.figures->intervals->start_s;
    for (size_t i = 0; i < scene->strands.count; i++)
        if (jk_curve_time(scene->strands.items[i].curve, 0) < start_s)
            return start_s;
    return NAN;
}

/* `channel` is NULL for them all. */
static void gather(jk_page *page, frames *all, const jk_scene *scene, const jk_channel *channel)
{
    const jk_result *result = scene->result;
    double cut_s = cut_at(scene);
    bool *served = jk_members_served(result, channel);
    page->failed |= !served;
    all->times.count = 0;
    for (size_t i = 0; served && i < result->occurrences.count; i++) {
        const jk_occurrence *one = &result->occurrences.items[i];
        if (result->sheet.figures[one->figures].summary.name == all->name && served[one->member] &&
            one->time.start_s != cut_s)
            page->failed |= !JK_PUSH(all->times, one->time);
    }
    free(served);
}

static void write_charts(jk_page *page, const jk_scene *scene, frames *all)
{
    const jk_strand *chosen[MOST_CHARTS];
    size_t count = 0;
    for (size_t i = 0; i < scene->strands.count && count < MOST_CHARTS; i++)
        if (scene->strands.items[i].shown && !scene->strands.items[i].raw)
            chosen[count++] = &scene->strands.items[i];
    jk_listing table = {0};
    jk_listing_headings(&table, "Sensor|Bin from|Frames|Mean|Standard deviation");
    for (size_t i = 0; i < count; i++) {
        gather(page, all, scene, chosen[i]->channel);
        if (!all->times.count)
            continue;
        bin *bins = calloc(all->bins, sizeof *bins);
        page->failed |= !bins;
        if (!bins)
            break;
        fill_bins(all, chosen[i]->curve, bins);
        write_chart(page, all, chosen[i], bins, count == 1);
        list_bins(&table, all, chosen[i]->name, bins);
        free(bins);
    }
    jk_page_markup(page, "<details><summary>The bins in numbers</summary>\n");
    jk_page_listing(page, &table);
    jk_page_markup(page, "</details>\n");
}

/* One stalled frame must not squeeze the others into a corner, so the chart ends at twice the
 * median. Returns the lengths' moments. */
static jk_moments choose_length(jk_page *page, frames *all)
{
    jk_moments moments = {0};
    double *lengths_s = calloc(all->times.count + 1, sizeof *lengths_s);
    page->failed |= !lengths_s;
    if (!lengths_s)
        return moments;
    for (size_t i = 0; i < all->times.count; i++) {
        lengths_s[i] = all->times.items[i].end_s - all->times.items[i].start_s;
        jk_moments_add(&moments, lengths_s[i]);
    }
    double median_s = jk_median(lengths_s, all->times.count);
    all->length_s = fmin(fmin(moments.max, 2 * median_s), MOST_BINS * all->bin_s);
    all->bins =
        all->length_s > sliver_s ? (size_t)ceil((all->length_s - sliver_s) / all->bin_s) : 0;
    free(lengths_s);
    return moments;
}

static void write_overlay(jk_page *page, const jk_scene *scene, const char *name, double bin_s)
{
    frames all = {name, .bin_s = bin_s};
    gather(page, &all, scene, NULL);
    jk_moments lengths = choose_length(page, &all);
    if (all.bins) {
        jk_page_heading(page, "Frames: %s", name);
        jk_page_paragraph(page,
                          "%zu overlaid, in bins of %s. They last %s on average, from %s to %s.",
                          lengths.count, jk_duration(bin_s).text, jk_duration(lengths.mean).text,
                          jk_duration(lengths.min).text, jk_duration(lengths.max).text);
        if (lengths.max > all.length_s)
            jk_page_note(page, "Only their first %s are shown.", jk_duration(all.length_s).text);
        warn_if_slow(page, scene, bin_s);
        write_charts(page, scene, &all);
    }
    free(all.times.items);
}

void jk_write_frames(jk_page *page, const jk_scene *scene, const jk_picture_options *options)
{
    const jk_sheet *sheet = &scene->result->sheet;
    const char *done[MOST_KINDS + 1];
    size_t count = 0;
    for (size_t i = 1; i < sheet->count && scene->result->occurrences.count; i++) {
        const char *name = sheet->figures[i].summary.name;
        bool wanted = jk_text_equal(name, options->overlay) ||
                      (count < MOST_KINDS && jk_figures_are_frames(&sheet->figures[i]));
        for (size_t d = 0; d < count; d++)
            wanted &= done[d] != name;
        if (!wanted)
            continue;
        done[count++] = name;
        write_overlay(page, scene, name, options->bin_s);
    }
}
