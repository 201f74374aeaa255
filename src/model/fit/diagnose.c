/* How far a model's coefficients can be believed. */
#include "base/error.h"
#include "base/statistics.h"
#include "base/text.h"
#include "model/fit/fitting.h"
#include "model/fit/folds.h"
#include "model/numeric/gram.h"

/* The usual mark: nine tenths of a counter's variance is the others'. */
#define HIGH_INFLATION 10

enum {
    MOST_REFITS = 64,
    ROWS_FOR_A_TERM = 5
};

static bool same_clock(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

typedef struct jackknife {
    const jk_model_fitting *fitting;
    jk_moments *moments; /* of each coefficient */
} jackknife;

/* It borrows all but its coefficients from the whole model. */
static jk_status refit_fold(const void *context, const jk_indexes *others, jk_model **refit)
{
    const jk_model_fitting *fitting = ((const jackknife *)context)->fitting;
    *refit = malloc(sizeof **refit);
    if (!*refit)
        return JK_ERROR_MEMORY;
    **refit = *fitting->trained.model;
    (*refit)->pool = (jk_pool){0};
    (*refit)->names = (jk_names){0};
    return jk_fit_coefficients(*refit, &fitting->job, jk_fitting_trial(fitting), others, NULL);
}

static void add_refit(void *context, size_t fold, const jk_model *refit)
{
    (void)fold;
    const jackknife *state = context;
    const jk_model *model = state->fitting->trained.model;
    const jk_coefficients *own = model->fits;
    for (size_t i = 0; refit && i < refit->fit_count; i++) {
        const jk_coefficients *fit = &refit->fits[i];
        while (!same_clock(own->mhz, fit->mhz) || !same_clock(own->memory_mhz, fit->memory_mhz))
            own++;
        for (size_t j = 0; j < model->term_count; j++)
            jk_moments_add(&state->moments[(size_t)(own - model->fits) * model->term_count + j],
                           fit->values[j]);
    }
}

/* The jackknife over workloads. Rows of one workload are much alike, so the textbook interval,
 * which takes each as new evidence, would be many times too narrow. */
static bool find_intervals(jk_model_fitting *fitting, jk_pool *pool)
{
    const jk_model *model = fitting->trained.model;
    const jk_indexes *rows = &fitting->train.rows;
    size_t count = model->fit_count * model->term_count;
    jk_groups folds;
    jk_moments *moments = NULL;
    if (!JK_TAKE(&fitting->pool, fitting->intervals, count) || !JK_TAKE(pool, moments, count) ||
        !jk_fold_rows(&folds, &fitting->samples, rows, MOST_REFITS, pool) ||
        !jk_refit_folds(
            &(jk_refitting){&folds, rows, refit_fold, add_refit, &(jackknife){fitting, moments}}))
        return false;
    for (size_t i = 0; i < count; i++) {
        double value = model->fits[i / model->term_count].values[i % model->term_count];
        /* A fold that could not be refitted is the one that the coefficient rests on. */
        double half = moments[i].count < folds.count
                          ? NAN
                          : jk_moments_half_width(&moments[i]) * (double)(folds.count - 1);
        double floor = model->kind == JK_MODEL_PHYSICAL && value < half ? 0 : value - half;
        fitting->intervals[i] = (jk_range){floor, value + half};
    }
    return true;
}

/* 1 / (1 - R^2) of one counter on the others, from their correlations. */
static double inflation_of(const double *r, size_t count, size_t own, jk_gram_solver *solver,
                           double *room)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            room[i * count + j] = r[(own + 1 + i) % count * (count + 1) + (own + 1 + j) % count];
    double left = jk_gram_solve(solver, room, count - 1, false, room + count * count);
    return left > 1e-10 ? 1 / left : INFINITY;
}

static bool find_collinearity(jk_model_fitting *fitting, jk_pool *pool)
{
    const jk_set *set = &jk_fitting_trial(fitting)->set;
    size_t columns[JK_MOST_COUNTERS], count = set->count;
    jk_counters chosen = fitting->job.counters;
    for (size_t i = 0; i < count; i++)
        columns[i] = chosen.columns.items[set->members[i]];
    chosen.columns = (jk_indexes){.items = columns, .count = count};
    double *r = jk_counters_correlate(&chosen, &fitting->train.rows, JK_BY_SETTING, pool);
    double *scratch = NULL;
    jk_gram_solver *solver = jk_gram_solver_new(count);
    bool room = r && solver && JK_TAKE(pool, scratch, count * (count + 1)) &&
                JK_TAKE(&fitting->pool, fitting->inflation, count);
    jk_moments pairs = {0};
    for (size_t i = 0; room && i < count; i++) {
        fitting->inflation[i] = inflation_of(r, count, i, solver, scratch);
        for (size_t j = 0; j < i; j++)
            jk_moments_add(&pairs, fabs(r[i * (count + 1) + j]));
    }
    fitting->mean_correlation = jk_moments_mean(&pairs);
    fitting->max_correlation = pairs.count ? pairs.max : NAN;
    free(solver);
    return room;
}

