/* A result's power over time, in a line of text. */
#include <math.h>

#include "report/phrases.h"
#include "report/sections.h"

enum {
    BESIDE_THE_BARS = 32, /* columns, for the name and the scale */
    LEAST_BARS = 8,
    MOST_BARS = 60,
    MOST_LINES = 6
};

/* Of a stretch of the runs laid end to end. */
static jk_tally tally_of(const jk_curve *curve, const jk_figures *run, jk_interval stretch)
{
    jk_tally sum = {0};
    double before_s = 0;
    for (size_t i = 0; i < run->interval_count && before_s < stretch.end_s; i++) {
        jk_interval whole = run->intervals[i];
        jk_interval part = {fmax(whole.start_s, whole.start_s + stretch.start_s - before_s),
                            fmin(whole.end_s, whole.start_s + stretch.end_s - before_s)};
        jk_tally tally = jk_curve_tally(curve, &part, part.end_s > part.start_s);
        sum.energy_j += tally.energy_j;
        sum.seen_s += tally.seen_s;
        before_s += whole.end_s - whole.start_s;
    }
    /* What rounding leaves at the edge of a gap is no reading. */
    return sum.seen_s > 1e-6 * (stretch.end_s - stretch.start_s) ? sum : (jk_tally){0};
}

/* Of one channel, or with JK_NO_INDEX of those in the total. A gap in one is a gap in their sum. */
static double power_of_channels(const jk_result *result, size_t only, jk_interval stretch)
{
    const jk_figures *run = result->sheet.figures;
    double power_w = NAN;
    for (size_t i = 0; i < result->channel_count; i++) {
        const jk_energy *energy = &run->channels[i];
        if (energy->status == JK_ENERGY_MISSING ||
            (only == JK_NO_INDEX ? !energy->in_total : i != only))
            continue;
        jk_tally tally = tally_of(jk_best_curve(&result->curves[i]), run, stretch);
        /* A rank's own GPU is in the job only for as long as that rank is. */
        if (tally.seen_s == 0 && result->ranks.count < 2)
            return NAN;
        if (tally.seen_s > 0)
            power_w = (isnan(power_w) ? 0 : power_w) + tally.energy_j / tally.seen_s;
    }
    return power_w;
}

/* A node adds to the job only while it records. */
static double power_of_nodes(const jk_result *result, jk_interval stretch)
{
    jk_tally sum = {0};
    for (size_t i = 0; i < result->nodes.count; i++) {
        jk_tally tally = tally_of(&result->nodes.items[i].outline, result->sheet.figures, stretch);
        sum.energy_j += tally.energy_j;
        sum.seen_s += tally.seen_s;
    }
    return sum.seen_s > 0 ? sum.energy_j / (stretch.end_s - stretch.start_s) : NAN;
}

static jk_sparkline draw(const jk_result *result, size_t only, size_t bars)
{
    const jk_figures *run = result->sheet.figures;
    double power_w[MOST_BARS] = {0};
    double step_s = 0;
    for (size_t i = 0; i < run->interval_count; i++)
        step_s += (run->intervals[i].end_s - run->intervals[i].start_s) / (double)bars;
    for (size_t bar = 0; bar < bars; bar++) {
        jk_interval stretch = {(double)bar * step_s, (double)(bar + 1) * step_s};
        power_w[bar] = result->nodes.count > 1 && only == JK_NO_INDEX
                           ? power_of_nodes(result, stretch)
                           : power_of_channels(result, only, stretch);
    }
    return jk_sparkline_of(power_w, bars);
}

static void add_line(jk_grid *grid, const char *name, const jk_sparkline *line)
{
    if (isnan(line->most))
        return;
    jk_grid_left(grid, "%s", name);
    jk_grid_left(grid, "%s  0 to %s", line->text, jk_watts(line->most).text);
    jk_grid_style(grid, JK_STYLE_CURVE);
    jk_grid_end_row(grid);
}

void jk_add_power_lines(jk_grid *grid, const jk_result *result, size_t columns)
{
    const jk_figures *run = result->sheet.figures;
    if (columns < BESIDE_THE_BARS + LEAST_BARS)
        return;
    size_t bars = columns - BESIDE_THE_BARS < MOST_BARS ? columns - BESIDE_THE_BARS : MOST_BARS;
    size_t count = run->has_total ? 1 : result->channel_count;
    for (size_t i = 0; i < count && i < MOST_LINES; i++) {
        const jk_energy *energy = run->has_total ? &run->total : &run->channels[i];
        jk_sparkline line = draw(result, run->has_total ? JK_NO_INDEX : i, bars);
        if (jk_is_resolved(energy))
            add_line(grid, run->has_total ? "Power" : jk_channel_name(result, energy->channel),
                     &line);
    }
}
