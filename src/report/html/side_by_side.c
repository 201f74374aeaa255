/* Unrelated runs: their totals, their power from each one's start, and their regions by name. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/html/sections.h"

enum {
    MOST_OVERLAID = 16,
    MOST_COLUMNS = 16,
    MOST_REGIONS_EACH = 1000,
    RUN_POINTS = 16000
};

static const jk_figures *run_of(const jk_scene *scene)
{
    return scene->result->sheet.figures;
}

static jk_phrase notes_of(const jk_scene *scene)
{
    const jk_result *result = scene->result;
    const jk_figures *run = run_of(scene);
    jk_phrase notes = run->has_total ? jk_say_total(&run->total) : jk_say_caveats(run->channels);
    jk_phrase note;
    if (!run->has_total)
        jk_add_note(&notes, jk_format(note.text, sizeof note.text, "no total: this is %s",
                                      jk_channel_name(result, run->channels->channel)));
    if (result->sheet.runs > 1)
        jk_add_note(&notes, jk_format(note.text, sizeof note.text, "mean of %.0f runs",
                                      result->sheet.runs));
    if (run->summary.exit_status > 0)
        jk_add_note(&notes, "the command failed");
    if (result->about->warnings.count)
        jk_add_note(&notes, "see its warnings");
    return notes;
}

static void write_totals(jk_page *page, const jk_scene *scenes, size_t count)
{
    const jk_energy *first = jk_main_energy(run_of(scenes));
    double most_j = 0;
    bool alike = true;
    for (size_t i = 0; i < count; i++) {
        const jk_energy *energy = jk_main_energy(run_of(&scenes[i]));
        most_j = fmax(most_j, energy->energy_j);
        alike &= energy->covers == first->covers && energy->origin == first->origin;
    }
    jk_listing table = {0};
    jk_listing_headings(&table, "Run|Energy|95% interval|Time|Mean|Peak|Notes");
    for (size_t i = 0; i < count; i++) {
        const jk_energy *energy = jk_main_energy(run_of(&scenes[i]));
        jk_listing_text(&table, "%s", scenes[i].name);
        jk_listing_energy(&table, energy, most_j);
        jk_listing_duration(&table, run_of(&scenes[i])->summary.duration_s);
        jk_listing_figure(&table, energy, energy->mean_w, JK_QUANTITY_POWER);
        jk_listing_figure(&table, energy, energy->peak_w, JK_QUANTITY_POWER);
        jk_listing_text(&table, "%s", notes_of(&scenes[i]).text);
        jk_listing_end_row(&table);
    }
    jk_page_listing(page, &table);
    if (!alike)
        jk_page_warning(page, "these totals differ in what they cover or in their origin, so they "
                              "do not compare like with like");
}

/* Of repeats, the first stands for all. */
static void write_power(jk_page *page, const jk_scene *scenes, size_t count)
{
    jk_outline outlines[MOST_OVERLAID];
    jk_trail trails[MOST_OVERLAID];
    jk_phrase names[MOST_OVERLAID];
    size_t drawn = 0;
    for (size_t i = 0; i < count && drawn < MOST_OVERLAID; i++) {
        const jk_figures *run = run_of(&scenes[i]);
        if (scenes[i].main == JK_NO_INDEX)
            continue;
        const jk_strand *strand = &scenes[i].strands.items[scenes[i].main];
        jk_interval time = run->interval_count ? run->intervals[0] : scenes[i].view;
        jk_outline *outline = &outlines[drawn];
        page->failed |= !jk_outline_make(outline, strand->curve, time, RUN_POINTS);
        jk_outline_shift(outline, time.start_s);
        jk_format(names[drawn].text, sizeof names[drawn].text, "%s: %s%s", scenes[i].name,
                  strand->name, run->interval_count > 1 ? ", first run" : "");
        trails[drawn] = jk_trail_of(outline, names[drawn].text);
        drawn++;
    }
    jk_page_chart(page, &(jk_chart){NULL, "Time since each run began (s)", "Power (W)", trails,
                                    drawn, .from_zero = true, .wide = true});
    if (count > MOST_OVERLAID)
        jk_page_note(page, "The first %d runs are drawn.", MOST_OVERLAID);
    for (size_t i = 0; i < drawn; i++)
        jk_outline_free(&outlines[i]);
}

/* The names of each run's costliest regions. Lists of single occurrences cannot be matched up. */
static bool gather_names(const jk_scene *scenes, size_t count, jk_names *names)
{
    for (size_t i = 0; i < count; i++) {
        const jk_figures **regions = jk_regions_by_cost(&scenes[i].result->sheet);
        if (!regions)
            return false;
        for (size_t r = 0; r < run_of(&scenes[i])->region_count && r < MOST_REGIONS_EACH; r++)
            if (isnan(regions[r]->summary.start_s))
                jk_names_keep(names, regions[r]->summary.name);
        free(regions);
    }
    return !names->failed;
}

static const jk_energy *find_energy(const jk_scene *scene, const char *name)
{
    const jk_summary *region = jk_summary_find_region(&run_of(scene)->summary, name);
    return region && isnan(region->start_s) ? jk_main_energy(jk_figures_of(region)) : NULL;
}

static void write_regions(jk_page *page, const jk_scene *scenes, size_t count)
{
    jk_names names = {0};
    page->failed |= !gather_names(scenes, count, &names);
    jk_listing table = {0};
    double most_j = 0;
    jk_listing_text(&table, "Region");
    for (size_t i = 0; i < count; i++) {
        const jk_energy *whole = jk_main_energy(run_of(&scenes[i]));
        jk_listing_text(&table, "%s", jk_say_named(scenes[i].name, whole->origin).text);
        most_j = fmax(most_j, whole->energy_j);
    }
    for (size_t n = 0; n < names.texts.count; n++) {
        jk_listing_end_row(&table);
        jk_listing_text(&table, "%s", names.texts.items[n]);
        for (size_t i = 0; i < count; i++) {
            const jk_energy *energy = find_energy(&scenes[i], names.texts.items[n]);
            if (energy)
                jk_listing_energy_range(&table, energy, most_j);
            else
                jk_listing_text(&table, "%s", "");
        }
    }
    if (names.texts.count)
        jk_page_heading(page, "Regions side by side");
    jk_page_listing(page, &table);
    jk_names_free(&names);
}

void jk_write_side_by_side(jk_page *page, const jk_scene *scenes, size_t count)
{
    write_totals(page, scenes, count);
    write_power(page, scenes, count);
    write_regions(page, scenes, count < MOST_COLUMNS ? count : MOST_COLUMNS);
}
