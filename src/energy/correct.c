/* A channel's raw curve and its corrected one, by whichever method. */
#include <stdlib.h>

#include "base/units.h"
#include "energy/analysis.h"
#include "energy/curves/derivative.h"
#include "energy/curves/raw.h"
#include "energy/fit/fit.h"
#include "energy/fit/readings.h"

static void warn_about_faults(jk_analysis *analysis, const jk_source *source, jk_faults faults)
{
    const jk_curve *raw = &source->curves->raw;
    const char *id = source->channel->id;
    if (faults.bad_reads)
        jk_trace_warn(analysis->notes, "%s: %zu failed reading(s) were skipped", id,
                      faults.bad_reads);
    if (faults.gaps)
        jk_trace_warn(analysis->notes, "%s: %zu gap(s), %s in all, were left out: %s", id,
                      faults.gaps, jk_show(jk_curve_gaps_s(raw), JK_QUANTITY_TIME).text,
                      faults.cause);
}

static jk_method method_for(jk_method wanted, jk_response response, const jk_curve *polls)
{
    bool lags = response.kind != JK_RESPONSE_NONE;
    if (wanted == JK_METHOD_AUTO)
        return lags || (polls->stepped && response.update_s > 0) ? JK_METHOD_FIT : JK_METHOD_RAW;
    /* A counter that does not lag still blurs the edges within each of its steps. */
    return lags || (wanted == JK_METHOD_FIT && polls->stepped) ? wanted : JK_METHOD_RAW;
}

/* A counter in a log says nothing of itself, but shows whether it moves in steps. */
static void learn_update(jk_analysis *analysis, jk_source *source, const jk_curve *polls)
{
    if (source->channel->response || source->channel->kind != JK_KIND_CUMULATIVE)
        return;
    source->response.update_s = jk_polls_update_s(polls);
    if (source->response.update_s > 0)
        source->channel->response =
            jk_names_keep(&analysis->notes->names, jk_response_format(source->response).text);
}

static bool fit(jk_analysis *analysis, jk_source *source, const jk_curve *polls,
                jk_question *questions, size_t count)
{
    enum {
        LEAST_REPEATS = 3
    };
    /* Those of a track that serves only some members are its own. */
    bool own = source->track->members.count > 0;
    uintptr_t gpu = analysis->result->channel_gpus[source - analysis->sources.items];
    if (own || !analysis->has_markers || analysis->markers_gpu != gpu) {
        free(analysis->markers.all.items);
        if (!jk_markers_make(&analysis->markers, analysis->trace, source->track, gpu,
                             LEAST_REPEATS))
            return false;
    }
    analysis->has_markers = !own;
    analysis->markers_gpu = gpu;
    jk_fit_request request = {
        polls, &analysis->markers, source->channel, source->response, questions, count};
    jk_misalignment found;
    if (!jk_fit(&request, &source->curves->corrected, &found))
        return false;
    /* A CPU works while the call does. */
    if (source->channel->role != JK_ROLE_CPU && source->channel->role != JK_ROLE_DRAM)
        source->misalignment = found;
    /* With next to no readings there is nothing to fit, and the result says that it is raw. */
    if (source->curves->corrected.count == 0)
        source->method = JK_METHOD_RAW;
    for (size_t i = 0; source->method == JK_METHOD_RAW && i < count; i++)
        questions[i].doubt = (jk_doubt){0};
    return true;
}

static bool is_much_asked(const jk_curve *curve, const jk_question *questions, size_t count)
{
    size_t intervals = 0;
    for (size_t i = 0; i < count; i++)
        intervals += questions[i].interval_count;
    return jk_curve_is_worth_storing(curve, intervals);
}

static bool correct(jk_analysis *analysis, jk_source *source, jk_curve *polls,
                    jk_question *questions, size_t count)
{
    jk_curves *curves = source->curves;
    jk_faults faults;
    if (!jk_track_curve(analysis->trace, source->track, 0, polls, &faults))
        return false;
    learn_update(analysis, source, polls);
    source->method = method_for(analysis->options.method, source->response, polls);
    if ((source->method != JK_METHOD_RAW || is_much_asked(polls, questions, count)) &&
        !jk_curve_store(polls))
        return false;
    if (source->method == JK_METHOD_FIT && !fit(analysis, source, polls, questions, count))
        return false;
    if (source->channel->kind != JK_KIND_CUMULATIVE || source->response.update_s == 0) {
        curves->raw = *polls;
        *polls = (jk_curve){0};
    } else if (!jk_track_curve(analysis->trace, source->track, source->response.update_s,
                               &curves->raw, &faults)) {
        return false;
    }
    warn_about_faults(analysis, source, faults);
    if (source->method == JK_METHOD_DERIVATIVE &&
        !jk_derivative_curve(&curves->raw, source->response, &curves->corrected))
        return false;
    return source->method == JK_METHOD_FIT ||
           jk_doubt_integrals(&curves->raw, jk_best_curve(curves), source->channel,
                              source->response, questions, count);
}

bool jk_correct_source(jk_analysis *analysis, jk_source *source, jk_question *questions,
                       size_t count)
{
    const jk_channel *channel = source->channel;
    jk_curve polls = {0};
    bool allocated = correct(analysis, source, &polls, questions, count);
    jk_curve_free(&polls);
    if (!allocated || (channel->gain == 0 && channel->offset_w == 0))
        return allocated;
    jk_curve scaled;
    allocated = jk_curve_scale(jk_best_curve(source->curves), jk_gain_of(channel),
                               channel->offset_w, &scaled);
    jk_curve_free(&source->curves->corrected);
    source->curves->corrected = scaled;
    return allocated;
}
