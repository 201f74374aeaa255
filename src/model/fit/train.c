#include "model/fit/train.h"

#include "base/error.h"
#include "model/select/search.h"

/* The recipes are tried from the plainest on, and a later one must lower the error by this share.
 */
#define LEAST_GAIN 0.02

enum {
    /* `auto` fits each clock setting apart only where each has this many rows for a coefficient. */
    ROWS_FOR_A_TERM = 10
};

typedef struct training {
    const jk_job *job;
    const jk_indexes *rows;
    jk_trained *trained;
    jk_pool pool;
    const double *correlations;
    jk_model *bare; /* of the latest recipe, and its scorer */
    jk_scorer *scorer;
} training;

static bool add_recipe(training *t, jk_recipe recipe)
{
    return JK_PUSH(t->trained->trials, (jk_trial){recipe, .error_pct = NAN});
}

static void count_rows(const jk_groups *groups, size_t *fewest, size_t *most)
{
    *fewest = SIZE_MAX;
    *most = 0;
    for (size_t i = 0; i < groups->count; i++) {
        size_t rows = jk_group(groups, i).count;
        *fewest = rows < *fewest ? rows : *fewest;
        *most = rows > *most ? rows : *most;
    }
}

/* Static power can have a shape of its own only where the voltage is known and takes some values.
 */
static bool voltage_varies(const training *t)
{
    const jk_job *job = t->job;
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < t->rows->count; i++) {
        const jk_state *state = &job->samples->rows.items[t->rows->items[i]].state;
        double volts =
            job->voltages.count ? jk_voltage_at(&job->voltages, state->mhz) : state->volts;
        low = volts < low ? volts : low;
        high = volts > high ? volts : high;
    }
    return high > 1.02 * low;
}

/* Events per second are the same whichever clock drives them, but shares of cycles are not. */
static bool memory_may_drive(const training *t)
{
    const jk_row *rows = t->job->samples->rows.items;
    double first = rows[t->rows->items[0]].state.memory_mhz;
    for (size_t i = 1; t->job->counters.counts == JK_COUNTS_PER_CYCLE && i < t->rows->count; i++)
        if (fabs(rows[t->rows->items[i]].state.memory_mhz - first) > 0)
            return true;
    return false;
}

static bool list_physical(training *t, bool memory_terms)
{
    jk_groups workloads;
    size_t fewest = 0, most = 0;
    if (!jk_group_rows(&workloads, t->job->samples, t->rows, JK_BY_WORKLOAD, &t->pool))
        return false;
    count_rows(&workloads, &fewest, &most);
    for (int steep = 0, shapes = voltage_varies(t) ? 2 : 1; steep < shapes; steep++)
        for (jk_weighting by = JK_WEIGH_WORKLOADS; by <= JK_WEIGH_RELATIVE; by++)
            if ((by != JK_WEIGH_ROWS || fewest < most) &&
                !add_recipe(t, (jk_recipe){JK_MODEL_PHYSICAL, by, .steep = steep,
                                           .memory_terms = memory_terms}))
                return false;
    return true;
}

static bool list_anchors(training *t)
{
    jk_recipe recipe = {JK_MODEL_UNIFIED, JK_WEIGH_ROWS, .anchor_mhz = t->job->anchor_mhz};
    if (recipe.anchor_mhz > 0)
        return add_recipe(t, recipe);
    jk_groups clocks;
    bool room = jk_group_rows(&clocks, t->job->samples, t->rows, JK_BY_FREQUENCY, &t->pool);
    for (size_t i = 0; room && i < clocks.count; i++) {
        recipe.anchor_mhz = jk_group_row(&clocks, t->job->samples, i)->state.mhz;
        room = add_recipe(t, recipe);
    }
    return room;
}

static bool list_recipes(training *t)
{
    const jk_job *job = t->job;
    const jk_recipe apart = {JK_MODEL_PER_FREQUENCY, .weighting = JK_WEIGH_ROWS};
    if (job->kind == JK_MODEL_UNIFIED)
        return list_anchors(t);
    if (job->kind == JK_MODEL_PER_FREQUENCY)
        return add_recipe(t, apart);
    jk_groups settings;
    size_t fewest = 0, most = 0;
    if (!list_physical(t, false) || (memory_may_drive(t) && !list_physical(t, true)) ||
        !jk_group_rows(&settings, job->samples, t->rows, JK_BY_SETTING, &t->pool))
        return false;
    count_rows(&settings, &fewest, &most);
    size_t counters = job->search ? job->most_counters : job->counters.fixed;
    counters = counters < job->counters.columns.count ? counters : job->counters.columns.count;
    bool supported =
        fewest >= ROWS_FOR_A_TERM * (1 + jk_form_terms(&(jk_model){.form = job->form}, counters));
    return job->kind == JK_MODEL_PHYSICAL || !supported || add_recipe(t, apart);
}

