#include "energy/regions/work.h"

#include <math.h>
#include <stdlib.h>

#include "trace/axis.h"

static void learn_unit(jk_work_index *index, const char *unit, jk_trace *notes)
{
    for (size_t i = 0; i < index->unit_count; i++)
        if (index->units[i] == unit)
            return;
    if (index->unit_count < JK_MOST_UNITS)
        index->units[index->unit_count++] = unit;
    else
        jk_trace_warn(notes, "only the first %d units of work are reported", JK_MOST_UNITS);
}

bool jk_work_index_make(jk_work_index *index, jk_analysis *analysis)
{
    const jk_trace *trace = analysis->trace;
    *index = (jk_work_index){.trace = trace};
    index->latest = calloc(trace->regions.count + 1, sizeof *index->latest);
    index->earlier = calloc(trace->work.count + 1, sizeof *index->earlier);
    if (!index->latest || !index->earlier)
        return false;
    for (size_t i = 0; i < trace->work.count; i++) {
        const jk_trace_work *work = &trace->work.items[i];
        size_t region = work->region == JK_NO_INDEX ? trace->regions.count : work->region;
        learn_unit(index, work->unit, analysis->notes);
        index->earlier[i] = index->latest[region];
        index->latest[region] = i + 1;
    }
    return true;
}

void jk_work_index_free(jk_work_index *index)
{
    free(index->latest);
    free(index->earlier);
}

/* What was reported on an occurrence itself, or NaN. One that was cut gets its part by time. */
static double own_work(const jk_work_index *index, const jk_occurrence *occurrence,
                       const char *unit)
{
    const jk_trace_region *region = occurrence->region;
    double amount = NAN;
    for (size_t i = index->latest[region - index->trace->regions.items]; i;
         i = index->earlier[i - 1])
        if (index->trace->work.items[i - 1].unit == unit)
            amount = fmax(amount, 0) + index->trace->work.items[i - 1].amount;
    double whole_s = jk_axis_seconds(index->trace, region->end_ns) -
                     jk_axis_seconds(index->trace, region->start_ns);
    if (region->unfinished || whole_s == 0)
        return amount;
    return amount * (occurrence->time.end_s - occurrence->time.start_s) / whole_s;
}

static bool inside_namesake(const jk_occurrences *all, const jk_occurrence *occurrence)
{
    for (size_t i = occurrence->parent; i != JK_NO_INDEX; i = all->items[i].parent)
        if (all->items[i].figures == occurrence->figures)
            return true;
    return false;
}

typedef struct from_children {
    double all;
    double namesakes; /* recursion, or parallel jobs of a script: that work is not the parent's */
} from_children;

/* Adds to the amounts of one unit in the regions' figures, and returns the sum of the outermost. */
static double sum_regions(const jk_work_index *index, const jk_occurrences *all, const char *unit,
                          from_children *below, double *amounts)
{
    double outermost = 0;
    for (size_t i = all->count; i-- > 0;) {
        const jk_occurrence *occurrence = &all->items[i];
        double own = own_work(index, occurrence, unit);
        double amount = isnan(own) ? below[i].all : own + below[i].namesakes;
        double inner = below[i].all;
        below[i] = (from_children){0};
        if (amount == 0)
            continue;
        if (!inside_namesake(all, occurrence))
            amounts[occurrence->figures] += amount;
        /* Pulses may cover only part of the run, and jk_frame may count the same frames. */
        amount = occurrence->region->from_pulses ? inner : amount;
        if (occurrence->parent == JK_NO_INDEX) {
            outermost += amount;
            continue;
        }
        below[occurrence->parent].all += amount;
        if (all->items[occurrence->parent].region->name == occurrence->region->name)
            below[occurrence->parent].namesakes += amount;
    }
    return outermost;
}

/* The work of the runs themselves, given that of their regions. */
static double sum_runs(const jk_work_index *index, const jk_window *windows, size_t count,
                       const char *unit, double in_regions)
{
    const jk_trace *trace = index->trace;
    double stated = NAN;
    double marked = in_regions;
    for (size_t i = index->latest[trace->regions.count]; i; i = index->earlier[i - 1]) {
        const jk_trace_work *work = &trace->work.items[i - 1];
        double time_s = jk_axis_seconds(trace, work->time_ns);
        for (const jk_window *run = windows; work->unit == unit && run < windows + count; run++) {
            if (time_s < run->time.start_s || time_s > run->time.end_s ||
                !jk_window_has(run, work->member))
                continue;
            /* Nobody knows how much of a stated amount falls into a part of the run. */
            bool whole = jk_window_is_uncut(run);
            if (!work->of_run)
                marked += work->amount;
            else if (whole)
                stated = fmax(stated, 0) + work->amount;
        }
    }
    return isnan(stated) ? marked : stated;
}

bool jk_add_work(jk_analysis *analysis, const jk_work_index *index, jk_sheet *sheet,
                 const jk_occurrences *occurrences, const jk_window *windows, size_t window_count)
{
    sheet->work = calloc(sheet->count * index->unit_count + 1, sizeof *sheet->work);
    from_children *below = calloc(occurrences->count + 1, sizeof *below);
    double *amounts = calloc(sheet->count, sizeof *amounts);
    bool allocated = sheet->work && below && amounts;
    for (size_t u = 0; allocated && u < index->unit_count; u++) {
        const char *unit = index->units[u];
        const char *kept = jk_names_keep(&analysis->notes->names, unit);
        double in_regions = sum_regions(index, occurrences, unit, below, amounts);
        amounts[0] = sum_runs(index, windows, window_count, unit, in_regions);
        for (size_t i = 0; i < sheet->count; i++) {
            jk_figures *figures = &sheet->figures[i];
            figures->work = sheet->work + i * index->unit_count;
            if (amounts[i] > 0)
                figures->work[figures->work_count++] =
                    (jk_work_done){sizeof(jk_work_done), kept, amounts[i] / sheet->runs};
            amounts[i] = 0;
        }
    }
    free(below);
    free(amounts);
    return allocated;
}
