/* A job's figures from its nodes'. Regions of one name are one region. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "energy/job/job.h"
#include "energy/regions/work.h"

typedef struct adder {
    jk_result *job;
    jk_map rows;    /* by the job's copy of a region's name */
    size_t *places; /* the row of every node's every figures, in their order */
} adder;

static bool number_rows(adder *state)
{
    jk_result *job = state->job;
    size_t count = 0;
    for (size_t n = 0; n < job->nodes.count; n++)
        count += job->nodes.items[n].result->sheet.count;
    size_t *place = state->places = calloc(count + 1, sizeof *state->places);
    job->sheet = (jk_sheet){.runs = 1, .count = 1};
    for (size_t n = 0; place && n < job->nodes.count; n++) {
        const jk_sheet *sheet = &job->nodes.items[n].result->sheet;
        place++;
        for (size_t i = 1; i < sheet->count; i++, place++) {
            const jk_summary *region = &sheet->figures[i].summary;
            uintptr_t name = (uintptr_t)jk_names_keep(&job->about->names, region->name);
            /* Single occurrences stay single. */
            *place = isnan(region->start_s) ? jk_map_get(&state->rows, name) : JK_NO_INDEX;
            *place = *place == JK_NO_INDEX ? job->sheet.count++ : *place;
            if (!jk_map_set(&state->rows, name, *place))
                return false;
        }
    }
    return place != NULL;
}

static bool allocate(jk_result *job)
{
    jk_sheet *sheet = &job->sheet;
    size_t intervals = 1;
    for (size_t n = 0; n < job->nodes.count; n++)
        intervals += job->nodes.items[n].result->sheet.figures->interval_count;
    sheet->work = calloc(sheet->count * JK_MOST_UNITS, sizeof *sheet->work);
    if (!sheet->work || !jk_sheet_allocate(sheet, job->channel_count, intervals))
        return false;
    sheet->figures->intervals = sheet->intervals;
    for (size_t i = 0; i < sheet->count; i++) {
        jk_figures *figures = &sheet->figures[i];
        figures->work = sheet->work + i * JK_MOST_UNITS;
        figures->has_total = true;
        figures->total = jk_energy_unknown();
        for (size_t c = 0; c < job->channel_count; c++)
            figures->channels[c] = jk_energy_apart(jk_trace_channel(job->about, c));
    }
    return true;
}

static void add_work(jk_figures *sum, const jk_work_done *work)
{
    size_t i = 0;
    while (i < sum->work_count && !jk_text_equal(sum->work[i].unit, work->unit))
        i++;
    if (i < sum->work_count)
        sum->work[i].amount += work->amount;
    else if (i < JK_MOST_UNITS)
        sum->work[sum->work_count++] = *work;
}

static void add_figures(jk_result *job, jk_figures *sum, const jk_figures *own,
                        size_t first_channel)
{
    const jk_summary *summary = &own->summary;
    sum->summary.name = summary->name;
    sum->summary.on_gpu |= summary->on_gpu;
    sum->summary.grouped |= summary->grouped;
    sum->summary.count += summary->count;
    sum->summary.unfinished += summary->unfinished;
    sum->summary.start_s = fmin(sum->summary.start_s, summary->start_s);
    sum->summary.duration_s = fmax(sum->summary.duration_s, summary->duration_s);
    if (sum->summary.exit_status <= 0 && summary->exit_status >= 0)
        sum->summary.exit_status = summary->exit_status;
    for (size_t i = 0; i < own->work_count; i++)
        add_work(sum, &own->work[i]);
    for (size_t c = 0; c < own->channel_count; c++) {
        sum->channels[first_channel + c] = own->channels[c];
        sum->channels[first_channel + c].channel = jk_trace_channel(job->about, first_channel + c);
    }
}

static void add_node(jk_result *job, const jk_sheet *node, const size_t *places,
                     size_t first_channel, jk_total *totals)
{
    jk_figures *run = job->sheet.figures;
    for (size_t i = 0; i < node->figures->interval_count; i++)
        job->sheet.intervals[run->interval_count++] = node->figures->intervals[i];
    for (size_t i = 0; i < node->count; i++) {
        add_figures(job, &run[places[i]], &node->figures[i], first_channel);
        jk_total_add(&totals[places[i]], &node->figures[i].total);
    }
}

static void finish(jk_result *job, const jk_total *totals, bool has_total)
{
    jk_figures *run = job->sheet.figures;
    run->summary.count = 1;
    run->summary.duration_s = 0;
    run->interval_count = jk_unite(job->sheet.intervals, run->interval_count);
    for (size_t i = 0; i < run->interval_count; i++)
        run->summary.duration_s += run->intervals[i].end_s - run->intervals[i].start_s;
    for (size_t i = 0; i < job->sheet.count; i++) {
        jk_energy *total = &run[i].total;
        *total = jk_total_finish(&totals[i]);
        run[i].has_total = has_total;
        /* The nodes need not peak together, nor run at the same time. */
        total->peak_w = NAN;
        if (run[i].summary.duration_s > 0)
            total->mean_w = total->energy_j / run[i].summary.duration_s;
    }
}

bool jk_add_up_nodes(jk_result *result)
{
    adder state = {.job = result};
    bool allocated = number_rows(&state) && allocate(result);
    jk_total *totals = allocated ? calloc(result->sheet.count, sizeof *totals) : NULL;
    bool has_total = true;
    for (size_t n = 0, row = 0, channel = 0; totals && n < result->nodes.count; n++) {
        const jk_result *node = result->nodes.items[n].result;
        add_node(result, &node->sheet, state.places + row, channel, totals);
        has_total &= node->sheet.figures->has_total;
        row += node->sheet.count;
        channel += node->channel_count;
    }
    if (totals)
        finish(result, totals, has_total);
    allocated = totals != NULL;
    free(totals);
    free(state.places);
    jk_map_free(&state.rows);
    return allocated;
}
