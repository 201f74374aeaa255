/* One analysis in progress, and its steps in the order in which analyze.c takes them. */
#pragma once

#include "energy/fit/fit.h"
#include "energy/response.h"
#include "energy/result.h"

/* A power or energy channel that is being analysed. Its index is the same in every summary. */
typedef struct jk_source {
    const jk_track *track;
    jk_channel wanted;   /* as the options change it, while the sources are being chosen */
    jk_channel *channel; /* the result's copy */
    jk_curves *curves;
    jk_response response;

    jk_method method;
    jk_misalignment misalignment;
    bool distrusted; /* another view of its device is more likely right */
    bool duplicate;  /* it repeats another counter */
    size_t part;     /* views of one part of the total have the same number; or JK_NO_INDEX */
} jk_source;

/* A run, as far as it is analysed. */
typedef struct jk_window {
    jk_interval time;
    jk_interval whole;   /* before `from` and `to` narrowed it */
    jk_interval clip;    /* regions are cut to this, which for a log has no ends */
    const jk_span *span; /* NULL for a log */
    bool in_mean;
    uint32_t member; /* if it is one member's run, counted from 1 */
} jk_window;

static inline bool jk_window_is_uncut(const jk_window *window)
{
    return window->time.start_s == window->whole.start_s &&
           window->time.end_s == window->whole.end_s;
}

/* Whether what a member did belongs to the window. */
static inline bool jk_window_has(const jk_window *window, uint32_t member)
{
    return !window->member || !member || window->member == member;
}

typedef struct jk_analysis {
    const jk_trace *trace;
    jk_analysis_options options;
    jk_result *result;
    jk_trace *notes; /* the result's: for warnings, and to remember that memory ran out */
    JK_ARRAY(jk_source) sources;
    size_t part_count;
    JK_ARRAY(jk_window) windows;
    jk_interval baseline; /* empty if there is none */
    jk_markers markers;   /* made when the first fit needs them */
    bool has_markers;
    uintptr_t markers_gpu; /* whose kernels are among them */
    bool has_kernels;
} jk_analysis;

/* sources.c: which channels, with what response, by what method. */
JK_MUST_CHECK jk_status jk_choose_sources(jk_analysis *analysis, jk_error **error);
/* As jk_pick does. */
JK_MUST_CHECK jk_status jk_find_source(const jk_analysis *analysis, const char *name, size_t *index,
                                       jk_error **error);

/* The channel that contains one, or NULL. Once the sources are chosen, that is known to lead to
 * NULL from any of them. */
const jk_channel *jk_parent_of(const jk_trace *trace, const jk_channel *channel);

/* windows.c: which stretches of time. */
JK_MUST_CHECK jk_status jk_choose_windows(jk_analysis *analysis, jk_error **error);

/* gpus.c: the result's `channel_gpus`. False without memory. */
bool jk_match_gpus(jk_analysis *analysis);

/* sheet.c: the result's sheets, with all but the energies. */
JK_MUST_CHECK jk_status jk_lay_out_sheets(jk_analysis *analysis, jk_error **error);

/* measure.c: a source's curves, and its energy in every sheet. False without memory. */
bool jk_measure_source(jk_analysis *analysis, size_t index);

/* correct.c: the curves for that, and the questions' answers. False without memory. */
bool jk_correct_source(jk_analysis *analysis, jk_source *source, jk_question *questions,
                       size_t count);

/* prediction.c: after that, for a model's channel. False without memory. */
bool jk_weigh_prediction(jk_analysis *analysis, jk_source *source, jk_question *questions,
                         size_t count);

/* views.c: frozen, repeated and disagreeing counters. */
void jk_check_views(jk_analysis *analysis);

/* parts.c: what the total is made of. */
JK_MUST_CHECK jk_status jk_choose_parts(jk_analysis *analysis, jk_error **error);

/* total.c. False without memory. */
bool jk_add_totals(jk_analysis *analysis);

/* repeats.c: the spread between runs. False without memory. */
bool jk_add_spread(jk_analysis *analysis);

/* advice.c. */
void jk_add_advice(jk_analysis *analysis);

/* conditions.c: temperatures and clocks; throttling, other work and late ticks. */
void jk_add_conditions(jk_analysis *analysis);
