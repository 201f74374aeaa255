/* Each sensor against the reference: in all, by region, and frame by frame. */
#include "energy/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "energy/response.h"
#include "trace/axis.h"

typedef struct comparer {
    jk_comparison *comparison;
    jk_trace *notes;
    const jk_trace *trace;
    bool each;
    size_t *next_occurrence; /* for each of the trace's regions: the next of its name, plus 1 */
    jk_map first_occurrence; /* by the result's name */
    JK_ARRAY(jk_interval) common; /* what the sensor in hand and the reference both cover */
    const jk_channel *channel;
    const jk_curve *raw;
    const jk_curve *corrected;
} comparer;

static void find_common_time(comparer *state)
{
    const jk_curve *a = state->corrected;
    const jk_curve *b = &state->comparison->truth.curve;
    state->common.count = 0;
    size_t a_end = a->count ? jk_curve_stretch_end(a, 0) : 0;
    size_t b_end = b->count ? jk_curve_stretch_end(b, 0) : 0;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        jk_interval both = {fmax(jk_curve_time(a, i), jk_curve_time(b, j)),
                            fmin(jk_curve_time(a, a_end - 1), jk_curve_time(b, b_end - 1))};
        if (both.start_s < both.end_s)
            JK_TRACE_PUSH(state->notes, state->common, both);
        if (jk_curve_time(a, a_end - 1) < jk_curve_time(b, b_end - 1))
            a_end = jk_curve_stretch_end(a, i = a_end);
        else
            b_end = jk_curve_stretch_end(b, j = b_end);
    }
}

static double energy_in(const jk_curve *curve, jk_interval time)
{
    return jk_curve_energy_at(curve, time.end_s) - jk_curve_energy_at(curve, time.start_s);
}

/* Returns whether both saw any of that time. */
static bool add_deviation(comparer *state, const char *region, double start_s,
                          const jk_interval *intervals, size_t count)
{
    jk_deviation found = {sizeof found, state->channel, region, .start_s = start_s};
    double raw_j = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < state->common.count; c++) {
            jk_interval both = {fmax(intervals[i].start_s, state->common.items[c].start_s),
                                fmin(intervals[i].end_s, state->common.items[c].end_s)};
            if (both.start_s >= both.end_s)
                continue;
            found.duration_s += both.end_s - both.start_s;
            found.energy_j += energy_in(state->corrected, both);
            found.reference_j += energy_in(&state->comparison->truth.curve, both);
            raw_j += energy_in(state->raw, both);
        }
    if (found.duration_s == 0)
        found.energy_j = found.reference_j = NAN;
    found.deviation_pct = 100 * (found.energy_j / found.reference_j - 1);
    found.raw_deviation_pct = 100 * (raw_j / found.reference_j - 1);
    if (found.duration_s > 0 || isnan(start_s))
        JK_TRACE_PUSH(state->notes, state->comparison->deviations, found);
    return found.duration_s > 0;
}

static void add_occurrences(comparer *state, const jk_figures *region)
{
    jk_interval all = {region->intervals[0].start_s,
                       region->intervals[region->interval_count - 1].end_s};
    size_t next = jk_map_get(&state->first_occurrence, (uintptr_t)region->summary.name) + 1;
    for (; next; next = state->next_occurrence[next - 1]) {
        const jk_trace_region *one = &state->trace->regions.items[next - 1];
        jk_interval time = {fmax(all.start_s, jk_axis_seconds(state->trace, one->start_ns)),
                            fmin(all.end_s, jk_axis_seconds(state->trace, one->end_ns))};
        add_deviation(state, region->summary.name, time.start_s, &time, 1);
    }
}

static bool compare_curves(comparer *state, const jk_channel *channel, const jk_curve *raw,
                           const jk_curve *corrected)
{
    const jk_sheet *sheet = &state->comparison->result->sheet;
    state->channel = channel;
    state->raw = raw;
    state->corrected = corrected;
    find_common_time(state);
    bool seen = false;
    for (const jk_figures *one = sheet->figures; one < sheet->figures + sheet->count; one++) {
        seen |= add_deviation(state, one->summary.name, NAN, one->intervals, one->interval_count);
        if (one->summary.name && (state->each || jk_figures_are_frames(one)))
            add_occurrences(state, one);
    }
    state->raw = state->corrected = NULL;
    return seen;
}

