#include "formats/stamps.h"

#include <math.h>

#include "base/error.h"
#include "base/statistics.h"
#include "base/units.h"
#include "base/vector.h"
#include "trace/axis.h"

bool jk_stamps_take_moment(jk_stamps *stamps, const char *text, int64_t *time_ns)
{
    jk_moment moment;
    return !stamps->numeric && jk_minute_parse(&stamps->minute, text, &moment) &&
           jk_moment_column_next(&stamps->moments, &moment, time_ns);
}

bool jk_stamps_take_seconds(jk_stamps *stamps, double seconds, int64_t *time_ns)
{
    if (stamps->moments.started || !jk_stamp_fits(seconds))
        return false;
    if (!stamps->numeric && seconds >= JK_FIRST_UNIX_S)
        stamps->unix_ns = jk_stamp_ns(seconds);
    stamps->numeric = true;
    *time_ns = jk_stamp_ns(seconds) - stamps->unix_ns;
    return true;
}

void jk_stamps_finish(const jk_stamps *stamps, jk_trace *trace)
{
    if (stamps->moments.started)
        jk_axis_start(trace, &stamps->moments);
    else if (stamps->unix_ns)
        trace->calendar = (jk_calendar){
            .known = true, .utc = true, .epoch_ns = {stamps->unix_ns, stamps->unix_ns}};
    /* The first row need not have been the earliest. */
    int64_t last_ns = 0;
    if (trace->calendar.known)
        jk_trace_extent(trace, &trace->zero_ns, &last_ns);
}

void jk_stamps_anchor(jk_trace *trace, const char *moment, int64_t time_ns)
{
    jk_stamps stamps = {0};
    int64_t since_ns = 0;
    if (!jk_stamps_take_moment(&stamps, moment, &since_ns))
        return;
    jk_axis_start(trace, &stamps.moments);
    trace->calendar.epoch_ns[0] -= time_ns;
    trace->calendar.epoch_ns[1] -= time_ns;
}

void jk_stamps_assume(jk_trace *trace, size_t series, double period_s, const char *file)
{
    jk_series *rows = &trace->series.items[series];
    for (size_t i = 0; i < rows->times_ns.count; i++)
        rows->times_ns.items[i] = jk_nanoseconds((double)i * period_s);
    jk_trace_warn(trace,
                  "%s has no usable time stamps, so its rows are assumed to be %s apart; "
                  "--assume-period sets that",
                  file, jk_show(period_s, JK_QUANTITY_TIME).text);
}

static void swap_rows(jk_trace *trace, jk_series *rows, size_t a, size_t b)
{
    int64_t time_ns = rows->times_ns.items[a];
    rows->times_ns.items[a] = rows->times_ns.items[b];
    rows->times_ns.items[b] = time_ns;
    for (size_t i = 0; i < rows->tracks.count; i++) {
        double *values = trace->tracks.items[rows->tracks.items[i]].values.items;
        double value = values[a];
        values[a] = values[b];
        values[b] = value;
    }
}

typedef struct steps {
    size_t forward;
    size_t back;
    size_t far_back; /* by more than `far_ns` */
    size_t usual;    /* forward by the median step */
} steps;

static steps count_steps(const jk_series *rows, int64_t step_ns, int64_t far_ns)
{
    steps found = {0};
    for (size_t i = 1; i < rows->times_ns.count; i++) {
        int64_t step = rows->times_ns.items[i] - rows->times_ns.items[i - 1];
        found.forward += step > 0;
        found.back += step < 0;
        found.far_back += step < -far_ns;
        found.usual +=
            step > 0 && step >= step_ns - step_ns / 100 && step <= step_ns + step_ns / 100;
    }
    return found;
}

/* After a large step back the rows go on one usual step later. A row that is only a little early is
 * moved up. False if one has to move far, or time runs out of range. */
