/* The table of a result's regions. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/grid.h"
#include "report/phrases.h"
#include "report/sections.h"

/* Without --verbose, longer lists of regions show only those that cost most. */
enum {
    MOST_REGIONS = 40,
    MOST_CHANNEL_COLUMNS = 6
};

static void add_region_headings(jk_grid *grid, const jk_result *result)
{
    static const char *const totals[] = {"Energy",    "95% interval", "Mean",
                                         "Own share", "Above idle",   "Per unit"};
    const jk_figures *run = result->sheet.figures;
    jk_grid_headings(grid, "Region|>Start|>Count|>Time");
    for (size_t i = 0; run->has_total && i < JK_LENGTH(totals); i++)
        jk_grid_right(grid, "%s", totals[i]);
    for (size_t i = 0; !run->has_total && i < run->channel_count && i < MOST_CHANNEL_COLUMNS; i++)
        jk_grid_right(grid, "%s", jk_channel_name(result, run->channels[i].channel));
}

static void add_region_total(jk_grid *grid, const jk_figures *region, bool overlaps)
{
    const jk_energy *total = &region->total;
    bool resolved = jk_is_resolved(total);
    jk_phrase per_unit = {""};
    for (size_t i = 0; resolved && i < region->work_count; i++) {
        jk_phrase one;
        jk_format(one.text, sizeof one.text, "%s/%s",
                  jk_joules(total->energy_j / region->work[i].amount).text, region->work[i].unit);
        jk_text_append(per_unit.text, sizeof per_unit.text, ", ", one.text);
    }
    jk_grid_right(grid, "%s", jk_joules(resolved ? total->energy_j : NAN).text);
    jk_grid_right(grid, "%s", jk_say_range(total).text);
    jk_grid_right(grid, "%s", jk_watts(resolved ? total->mean_w : NAN).text);
    jk_grid_right(grid, "%s", overlaps ? jk_joules(resolved ? total->attributed_j : NAN).text : "");
    jk_grid_right(grid, "%s",
                  isnan(total->idle_w) ? "" : jk_joules(resolved ? total->above_idle_j : NAN).text);
    jk_grid_right(grid, "%s", per_unit.text);
}

static void add_region(jk_grid *grid, const jk_figures *region, bool overlaps)
{
    const jk_summary *summary = &region->summary;
    jk_phrase start;
    jk_phrase count;
    jk_phrase notes = jk_say_caveats(jk_main_energy(region));
    bool single = !isnan(summary->start_s);
    jk_grid_end_row(grid);
    jk_grid_left(grid, "%s", summary->name);
    jk_grid_right(grid, "%s",
                  single ? jk_format(start.text, sizeof start.text, "%.3f s", summary->start_s)
                         : "");
    jk_grid_right(grid, "%s",
                  single ? ""
                         : jk_format(count.text, sizeof count.text, "%.8g",
                                     round(100 * summary->count) / 100));
    jk_grid_right(grid, "%s", jk_duration(summary->duration_s).text);
    if (region->has_total)
        add_region_total(grid, region, overlaps);
    for (size_t i = 0; !region->has_total && i < region->channel_count && i < MOST_CHANNEL_COLUMNS;
         i++) {
        const jk_energy *energy = &region->channels[i];
        if (jk_is_apart(energy))
            jk_grid_right(grid, "%s", "");
        else
            jk_grid_right(grid, "%s",
                          jk_is_resolved(energy) ? jk_joules(energy->energy_j).text
                                                 : jk_say_range(energy).text);
    }
    if (summary->unfinished > 0)
        jk_add_note(&notes, "unfinished");
    jk_grid_left(grid, "%s", notes.text);
}

/* Kernels have a table of their own. */
static double cost_of(const jk_figures *region)
{
    return region->summary.on_gpu ? -1 : fmax(0, jk_main_energy(region)->energy_j);
}

static int costliest_first(const void *a, const void *b)
{
    return JK_COMPARE(*(const double *)b, *(const double *)a);
}

/* The cost that a region must reach to be among those shown. */
static double least_shown_cost(const jk_sheet *sheet)
{
    double *costs = sheet->count - 1 > MOST_REGIONS ? calloc(sheet->count, sizeof *costs) : NULL;
    if (!costs)
        return 0;
    for (size_t i = 1; i < sheet->count; i++)
        costs[i - 1] = cost_of(&sheet->figures[i]);
    jk_sort(costs, sheet->count - 1, sizeof *costs, costliest_first);
    double least = costs[MOST_REGIONS - 1];
    free(costs);
    return fmax(0, least);
}

bool jk_regions_text(const jk_result *result, bool verbose, FILE *stream)
{
    const jk_sheet *sheet = &result->sheet;
    size_t count = 0;
    for (size_t i = 1; i < sheet->count; i++)
        count += !sheet->figures[i].summary.on_gpu;
    if (count == 0)
        return true;
    bool all = verbose || !isnan(sheet->figures[1].summary.start_s);
    double least = all ? 0 : least_shown_cost(sheet);
    bool overlaps = false;
    for (size_t i = 1; i < sheet->count; i++) {
        const jk_energy *total = &sheet->figures[i].total;
        overlaps |= !sheet->figures[i].summary.on_gpu && jk_is_resolved(total) &&
                    fabs(total->attributed_j - total->energy_j) > 1e-3 * total->energy_j;
    }
    jk_grid grid = {0};
    add_region_headings(&grid, result);
    for (size_t i = 1; i < sheet->count && (all || grid.rows < MOST_REGIONS); i++)
        if (cost_of(&sheet->figures[i]) >= least)
            add_region(&grid, &sheet->figures[i], overlaps);
    size_t hidden = count - grid.rows;
    fputc('\n', stream);
    bool complete = jk_grid_write(&grid, true, stream);
    if (hidden)
        jk_print_line(stream, "%zu more regions cost no more than these; --verbose lists all.",
                      hidden);
    if (overlaps)
        jk_print_line(
            stream,
            "Own share leaves out inner regions, and splits the time when several are open.");
    return complete;
}
