/* A result as text: the total, then the sensors, then the regions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "report/grid.h"
#include "report/writers.h"

/* Without --verbose, longer lists of regions show only those that cost most. */
enum {
    MOST_REGIONS = 40,
    MOST_CHANNEL_COLUMNS = 6
};

typedef struct phrase {
    char text[512];
} phrase;

static jk_shown joules(double value)
{
    return jk_show(value, JK_QUANTITY_ENERGY);
}

static jk_shown watts(double value)
{
    return jk_show(value, JK_QUANTITY_POWER);
}

static jk_shown seconds(double value)
{
    return jk_show(value, JK_QUANTITY_TIME);
}

static phrase range_of(const jk_energy *energy)
{
    phrase out = {""};
    jk_shown low = joules(energy->low_j);
    jk_shown high = joules(energy->high_j);
    if (isinf(energy->high_j))
        jk_format(out.text, sizeof out.text, "%s or more", low.text);
    else if (!isnan(energy->low_j) && strcmp(low.text, high.text) == 0)
        jk_format(out.text, sizeof out.text, "± %s", /* narrower than the digits shown */
                  joules((energy->high_j - energy->low_j) / 2).text);
    else if (!isnan(energy->low_j))
        jk_format(out.text, sizeof out.text, "%s to %s", low.text, high.text);
    return out;
}

/* What the sensor could not see has no figure, only a range. */
static bool is_resolved(const jk_energy *energy)
{
    return energy->status != JK_ENERGY_UNRESOLVED;
}

static void add_note(phrase *notes, const char *note)
{
    jk_text_append(notes->text, sizeof notes->text, "; ", note);
}

static phrase caveats_of(const jk_energy *energy)
{
    static const char *const statuses[] = {"", "partial: some is missing", "unresolved",
                                           "no reading"};
    phrase notes = {""};
    if (energy->origin != JK_ORIGIN_MEASURED)
        add_note(&notes, jk_word(&jk_origins, energy->origin));
    if (energy->status != JK_ENERGY_OK)
        add_note(&notes, statuses[energy->status]);
    return notes;
}

static phrase list_roles(unsigned roles)
{
    static const char *const names[] = {
        "other", "CPU", "GPU", "DRAM", "SoC", "the module", "the whole system"};
    phrase out = {""};
    for (unsigned role = 1; role < JK_LENGTH(names); role++)
        if (roles & JK_ROLE_BIT(role))
            jk_text_append(out.text, sizeof out.text, " + ", names[role]);
    return out;
}

static void add_total(jk_grid *grid, const jk_energy *total)
{
    phrase notes = caveats_of(total);
    phrase covers = list_roles(total->covers);
    if (total->origin == JK_ORIGIN_MEASURED && !*notes.text)
        add_note(&notes, "measured");
    if (total->lacks)
        jk_text_append(covers.text, sizeof covers.text, " ", "only");
    if (total->covers & ~JK_ROLE_BIT(JK_ROLE_OTHER))
        add_note(&notes, covers.text);
    if (total->shared)
        add_note(&notes, "shared with other tenants");
    jk_grid_left(grid, "Energy");
    jk_grid_left(grid, "%s  (%s)",
                 is_resolved(total) ? joules(total->energy_j).text : range_of(total).text,
                 notes.text);
    jk_grid_end_row(grid);
}

static void add_total_facts(jk_grid *grid, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    const jk_energy *total = &run->total;
    if (!isnan(total->low_j))
        JK_GRID_FACT(grid, "95% interval", "%s", range_of(total).text);
    if (!isnan(total->stdev_j))
        JK_GRID_FACT(grid, "Spread", "standard deviation %s; least %s, most %s",
                     joules(total->stdev_j).text, joules(total->min_j).text,
                     joules(total->max_j).text);
    if (!isnan(total->idle_w))
        JK_GRID_FACT(grid, "Above idle", "%s  (idle is %s, from %s before)",
                     joules(total->above_idle_j).text, watts(total->idle_w).text,
                     seconds(result->baseline_s).text);
    for (size_t i = 0; i < run->work_count; i++) {
        jk_grid_left(grid, "Per %s", run->work[i].unit);
        jk_grid_left(grid, "%s  (%.10g in all)", joules(total->energy_j / run->work[i].amount).text,
                     run->work[i].amount);
        jk_grid_end_row(grid);
    }
    JK_GRID_FACT(grid, "Mean power", "%s", watts(total->mean_w).text);
}