/* With the trial's counters and voltage curve, but no coefficients. */
static jk_status shape_whole(training *t, const jk_trial *trial, jk_model **model, jk_error **error)
{
    *model = jk_shape_model(t->job, trial->recipe, t->rows);
    if (!*model)
        return jk_fail_memory(error);
    size_t terms = (*model)->term_count + jk_form_terms(*model, trial->set.count);
    if (terms > JK_MOST_TERMS)
        return jk_fail(error, JK_ERROR_INPUT, "Use fewer counters, or a plainer form.",
                       "the model would have %zu terms, and %d is the most", terms, JK_MOST_TERMS);
    return jk_shape_counters(*model, t->job, &trial->set, t->rows) &&
                   jk_learn_voltages(*model, t->job, trial, t->rows)
               ? JK_OK
               : jk_fail_memory(error);
}

/* A search needs a voltage curve first, so that is learnt with the fixed counters alone. */
static jk_status borrow_curve(training *t, const jk_trial *trial, jk_model *bare, jk_error **error)
{
    if (bare->voltage_source != JK_VOLTAGE_LEARNT)
        return JK_OK;
    jk_trial fixed = {.recipe = trial->recipe};
    for (; fixed.set.count < t->job->counters.fixed; fixed.set.count++)
        fixed.set.members[fixed.set.count] = (uint16_t)fixed.set.count;
    jk_model *lender = NULL;
    jk_status status = shape_whole(t, &fixed, &lender, error);
    for (size_t i = 0; status == JK_OK && i < bare->voltage.count; i++)
        bare->voltage.points[i] = lender->voltage.points[i];
    jk_model_free(lender);
    return status;
}

/* Physical recipes differ only in their terms and weights, unless their voltage is learnt. */
static bool operate_alike(const jk_model *a, const jk_model *b)
{
    return a->kind == JK_MODEL_PHYSICAL && b->kind == JK_MODEL_PHYSICAL &&
           (a->voltage_source != JK_VOLTAGE_LEARNT ||
            (a->voltage.points[0].mhz == b->voltage.points[0].mhz &&
             a->voltage.points[1].volts == b->voltage.points[1].volts));
}

static jk_status prepare_scorer(training *t, const jk_trial *trial, jk_error **error)
{
    jk_model *before = t->bare;
    t->bare = jk_shape_model(t->job, trial->recipe, t->rows);
    jk_status status = t->bare ? borrow_curve(t, trial, t->bare, error) : jk_fail_memory(error);
    bool kept = status == JK_OK && before && operate_alike(before, t->bare);
    jk_model_free(before);
    JK_TRY(status);
    if (kept)
        return jk_scorer_take_recipe(t->scorer, trial->recipe, t->bare) ? JK_OK
                                                                        : jk_fail_memory(error);
    jk_scorer_free(t->scorer);
    t->scorer = jk_scorer_new(t->job, trial->recipe, t->bare, t->rows);
    return t->scorer ? JK_OK : jk_fail_memory(error);
}

static jk_status try_recipe(training *t, jk_trial *trial, jk_error **error)
{
    jk_search search = {t->job, .correlations = t->correlations};
    if (t->trained->trials.count == 1 && t->job->search == JK_SEARCH_DEFAULT)
        return jk_search_run(search, &trial->set, error);
    JK_TRY(prepare_scorer(t, trial, error));
    search.scorer = t->scorer;
    JK_TRY(jk_search_run(search, &trial->set, error));
    jk_grade grade;
    jk_scorer_grade(t->scorer, &trial->set, 1, &grade);
    trial->error_pct = grade.mean_pct;
    return jk_scorer_failed(t->scorer) ? jk_fail_memory(error) : JK_OK;
}

static jk_status train(training *t, jk_error **error)
{
    jk_trained *trained = t->trained;
    if (jk_search_correlates(t->job))
        t->correlations =
            jk_counters_correlate(&t->job->counters, t->rows, JK_BY_SETTING, &t->pool);
    if (!list_recipes(t) || t->pool.failed || trained->trials.count == 0)
        return jk_fail_memory(error);
    jk_trial *trials = trained->trials.items;
    double gain = t->job->kind == JK_MODEL_UNIFIED ? 0 : LEAST_GAIN;
    for (size_t i = 0; i < trained->trials.count; i++) {
        JK_TRY(try_recipe(t, &trials[i], error));
        if (trials[i].error_pct + 1e-6 < trials[trained->chosen].error_pct * (1 - gain))
            trained->chosen = i;
    }
    jk_scorer_free(t->scorer); /* the last fit needs as much memory again */
    t->scorer = NULL;
    JK_TRY(shape_whole(t, &trials[trained->chosen], &trained->model, error));
    return jk_fit_coefficients(trained->model, t->job, &trials[trained->chosen], t->rows, error);
}

jk_status jk_train(const jk_job *job, const jk_indexes *rows, jk_trained *trained, jk_error **error)
{
    *trained = (jk_trained){0};
    training t = {job, rows, .trained = trained};
    jk_status status = train(&t, error);
    jk_scorer_free(t.scorer);
    jk_model_free(t.bare);
    jk_pool_free(&t.pool);
    return status;
}

void jk_trained_free(jk_trained *trained)
{
    jk_model_free(trained->model);
    free(trained->trials.items);
    *trained = (jk_trained){0};
}
