#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "energy/analysis.h"
#include "trace/axis.h"

static jk_status read_limit(const jk_trace *trace, const char *text, double *time_s,
                            jk_error **error)
{
    if (!text)
        return JK_OK;
    jk_moment moment;
    int64_t time_ns = 0;
    if (jk_moment_parse(text, &moment)) {
        if (!jk_axis_from_moment(trace, &moment, &time_ns))
            return jk_fail(error, JK_ERROR_INPUT, "Give it in seconds, as in 1.5s.",
                           "'%s' is a time of day, and the trace has none", text);
    } else {
        JK_TRY(jk_quantity_parse(text, JK_QUANTITY_TIME, time_s, error));
        time_ns = jk_axis_from_seconds(trace, *time_s);
    }
    *time_s = jk_axis_seconds(trace, time_ns);
    return JK_OK;
}

static jk_interval interval_of(const jk_trace *trace, int64_t start_ns, int64_t end_ns)
{
    return (jk_interval){jk_axis_seconds(trace, start_ns), jk_axis_seconds(trace, end_ns)};
}

static void add_window(jk_analysis *analysis, jk_interval whole, const jk_span *span,
                       jk_interval limits)
{
    jk_window window = {.whole = whole, .span = span, .in_mean = true};
    window.time.start_s = fmax(whole.start_s, limits.start_s);
    window.time.end_s = fmin(whole.end_s, limits.end_s);
    window.clip = span ? window.time : limits;
    if (window.time.start_s <= window.time.end_s)
        JK_TRACE_PUSH(analysis->notes, analysis->windows, window);
}

static bool is_whole_run(const jk_window *window)
{
    return !window->span || (window->span->finished && window->span->exit_status <= 0);
}

/* A run that failed or was cut short would pull the mean of the others down. */
static void leave_out_failures(jk_analysis *analysis)
{
    size_t whole = 0;
    for (size_t i = 0; i < analysis->windows.count; i++)
        whole += is_whole_run(&analysis->windows.items[i]);
    for (size_t i = 0; whole && i < analysis->windows.count; i++) {
        analysis->windows.items[i].in_mean = is_whole_run(&analysis->windows.items[i]);
        if (!analysis->windows.items[i].in_mean)
            jk_trace_warn(analysis->notes,
                          "run %zu failed or was cut short, and is not in the mean", i + 1);
    }
}

/* Returns the number of runs in the trace, analysed or not. */
static size_t add_spans(jk_analysis *analysis, jk_interval limits)
{
    const jk_trace *trace = analysis->trace;
    size_t runs = 0;
    for (size_t i = 0; i < trace->spans.count; i++) {
        const jk_span *span = &trace->spans.items[i];
        jk_interval time = interval_of(trace, span->start_ns, span->end_ns);
        if (analysis->options.command && span->command &&
            span->command != analysis->options.command)
            continue;
        bool only_warm_up = span->kind == JK_SPAN_WARMUP && !runs && i + 1 == trace->spans.count;
        if (only_warm_up)
            jk_trace_warn(analysis->notes, "the measurement ended during a warm-up, so that "
                                           "warm-up is what is shown");
        if (span->kind == JK_SPAN_RUN || only_warm_up) {
            add_window(analysis, time, span, limits);
            runs++;
        } else if (span->kind == JK_SPAN_BASELINE && i + 1 < trace->spans.count) {
            analysis->baseline = time;
            analysis->result->baseline_s = time.end_s - time.start_s;
        }
    }
    return runs;
}

jk_status jk_choose_windows(jk_analysis *analysis, jk_error **error)
{
    const jk_trace *trace = analysis->trace;
    jk_interval limits = {-INFINITY, INFINITY};
    JK_TRY(read_limit(trace, analysis->options.from, &limits.start_s, error));
    JK_TRY(read_limit(trace, analysis->options.to, &limits.end_s, error));
    if (limits.end_s <= limits.start_s)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the end, %s, is not after the start, %s",
                       analysis->options.to, analysis->options.from);
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    jk_trace_extent(trace, &first_ns, &last_ns);
    jk_interval extent = interval_of(trace, first_ns, last_ns);
    if (add_spans(analysis, limits) == 0)
        add_window(analysis, extent, NULL, limits);
    JK_TRY(jk_trace_check(analysis->notes, error));
    if (analysis->windows.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "nothing was measured in that time; the samples run from %.3f s to %.3f s",
                       extent.start_s, extent.end_s);
    if (first_ns == last_ns)
        jk_trace_warn(analysis->notes, "the readings span no time, so they give no energy");
    leave_out_failures(analysis);
    return JK_OK;
}