static bool write_headline(const jk_result *result, FILE *stream)
{
    const jk_figures *run = result->sheet.figures;
    const jk_summary *summary = &run->summary;
    jk_grid grid = {0};
    if (run->has_total)
        add_total(&grid, &run->total);
    if (run->has_total && run->total.status != JK_ENERGY_MISSING && is_resolved(&run->total))
        add_total_facts(&grid, result);
    JK_GRID_FACT(&grid, "Time", "%s", seconds(summary->duration_s).text);
    if (result->sheet.runs > 1)
        JK_GRID_FACT(&grid, "Runs", "%.0f; figures are means per run", result->sheet.runs);
    if (summary->machine_cpu_s > 0 && summary->command_cpu_s >= 0)
        JK_GRID_FACT(&grid, "CPU time", "%s, %.0f%% of all that the machine used",
                     seconds(summary->command_cpu_s).text,
                     100 * summary->command_cpu_s / summary->machine_cpu_s);
    if (summary->exit_status > 0)
        JK_GRID_FACT(&grid, "Exit status", "%d", summary->exit_status);
    return jk_grid_write(&grid, false, stream);
}

static const char *name_of(const jk_result *result, const jk_channel *channel)
{
    for (size_t i = 0; i < result->about->tracks.count; i++) {
        const jk_channel *other = &result->about->tracks.items[i].channel;
        if (other != channel && jk_text_equal(other->label, channel->label))
            return channel->id;
    }
    return channel->label;
}

static phrase sensor_notes(const jk_result *result, const jk_energy *energy)
{
    const jk_track *parent = jk_trace_find(result->about, energy->channel->parent);
    phrase notes = caveats_of(energy);
    phrase note;
    if (energy->in_total)
        add_note(&notes, "in the total");
    else if (parent)
        add_note(&notes, jk_format(note.text, sizeof note.text, "part of %s",
                                   name_of(result, &parent->channel)));
    if (energy->method != JK_METHOD_RAW && energy->status != JK_ENERGY_MISSING)
        add_note(&notes, jk_format(note.text, sizeof note.text, "corrected for lag (raw %s)",
                                   joules(energy->raw_energy_j).text));
    return notes;
}

static bool write_sensors(const jk_result *result, FILE *stream)
{
    const jk_figures *run = result->sheet.figures;
    jk_grid grid = {0};
    jk_grid_left(&grid, "Sensor");
    jk_grid_right(&grid, "Energy");
    jk_grid_right(&grid, "Mean");
    jk_grid_right(&grid, "Peak");
    for (const jk_energy *energy = run->channels; energy < run->channels + run->channel_count;
         energy++) {
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", name_of(result, energy->channel));
        jk_grid_right(&grid, "%s",
                      is_resolved(energy) ? joules(energy->energy_j).text : range_of(energy).text);
        jk_grid_right(&grid, "%s", watts(is_resolved(energy) ? energy->mean_w : NAN).text);
        jk_grid_right(&grid, "%s", watts(is_resolved(energy) ? energy->peak_w : NAN).text);
        jk_grid_left(&grid, "%s", sensor_notes(result, energy).text);
    }
    return jk_grid_write(&grid, true, stream);
}

/* Regions are ranked by the total, or without one by the first channel. */
static const jk_energy *main_energy(const jk_figures *figures)
{
    return figures->has_total ? &figures->total : figures->channels;
}

static void add_region_headings(jk_grid *grid, const jk_result *result)
{
    static const char *const timing[] = {"Start", "Count", "Time"};
    static const char *const totals[] = {"Energy",    "95% interval", "Mean",
                                         "Own share", "Above idle",   "Per unit"};
    const jk_figures *run = result->sheet.figures;
    jk_grid_left(grid, "Region");
    for (size_t i = 0; i < JK_LENGTH(timing); i++)
        jk_grid_right(grid, "%s", timing[i]);
    for (size_t i = 0; run->has_total && i < JK_LENGTH(totals); i++)
        jk_grid_right(grid, "%s", totals[i]);
    for (size_t i = 0; !run->has_total && i < run->channel_count && i < MOST_CHANNEL_COLUMNS; i++)
        jk_grid_right(grid, "%s", name_of(result, run->channels[i].channel));
}

