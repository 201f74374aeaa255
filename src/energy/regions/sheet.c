/* Lays out the sheets: which regions a run has, and what time each covers. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "energy/job/members.h"
#include "energy/regions/work.h"
#include "trace/axis.h"

enum {
    MOST_ENERGIES = 20000000
};

typedef struct layout {
    jk_analysis *analysis;
    jk_region_order order;
    jk_work_index work;
    jk_occurrences occurrences;
    size_t energies; /* in all the sheets so far */
} layout;

/* Numbers the figures, and returns how many there are; 0 without memory. */
static size_t number_figures(jk_occurrences *occurrences, bool each)
{
    jk_map by_name = {0};
    size_t count = 1;
    for (size_t i = 0; count && i < occurrences->count; i++) {
        uint64_t name = (uintptr_t)occurrences->items[i].region->name;
        size_t figures = each ? JK_NO_INDEX : jk_map_get(&by_name, name);
        if (figures == JK_NO_INDEX)
            figures = count++;
        occurrences->items[i].figures = figures;
        if (!each && !jk_map_set(&by_name, name, figures))
            count = 0;
    }
    jk_map_free(&by_name);
    return count;
}

static void describe_runs(jk_sheet *sheet, const jk_window *windows, size_t count)
{
    jk_summary *summary = &sheet->figures->summary;
    sheet->figures->intervals = sheet->intervals;
    summary->count = sheet->runs;
    summary->start_s = count == 1 ? windows->time.start_s : NAN;
    summary->command_cpu_s = summary->machine_cpu_s = 0;
    for (const jk_window *run = windows; run < windows + count; run++) {
        bool whole = jk_window_is_uncut(run);
        jk_cover(sheet->intervals, &sheet->figures->interval_count, run->time);
        summary->exit_status = run->span ? run->span->exit_status : -1;
        summary->command_cpu_s += run->span && whole ? run->span->command_cpu_s / sheet->runs : NAN;
        summary->machine_cpu_s += run->span && whole ? run->span->machine_cpu_s / sheet->runs : NAN;
    }
}

static void describe_regions(layout *state, jk_sheet *sheet, jk_interval *room)
{
    const jk_occurrences *all = &state->occurrences;
    jk_cover_occurrences(sheet, all, room);
    for (const jk_occurrence *one = all->items; one && one < all->items + all->count; one++) {
        jk_figures *figures = &sheet->figures[one->figures];
        if (!figures->summary.name)
            figures->summary.name =
                jk_names_keep(&state->analysis->notes->names, one->region->name);
        if (state->analysis->options.each)
            figures->summary.start_s = one->time.start_s;
        figures->summary.on_gpu |= one->gpu != 0;
        figures->summary.grouped |= one->gpu && one->parent != JK_NO_INDEX;
        figures->summary.unfinished += one->region->unfinished / sheet->runs;
    }
}

static bool lay_out(layout *state, jk_sheet *sheet, const jk_window *windows, size_t count)
{
    jk_analysis *analysis = state->analysis;
    jk_occurrences *all = &state->occurrences;
    all->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!jk_occurrences_add(all, &state->order, &windows[i]))
            return false;
    /* Occurrences of different runs cannot be matched up, so each stays with its own run. */
    sheet->runs = (double)count;
    sheet->count = number_figures(all, analysis->options.each && count == 1);
    size_t members = windows->member ? 0 : analysis->trace->members.count;
    size_t run_intervals = count + members;
    state->energies += sheet->count * analysis->sources.count;
    if (!sheet->count || state->energies > MOST_ENERGIES ||
        !jk_sheet_allocate(sheet, analysis->sources.count, run_intervals + all->count))
        return false;
    describe_runs(sheet, windows, count);
    if (members)
        sheet->figures->interval_count = jk_members_time(analysis, NULL, sheet->intervals);
    describe_regions(state, sheet, sheet->intervals + run_intervals);
    for (size_t i = 0; count > 1 && i < sheet->count; i++)
        sheet->figures[i].summary.start_s = NAN;
    return jk_find_leaves(sheet, all) &&
           jk_add_work(analysis, &state->work, sheet, all, windows, count);
}