static bool link_occurrences(comparer *state)
{
    state->next_occurrence =
        calloc(state->trace->regions.count + 1, sizeof *state->next_occurrence);
    bool allocated = state->next_occurrence != NULL;
    for (size_t i = state->trace->regions.count; allocated && i-- > 0;) {
        uint64_t name =
            (uintptr_t)jk_names_keep(&state->notes->names, state->trace->regions.items[i].name);
        state->next_occurrence[i] = jk_map_get(&state->first_occurrence, name) + 1;
        allocated = jk_map_set(&state->first_occurrence, name, i);
    }
    return allocated;
}

static void compare_total(comparer *state)
{
    const jk_result *result = state->comparison->result;
    jk_curve sums[2] = {{0}};
    size_t parts = 0;
    for (size_t c = 0; c < result->channel_count; c++) {
        if (result->sheet.figures->channels[c].in_total &&
            jk_truth_uses(&state->comparison->truth, jk_trace_channel(result->about, c)))
            return;
        parts += result->sheet.figures->channels[c].in_total;
    }
    if (parts > 1 && jk_sum_parts(result, true, &sums[0]) && jk_sum_parts(result, false, &sums[1]))
        compare_curves(state, NULL, &sums[0], &sums[1]);
    else
        state->notes->failed |= parts > 1;
    jk_curve_free(&sums[0]);
    jk_curve_free(&sums[1]);
}

static jk_status align(comparer *state, const jk_reference *reference, jk_error **error)
{
    const jk_result *result = state->comparison->result;
    size_t lead = 0;
    for (size_t c = result->channel_count; c-- > 0;)
        lead = result->sheet.figures->channels[c].in_total ? c : lead;
    const jk_channel *channel = jk_trace_channel(result->about, lead);
    jk_response response = {0};
    if (channel->response)
        JK_TRY(jk_response_parse(channel->response, &response, error));
    const jk_curve *curve = jk_best_curve(&result->curves[lead]);
    double lag_s = curve == &result->curves[lead].raw ? 2 * jk_response_trailing_s(response)
                                                      : response.update_s;
    double resolution_s =
        lag_s + 2 * (channel->response_stdev_s + channel->delay_stdev_s + curve->step_s);
    return jk_truth_make(&state->comparison->truth, reference, state->trace, curve, resolution_s,
                         state->notes, error);
}

static jk_status compare(comparer *state, const jk_analysis_options *given,
                         const jk_reference *reference, jk_error **error)
{
    jk_analysis_options options;
    JK_TRY(jk_sized_copy(&options, sizeof options, given, error));
    state->each = options.each;
    options.each = false;
    JK_TRY(jk_analyze(state->trace, &options, &state->comparison->result, error));
    const jk_result *result = state->comparison->result;
    state->notes = result->about;
    JK_TRY(align(state, reference, error));
    if (!link_occurrences(state))
        return jk_fail_memory(error);
    bool seen = false;
    for (size_t c = 0; c < result->channel_count; c++) {
        const jk_channel *channel = jk_trace_channel(result->about, c);
        if (!jk_truth_uses(&state->comparison->truth, channel))
            seen |= compare_curves(state, channel, &result->curves[c].raw,
                                   jk_best_curve(&result->curves[c]));
    }
    compare_total(state);
    if (!seen)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "the reference does not overlap any other sensor during the run");
    return jk_trace_check(state->notes, error);
}

jk_status jk_compare(const jk_trace *trace, const jk_analysis_options *analysis,
                     const jk_reference *reference, jk_comparison **comparison, jk_error **error)
{
    if (!trace || !reference || !comparison)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_compare was given NULL");
    comparer state = {calloc(1, sizeof(jk_comparison)), .trace = trace};
    jk_status status =
        state.comparison ? compare(&state, analysis, reference, error) : jk_fail_memory(error);
    if (state.comparison)
        jk_curve_free(&state.comparison->truth.curve);
    *comparison = status == JK_OK ? state.comparison : NULL;
    if (status != JK_OK)
        jk_comparison_free(state.comparison);
    free(state.next_occurrence);
    free(state.common.items);
    jk_map_free(&state.first_occurrence);
    return status;
}

void jk_comparison_free(jk_comparison *comparison)
{
    if (!comparison)
        return;
    jk_result_free(comparison->result);
    free(comparison->deviations.items);
    free(comparison);
}

const jk_deviation *jk_comparison_deviation(const jk_comparison *comparison, size_t index)
{
    return comparison && index < comparison->deviations.count ? &comparison->deviations.items[index]
                                                              : NULL;
}

const char *jk_comparison_warning(const jk_comparison *comparison, size_t index)
{
    return comparison ? jk_result_warning(comparison->result, index) : NULL;
}
