#include "base/error.h"
#include "base/statistics.h"
#include "model/fit/train.h"
#include "model/numeric/regression.h"

/* Readings of one voltage setting differ by less than this share. */
#define SAME_VOLTS_WITHIN 0.01
/* Temperature must vary by this much, as a deviation, apart from its rise with frequency. */
#define LEAST_SPREAD_C 1.0
/* Idle power may fall by this share over a sweep, and still pass for level. */
#define MOST_FALL 0.05

typedef JK_ARRAY(jk_row) row_list;

/* Adds the table's rows. The user's columns and decimal mark are the main table's, not this one's.
 */
static jk_status read_sweep(const jk_job *job, jk_samples_request request, jk_use needed,
                            row_list *rows, jk_error **error)
{
    request.read = &(jk_read_options){.encoding = request.read->encoding};
    request.any_power = needed != JK_USE_POWER;
    jk_samples samples;
    jk_status status = jk_samples_read(&samples, &request, job->samples->notes, error);
    if (status == JK_OK &&
        !(jk_samples_have(&samples, JK_USE_FREQUENCY) && jk_samples_have(&samples, needed)))
        status = jk_fail(error, JK_ERROR_INPUT, NULL,
                         "%s: it needs a column of frequency and one of %s, such as "
                         "frequency_mhz and %s",
                         samples.table.name, jk_word(&jk_uses, needed),
                         needed == JK_USE_POWER ? "power_w" : "voltage_v");
    for (size_t i = 0; status == JK_OK && i < samples.rows.count; i++) {
        jk_row row = samples.rows.items[i];
        if (isnan(row.state.mhz) || isnan(needed == JK_USE_POWER ? row.power_w : row.state.volts))
            jk_trace_warn(samples.notes, "%s:%zu: the row has an empty cell and was left out",
                          samples.table.name, row.line);
        else if (!JK_PUSH(*rows, row))
            status = jk_fail_memory(error);
    }
    jk_samples_free(&samples);
    return status;
}

static jk_status take_voltages(jk_job *job, const row_list *rows, jk_pool *pool, jk_error **error)
{
    jk_samples samples = {.rows = {rows->items, rows->count, rows->count}};
    jk_indexes all = {.count = rows->count};
    if (!JK_TAKE(pool, all.items, all.count))
        return jk_fail_memory(error);
    for (size_t i = 0; i < all.count; i++)
        all.items[i] = i;
    return jk_measure_voltages(&job->voltages, &samples, &all, SIZE_MAX, pool)
               ? JK_OK
               : jk_fail_memory(error);
}

jk_status jk_voltages_read(jk_job *job, const char *path, const jk_read_options *read,
                           jk_pool *pool, jk_error **error)
{
    static const char *const bare[] = {"", "frequency voltage", NULL};
    row_list rows = {0};
    jk_status status = read_sweep(job, (jk_samples_request){path, read, .bare = bare},
                                  JK_USE_VOLTAGE, &rows, error);
    if (status == JK_OK && rows.count == 0)
        status =
            jk_fail(error, JK_ERROR_INPUT, NULL, "%s: no row has a frequency and a voltage", path);
    if (status == JK_OK)
        status = take_voltages(job, &rows, pool, error);
    free(rows.items);
    return status;
}

/* Static power is scaled by the model's own voltages, so those overrule the sweep's. */
static void settle_voltages(row_list *rows, const jk_voltage_curve *known, const char *path,
                            jk_trace *notes)
{
    size_t differing = 0;
    for (size_t i = 0; i < rows->count; i++) {
        jk_row *row = &rows->items[i];
        if (!jk_voltages_cover(known, row->state.mhz))
            continue;
        double volts = jk_voltage_at(known, row->state.mhz);
        differing += fabs(row->state.volts - volts) > SAME_VOLTS_WITHIN * volts;
        row->state.volts = volts;
    }
    if (differing)
        jk_trace_warn(notes,
                      "%s: in %zu rows the voltage is not the model's at that frequency; the "
                      "model's was used",
                      path, differing);
}

/* Leaves only those at the lowest voltage, where idle power is a straight line in frequency. */
static double keep_lowest_voltage(row_list *rows)
{
    double lowest = INFINITY;
    for (size_t i = 0; i < rows->count; i++)
        lowest = fmin(lowest, rows->items[i].state.volts);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].state.volts <= lowest * (1 + SAME_VOLTS_WITHIN))
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    return lowest;
}