static void keep_occurrences(layout *state, jk_occurrences *kept)
{
    *kept = state->occurrences;
    state->occurrences = (jk_occurrences){0};
    for (size_t i = 0; i < kept->count; i++)
        kept->items[i].region = NULL; /* the trace may go */
}

static bool lay_out_one(layout *state, jk_sheet *sheet, const jk_window *window)
{
    bool allocated = lay_out(state, sheet, window, 1);
    if (state->analysis->has_kernels)
        keep_occurrences(state, &sheet->occurrences);
    return allocated;
}

static bool lay_out_mean(layout *state)
{
    jk_analysis *analysis = state->analysis;
    jk_window *counted = calloc(analysis->windows.count, sizeof *counted);
    size_t count = 0;
    for (size_t i = 0; counted && i < analysis->windows.count; i++)
        if (analysis->windows.items[i].in_mean)
            counted[count++] = analysis->windows.items[i];
    bool allocated = count && lay_out(state, &analysis->result->sheet, counted, count);
    const jk_span *last = analysis->windows.items[analysis->windows.count - 1].span;
    if (allocated && last)
        analysis->result->sheet.figures->summary.exit_status = last->exit_status;
    free(counted);
    keep_occurrences(state, &analysis->result->occurrences);
    return allocated;
}

/* Names the first region of each kind, and counts the rest. */
static void warn_about(jk_trace *notes, const char *first, size_t count, const char *fault)
{
    if (count == 1)
        jk_trace_warn(notes, "region '%s' %s", first, fault);
    else if (count > 1)
        jk_trace_warn(notes, "region '%s' %s (%zu regions in all)", first, fault, count);
}

static void warn_about_regions(jk_analysis *analysis)
{
    const jk_trace *trace = analysis->trace;
    double start_s = analysis->windows.items[0].whole.start_s;
    double end_s = analysis->windows.items[analysis->windows.count - 1].whole.end_s;
    const char *first[2] = {NULL, NULL};
    size_t count[2] = {0, 0};
    for (size_t i = 0; i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        bool outside = region->from_file && (jk_axis_seconds(trace, region->start_ns) < start_s ||
                                             jk_axis_seconds(trace, region->end_ns) > end_s);
        if (outside && count[0]++ == 0)
            first[0] = region->name;
    }
    const jk_sheet *sheet = &analysis->result->sheet;
    for (size_t i = 1; i < sheet->count; i++)
        if (sheet->figures[i].summary.unfinished > 0 && count[1]++ == 0)
            first[1] = sheet->figures[i].summary.name;
    warn_about(analysis->notes, first[0], count[0], "lies outside the measured time, or partly so");
    warn_about(analysis->notes, first[1], count[1], "is unfinished, and counts to the run's end");
    if (trace->lost_marks)
        jk_trace_warn(analysis->notes,
                      "%llu marks were lost, because the marker ring was full or their writer was "
                      "killed, so regions are incomplete; mark less often",
                      (unsigned long long)trace->lost_marks);
}

jk_status jk_lay_out_sheets(jk_analysis *analysis, jk_error **error)
{
    layout state = {.analysis = analysis};
    jk_result *result = analysis->result;
    bool allocated = jk_region_order_make(&state.order, analysis->trace) &&
                     jk_work_index_make(&state.work, analysis) && lay_out_mean(&state);
    for (size_t i = 0; allocated && analysis->windows.count > 1 && i < analysis->windows.count; i++)
        allocated =
            JK_PUSH(result->runs, (jk_sheet){.in_mean = analysis->windows.items[i].in_mean}) &&
            lay_out_one(&state, &result->runs.items[i], &analysis->windows.items[i]);
    for (size_t i = 0; allocated && i < analysis->trace->members.count; i++) {
        jk_window window = jk_member_window(analysis, i);
        allocated = JK_PUSH(result->ranks, (jk_rank){.sheet.member = window.member}) &&
                    lay_out_one(&state, &result->ranks.items[i].sheet, &window);
    }
    if (allocated)
        warn_about_regions(analysis);
    free(state.order.entries);
    free(state.occurrences.items);
    jk_work_index_free(&state.work);
    if (state.energies > MOST_ENERGIES)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Keep fewer channels with --channel, or leave out --each.",
                       "its regions, runs and channels make more than %d figures", MOST_ENERGIES);
    return allocated ? JK_OK : jk_fail_memory(error);
}
