#include "energy/compare/deviations.h"

#include <math.h>
#include <stdlib.h>

#include "base/bisect.h"
#include "trace/axis.h"

static jk_trace *notes_of(const jk_comparer *comparer)
{
    return comparer->comparison->result->about;
}

void jk_side_clear(jk_side *side)
{
    side->raw.count = side->corrected.count = 0;
    side->origin = JK_ORIGIN_MEASURED;
}

void jk_side_add(const jk_comparer *comparer, jk_side *side, size_t channel)
{
    const jk_curves *curves = &comparer->comparison->result->curves[channel];
    jk_origin origin = jk_trace_channel(notes_of(comparer), channel)->origin;
    JK_TRACE_PUSH(notes_of(comparer), side->raw, &curves->raw);
    JK_TRACE_PUSH(notes_of(comparer), side->corrected, jk_best_curve(curves));
    side->origin = origin > side->origin ? origin : side->origin;
}

/* Leaves only the common time that this curve covers too. */
static void narrow(jk_comparer *comparer, const jk_curve *curve)
{
    __typeof__(comparer->common) before = comparer->common;
    comparer->common = (__typeof__(comparer->common)){0};
    size_t end = curve->count ? jk_curve_stretch_end(curve, 0) : 0;
    for (size_t i = 0, first = 0; i < before.count && first < curve->count;) {
        double last_s = jk_curve_time(curve, end - 1);
        jk_interval both = {fmax(before.items[i].start_s, jk_curve_time(curve, first)),
                            fmin(before.items[i].end_s, last_s)};
        if (both.start_s < both.end_s)
            JK_TRACE_PUSH(notes_of(comparer), comparer->common, both);
        if (before.items[i].end_s < last_s)
            i++;
        else if ((first = end) < curve->count)
            end = jk_curve_stretch_end(curve, first);
    }
    free(before.items);
}

static void find_common_time(jk_comparer *comparer)
{
    const jk_side *sides[] = {&comparer->sensor, &comparer->reference};
    comparer->common.count = 0;
    JK_TRACE_PUSH(notes_of(comparer), comparer->common, (jk_interval){-INFINITY, INFINITY});
    for (size_t s = 0; s < JK_LENGTH(sides); s++)
        for (size_t i = 0; i < sides[s]->corrected.count; i++)
            narrow(comparer, sides[s]->corrected.items[i]);
}

static double energy_in(const jk_curve *const *curves, size_t count, jk_interval time)
{
    double energy_j = 0;
    for (size_t i = 0; i < count; i++)
        energy_j +=
            jk_curve_energy_at(curves[i], time.end_s) - jk_curve_energy_at(curves[i], time.start_s);
    return energy_j;
}

static jk_deviation measure(const jk_comparer *comparer, jk_deviation found,
                            const jk_interval *intervals, size_t count)
{
    const jk_side *sensor = &comparer->sensor;
    const jk_side *reference = &comparer->reference;
    double raw_j = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < comparer->common.count; c++) {
            jk_interval both = {fmax(intervals[i].start_s, comparer->common.items[c].start_s),
                                fmin(intervals[i].end_s, comparer->common.items[c].end_s)};
            if (both.start_s >= both.end_s)
                continue;
            found.duration_s += both.end_s - both.start_s;
            found.energy_j += energy_in(sensor->corrected.items, sensor->corrected.count, both);
            found.reference_j +=
                energy_in(reference->corrected.items, reference->corrected.count, both);
            raw_j += energy_in(sensor->raw.items, sensor->raw.count, both);
        }
    if (found.duration_s == 0)
        found.energy_j = found.reference_j = NAN;
    found.deviation_pct = 100 * (found.energy_j / found.reference_j - 1);
    found.raw_deviation_pct = 100 * (raw_j / found.reference_j - 1);
    return found;
}

/* A scope's record, and so its pulses, may go on between one run and the next. */
static jk_interval part_in_runs(const jk_figures *region, jk_interval time)
{
    size_t next = 0;
    JK_BISECT(next, region->interval_count - 1, region->intervals[next].end_s <= time.start_s);
    return (jk_interval){fmax(region->intervals[next].start_s, time.start_s),
                         fmin(region->intervals[next].end_s, time.end_s)};
}

/* A frame counts only if it is whole: within the run, and seen by both sides throughout. */
static void add_occurrences(jk_comparer *comparer, const jk_figures *region, jk_deviation names)
{
    size_t next = jk_map_get(&comparer->first_occurrence, (uintptr_t)region->summary.name) + 1;
    for (; next; next = comparer->next_occurrence[next - 1]) {
        const jk_trace_region *one = &comparer->trace->regions.items[next - 1];
        jk_interval whole = {jk_axis_seconds(comparer->trace, one->start_ns),
                             jk_axis_seconds(comparer->trace, one->end_ns)};
        jk_interval time = part_in_runs(region, whole);
        names.start_s = time.start_s;
        jk_deviation found = measure(comparer, names, &time, 1);
        bool cut = found.duration_s < whole.end_s - whole.start_s - 1e-9;
        if (found.duration_s > 0 && !(cut && names.of_frames))
            JK_TRACE_PUSH(notes_of(comparer), comparer->comparison->deviations, found);
    }
}

bool jk_compare_sides(jk_comparer *comparer, jk_deviation names)
{
    const jk_sheet *sheet = &comparer->comparison->result->sheet;
    bool seen = false;
    if (notes_of(comparer)->failed)
        return false;
    find_common_time(comparer);
    names.size = sizeof names;
    names.start_s = NAN;
    names.origin = comparer->sensor.origin;
    for (const jk_figures *one = sheet->figures; one < sheet->figures + sheet->count; one++) {
        names.region = one->summary.name;
        names.of_frames = names.region && jk_figures_are_frames(one);
        jk_deviation found = measure(comparer, names, one->intervals, one->interval_count);
        JK_TRACE_PUSH(notes_of(comparer), comparer->comparison->deviations, found);
        seen |= found.duration_s > 0;
        if (names.region && (comparer->each || names.of_frames))
            add_occurrences(comparer, one, names);
    }
    return seen;
}

bool jk_comparer_prepare(jk_comparer *comparer)
{
    comparer->next_occurrence =
        calloc(comparer->trace->regions.count + 1, sizeof *comparer->next_occurrence);
    bool allocated = comparer->next_occurrence != NULL;
    for (size_t i = comparer->trace->regions.count; allocated && i-- > 0;) {
        uint64_t name = (uintptr_t)jk_names_keep(&notes_of(comparer)->names,
                                                 comparer->trace->regions.items[i].name);
        comparer->next_occurrence[i] = jk_map_get(&comparer->first_occurrence, name) + 1;
        allocated = jk_map_set(&comparer->first_occurrence, name, i);
    }
    return allocated;
}

void jk_comparer_free(jk_comparer *comparer)
{
    jk_side *sides[] = {&comparer->sensor, &comparer->reference};
    for (size_t i = 0; i < JK_LENGTH(sides); i++) {
        free((void *)sides[i]->raw.items);
        free((void *)sides[i]->corrected.items);
    }
    free(comparer->next_occurrence);
    free(comparer->common.items);
    jk_map_free(&comparer->first_occurrence);
}
