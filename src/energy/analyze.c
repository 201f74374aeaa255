#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "energy/analysis.h"
#include "energy/footprint.h"
#include "energy/job/members.h"
#include "energy/plan.h"

static jk_status begin(jk_analysis *analysis, const jk_analysis_options *options, jk_error **error)
{
    JK_TRY(jk_sized_copy(&analysis->options, sizeof analysis->options, options, error));
    analysis->result = calloc(1, sizeof *analysis->result);
    if (!analysis->result)
        return jk_fail_memory(error);
    analysis->notes = analysis->result->about = jk_trace_new();
    /* Summaries point at the channels, so those must never move. */
    if (!analysis->notes || !JK_RESERVE(analysis->notes->tracks, analysis->trace->tracks.count))
        return jk_fail_memory(error);
    jk_trace_copy_notes(analysis->notes, analysis->trace);
    JK_TRY(jk_take_tariff(analysis->result, &analysis->options, error));
    return jk_choose_sources(analysis, error);
}

static jk_status analyze(jk_analysis *analysis, jk_error **error)
{
    JK_TRY(jk_choose_windows(analysis, error));
    if (!jk_match_gpus(analysis))
        return jk_fail_memory(error);
    JK_TRY(jk_lay_out_sheets(analysis, error));
    for (size_t i = 0; i < analysis->sources.count; i++)
        if (!jk_measure_source(analysis, i))
            return jk_fail_memory(error);
    jk_check_views(analysis);
    JK_TRY(jk_choose_parts(analysis, error));
    if (!jk_add_totals(analysis) || !jk_add_spread(analysis))
        return jk_fail_memory(error);
    jk_add_advice(analysis);
    jk_add_conditions(analysis);
    jk_finish_ranks(analysis);
    if (analysis->trace->incomplete)
        jk_mark_incomplete(analysis->result);
    if (!jk_add_footprints(analysis->result))
        return jk_fail_memory(error);
    return jk_trace_check(analysis->notes, error);
}

static void end(jk_analysis *analysis)
{
    jk_result_free(analysis->result);
    free(analysis->sources.items);
    free(analysis->windows.items);
    free(analysis->markers.all.items);
}

jk_status jk_analyze(const jk_trace *trace, const jk_analysis_options *options, jk_result **result,
                     jk_error **error)
{
    if (!trace || !result)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_analyze was given NULL");
    jk_analysis analysis = {.trace = trace};
    jk_status status = begin(&analysis, options, error);
    if (status == JK_OK)
        status = analyze(&analysis, error);
    *result = NULL;
    if (status == JK_OK) {
        *result = analysis.result;
        analysis.result = NULL;
    }
    end(&analysis);
    return status;
}

jk_status jk_analysis_plan(const jk_trace *trace, const jk_analysis_options *options,
                           jk_settling *settling, jk_error **error)
{
    jk_analysis analysis = {.trace = trace};
    jk_status status = begin(&analysis, options, error);
    if (status == JK_OK)
        status = jk_choose_parts(&analysis, error);
    *settling = (jk_settling){0};
    for (size_t i = 0; i < analysis.sources.count; i++) {
        jk_response response = analysis.sources.items[i].response;
        settling->lead_in_s = fmax(settling->lead_in_s, jk_response_lead_in_s(response));
        settling->tail_s = fmax(settling->tail_s, jk_response_tail_s(response));
        settling->update_s = fmax(settling->update_s, response.update_s);
    }
    end(&analysis);
    return status;
}
