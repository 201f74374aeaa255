/* A chip counts only a few events at once, so a workload is run once for each set of them. This
 * puts those passes side by side. */
#include "base/error.h"
#include "base/text.h"
#include "model/training/training.h"

/* Under a governor, two passes' mean clocks differ a little. */
#define CLOCK_MARGIN 0.05

/* Passes whose lengths or power differ by more did not do the same at the same time. */
#define LIKENESS_MARGIN 0.15

static double apart(double a, double b)
{
    return isnan(a) || isnan(b) ? 0 : fabs(a - b) / fmax(fmax(a, b), 1e-12);
}

/* The pass that has this column for the same workload, at the nearest clocks. Repeats pair off. */
static jk_pass *find_partner(jk_training *training, const jk_pass *pass, size_t column)
{
    const jk_stretch *own = &pass->whole;
    jk_pass *best = NULL;
    double least = CLOCK_MARGIN;
    for (size_t i = 0; i < training->passes.count; i++) {
        jk_pass *other = &training->passes.items[i];
        double cost = fmax(apart(own->states[0], other->whole.states[0]),
                           apart(own->states[1], other->whole.states[1])) +
                      (other->joined || other < pass ? 1e-3 : 0);
        if (other->whole.name == own->name && other->whole.origin == own->origin &&
            !isnan(jk_stretch_value(&other->whole, column)) && cost < least) {
            best = other;
            least = cost;
        }
    }
    return best;
}

/* The other pass's mean over the same part of its run; of its power, for no column. `*from` is
 * where the search for the window before stopped. */
static double value_in_window(const jk_pass *other, double stretch, const jk_stretch *row,
                              size_t column, size_t *from)
{
    double start_s = row->time_s * stretch, end_s = start_s + row->duration_s * stretch;
    double sum = 0, seen_s = 0;
    for (size_t i = *from; i < other->windows.count && other->windows.items[i].time_s < end_s;
         i++) {
        const jk_stretch *window = &other->windows.items[i];
        double overlap_s =
            fmin(end_s, window->time_s + window->duration_s) - fmax(start_s, window->time_s);
        *from = i;
        if (overlap_s < 1e-6)
            continue;
        sum += overlap_s *
               (column == JK_NO_INDEX ? window->power_w : jk_stretch_value(window, column));
        seen_s += overlap_s;
    }
    return seen_s > 0 ? sum / seen_s : NAN;
}

static const jk_stretch *namesake(const jk_pass *other, const jk_stretch *region)
{
    for (size_t i = 0; i < other->regions.count; i++)
        if (other->regions.items[i].name == region->name)
            return &other->regions.items[i];
    return NULL;
}

static void check_likeness(jk_training *training, const jk_pass *pass, const jk_pass *other)
{
    double stretch = other->whole.duration_s / pass->whole.duration_s;
    double power = apart(pass->whole.power_w, other->whole.power_w), sum = 0;
    size_t from = 0;
    for (size_t i = 0; training->kind == JK_ROWS_WINDOWS && i < pass->windows.count; i++) {
        const jk_stretch *window = &pass->windows.items[i];
        sum += apart(window->power_w, value_in_window(other, stretch, window, JK_NO_INDEX, &from));
    }
    power = fmax(power, sum / fmax(1, (double)pass->windows.count));
    if (apart(stretch, 1) > LIKENESS_MARGIN || power > LIKENESS_MARGIN)
        jk_trace_warn(training->notes,
                      "%s and %s were joined as passes of one workload, but differ by %.0f%% in "
                      "length and %.0f%% in power, so their counters may not belong together",
                      pass->file, other->file, 100 * apart(stretch, 1), 100 * power);
}

/* A pass that took longer counted the same events more slowly. */
static void borrow(jk_training *training, const jk_pass *pass, const jk_pass *other, size_t column,
                   size_t first_row)
{
    size_t from = 0;
    for (size_t i = first_row; i < training->rows.count; i++) {
        jk_stretch *row = &training->rows.items[i];
        double stretch = other->whole.duration_s / pass->whole.duration_s;
        double value = jk_stretch_value(&other->whole, column);
        if (training->kind == JK_ROWS_WINDOWS) {
            value = value_in_window(other, stretch, row, column, &from);
        } else if (training->kind == JK_ROWS_REGIONS) {
            const jk_stretch *same = namesake(other, row);
            value = same ? jk_stretch_value(same, column) : NAN;
            stretch = same ? same->duration_s / same->count / (row->duration_s / row->count) : NAN;
        }
        row->values[column] = value * (training->columns.items[column].counts ? stretch : 1);
    }
}

