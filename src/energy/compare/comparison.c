/* Each sensor against ground truth: a meter's file, channels of its own, or what its rig names. */
#include "energy/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "energy/compare/deviations.h"
#include "energy/response.h"

static void compare_total(jk_comparer *state)
{
    const jk_result *result = state->comparison->result;
    jk_side_clear(&state->sensor);
    for (size_t c = 0; c < result->channel_count; c++) {
        if (!result->sheet.figures->channels[c].in_total)
            continue;
        if (jk_truth_uses(&state->comparison->truth, jk_trace_channel(result->about, c)))
            return;
        jk_side_add(state, &state->sensor, c);
    }
    if (state->sensor.corrected.count > 1)
        jk_compare_sides(state, (jk_deviation){0});
}

static jk_status align(jk_comparer *state, const jk_reference *reference, jk_error **error)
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
                         result->about, error);
}

static jk_status compare_with_meter(jk_comparer *state, const jk_reference *reference,
                                    jk_error **error)
{
    const jk_result *result = state->comparison->result;
    const jk_truth *truth = &state->comparison->truth;
    JK_TRY(align(state, reference, error));
    JK_TRACE_PUSH(result->about, state->reference.corrected, &truth->curve);
    bool seen = false;
    for (size_t c = 0; c < result->channel_count; c++) {
        jk_deviation names = {.channel = jk_trace_channel(result->about, c)};
        jk_side_clear(&state->sensor);
        jk_side_add(state, &state->sensor, c);
        if (!jk_truth_uses(truth, names.channel))
            seen |= jk_compare_sides(state, names);
    }
    compare_total(state);
    JK_TRY(jk_trace_check(result->about, error));
    if (!seen)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "the reference does not overlap any other sensor during the run");
    return JK_OK;
}

static jk_status compare(jk_comparer *state, const jk_analysis_options *given,
                         const jk_reference *reference, jk_error **error)
{
    jk_analysis_options options;
    jk_reference meter;
    JK_TRY(jk_sized_copy(&options, sizeof options, given, error));
    JK_TRY(jk_sized_copy(&meter, sizeof meter, reference, error));
    bool by_rig = !meter.trace && !meter.channels;
    if (by_rig && (meter.offset || !jk_trace_metadata(state->trace, JK_RIG_KEY)))
        return jk_fail(
            error, JK_ERROR_ARGUMENT,
            meter.offset ? NULL : "Give --reference METER, --reference-channel A+B or --rig FILE.",
            meter.offset ? "an offset needs a reference to add it to"
                         : "nothing says what the ground truth is");
    state->each = options.each;
    options.each = false;
    JK_TRY(jk_analyze(state->trace, &options, &state->comparison->result, error));
    if (!jk_comparer_prepare(state))
        return jk_fail_memory(error);
    return by_rig ? jk_compare_rig(state, error) : compare_with_meter(state, reference, error);
}

jk_status jk_compare(const jk_trace *trace, const jk_analysis_options *analysis,
                     const jk_reference *reference, jk_comparison **comparison, jk_error **error)
{
    if (!trace || !comparison)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_compare was given NULL");
    jk_comparer state = {calloc(1, sizeof(jk_comparison)), .trace = trace};
    jk_status status =
        state.comparison ? compare(&state, analysis, reference, error) : jk_fail_memory(error);
    if (state.comparison)
        jk_curve_free(&state.comparison->truth.curve);
    *comparison = status == JK_OK ? state.comparison : NULL;
    if (status != JK_OK)
        jk_comparison_free(state.comparison);
    jk_comparer_free(&state);
    return status;
}

void jk_comparison_free(jk_comparison *comparison)
{
    if (!comparison)
        return;
    jk_result_free(comparison->result);
    free(comparison->deviations.items);
    jk_rig_free(&comparison->rig);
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
