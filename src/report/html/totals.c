/* What a reader sees first: the total, how far it can be trusted, and the warnings. */
#include <math.h>

#include "base/text.h"
#include "report/html/sections.h"

enum {
    MOST_SENSOR_CARDS = 3
};

static void write_energy_card(jk_page *page, const char *name, const jk_energy *energy,
                              jk_phrase notes)
{
    jk_phrase detail = {""};
    if (jk_is_resolved(energy) && !isnan(energy->low_j))
        jk_format(detail.text, sizeof detail.text, "95%% interval %s", jk_say_range(energy).text);
    if (*notes.text)
        jk_text_append(detail.text, sizeof detail.text, "\n", notes.text);
    jk_page_card(page, name,
                 jk_is_resolved(energy) ? jk_joules(energy->energy_j).text
                                        : jk_say_range(energy).text,
                 detail.text);
}

static void write_time_card(jk_page *page, const jk_result *result)
{
    const jk_summary *summary = &result->sheet.figures->summary;
    jk_phrase detail = {""};
    if (result->sheet.runs > 1)
        jk_format(detail.text, sizeof detail.text, "figures are means of %.0f runs",
                  result->sheet.runs);
    jk_page_card(page, "Time", jk_duration(summary->duration_s).text, detail.text);
}

static void write_derived_cards(jk_page *page, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    const jk_energy *total = &run->total;
    jk_phrase name;
    jk_phrase detail;
    jk_format(detail.text, sizeof detail.text, "peak %s", jk_watts(total->peak_w).text);
    jk_page_card(page, jk_say_named("Mean power", total->origin).text, jk_watts(total->mean_w).text,
                 isnan(total->peak_w) ? NULL : detail.text);
    if (!isnan(total->idle_w))
        jk_page_card(page, jk_say_named("Above idle", total->origin).text,
                     jk_joules(total->above_idle_j).text,
                     jk_format(detail.text, sizeof detail.text, "idle is %s, from %s before",
                               jk_watts(total->idle_w).text, jk_duration(result->baseline_s).text));
    for (size_t i = 0; i < run->work_count; i++)
        jk_page_card(
            page,
            jk_say_named(jk_format(name.text, sizeof name.text, "Per %s", run->work[i].unit),
                         total->origin)
                .text,
            jk_joules(total->energy_j / run->work[i].amount).text,
            jk_format(detail.text, sizeof detail.text, "%.10g in all", run->work[i].amount));
}

static jk_phrase between(jk_phrase low, jk_phrase high, bool bounded)
{
    jk_phrase said = {""};
    if (!bounded || !jk_text_equal(low.text, high.text))
        jk_format(said.text, sizeof said.text, "95%% interval %s %s%s", low.text,
                  bounded ? "to " : "or more", bounded ? high.text : "");
    return said;
}

static void write_footprint_cards(jk_page *page, const jk_footprint *own, jk_origin origin)
{
    jk_phrase detail;
    if (own->pue > 1)
        jk_page_card(page, jk_say_named("With overhead", origin).text,
                     jk_say_cost(own->energy_kwh, "kWh").text,
                     jk_format(detail.text, sizeof detail.text, "at a PUE of %g", own->pue));
    if (!isnan(own->cost))
        jk_page_card(page, jk_say_named("Cost", origin).text,
                     jk_say_cost(own->cost, own->currency).text,
                     between(jk_say_cost(own->cost_low, NULL), jk_say_cost(own->cost_high, NULL),
                             isfinite(own->cost_high))
                         .text);
    if (!isnan(own->co2e_g))
        jk_page_card(page, jk_say_named("CO2e", origin).text, jk_say_grams(own->co2e_g).text,
                     between(jk_say_grams(own->co2e_low_g), jk_say_grams(own->co2e_high_g),
                             isfinite(own->co2e_high_g))
                         .text);
}

static void write_job_card(jk_page *page, const jk_result *result)
{
    jk_phrase figure;
    jk_phrase detail;
    jk_imbalance imbalance = jk_imbalance_of(result);
    if (imbalance.most)
        jk_page_card(page, "Imbalance",
                     jk_format(figure.text, sizeof figure.text, "%.1f %%", imbalance.energy_pct),
                     jk_format(detail.text, sizeof detail.text, "%s, above the mean of %zu nodes",
                               imbalance.most->host, result->nodes.count));
}

static void write_facts(jk_page *page, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    const jk_summary *summary = &run->summary;
    if (run->has_total && run->total.tolerance_pct > 0)
        jk_page_fact(page, "Sensor tolerance", "± %.3g%%, which the interval leaves out",
                     run->total.tolerance_pct);
    if (run->has_total && jk_is_resolved(&run->total) && !isnan(run->total.stdev_j))
        jk_page_fact(page, "Spread between runs", "standard deviation %s; least %s, most %s",
                     jk_joules(run->total.stdev_j).text, jk_joules(run->total.min_j).text,
                     jk_joules(run->total.max_j).text);
    if (summary->machine_cpu_s > 0 && summary->command_cpu_s >= 0)
        jk_page_fact(page, "CPU time", "%s, %.0f%% of all that the machine used",
                     jk_duration(summary->command_cpu_s).text,
                     100 * summary->command_cpu_s / summary->machine_cpu_s);
}

static void write_warnings(jk_page *page, const jk_result *result)
{
    const jk_trace *about = result->about;
    const jk_figures *run = result->sheet.figures;
    if (run->summary.exit_status > 0)
        jk_page_warning(page, "the command ended with exit status %d", run->summary.exit_status);
    for (size_t i = 0; i < about->warnings.count; i++)
        jk_page_warning(page, "%s", about->warnings.items[i]);
    for (size_t i = 0; i < about->unavailable.count; i++) {
        const jk_unavailable *entry = &about->unavailable.items[i];
        if (!entry->absent)
            jk_page_warning(page, "%s is unavailable: %s. %s", entry->id, entry->reason,
                            entry->remedy);
    }
}

void jk_write_totals(jk_page *page, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    const jk_energy *total = &run->total;
    if (run->has_total)
        write_energy_card(page, jk_say_named("Energy", total->origin).text, total,
                          jk_say_total(total));
    for (size_t i = 0; !run->has_total && i < run->channel_count && i < MOST_SENSOR_CARDS; i++)
        write_energy_card(page, jk_say_channel(result, run->channels[i].channel).text,
                          &run->channels[i], jk_say_caveats(&run->channels[i]));
    write_time_card(page, result);
    if (run->has_total && total->status != JK_ENERGY_MISSING && jk_is_resolved(total))
        write_derived_cards(page, result);
    if (run->footprint && total->status != JK_ENERGY_MISSING && jk_is_resolved(total))
        write_footprint_cards(page, run->footprint, total->origin);
    write_job_card(page, result);
    write_warnings(page, result);
    write_facts(page, result);
}
