#include "energy/compare/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "energy/curves/curve_sum.h"
#include "trace/axis.h"

static bool is_part(const jk_result *result, size_t channel)
{
    const jk_figures *run = result->sheet.figures;
    return !run->has_total || run->channels[channel].in_total;
}

/* As steps, at the times of the part with the most points. False without memory. */
static bool add_parts(const jk_result *result, jk_curve *steps)
{
    JK_ARRAY(const jk_curve *) parts = {0};
    jk_curve sum = {0};
    bool allocated = true;
    for (size_t c = 0; allocated && c < result->channel_count; c++)
        allocated = !is_part(result, c) || JK_PUSH(parts, jk_best_curve(&result->curves[c]));
    allocated = allocated && jk_curve_sum(parts.items, parts.count, &sum);
    *steps = (jk_curve){.stepped = true, .step_s = sum.step_s};
    allocated = allocated && jk_curve_reserve(steps, sum.count);
    /* The first of each is the last of the block before. */
    double time_s[1 + JK_CURVE_BLOCK] = {0};
    double power_w[1 + JK_CURVE_BLOCK] = {0};
    for (size_t first = 0, count; allocated && (count = jk_block_of(first, sum.count));
         first += count) {
        jk_curve_read(&sum, first, count, time_s + 1, power_w + 1);
        for (size_t i = 0; i < count; i++) {
            bool gap = jk_curve_gap_before(&sum, first + i);
            double energy_j = gap ? 0 : jk_points_energy(sum.stepped, time_s + i, power_w + i, 2);
            jk_curve_add_energy(steps, time_s[i + 1], energy_j, gap);
        }
        time_s[0] = time_s[count];
        power_w[0] = power_w[count];
    }
    if (allocated)
        jk_curve_finish(steps);
    jk_curve_free(&sum);
    free((void *)parts.items);
    return allocated;
}

bool jk_truth_uses(const jk_truth *truth, const jk_channel *channel)
{
    for (const char *const *id = truth->own_ids; *id; id++)
        if (strcmp(*id, channel->id) == 0)
            return true;
    return false;
}

static void describe(jk_truth *truth, const jk_result *result, bool own, jk_trace *notes)
{
    size_t used = 0;
    for (size_t c = 0; c < result->channel_count; c++) {
        const jk_channel *channel = jk_trace_channel(result->about, c);
        if (!is_part(result, c))
            continue;
        truth->origin = channel->origin > truth->origin ? channel->origin : truth->origin;
        if (own && used + 1 < JK_LENGTH(truth->own_ids))
            truth->own_ids[used++] = jk_names_keep(&notes->names, channel->id);
    }
    if (!result->sheet.figures->has_total)
        jk_trace_warn(notes,
                      "the reference's %zu channels are taken as rails, and added; "
                      "--reference-channel chooses others",
                      result->channel_count);
}

static jk_status read_curve(jk_truth *truth, const jk_reference *reference, const jk_trace *trace,
                            jk_trace *notes, jk_error **error)
{
    if (!reference->trace && !reference->channels)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the reference needs a file, or a channel of the sensor's own");
    jk_analysis_options options = {sizeof options, .method = JK_METHOD_RAW,
                                   .total = reference->channels};
    jk_result *result = NULL;
    JK_TRY(jk_analyze(reference->trace ? reference->trace : trace, &options, &result, error));
    describe(truth, result, !reference->trace, notes);
    bool allocated = add_parts(result, &truth->curve);
    jk_result_free(result);
    if (reference->trace)
        jk_trace_copy_warnings(notes, reference->trace);
    return allocated ? JK_OK : jk_fail_memory(error);
}

static void shift(jk_truth *truth, double seconds, const char *aligned_by)
{
    for (size_t i = 0; i < truth->curve.count; i++)
        truth->curve.time_s[i] += seconds;
    truth->offset_s += seconds;
    truth->aligned_by = aligned_by;
}

static void follow_calendars(jk_truth *truth, const jk_trace *reference, const jk_trace *trace)
{
    int64_t time_ns = 0;
    if (jk_axis_from_calendar(trace, &reference->calendar, reference->zero_ns, &time_ns))
        shift(truth, jk_axis_seconds(trace, time_ns), "clock");
}

static bool overlaps(const jk_curve *a, const jk_curve *b)
{
    return a->count && b->count && jk_curve_time(a, 0) < jk_curve_time(b, b->count - 1) &&
           jk_curve_time(b, 0) < jk_curve_time(a, a->count - 1);
}

static jk_status correlate(jk_truth *truth, const jk_curve *sensed, bool asked, double resolution_s,
                           jk_trace *notes, jk_error **error)
{
    jk_match match;
    if (!jk_correlate(sensed, &truth->curve, &match))
        return jk_fail_memory(error);
    if (asked && !(match.correlation >= 0.5))
        return jk_fail(error, JK_ERROR_INPUT, "Give the offset itself, as in --offset 1.5s.",
                       "the reference and the sensor have no pattern in common to line up");
    bool clearly_wrong = match.correlation > 0.8 &&
                         1 - match.correlation < (1 - match.unshifted) / 2 &&
                         fabs(match.shift_s) > resolution_s;
    if (asked || clearly_wrong)
        shift(truth, match.shift_s, "correlation");
    if (clearly_wrong && !asked)
        jk_trace_warn(notes,
                      "the reference's clock does not match, so %+.3f s was added to it by "
                      "cross-correlation; --offset 0 keeps it as it is",
                      match.shift_s);
    return JK_OK;
}

jk_status jk_truth_make(jk_truth *truth, const jk_reference *reference, const jk_trace *trace,
                        const jk_curve *sensed, double resolution_s, jk_trace *notes,
                        jk_error **error)
{
    jk_reference own;
    *truth = (jk_truth){.aligned_by = "axis"};
    JK_TRY(jk_sized_copy(&own, sizeof own, reference, error));
    JK_TRY(read_curve(truth, &own, trace, notes, error));
    if (own.trace)
        follow_calendars(truth, own.trace, trace);
    bool asked = jk_text_equal(own.offset, "auto");
    double offset_s = 0;
    if (own.offset && !asked) {
        JK_TRY(jk_quantity_parse(own.offset, JK_QUANTITY_TIME, &offset_s, error));
        shift(truth, offset_s, "offset");
    }
    if (asked || (!own.offset && own.trace && overlaps(sensed, &truth->curve)))
        JK_TRY(correlate(truth, sensed, asked, resolution_s, notes, error));
    if (overlaps(sensed, &truth->curve))
        return JK_OK;
    const jk_curve *curve = &truth->curve;
    return jk_fail(
        error, JK_ERROR_INPUT, "If their clocks differ, give --offset TIME, or --offset auto.",
        "the reference (%.3f s to %.3f s) does not overlap the sensor (%.3f s to %.3f s)",
        jk_curve_time(curve, 0), jk_curve_time(curve, curve->count ? curve->count - 1 : 0),
        jk_curve_time(sensed, 0), jk_curve_time(sensed, sensed->count ? sensed->count - 1 : 0));
}
