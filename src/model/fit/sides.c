/* Which rows to train on, and which to test on. */
#include "base/error.h"
#include "base/text.h"
#include "model/fit/fitting.h"

static jk_status keep_workloads(jk_side *side, const jk_name_list *names, bool named, jk_pool *pool,
                                jk_error **error)
{
    const jk_samples *samples = side->samples;
    bool *listed = NULL;
    if (!JK_TAKE(pool, listed, samples->workloads.count))
        return jk_fail_memory(error);
    for (size_t i = 0; i < names->count; i++) {
        size_t workload = jk_samples_workload(samples, names->items[i]);
        if (workload != JK_NO_INDEX)
            listed[workload] = true;
        else if (named)
            jk_trace_warn(samples->notes, "the split names '%s', which %s does not have",
                          names->items[i], samples->table.name);
    }
    size_t kept = 0, nameless = 0;
    for (size_t i = 0; i < side->rows.count; i++) {
        size_t workload = samples->rows.items[side->rows.items[i]].workload;
        if (workload != JK_NO_INDEX && listed[workload] == named)
            side->rows.items[kept++] = side->rows.items[i];
        nameless += workload == JK_NO_INDEX;
    }
    if (nameless)
        jk_trace_warn(samples->notes, "%s: rows that name no workload were left out: %zu",
                      samples->table.name, nameless);
    side->rows.count = kept;
    return JK_OK;
}

/* A split that lists one side only leaves the rest to the other. */
static jk_status take_side(jk_side *side, const jk_name_list *own, const jk_name_list *other,
                           const char *purpose, jk_pool *pool, jk_error **error)
{
    JK_TRY(jk_samples_need(side->samples, JK_USE_WORKLOAD, error));
    JK_TRY(keep_workloads(side, own->count ? own : other, own->count > 0, pool, error));
    return side->rows.count ? JK_OK
                            : jk_fail(error, JK_ERROR_INPUT, NULL,
                                      "%s: the split leaves none of its rows to %s on",
                                      side->samples->table.name, purpose);
}

/* A flag for each workload of the training table. NULL without memory. */
static bool *workloads_in(jk_model_fitting *fitting, const jk_side *side)
{
    bool *seen = NULL, *present = NULL;
    if (!JK_TAKE(&fitting->pool, seen, side->samples->workloads.count) ||
        !JK_TAKE(&fitting->pool, present, fitting->samples.workloads.count))
        return NULL;
    for (size_t i = 0; i < side->rows.count; i++) {
        size_t own = side->samples->rows.items[side->rows.items[i]].workload;
        if (own == JK_NO_INDEX || seen[own])
            continue;
        seen[own] = true;
        size_t place = jk_samples_workload(&fitting->samples, side->samples->workloads.items[own]);
        if (place != JK_NO_INDEX)
            present[place] = true;
    }
    return present;
}

/* One workload's own model is tested on that workload, so only then may it be on both sides. */
static jk_status check_sides(jk_model_fitting *fitting, bool all_listed, jk_error **error)
{
    const jk_samples *samples = &fitting->samples;
    const bool *train = workloads_in(fitting, &fitting->train);
    const bool *test = workloads_in(fitting, &fitting->test);
    if (!train || !test)
        return jk_fail_memory(error);
    char both[1024] = "", neither[1024] = "";
    size_t trained = 0;
    for (size_t i = 0; i < samples->workloads.count; i++) {
        trained += train[i];
        if (train[i] == test[i])
            jk_text_append(train[i] ? both : neither, sizeof both, ", ",
                           samples->workloads.items[i]);
    }
    bool two_tables = fitting->test.samples != samples;
    if (*both && (trained > 1 || !two_tables))
        return jk_fail(error, JK_ERROR_INPUT,
                       "A test must be of workloads that the model never saw.",
                       "%s: workloads are on both sides of the split: %s",
                       fitting->test.samples->table.name, both);
    if (*neither && all_listed && !two_tables)
        jk_trace_warn(fitting->notes, "on neither side of the split, and left out: %s", neither);
    return JK_OK;
}

static jk_status apply_split(jk_model_fitting *fitting, const jk_model_fit_options *options,
                             jk_error **error)
{
    jk_split split = {0};
    jk_pool *pool = &fitting->pool;
    jk_status status =
        jk_split_read(&split, options->split, options->table->read, fitting->notes, error);
    if (status == JK_OK)
        status = take_side(&fitting->train, &split.train, &split.test, "train", pool, error);
    if (status == JK_OK)
        status = take_side(&fitting->test, &split.test, &split.train, "test", pool, error);
    free(split.train.items);
    free(split.test.items);
    return status;
}

jk_status jk_fitting_divide(jk_model_fitting *fitting, const jk_model_fit_options *options,
                            jk_error **error)
{
    const jk_model_table_options *table = options->table;
    fitting->train.samples = &fitting->samples;
    fitting->test.samples = options->test ? &fitting->second : &fitting->samples;
    JK_TRY(jk_samples_rows(&fitting->samples, table, &fitting->train.rows, error));
    if (!options->test && !options->split)
        return JK_OK;
    jk_model_table_options for_test = *table;
    if (options->test) {
        jk_samples_request request = {options->test, table->read, fitting->samples.taken,
                                      .counts = table->counts};
        JK_TRY(jk_samples_read(&fitting->second, &request, fitting->notes, error));
        JK_TRY(jk_samples_need(&fitting->second, JK_USE_POWER, error));
        for_test = (jk_model_table_options){0};
    }
    JK_TRY(jk_samples_rows(fitting->test.samples, &for_test, &fitting->test.rows, error));
    if (options->split)
        JK_TRY(apply_split(fitting, options, error));
    return check_sides(fitting, !table->workloads || !*table->workloads, error);
}