static bool put_in_order(jk_trace *trace, jk_series *rows, int64_t step_ns, int64_t far_ns)
{
    enum {
        FARTHEST_MOVE = 100
    };
    int64_t *times = rows->times_ns.items;
    int64_t shift_ns = 0;
    for (size_t i = 1; i < rows->times_ns.count; i++) {
        double time = (double)times[i] + (double)shift_ns;
        if (fmax(time, (double)times[i - 1] + (double)step_ns) >= (double)JK_TIME_LIMIT_NS)
            return false;
        if (time < (double)times[i - 1] - (double)far_ns)
            shift_ns = times[i - 1] - times[i] + step_ns;
        times[i] += shift_ns;
        for (size_t j = i; j > 0 && times[j] < times[j - 1]; j--) {
            if (i - j == FARTHEST_MOVE)
                return false;
            swap_rows(trace, rows, j, j - 1);
        }
    }
    return true;
}

/* Each stretch between pauses is spread from its first stamp to its last. */
static void spread_evenly(jk_series *rows, int64_t far_ns)
{
    int64_t *times = rows->times_ns.items;
    for (size_t first = 0, last = 0; first < rows->times_ns.count; first = ++last) {
        while (last + 1 < rows->times_ns.count && times[last + 1] - times[last] <= far_ns)
            last++;
        double length_ns = (double)(times[last] - times[first]);
        for (size_t i = first + 1; i < last; i++)
            times[i] =
                times[first] + (int64_t)(length_ns * (double)(i - first) / (double)(last - first));
    }
}

JK_VECTORISED static bool always_rises(const jk_series *rows)
{
    size_t others = 0;
    for (size_t i = 1; i < rows->times_ns.count; i++)
        others += rows->times_ns.items[i] <= rows->times_ns.items[i - 1];
    return others == 0;
}

static jk_status mend_order(jk_trace *trace, jk_series *rows, double step_s, const char *file,
                            jk_error **error)
{
    size_t count = rows->times_ns.count;
    int64_t step_ns = jk_nanoseconds(step_s);
    int64_t far_ns = jk_nanoseconds(10 * step_s);
    steps found = count_steps(rows, step_ns, far_ns);
    if (found.back > found.forward) {
        for (size_t i = 0; i < count / 2; i++)
            swap_rows(trace, rows, i, count - 1 - i);
        found = count_steps(rows, step_ns, far_ns);
    }
    if (found.back == 0)
        return JK_OK;
    if (found.back > 2 + count / 10 || !put_in_order(trace, rows, step_ns, far_ns))
        return jk_fail(error, JK_ERROR_INPUT,
                       "Sort the rows by time, or name the right column with --column time=NAME.",
                       "%s: its times go back %zu times, so the rows are not in order", file,
                       found.back);
    if (found.far_back)
        jk_trace_warn(trace,
                      "%s: its clock goes back %zu time(s); the rows after that are taken to "
                      "follow on, and no longer match the clock",
                      file, found.far_back);
    if (found.back > found.far_back)
        jk_trace_warn(trace, "%s: %zu row(s) were out of order, and were sorted by time", file,
                      found.back - found.far_back);
    return JK_OK;
}

jk_status jk_stamps_mend(jk_trace *trace, size_t series, double period_s, bool exact,
                         const char *file, jk_error **error)
{
    jk_series *rows = &trace->series.items[series];
    size_t count = rows->times_ns.count;
    double step_s = jk_median_step_s(rows->times_ns.items, count);
    if (count > 1 && step_s == 0 && period_s == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Give the time between rows with --assume-period.",
                       "%s: every row has the same time stamp", file);
    if (step_s == 0 && period_s > 0)
        jk_stamps_assume(trace, series, period_s, file);
    else if (period_s > 0)
        jk_trace_warn(trace, "%s has time stamps, so the assumed period was not used", file);
    if (step_s == 0 || always_rises(rows))
        return JK_OK;
    JK_TRY(mend_order(trace, rows, step_s, file, error));
    int64_t far_ns = jk_nanoseconds(10 * step_s);
    steps found = count_steps(rows, jk_nanoseconds(step_s), far_ns);
    size_t repeats = count - 1 - found.forward;
    /* Stamps that repeat and otherwise tick evenly are too coarse. Others mark sudden changes. */
    if (!exact && repeats > count / 20 && 5 * found.usual >= 4 * found.forward) {
        spread_evenly(rows, far_ns);
        jk_trace_warn(
            trace, "%s: its time stamps repeat, so the rows were spread evenly between them", file);
    }
    return JK_OK;
}