static void add_rows(jk_training *training, jk_pass *pass, jk_pass **partners)
{
    jk_stretches own = training->kind == JK_ROWS_WINDOWS   ? pass->windows
                       : training->kind == JK_ROWS_REGIONS ? pass->regions
                                                           : (jk_stretches){&pass->whole, 1, 1};
    size_t first_row = training->rows.count, unseen = 0;
    for (size_t i = 0; i < own.count; i++) {
        jk_stretch row = own.items[i];
        unseen += isnan(row.power_w) ? 1 : 0;
        if (isnan(row.power_w) || !jk_stretch_widen(training, &row, &training->row_pool))
            continue;
        jk_kernels_join(training, pass, &row);
        JK_TRACE_PUSH(training->notes, training->rows, row);
    }
    if (unseen)
        jk_trace_warn(training->notes, "%s: %zu row(s) were left out, whose power the sensor %s",
                      pass->file, unseen,
                      training->kind == JK_ROWS_REGIONS ? "could not resolve" : "did not see");
    for (size_t i = 0; i < training->columns.count; i++)
        partners[i] =
            isnan(jk_stretch_value(&pass->whole, i)) ? find_partner(training, pass, i) : NULL;
    for (size_t i = 0; i < training->columns.count; i++) {
        if (!partners[i])
            continue;
        partners[i]->joined = true;
        check_likeness(training, pass, partners[i]);
        borrow(training, pass, partners[i], i, first_row);
    }
}

static bool has_counter(const jk_stretch *row)
{
    for (size_t i = 0; i < row->width; i++)
        if (!isnan(row->values[i]))
            return true;
    return false;
}

static void screen_rows(jk_training *training)
{
    size_t kept = 0;
    for (size_t i = 0; i < training->rows.count; i++)
        if (has_counter(&training->rows.items[i]))
            training->rows.items[kept++] = training->rows.items[i];
    if (kept < training->rows.count)
        jk_trace_warn(training->notes, "%zu row(s) have no counter, and were left out",
                      training->rows.count - kept);
    training->rows.count = kept;
}

static void warn_of_holes(jk_training *training)
{
    char list[768] = "";
    for (size_t column = 0; column < training->columns.count; column++) {
        bool empty = false;
        for (size_t i = 0; i < training->rows.count; i++)
            empty |= isnan(training->rows.items[i].values[column]);
        if (empty)
            jk_text_append(list, sizeof list, ", ", training->columns.items[column].name);
    }
    if (*list)
        jk_trace_warn(training->notes,
                      "some rows lack %s; passes are joined where the workload's name and the "
                      "clock are the same, and NAME=FILE names a workload",
                      list);
}

static void warn_of_mixed_power(jk_training *training)
{
    const jk_stretch *rows = training->rows.items;
    for (size_t i = 1; i < training->rows.count; i++)
        if (rows[i].power != rows[0].power)
            jk_trace_warn(
                training->notes,
                "the power is that of %s in some rows and of %s in others; --power picks a channel",
                rows[0].power, rows[i].power);
}

static jk_status join_passes(jk_training *training, jk_error **error)
{
    bool profiled = training->kernels.count > 0;
    jk_pass **partners = NULL;
    if (profiled && training->kind == JK_ROWS_WINDOWS)
        return jk_fail(error, JK_ERROR_ARGUMENT, "Use --rows regions or --rows runs.",
                       "a profiler's counts have no times, so they cannot be cut into windows");
    if (training->kind == JK_ROWS_AUTO && profiled)
        training->kind = jk_kernels_match_regions(training) ? JK_ROWS_REGIONS : JK_ROWS_RUNS;
    if (training->kind == JK_ROWS_AUTO)
        training->kind = JK_ROWS_WINDOWS;
    if (!JK_TAKE(&training->row_pool, partners, training->columns.count))
        return jk_fail_memory(error);
    for (size_t i = 0; i < training->passes.count; i++)
        training->passes.items[i].joined = false;
    for (size_t i = 0; i < training->passes.count; i++) {
        jk_pass *pass = &training->passes.items[i];
        if (!profiled && !has_counter(&pass->whole))
            jk_trace_warn(training->notes, "%s: it has no counters, and was left out", pass->file);
        else if (!pass->joined)
            add_rows(training, pass, partners);
    }
    screen_rows(training);
    warn_of_mixed_power(training);
    jk_kernels_warn_of_unused(training);
    return JK_OK;
}

static jk_status fail_without_rows(const jk_training *training, jk_error **error)
{
    if (training->columns.count == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Record with `run --counters A,B`, or add a CSV from ncu or nvprof.",
                       "there are no counters to make a table of");
    if (training->kernels.count)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Record with `run --kernels` for long enough to resolve them, or give each "
                       "recording and its profile one workload's name, as NAME=FILE.",
                       "no profiled kernel could be joined with its power");
    return jk_fail(error, JK_ERROR_INPUT, NULL, "no %s has both counters and power",
                   training->kind == JK_ROWS_REGIONS ? "region" : "stretch of a run");
}

jk_status jk_training_join(jk_training *training, jk_error **error)
{
    if (training->joined)
        return JK_OK;
    JK_TRY(jk_training_check(training, error));
    jk_pool_free(&training->row_pool);
    training->rows.count = 0;
    training->kind = training->options.rows;
    if (training->passes.count)
        JK_TRY(join_passes(training, error));
    else
        jk_kernels_alone(training);
    JK_TRY(jk_trace_check(training->notes, error));
    if (training->rows.count == 0)
        return fail_without_rows(training, error);
    warn_of_holes(training);
    training->joined = true;
    return JK_OK;
}
