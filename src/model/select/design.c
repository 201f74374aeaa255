#include "model/select/design.h"

#include "model/numeric/sums.h"

enum {
    MOST_FOLDS = 32
};

static bool sort_rows(jk_design *d, jk_recipe recipe, const jk_indexes *rows)
{
    const jk_samples *samples = d->job->samples;
    jk_pool own = {0};
    jk_groups parts, folds;
    bool room = jk_group_rows(&parts, samples, rows, jk_recipe_parts(recipe), &own) &&
                jk_fold_rows(&folds, samples, rows, MOST_FOLDS, &own);
    if (room) {
        jk_groups cells = {.count = parts.count * folds.count, .of = parts.of};
        for (size_t i = 0; i < rows->count; i++)
            cells.of[i] = parts.of[i] * folds.count + folds.of[i];
        room = jk_gather_groups(&cells, rows, &d->pool);
        d->parts = parts.count;
        d->folds = folds.count;
        d->rows = (jk_indexes){.items = cells.rows, .count = rows->count};
        d->starts = cells.starts;
    }
    jk_pool_free(&own);
    return room;
}

static bool describe_rows(jk_design *d)
{
    size_t n = d->rows.count;
    double *power = NULL, total = 0;
    d->shares = jk_weigh_rows(d->job->samples, (jk_recipe){0}, &d->rows, &d->pool);
    if (!d->shares || !JK_TAKE(&d->pool, d->gains, n) || !JK_TAKE(&d->pool, d->bases, n) ||
        !JK_TAKE(&d->pool, power, n) ||
        !JK_PUSH(d->columns, (struct jk_design_column){.values = power}))
        return false;
    for (size_t i = 0; i < n; i++)
        total += d->shares[i];
    for (size_t i = 0; i < n; i++)
        d->shares[i] /= total;
    return true;
}

bool jk_design_init(jk_design *design, const jk_job *job, jk_recipe recipe, const jk_model *model,
                    const jk_indexes *rows)
{
    *design = (jk_design){.job = job, .model = model};
    return sort_rows(design, recipe, rows) && describe_rows(design);
}

void jk_design_free(jk_design *design)
{
    jk_pool_free(&design->pool);
    jk_pool_free(&design->weighed);
    free(design->columns.items);
    free(design->products.items);
    jk_map_free(&design->column_places);
    jk_map_free(&design->product_places);
}

bool jk_design_weigh(jk_design *design, jk_recipe recipe)
{
    jk_pool_free(&design->weighed);
    jk_map_free(&design->product_places);
    design->products.count = design->products_done = 0;
    design->weights = jk_weigh_rows(design->job->samples, recipe, &design->rows, &design->weighed);
    return design->weights != NULL;
}

size_t jk_design_column(jk_design *design, jk_term term)
{
    uint64_t key =
        (uint64_t)term.factor << 32 | (uint64_t)term.counters[0] << 16 | term.counters[1];
    size_t place = jk_map_get(&design->column_places, key);
    if (place != JK_NO_INDEX)
        return place;
    struct jk_design_column column = {.factor = term.factor};
    const jk_counters *counters = &design->job->counters;
    for (size_t k = 0; k < 2 && term.counters[k] != JK_NO_COUNTER; k++, column.counters++) {
        column.cells[k] = counters->columns.items[term.counters[k]];
        column.counts[k] = jk_counters_counts(counters, term.counters[k]);
    }
    if (JK_TAKE(&design->pool, column.values, design->rows.count) &&
        JK_PUSH(design->columns, column) &&
        jk_map_set(&design->column_places, key, design->columns.count - 1))
        return design->columns.count - 1;
    design->pool.failed = true;
    return 0;
}

const double *jk_design_product(jk_design *design, size_t a, size_t b)
{
    size_t low = a < b ? a : b, high = a < b ? b : a;
    uint64_t key = (uint64_t)low << 32 | high;
    size_t place = jk_map_get(&design->product_places, key);
    if (place != JK_NO_INDEX)
        return design->products.items[place].sums;
    struct jk_design_product product = {design->columns.items[low].values,
                                        .b = design->columns.items[high].values};
    if (JK_TAKE(&design->weighed, product.sums, design->parts * (design->folds + 1)) &&
        JK_PUSH(design->products, product) &&
        jk_map_set(&design->product_places, key, design->products.count - 1))
        return product.sums;
    design->pool.failed = true;
    return NULL;
}

/* Fills in the columns that are not done. */
static void fill_rows(const jk_design *d, size_t from, size_t to)
{
    const jk_samples *samples = d->job->samples;
    const struct jk_design_column *first =
        d->columns.items + (d->columns_done ? d->columns_done : 1);
    const struct jk_design_column *end = d->columns.items + d->columns.count;
    for (size_t i = from; i < to; i++) {
        size_t row = d->rows.items[i];
        jk_operating_point point;
        jk_samples_prefetch(samples, &d->rows, i);
        jk_model_operate(d->model, &samples->rows.items[row].state, &point);
        if (!d->columns_done) {
            double power_w = d->columns.items->values[i] = samples->rows.items[row].power_w;
            d->gains[i] = point.scale / power_w;
            d->bases[i] = point.offset / power_w - 1;
        }
        for (const struct jk_design_column *column = first; column < end; column++) {
            double value = point.factors[column->factor];
            for (size_t k = 0; k < column->counters; k++)
                value *= jk_samples_cell(samples, row, column->cells[k]) *
                         point.inputs[column->counts[k]];
            column->values[i] = value;
        }
    }
}

/* Turns each fold's own sum into that of the others. It adds those before to those after: taking a
 * fold from the total would leave its rounding. */
static void leave_folds_out(double *sums, size_t folds)
{
    double own[MOST_FOLDS], before = 0, after = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        own[fold] = sums[fold];
        sums[fold] = before;
        before += own[fold];
    }
    sums[folds] = before;
    for (size_t fold = folds; fold-- > 0;) {
        sums[fold] += after;
        after += own[fold];
    }
}

void jk_design_compute(jk_design *design)
{
    jk_design *d = design;
    for (size_t cell = 0; cell < d->parts * d->folds; cell++)
        for (size_t from = d->starts[cell]; from < d->starts[cell + 1]; from += JK_BLOCK_ROWS) {
            size_t count = jk_block_rows(from, d->starts[cell + 1]);
            if (d->columns_done < d->columns.count)
                fill_rows(d, from, from + count);
            for (size_t i = d->products_done; i < d->products.count; i++) {
                const struct jk_design_product *product = &d->products.items[i];
                product->sums[jk_design_place(d, cell)] +=
                    jk_weighted_dot(d->weights + from, product->a + from, product->b + from, count);
            }
        }
    for (; d->products_done < d->products.count; d->products_done++)
        for (size_t part = 0; part < d->parts; part++)
            leave_folds_out(d->products.items[d->products_done].sums + part * (d->folds + 1),
                            d->folds);
    d->columns_done = d->columns.count;
}
