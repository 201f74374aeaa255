/* Any channel's raw curve, by the cheapest way that its samples allow. */
#include <stdlib.h>

#include "base/vector.h"
#include "energy/curves/curve_sum.h"
#include "energy/curves/raw.h"
#include "energy/predictor.h"
#include "trace/axis.h"

/* A track's readings, or two tracks' multiplied. By index, since the trace may gain channels. */
typedef struct sample_view {
    jk_curve_view view;
    jk_trace *trace;
    size_t tracks[2];
} sample_view;

/* A beat needs no division for each row, which would take a third of a scope's analysis. */
JK_VECTORISED static void read_beats(const jk_trace *trace, const jk_series *series, size_t first,
                                     int count, double *time_s)
{
    const jk_stored_beat *last = &series->beats.items[series->beats.count - 1];
    const jk_stored_beat *own = jk_series_beat(series, first);
    for (int from = 0, end = 0; from < count; from = end, own++) {
        end = own < last && own[1].first_row < first + (size_t)count
                  ? (int)(own[1].first_row - first)
                  : count;
        double start_s = jk_axis_seconds(trace, own->beat.start_ns);
        double step_s = own->beat.step_ns / 1e9;
        double steps = (double)first - (double)own->first_row;
        for (int i = from; i < end; i++)
            time_s[i] = start_s + (steps + i) * step_s;
    }
}

JK_VECTORISED static void read_times(const jk_trace *trace, const jk_series *series, size_t first,
                                     int count, double *time_s)
{
    if (series->even_rows) {
        read_beats(trace, series, first, count, time_s);
        return;
    }
    int64_t times_ns[JK_CURVE_BLOCK];
    int64_t zero_ns = trace->zero_ns;
    jk_series_read(series, first, (size_t)count, times_ns);
    for (int i = 0; i < count; i++)
        time_s[i] = jk_double_of(times_ns[i] - zero_ns) / 1e9;
}

JK_VECTORISED static void read_samples(const jk_curve_view *view, size_t first, size_t count,
                                       double *time_s, double *power_w)
{
    const sample_view *own = (const sample_view *)view;
    const jk_track *track = &own->trace->tracks.items[own->tracks[0]];
    if (time_s)
        read_times(own->trace, &own->trace->series.items[track->series], first, (int)count, time_s);
    const jk_track *other =
        own->tracks[1] == JK_NO_INDEX ? NULL : &own->trace->tracks.items[own->tracks[1]];
    if (power_w)
        jk_track_read(track, first, count, power_w);
    if (power_w && other) {
        double factors[JK_CURVE_BLOCK];
        jk_track_read(other, first, count, factors);
        for (size_t i = 0; i < count; i++)
            power_w[i] *= factors[i];
    }
}

static void free_view(jk_curve_view *view)
{
    jk_trace_free(((sample_view *)view)->trace);
    free(view);
}

static bool add_recorded_gaps(jk_curve *curve, const jk_trace *trace, size_t series,
                              jk_faults *faults)
{
    jk_breaks breaks;
    bool allocated = jk_breaks_find(&breaks, trace, series);
    for (size_t i = 0; allocated && i < breaks.count; i++) {
        jk_faults_note_gap(faults, breaks.items[i].cause);
        allocated = jk_curve_add_gap(curve, breaks.items[i].row);
    }
    free(breaks.items);
    return allocated;
}

/* A long run of instant readings with no fault but its recorded gaps is its own curve, and need not
 * be copied. Any other leaves the curve empty. */
static bool view_samples(const jk_trace *trace, const jk_track *track, jk_curve *curve,
                         jk_faults *faults)
{
    bool product = track->formula.kind == JK_FORMULA_PRODUCT;
    const jk_track *read = product ? jk_trace_find(trace, track->formula.inputs[0]) : track;
    const jk_track *factor = product ? jk_trace_find(trace, track->formula.inputs[1]) : track;
    if (!read || !factor || read->series != factor->series ||
        jk_track_count(read) < JK_LONG_CURVE || read->channel.kind != JK_KIND_INSTANT)
        return true;
    sample_view *view = malloc(sizeof *view);
    if (!view)
        return false;
    const jk_series *series = &trace->series.items[read->series];
    *view = (sample_view){{read_samples, free_view},
                          jk_trace_hold(trace),
                          {(size_t)(read - trace->tracks.items),
                           product ? (size_t)(factor - trace->tracks.items) : JK_NO_INDEX}};
    *curve = (jk_curve){
        .count = jk_track_count(read), .step_s = jk_series_step_s(series), .view = &view->view};
    jk_faults with_own = *faults;
    bool whole = false;
    bool allocated = add_recorded_gaps(curve, trace, read->series, &with_own) &&
                     jk_curve_sum_blocks(curve, jk_longest_step_s(series, curve->step_s), &whole);
    if (whole)
        *faults = with_own;
    else
        jk_curve_free(curve);
    return allocated;
}

static bool predict(const jk_trace *trace, const jk_track *track, jk_curve *curve)
{
    jk_forecast forecast;
    bool allocated = jk_forecast_power(&(jk_forecast_request){trace, .track = track}, &forecast);
    *curve = forecast.power;
    jk_curve_free(&forecast.beyond);
    return allocated;
}

typedef struct request {
    const jk_trace *trace;
    double update_s;
    jk_faults *faults;
    size_t terms_left; /* a file's sums may form a circle, or repeat each other without end */
} request;

static bool curve_of(request *asked, const jk_track *track, jk_curve *curve);

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_terms(request *asked, const jk_formula *formula, jk_curve *curve)
{
    jk_curve terms[JK_MOST_INPUTS] = {0};
    size_t count = 0;
    bool allocated = true;
    for (; allocated && count < JK_MOST_INPUTS && formula->inputs[count]; count++) {
        const jk_track *term = jk_trace_find(asked->trace, formula->inputs[count]);
        if (term && jk_channel_is_energy(&term->channel) && asked->terms_left > 0) {
            asked->terms_left--;
            allocated = curve_of(asked, term, &terms[count]);
        }
    }
    allocated = allocated && jk_curve_sum_taking(terms, count, curve);
    for (size_t i = 0; i < count; i++)
        jk_curve_free(&terms[i]);
    return allocated;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool curve_of(request *asked, const jk_track *track, jk_curve *curve)
{
    *curve = (jk_curve){0};
    if (track->formula.kind == JK_FORMULA_SUM)
        return add_terms(asked, &track->formula, curve);
    if (track->formula.kind == JK_FORMULA_MODEL)
        return predict(asked->trace, track, curve);
    if (!view_samples(asked->trace, track, curve, asked->faults))
        return false;
    if (curve->count)
        return true;
    jk_samples samples;
    bool allocated = jk_samples_open(&samples, asked->trace, track) &&
                     jk_raw_curve(&samples, asked->update_s, curve, asked->faults);
    jk_samples_close(&samples);
    return allocated;
}

bool jk_track_curve(const jk_trace *trace, const jk_track *track, double update_s, jk_curve *curve,
                    jk_faults *faults)
{
    *faults = (jk_faults){0};
    request asked = {trace, update_s, faults, .terms_left = 256};
    return curve_of(&asked, track, curve);
}