/* y on the first `columns` of: 1, frequency, temperature above `mean_c`. */
static jk_status regress(const row_list *rows, size_t columns, bool of_temperature, double mean_c,
                         jk_solution *solution, jk_error **error)
{
    double *y = malloc((4 * rows->count + 1) * sizeof *y);
    if (!y)
        return jk_fail_memory(error);
    double *x = y + rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        const jk_row *row = &rows->items[i];
        const double terms[] = {1, row->state.mhz, row->state.celsius - mean_c};
        for (size_t j = 0; j < columns; j++)
            x[i * columns + j] = terms[j];
        y[i] = of_temperature ? row->state.celsius : row->power_w;
    }
    jk_status status =
        jk_regress(&(jk_regression){rows->count, columns, x, .y = y}, solution, error);
    free(y);
    return status;
}

/* A chip that gates its clocks draws the same at every frequency, and noise tilts that line either
 * way. No clock gives power back, so one that falls a little is taken as level. */
static jk_status level_out(const row_list *rows, bool warmed, double mean_c, jk_solution *line,
                           const char *path, jk_trace *notes, jk_error **error)
{
    jk_moments mhz = {0}, watts = {0};
    double along = 0, squares = 0, *b = line->coefficients;
    for (const jk_row *row = rows->items; row < rows->items + rows->count; row++) {
        jk_moments_add(&mhz, row->state.mhz);
        jk_moments_add(&watts, row->power_w);
        along += (row->state.celsius - mean_c) * row->power_w;
        squares += (row->state.celsius - mean_c) * (row->state.celsius - mean_c);
    }
    double fall = -b[1] * (mhz.max - mhz.min) / watts.mean;
    if (fall > MOST_FALL)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Check that the machine was idle throughout, or give the static power "
                       "itself, with --static.",
                       "%s: idle power falls by %.0f%% from %g to %g MHz, where it should rise",
                       path, 100 * fall, mhz.min, mhz.max);
    jk_trace_warn(notes,
                  "%s: idle power does not rise with frequency, so all of it was taken as static",
                  path);
    b[0] = watts.mean;
    b[2] = warmed ? along / squares : 0;
    return JK_OK;
}

/* Idle power = static power + a slope x frequency. The paper takes each sweep's power and
 * temperature at 0 Hz and draws a line through those; one plane through all rows is the same. */
static jk_status find_leakage(jk_leakage *leakage, const row_list *rows, const char *path,
                              jk_trace *notes, jk_error **error)
{
    jk_moments heat = {0};
    for (size_t i = 0; i < rows->count; i++)
        jk_moments_add(&heat, rows->items[i].state.celsius);
    double b[3] = {0};
    jk_solution line = {.coefficients = b};
    leakage->celsius = jk_moments_mean(&heat);
    if (heat.count == rows->count)
        JK_TRY(regress(rows, 2, true, 0, &line, error));
    bool warmed = line.squares > LEAST_SPREAD_C * LEAST_SPREAD_C * (double)rows->count;
    JK_TRY(regress(rows, warmed ? 3 : 2, false, leakage->celsius, &line, error));
    if (line.rank < (warmed ? 3 : 2))
        return jk_fail(error, JK_ERROR_INPUT, "Give the static power itself, with --static.",
                       "%s: static power needs two frequencies at the lowest voltage", path);
    if (b[1] < 0)
        JK_TRY(level_out(rows, warmed, leakage->celsius, &line, path, notes, error));
    if (b[0] <= 0)
        return jk_fail(error, JK_ERROR_INPUT, "Give the static power itself, with --static.",
                       "%s: idle power does not fall to a positive static power at 0 Hz", path);
    leakage->watts = b[0];
    leakage->watts_per_c = b[2];
    return JK_OK;
}

static jk_status take_idle(jk_job *job, const jk_indexes *training, row_list *rows,
                           const char *path, jk_pool *pool, jk_error **error)
{
    jk_voltage_curve known = job->voltages;
    if (!known.count && !jk_measure_voltages(&known, job->samples, training, SIZE_MAX, pool))
        return jk_fail_memory(error);
    if (known.count)
        settle_voltages(rows, &known, path, job->samples->notes);
    else
        JK_TRY(take_voltages(job, rows, pool, error));
    if (!known.count && !job->voltages.count)
        return JK_OK; /* the caller finds that no voltage is known */
    job->leakage.volts = keep_lowest_voltage(rows);
    return find_leakage(&job->leakage, rows, path, job->samples->notes, error);
}

jk_status jk_idle_read(jk_job *job, const jk_indexes *training, const char *const *paths,
                       const jk_read_options *read, jk_pool *pool, jk_error **error)
{
    static const char *const bare[] = {"", "frequency power", "frequency voltage power",
                                       "frequency voltage temperature power", NULL};
    row_list rows = {0};
    jk_status status = JK_OK;
    for (const char *const *path = paths; status == JK_OK && *path; path++)
        status = read_sweep(job, (jk_samples_request){*path, read, .bare = bare}, JK_USE_POWER,
                            &rows, error);
    if (status == JK_OK)
        status = take_idle(job, training, &rows, *paths, pool, error);
    free(rows.items);
    return status;
}
