/* The tables of a run's sensors, its repeats, and the circumstances that it ran in. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/html/sections.h"

enum {
    MOST_OVERLAID_RUNS = 24,
    RUN_POINTS = 8000
};

void jk_write_sensors(jk_page *page, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    double most_j = 0;
    for (size_t i = 0; i < run->channel_count; i++)
        most_j = fmax(most_j, run->channels[i].energy_j);
    jk_listing table = {0};
    jk_listing_headings(&table, "Sensor|Node|Energy|95% interval|Mean|Peak|Response|Notes");
    bool hosts = false;
    for (size_t i = 1; i < run->channel_count; i++)
        hosts |= !jk_text_equal(run->channels[i].channel->host, run->channels->channel->host);
    for (size_t i = 0; i < run->channel_count; i++) {
        const jk_energy *energy = &run->channels[i];
        const jk_channel *channel = energy->channel;
        jk_listing_text(&table, "%s", jk_channel_name(result, channel));
        jk_listing_text(&table, "%s", hosts && channel->host ? channel->host : "");
        jk_listing_energy(&table, energy, most_j);
        jk_listing_figure(&table, energy, energy->mean_w, JK_QUANTITY_POWER);
        jk_listing_figure(&table, energy, energy->peak_w, JK_QUANTITY_POWER);
        jk_listing_text(&table, "%s", channel->response ? channel->response : "");
        jk_listing_text(&table, "%s", jk_say_sensor(result, energy).text);
        jk_listing_end_row(&table);
    }
    jk_page_heading(page, "Sensors");
    jk_page_listing(page, &table);
}

static void overlay_repeats(jk_page *page, const jk_scene *scene)
{
    const jk_result *result = scene->result;
    const jk_strand *strand = &scene->strands.items[scene->main];
    jk_outline outlines[MOST_OVERLAID_RUNS];
    jk_trail trails[MOST_OVERLAID_RUNS];
    char names[MOST_OVERLAID_RUNS][32];
    size_t count = 0;
    for (; count < result->runs.count && count < MOST_OVERLAID_RUNS; count++) {
        const jk_summary *run = &result->runs.items[count].figures->summary;
        jk_outline *outline = &outlines[count];
        jk_interval time = {run->start_s, run->start_s + run->duration_s};
        page->failed |= !jk_outline_make(outline, strand->curve, time, RUN_POINTS);
        jk_outline_shift(outline, time.start_s);
        jk_format(names[count], sizeof names[count], "Run %zu", count + 1);
        trails[count] = jk_trail_of(outline, names[count]);
    }
    jk_page_chart(page, &(jk_chart){strand->name, "Time since the run began (s)", "Power (W)",
                                    trails, count, .from_zero = true, .wide = true});
    if (count < result->runs.count)
        jk_page_note(page, "The first %zu runs are drawn.", count);
    for (size_t i = 0; i < count; i++)
        jk_outline_free(&outlines[i]);
}

void jk_write_repeats(jk_page *page, const jk_scene *scene)
{
    const jk_result *result = scene->result;
    if (result->runs.count < 2)
        return;
    double most_j = 0;
    for (size_t i = 0; i < result->runs.count; i++)
        most_j = fmax(most_j, jk_main_energy(result->runs.items[i].figures)->energy_j);
    jk_listing table = {0};
    jk_listing_headings(&table, "Run|Time|Energy|95% interval|Mean|Peak|Notes");
    for (size_t i = 0; i < result->runs.count; i++) {
        const jk_figures *run = result->runs.items[i].figures;
        const jk_energy *energy = jk_main_energy(run);
        jk_phrase notes = jk_say_caveats(energy);
        if (!run->has_total)
            jk_add_note(&notes, jk_channel_name(result, energy->channel));
        if (!result->runs.items[i].in_mean)
            jk_add_note(&notes, "not in the mean");
        jk_listing_text(&table, "%zu", i + 1);
        jk_listing_duration(&table, run->summary.duration_s);
        jk_listing_energy(&table, energy, most_j);
        jk_listing_figure(&table, energy, energy->mean_w, JK_QUANTITY_POWER);
        jk_listing_figure(&table, energy, energy->peak_w, JK_QUANTITY_POWER);
        jk_listing_text(&table, "%s", notes.text);
        jk_listing_end_row(&table);
    }
    jk_page_heading(page, "Runs");
    jk_page_listing(page, &table);
    if (scene->main != JK_NO_INDEX)
        overlay_repeats(page, scene);
}

static void write_conditions(jk_page *page, const jk_result *result)
{
    jk_listing table = {0};
    jk_listing_headings(&table, "Condition|Mean|Least|Most|Notes");
    for (size_t i = 0; i < result->conditions.count; i++) {
        const jk_condition *condition = &result->conditions.items[i];
        const jk_channel *channel = condition->channel;
        const double values[] = {condition->mean, condition->min, condition->max};
        jk_listing_text(&table, "%s", jk_channel_name(result, channel));
        for (size_t v = 0; v < JK_LENGTH(values); v++)
            jk_listing_number(&table, values[v], "%s", jk_show(values[v], channel->quantity).text);
        jk_listing_text(&table, "%s", jk_say_caveats(&(jk_energy){.origin = channel->origin}).text);
        jk_listing_end_row(&table);
    }
    jk_page_listing(page, &table);
}

void jk_write_circumstances(jk_page *page, const jk_result *result)
{
    const jk_trace *about = result->about;
    if (!result->conditions.count && !about->metadata.count)
        return;
    jk_page_markup(page, "<details><summary>Machine and conditions</summary>\n");
    write_conditions(page, result);
    for (size_t i = 0; i < about->metadata.count; i++)
        jk_page_fact(page, about->metadata.items[i].key, "%s", about->metadata.items[i].value);
    jk_page_markup(page, "</details>\n");
}
