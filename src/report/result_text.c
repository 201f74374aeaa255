/* A result as text: the total, then the sensors, then the regions. */
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "report/grid.h"
#include "report/job_text.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "report/terminal.h"
#include "report/writers.h"

static void add_total(jk_grid *grid, const jk_energy *total)
{
    jk_grid_left(grid, "Energy");
    jk_grid_left(grid, "%s  (%s)",
                 jk_is_resolved(total) ? jk_joules(total->energy_j).text : jk_say_range(total).text,
                 jk_say_total(total).text);
    jk_grid_style(grid, JK_STYLE_STRONG);
    jk_grid_end_row(grid);
}

static void add_total_facts(jk_grid *grid, const jk_result *result)
{
    const jk_figures *run = result->sheet.figures;
    const jk_energy *total = &run->total;
    if (!isnan(total->low_j))
        JK_GRID_FACT(grid, "95% interval", "%s", jk_say_range(total).text);
    if (!isnan(total->stdev_j))
        JK_GRID_FACT(grid, "Spread", "standard deviation %s; least %s, most %s",
                     jk_joules(total->stdev_j).text, jk_joules(total->min_j).text,
                     jk_joules(total->max_j).text);
    if (!isnan(total->idle_w))
        JK_GRID_FACT(grid, "Above idle", "%s  (idle is %s, from %s before)",
                     jk_joules(total->above_idle_j).text, jk_watts(total->idle_w).text,
                     jk_duration(result->baseline_s).text);
    for (size_t i = 0; i < run->work_count; i++) {
        jk_grid_left(grid, "Per %s", run->work[i].unit);
        jk_grid_left(grid, "%s  (%.10g in all)",
                     jk_joules(total->energy_j / run->work[i].amount).text, run->work[i].amount);
        jk_grid_end_row(grid);
    }
    JK_GRID_FACT(grid, "Mean power", "%s", jk_watts(total->mean_w).text);
    jk_add_footprint_facts(grid, run);
}

static void add_budget(jk_grid *grid, const jk_trace *about)
{
    const char *budget = jk_trace_metadata(about, "govern/budget_w");
    const char *clock = jk_trace_metadata(about, "govern/mean_clock_hz");
    double hertz = NAN;
    if (budget && clock && jk_number_parse(clock, &hertz))
        JK_GRID_FACT(grid, "Budget", "%s W, at a mean clock of %s", budget,
                     jk_show(hertz, JK_QUANTITY_FREQUENCY).text);
}

static bool write_headline(const jk_result *result, FILE *stream)
{
    const jk_figures *run = result->sheet.figures;
    const jk_summary *summary = &run->summary;
    jk_grid grid = {0};
    if (run->has_total)
        add_total(&grid, &run->total);
    if (run->has_total && run->total.status != JK_ENERGY_MISSING && jk_is_resolved(&run->total))
        add_total_facts(&grid, result);
    jk_add_power_lines(&grid, result, jk_terminal_columns(stream));
    add_budget(&grid, result->about);
    JK_GRID_FACT(&grid, "Time", "%s", jk_duration(summary->duration_s).text);
    if (result->sheet.runs > 1)
        JK_GRID_FACT(&grid, "Runs", "%.0f; figures are means per run", result->sheet.runs);
    if (summary->machine_cpu_s > 0 && summary->command_cpu_s >= 0)
        JK_GRID_FACT(&grid, "CPU time", "%s, %.0f%% of all that the machine used",
                     jk_duration(summary->command_cpu_s).text,
                     100 * summary->command_cpu_s / summary->machine_cpu_s);
    if (summary->exit_status > 0)
        JK_GRID_FACT(&grid, "Exit status", "%d", summary->exit_status);
    return jk_grid_write(&grid, false, stream);
}

static bool has_nodes(const jk_result *result)
{
    return result->nodes.count > 1;
}

/* Among several nodes every label comes again, so there a channel goes by its node and its id. */
static void add_name(jk_grid *grid, const jk_result *result, const jk_channel *channel)
{
    jk_grid_left(grid, "%s", has_nodes(result) && channel->host ? channel->host : "");
    jk_grid_left(grid, "%s", has_nodes(result) ? channel->id : jk_channel_name(result, channel));
}

static bool write_sensors(const jk_result *result, FILE *stream)
{
    const jk_figures *run = result->sheet.figures;
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Node|Sensor|>Energy|>Mean|>Peak");
    for (const jk_energy *energy = run->channels; energy < run->channels + run->channel_count;
         energy++) {
        jk_grid_end_row(&grid);
        add_name(&grid, result, energy->channel);
        jk_grid_right(&grid, "%s",
                      jk_is_resolved(energy) ? jk_joules(energy->energy_j).text
                                             : jk_say_range(energy).text);
        jk_grid_right(&grid, "%s", jk_watts(jk_is_resolved(energy) ? energy->mean_w : NAN).text);
        jk_grid_right(&grid, "%s", jk_watts(jk_is_resolved(energy) ? energy->peak_w : NAN).text);
        jk_grid_left(&grid, "%s", jk_say_sensor(result, energy).text);
    }
    return jk_grid_write(&grid, true, stream);
}

static bool write_conditions(const jk_result *result, FILE *stream)
{
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Node|Condition|>Mean|>Least|>Most");
    for (size_t i = 0; i < result->conditions.count; i++) {
        const jk_condition *condition = &result->conditions.items[i];
        jk_quantity quantity = condition->channel->quantity;
        jk_grid_end_row(&grid);
        add_name(&grid, result, condition->channel);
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
    if (verbose || !has_nodes(result)) {
        fputc('\n', stream);
        complete &= write_sensors(result, stream);
    }
    complete &= jk_job_text(result, verbose, stream);
    complete &= jk_regions_text(result, verbose, stream);
    complete &= jk_kernels_text(result, verbose, stream);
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
