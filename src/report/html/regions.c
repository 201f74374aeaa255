/* The tables of regions: by the total, and sensor by sensor. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/html/sections.h"

enum {
    MOST_ROWS = 100000,
    MOST_SENSOR_ROWS = 1000,
    MOST_SENSOR_COLUMNS = 16
};

static double cost_of(const jk_figures *region)
{
    return fmax(0, jk_main_energy(region)->energy_j);
}

static int costliest_first(const void *a, const void *b)
{
    const jk_figures *first = *(const jk_figures *const *)a;
    const jk_figures *second = *(const jk_figures *const *)b;
    int order = JK_COMPARE(cost_of(second), cost_of(first));
    return order ? order : JK_COMPARE(first, second);
}

const jk_figures **jk_regions_by_cost(const jk_sheet *sheet)
{
    const jk_figures **regions = calloc(sheet->count, sizeof(const jk_figures *));
    for (size_t i = 1; regions && i < sheet->count; i++)
        regions[i - 1] = &sheet->figures[i];
    if (regions)
        jk_sort(regions, sheet->count - 1, sizeof(const jk_figures *), costliest_first);
    return regions;
}

/* The cells under "Region|Start|Count|Time". */
static void add_timing(jk_listing *table, const jk_summary *region)
{
    bool single = !isnan(region->start_s);
    jk_listing_text(table, "%s", region->name);
    if (single)
        jk_listing_number(table, region->start_s, "%.3f s", region->start_s);
    jk_listing_text(table, "%s", "");
    if (!single)
        jk_listing_number(table, region->count, "%.8g", round(100 * region->count) / 100);
    jk_listing_duration(table, region->duration_s);
}

static void add_work(jk_listing *table, const jk_figures *region)
{
    jk_phrase all = {""};
    double first_j = NAN;
    for (size_t i = 0; jk_is_resolved(&region->total) && i < region->work_count; i++) {
        double each_j = region->total.energy_j / region->work[i].amount;
        jk_phrase one;
        jk_format(one.text, sizeof one.text, "%s/%s", jk_joules(each_j).text, region->work[i].unit);
        jk_text_append(all.text, sizeof all.text, ", ", one.text);
        first_j = i ? first_j : each_j;
    }
    jk_listing_number(table, first_j, "%s", all.text);
}

static void add_footprint(jk_listing *table, const jk_figures *region)
{
    const jk_footprint *own = jk_is_resolved(&region->total) ? region->footprint : NULL;
    double cost = own ? own->cost : NAN;
    double co2e_g = own ? own->co2e_g : NAN;
    jk_listing_number(table, cost, "%s",
                      !own || isnan(cost) ? "" : jk_say_cost(cost, own->currency).text);
    jk_listing_number(table, co2e_g, "%s", isnan(co2e_g) ? "" : jk_say_grams(co2e_g).text);
}

static void write_by_total(jk_page *page, const jk_sheet *sheet, const jk_figures **regions)
{
    const jk_energy *whole = &sheet->figures->total;
    double whole_j = jk_is_resolved(whole) && whole->energy_j > 0 ? whole->energy_j : NAN;
    bool overlaps = false;
    for (size_t i = 1; i < sheet->count; i++) {
        const jk_energy *total = &sheet->figures[i].total;
        overlaps |= jk_is_resolved(total) &&
                    fabs(total->attributed_j - total->energy_j) > 1e-3 * total->energy_j;
    }
    jk_listing table = {0};
    jk_listing_headings(&table, "Region|Start|Count|Time|Energy|95% interval|Of the run|Mean|Peak|"
                                "Own share|Above idle|Per unit|Cost|CO2e|Notes");
    for (size_t i = 0; i + 1 < sheet->count && i < MOST_ROWS; i++) {
        const jk_energy *total = &regions[i]->total;
        jk_phrase notes = jk_say_caveats(total);
        if (regions[i]->summary.unfinished > 0)
            jk_add_note(&notes, "unfinished");
        add_timing(&table, &regions[i]->summary);
        jk_listing_energy(&table, total, cost_of(regions[0]));
        jk_listing_figure(&table, total, total->energy_j / whole_j, JK_QUANTITY_LOAD);
        jk_listing_figure(&table, total, total->mean_w, JK_QUANTITY_POWER);
        jk_listing_figure(&table, total, total->peak_w, JK_QUANTITY_POWER);
        jk_listing_figure(&table, total, overlaps ? total->attributed_j : NAN, JK_QUANTITY_ENERGY);
        jk_listing_figure(&table, total, total->above_idle_j, JK_QUANTITY_ENERGY);
        add_work(&table, regions[i]);
        add_footprint(&table, regions[i]);
        jk_listing_text(&table, "%s", notes.text);
        jk_listing_end_row(&table);
    }
    jk_page_listing(page, &table);
    if (overlaps)
        jk_page_note(page, "Energy includes inner regions. Own share leaves them out, and splits "
                           "the time when several are open.");
}

static void write_by_sensor(jk_page *page, const jk_result *result, const jk_figures **regions,
                            size_t most_rows)
{
    const jk_figures *run = result->sheet.figures;
    size_t columns =
        run->channel_count < MOST_SENSOR_COLUMNS ? run->channel_count : MOST_SENSOR_COLUMNS;
    jk_listing table = {0};
    static const char *const timing[] = {"Region", "Start", "Count", "Time"};
    for (size_t i = 0; i < JK_LENGTH(timing); i++)
        jk_listing_text(&table, "%s", timing[i]);
    double most_j = 0;
    for (size_t c = 0; c < columns; c++) {
        const jk_channel *channel = run->channels[c].channel;
        jk_listing_text(&table, "%s", jk_say_channel(result, channel).text);
        most_j = fmax(most_j, regions[0]->channels[c].energy_j);
    }
    jk_listing_end_row(&table);
    for (size_t i = 0; i < run->region_count && i < most_rows; i++) {
        add_timing(&table, &regions[i]->summary);
        for (size_t c = 0; c < columns; c++)
            jk_listing_energy_range(&table, &regions[i]->channels[c], most_j);
        jk_listing_end_row(&table);
    }
    jk_page_listing(page, &table);
    jk_page_note(page, "Energy, with its 95%% interval. A range alone is all that a sensor could "
                       "resolve.");
    if (columns < run->channel_count)
        jk_page_note(page, "The first %zu sensors are listed; --channel picks others.", columns);
}

static void note_rest(jk_page *page, size_t count, size_t listed)
{
    if (count > listed)
        jk_page_note(page, "The %zu costliest of %zu are listed; `joulekit export` gives all.",
                     listed, count);
}

void jk_write_regions(jk_page *page, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    if (!run->region_count)
        return;
    const jk_figures **regions = jk_regions_by_cost(&result->sheet);
    page->failed |= !regions;
    if (!regions)
        return;
    jk_page_heading(page, "Regions");
    if (run->has_total)
        write_by_total(page, &result->sheet, regions);
    else
        write_by_sensor(page, result, regions, MOST_ROWS);
    note_rest(page, run->region_count, MOST_ROWS);
    if (run->has_total && run->channel_count > 1) {
        jk_page_subheading(page, "By sensor");
        write_by_sensor(page, result, regions, MOST_SENSOR_ROWS);
        note_rest(page, run->region_count, MOST_SENSOR_ROWS);
    }
    free(regions);
}