static void warn_of_collinearity(jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    char list[1600] = "";
    size_t count = 0;
    for (size_t i = 0; i < model->counter_count; i++)
        if (fitting->inflation[i] > HIGH_INFLATION) {
            jk_text_append(list, sizeof list, ", ", model->counters[i].name);
            count++;
        }
    if (count)
        jk_trace_warn(fitting->notes,
                      "%zu of the model's counters are nearly collinear, so their coefficients say "
                      "little one by one: %s",
                      count, list);
}

static size_t fewest_rows(const jk_model *model)
{
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < model->fit_count; i++)
        fewest = model->fits[i].rows < fewest ? model->fits[i].rows : fewest;
    return fewest;
}

static void warn_of_thin_data(jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    size_t rows = fewest_rows(model),
           unscored = fitting->train.rows.count - fitting->cv.errors.rows;
    if (rows < ROWS_FOR_A_TERM * model->term_count)
        jk_trace_warn(fitting->notes,
                      "%zu coefficients are more than %zu rows support; expect large errors on new "
                      "workloads",
                      model->term_count, rows);
    char forms[256] = "", item[32];
    for (size_t i = 0; i < fitting->compared.count; i++) {
        const jk_compared_form *form = &fitting->compared.items[i];
        jk_format(item, sizeof item, "%s%s", jk_word(&jk_model_forms, form->form),
                  form->temperature ? " with temperature" : "");
        if (rows < ROWS_FOR_A_TERM * form->terms)
            jk_text_append(forms, sizeof forms, ", ", item);
    }
    if (*forms)
        jk_trace_warn(fitting->notes, "more coefficients than %zu rows support: %s", rows, forms);
    if (unscored)
        jk_trace_warn(fitting->notes,
                      "cross-validation misses %zu rows, without which too few were left to fit",
                      unscored);
}

static void warn_of_assumptions(jk_model_fitting *fitting)
{
    const jk_model *model = fitting->trained.model;
    const jk_job *job = &fitting->job;
    jk_trace *notes = fitting->notes;
    if (model->origin != JK_ORIGIN_MEASURED)
        jk_trace_warn(notes, "the table's power is %s, so the errors say nothing of real hardware",
                      jk_word(&jk_origins, model->origin));
    if (fitting->train.workloads < 2)
        jk_trace_warn(notes, "%s, so cross-validation does not tell how the model does on others",
                      fitting->train.workloads ? "the training rows are of one workload"
                                               : "no column names the workloads");
    jk_range seconds = model->ranges[JK_USE_DURATION];
    /* `model table` writes an origin, and rates. */
    bool foreign = job->samples->origin_column == JK_NO_INDEX;
    if (foreign && job->counters.counts == JK_COUNTS_PER_SECOND && seconds.high > 1.1 * seconds.low)
        jk_trace_warn(notes,
                      "counts were taken as per second; if they are totals over '%s', give "
                      "--counts per-row",
                      model->columns[JK_USE_DURATION].name);
    if ((job->temperature || job->leakage.watts_per_c != 0) && !model->needs[JK_USE_TEMPERATURE])
        jk_trace_warn(notes, "the training rows have no varying temperature, so it has no term");
    jk_range memory = model->ranges[JK_USE_MEMORY_FREQUENCY];
    if (model->kind == JK_MODEL_UNIFIED && memory.low < memory.high)
        jk_trace_warn(notes, "a unified model ignores the memory's clock; a physical one does not");
    size_t unmeasured = 0;
    for (size_t i = 0; i < fitting->test.rows.count; i++)
        if (isnan(fitting->test.samples->rows.items[fitting->test.rows.items[i]].power_w))
            unmeasured++;
    if (unmeasured)
        jk_trace_warn(notes, "%zu of %zu test rows have no power and were left out", unmeasured,
                      fitting->test.rows.count);
}

jk_status jk_fitting_diagnose(jk_model_fitting *fitting, jk_error **error)
{
    jk_pool pool = {0};
    bool room = find_intervals(fitting, &pool) && find_collinearity(fitting, &pool);
    jk_pool_free(&pool);
    if (!room)
        return jk_fail_memory(error);
    warn_of_collinearity(fitting);
    warn_of_thin_data(fitting);
    warn_of_assumptions(fitting);
    return JK_OK;
}