static void add_region_total(jk_grid *grid, const jk_figures *region, bool overlaps)
{
    const jk_energy *total = &region->total;
    bool resolved = is_resolved(total);
    phrase per_unit = {""};
    for (size_t i = 0; resolved && i < region->work_count; i++) {
        phrase one;
        jk_format(one.text, sizeof one.text, "%s/%s",
                  joules(total->energy_j / region->work[i].amount).text, region->work[i].unit);
        jk_text_append(per_unit.text, sizeof per_unit.text, ", ", one.text);
    }
    jk_grid_right(grid, "%s", joules(resolved ? total->energy_j : NAN).text);
    jk_grid_right(grid, "%s", range_of(total).text);
    jk_grid_right(grid, "%s", watts(resolved ? total->mean_w : NAN).text);
    jk_grid_right(grid, "%s", overlaps ? joules(resolved ? total->attributed_j : NAN).text : "");
    jk_grid_right(grid, "%s",
                  isnan(total->idle_w) ? "" : joules(resolved ? total->above_idle_j : NAN).text);
    jk_grid_right(grid, "%s", per_unit.text);
}

static void add_region(jk_grid *grid, const jk_figures *region, bool overlaps)
{
    const jk_summary *summary = &region->summary;
    phrase start;
    phrase count;
    phrase notes = caveats_of(main_energy(region));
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
    jk_grid_right(grid, "%s", seconds(summary->duration_s).text);
    if (region->has_total)
        add_region_total(grid, region, overlaps);
    for (size_t i = 0; !region->has_total && i < region->channel_count && i < MOST_CHANNEL_COLUMNS;
         i++) {
        const jk_energy *energy = &region->channels[i];
        jk_grid_right(grid, "%s",
                      is_resolved(energy) ? joules(energy->energy_j).text : range_of(energy).text);
    }
    if (summary->unfinished > 0)
        add_note(&notes, "unfinished");
    jk_grid_left(grid, "%s", notes.text);
}

static double cost_of(const jk_figures *region)
{
    return fmax(0, main_energy(region)->energy_j);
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
    return least;
}

static bool write_regions(const jk_result *result, bool verbose, FILE *stream)
{
    const jk_sheet *sheet = &result->sheet;
    bool all = verbose || !isnan(sheet->figures[1].summary.start_s);
    double least = all ? 0 : least_shown_cost(sheet);
    bool overlaps = false;
    for (size_t i = 1; i < sheet->count; i++) {
        const jk_energy *total = &sheet->figures[i].total;
        overlaps |= is_resolved(total) &&
                    fabs(total->attributed_j - total->energy_j) > 1e-3 * total->energy_j;
    }
    jk_grid grid = {0};
    add_region_headings(&grid, result);
    for (size_t i = 1; i < sheet->count && (all || grid.rows < MOST_REGIONS); i++)
        if (cost_of(&sheet->figures[i]) >= least)
            add_region(&grid, &sheet->figures[i], overlaps);
    size_t hidden = sheet->count - 1 - grid.rows;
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

static bool write_conditions(const jk_result *result, FILE *stream)
{
    jk_grid grid = {0};
    jk_grid_left(&grid, "Condition");
    jk_grid_right(&grid, "Mean");
    jk_grid_right(&grid, "Least");
    jk_grid_right(&grid, "Most");
    for (size_t i = 0; i < result->conditions.count; i++) {
        const jk_condition *condition = &result->conditions.items[i];
        jk_quantity quantity = condition->channel->quantity;
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", name_of(result, condition->channel));
        jk_grid_right(&grid, "%s", jk_show(condition->mean, quantity).text);
        jk_grid_right(&grid, "%s", jk_show(condition->min, quantity).text);
        jk_grid_right(&grid, "%s", jk_show(condition->max, quantity).text);
    }
    return jk_grid_write(&grid, true, stream);
}

bool jk_result_text(const jk_result *result, bool verbose, FILE *stream)
{
    const jk_trace *about = result->about;
    bool complete = write_headline(result, stream);
    fputc('\n', stream);
    complete &= write_sensors(result, stream);
    if (result->sheet.count > 1) {
        fputc('\n', stream);
        complete &= write_regions(result, verbose, stream);
    }
    if (verbose && result->conditions.count) {
        fputc('\n', stream);
        complete &= write_conditions(result, stream);
    }
    bool notes = about->warnings.count > 0;
    for (size_t i = 0; i < about->unavailable.count; i++)
        notes |= verbose || !about->unavailable.items[i].absent;
    if (notes)
        fputc('\n', stream);
    jk_unavailable_text(about, verbose, stream);
    jk_warnings_text(about, stream);
    return complete;
}
