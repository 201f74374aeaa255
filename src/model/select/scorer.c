/* The rows are sorted into cells, one for each set of coefficients and fold. The product of two
 * terms is summed over each cell once and kept, so fitting a fold costs no pass over the rows. */
#include "model/select/scorer.h"

#include <string.h>

#include "model/numeric/gram.h"

enum {
    MOST_FOLDS = 32
};

struct jk_scorer {
    jk_pool pool;
    const jk_job *job;
    const jk_model *model;
    size_t parts, folds, most_counters;
    jk_indexes rows; /* cell after cell */
    size_t *starts;  /* of the cells */
    jk_operating_point *points;
    double *weights;       /* in the fit */
    double *shares;        /* in the grade; they add up to 1 */
    double *gains, *bases; /* relative error = gain x the sum of terms + base */
    double *sums;
    JK_ARRAY(double *) columns; /* the values of a term; the first is power */
    jk_map column_places;
    JK_ARRAY(double *) products; /* for each part: without each fold, and then with all */
    jk_map product_places;
    size_t room; /* the terms that the next four can hold */
    jk_gram_solver *solver;
    double *gram, *coefficients;
    const double **pairs;
    jk_grams grams;
};

static bool sort_rows(jk_scorer *s, jk_recipe recipe, const jk_indexes *rows)
{
    const jk_samples *samples = s->job->samples;
    jk_groups parts, folds, cells = {0};
    if (!jk_group_rows(&parts, samples, rows, jk_recipe_parts(recipe), &s->pool) ||
        !jk_fold_rows(&folds, samples, rows, MOST_FOLDS, &s->pool))
        return false;
    s->parts = parts.count;
    s->folds = folds.count;
    cells = (jk_groups){.count = parts.count * folds.count, .of = parts.of};
    for (size_t i = 0; i < rows->count; i++)
        cells.of[i] = parts.of[i] * folds.count + folds.of[i];
    if (!jk_gather_groups(&cells, rows, &s->pool))
        return false;
    s->rows = (jk_indexes){.items = cells.rows, .count = rows->count};
    s->starts = cells.starts;
    return true;
}

static bool describe_rows(jk_scorer *s, jk_recipe recipe)
{
    const jk_samples *samples = s->job->samples;
    size_t n = s->rows.count;
    double *power = NULL, total = 0;
    s->weights = jk_weigh_rows(samples, recipe, &s->rows, &s->pool);
    s->shares = jk_weigh_rows(samples, (jk_recipe){0}, &s->rows, &s->pool);
    if (!s->weights || !s->shares || !JK_TAKE(&s->pool, s->points, n) ||
        !JK_TAKE(&s->pool, s->gains, n) || !JK_TAKE(&s->pool, s->bases, n) ||
        !JK_TAKE(&s->pool, s->sums, n) || !JK_TAKE(&s->pool, power, n) ||
        !JK_PUSH(s->columns, power))
        return false;
    for (size_t i = 0; i < n; i++) {
        const jk_row *row = &samples->rows.items[s->rows.items[i]];
        jk_model_operate(s->model, &row->state, &s->points[i]);
        power[i] = row->power_w;
        s->gains[i] = s->points[i].scale / power[i];
        s->bases[i] = s->points[i].offset / power[i] - 1;
        total += s->shares[i];
    }
    for (size_t i = 0; i < n; i++)
        s->shares[i] /= total;
    return true;
}

static size_t most_counters(const jk_scorer *s)
{
    size_t limit = JK_MOST_TERMS + 1, count = 0;
    for (size_t part = 0; part < s->parts; part++) {
        size_t rows = 0;
        for (size_t i = s->starts[part * s->folds]; i < s->starts[(part + 1) * s->folds]; i++)
            rows += s->weights[i] > 0;
        limit = rows < limit ? rows : limit;
    }
    while (count < JK_MOST_COUNTERS &&
           s->model->term_count + jk_form_terms(s->model, count + 1) < limit)
        count++;
    return count;
}

jk_scorer *jk_scorer_new(const jk_job *job, jk_recipe recipe, const jk_model *model,
                         const jk_indexes *rows)
{
    jk_scorer *scorer = calloc(1, sizeof *scorer);
    if (!scorer)
        return NULL;
    *scorer = (jk_scorer){.job = job, .model = model};
    if (!sort_rows(scorer, recipe, rows) || !describe_rows(scorer, recipe)) {
        jk_scorer_free(scorer);
        return NULL;
    }
    scorer->most_counters = most_counters(scorer);
    return scorer;
}

void jk_scorer_free(jk_scorer *scorer)
{
    if (!scorer)
        return;
    jk_pool_free(&scorer->pool);
    free(scorer->columns.items);
    free(scorer->products.items);
    jk_map_free(&scorer->column_places);
    jk_map_free(&scorer->product_places);
    free(scorer->solver);
    free(scorer);
}

size_t jk_scorer_most_counters(const jk_scorer *scorer)
{
    return scorer->most_counters;
}

bool jk_scorer_failed(const jk_scorer *scorer)
{
    return scorer->pool.failed;
}

/* The term's counters are places among the job's. Without memory it gives power's column. */
static size_t column_of(jk_scorer *s, jk_term term)
{
    uint64_t key =
        (uint64_t)term.factor << 32 | (uint64_t)term.counters[0] << 16 | term.counters[1];
    size_t place = jk_map_get(&s->column_places, key);
    if (place != JK_NO_INDEX)
        return place;
    double *values = NULL;
    if (!JK_TAKE(&s->pool, values, s->rows.count) || !JK_PUSH(s->columns, values) ||
        !jk_map_set(&s->column_places, key, s->columns.count - 1)) {
        s->pool.failed = true;
        return 0;
    }
    for (size_t i = 0; i < s->rows.count; i++)
        values[i] = s->points[i].factors[term.factor];
    for (size_t k = 0; k < 2 && term.counters[k] != JK_NO_COUNTER; k++) {
        size_t column = s->job->counters.columns.items[term.counters[k]];
        jk_counts counts = jk_counters_counts(&s->job->counters, term.counters[k]);
        for (size_t i = 0; i < s->rows.count; i++)
            values[i] *= jk_samples_cell(s->job->samples, s->rows.items[i], column) *
                         s->points[i].inputs[counts];
    }
    return s->columns.count - 1;
}

static double weighted_dot(const double *w, const double *a, const double *b, size_t from,
                           size_t to)
{
    double sums[4] = {0};
    for (; from + 4 <= to; from += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += w[from + k] * a[from + k] * b[from + k];
    for (; from < to; from++)
        sums[0] += w[from] * a[from] * b[from];
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

/* NULL without memory. */
static const double *product_of(jk_scorer *s, size_t a, size_t b)
{
    uint64_t key = a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
    size_t place = jk_map_get(&s->product_places, key);
    if (place != JK_NO_INDEX)
        return s->products.items[place];
    double *product = NULL;
    if (!JK_TAKE(&s->pool, product, s->parts * (s->folds + 1)) || !JK_PUSH(s->products, product) ||
        !jk_map_set(&s->product_places, key, s->products.count - 1)) {
        s->pool.failed = true;
        return NULL;
    }
    /* Those before plus those after: taking a fold from the total would leave its rounding. */
    for (size_t part = 0; part < s->parts; part++) {
        const size_t *starts = s->starts + part * s->folds;
        double *without = product + part * (s->folds + 1), own[MOST_FOLDS], after = 0;
        for (size_t fold = 0; fold < s->folds; fold++) {
            own[fold] = weighted_dot(s->weights, s->columns.items[a], s->columns.items[b],
                                     starts[fold], starts[fold + 1]);
            without[fold + 1] = without[fold] + own[fold];
        }
        for (size_t fold = s->folds; fold-- > 0;) {
            without[fold] += after;
            after += own[fold];
        }
    }
    return product;
}

static bool make_room(jk_scorer *s, size_t terms)
{
    if (terms > s->room) {
        s->room = terms + terms / 2;
        free(s->solver);
        s->solver = jk_gram_solver_new(s->room);
        s->pool.failed |= !s->solver || !JK_TAKE(&s->pool, s->coefficients, s->room) ||
                          !JK_TAKE(&s->pool, s->gram, (s->room + 1) * (s->room + 1)) ||
                          !JK_TAKE(&s->pool, s->pairs, (s->room + 1) * (s->room + 1));
    }
    return !s->pool.failed;
}

/* The columns of the set's terms, and then power's. */
static void find_columns(jk_scorer *s, const jk_set *set, size_t count, size_t *columns)
{
    jk_term terms[JK_MOST_TERMS];
    memcpy(terms, s->model->terms, s->model->term_count * sizeof *terms);
    jk_form_expand(s->model, set->count, terms + s->model->term_count);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < 2 && terms[j].counters[k] != JK_NO_COUNTER; k++)
            terms[j].counters[k] = set->members[terms[j].counters[k]];
        columns[j] = column_of(s, terms[j]);
    }
    columns[count] = 0;
}

/* Fits without the cell, and adds up its errors and their squares. */
static void grade_cell(jk_scorer *s, size_t cell, const size_t *columns, size_t count, double *sums)
{
    size_t from = s->starts[cell], to = s->starts[cell + 1], order = count + 1;
    for (size_t i = 0; i < order * order; i++)
        s->gram[i] = s->pairs[i][cell + cell / s->folds];
    jk_gram_solve(s->solver, s->gram, count, s->model->kind == JK_MODEL_PHYSICAL, s->coefficients);
    double *restrict predicted = s->sums;
    memset(predicted + from, 0, (to - from) * sizeof *predicted);
    for (size_t j = 0; j < count; j++) {
        const double *values = s->columns.items[columns[j]], coefficient = s->coefficients[j];
        for (size_t i = from; coefficient != 0 && i < to; i++)
            predicted[i] += coefficient * values[i];
    }
    double mean = 0, square = 0;
    for (size_t i = from; i < to; i++) {
        double miss = fabs(predicted[i] * s->gains[i] + s->bases[i]);
        mean += s->shares[i] * miss;
        square += s->shares[i] * miss * miss;
    }
    sums[0] += mean;
    sums[1] += square;
}

jk_grade jk_scorer_grade(jk_scorer *scorer, const jk_set *set)
{
    const jk_grade worst = {INFINITY, INFINITY};
    size_t count = scorer->model->term_count + jk_form_terms(scorer->model, set->count);
    size_t columns[JK_MOST_TERMS + 1], order = count + 1;
    if (set->count > scorer->most_counters || !make_room(scorer, count))
        return worst;
    find_columns(scorer, set, count, columns);
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j <= i; j++)
            scorer->pairs[i * order + j] = scorer->pairs[j * order + i] =
                product_of(scorer, columns[i], columns[j]);
    double sums[2] = {0};
    for (size_t cell = 0; !scorer->pool.failed && cell < scorer->parts * scorer->folds; cell++)
        if (scorer->starts[cell] < scorer->starts[cell + 1])
            grade_cell(scorer, cell, columns, count, sums);
    if (scorer->pool.failed || !isfinite(sums[1]))
        return worst;
    return (jk_grade){100 * sums[0], 100 * sqrt(fmax(0, sums[1] - sums[0] * sums[0]))};
}

const jk_grams *jk_scorer_grams(jk_scorer *scorer)
{
    jk_grams *grams = &scorer->grams;
    if (grams->values)
        return grams;
    size_t fixed = scorer->model->term_count, *columns = NULL;
    size_t order = fixed + scorer->job->counters.columns.count + 1;
    *grams = (jk_grams){scorer->parts, fixed, order, NULL};
    if (!JK_TAKE(&scorer->pool, columns, order) ||
        !JK_TAKE(&scorer->pool, grams->values, grams->parts * order * order))
        return NULL;
    jk_term linear[3]; /* the first of what a form makes of one counter */
    jk_form_expand(scorer->model, 1, linear);
    for (size_t j = 0; j + 1 < order; j++) {
        linear->counters[0] = (uint16_t)(j - fixed);
        columns[j] = column_of(scorer, j < fixed ? scorer->model->terms[j] : *linear);
    }
    for (size_t part = 0; part < grams->parts; part++) {
        double *gram = grams->values + part * order * order;
        for (size_t i = 0; i < order; i++)
            for (size_t j = 0; j <= i; j++)
                gram[i * order + j] = weighted_dot(
                    scorer->weights, scorer->columns.items[columns[i]],
                    scorer->columns.items[columns[j]], scorer->starts[part * scorer->folds],
                    scorer->starts[(part + 1) * scorer->folds]);
        jk_gram_mirror(gram, order);
    }
    return scorer->pool.failed ? NULL : grams;
}

double jk_scorer_squares(jk_scorer *scorer, const jk_set *set)
{
    const jk_grams *grams = &scorer->grams;
    size_t count = grams->state_terms + set->count, places[JK_FACTORS + JK_MOST_COUNTERS + 1];
    if (!make_room(scorer, count))
        return INFINITY;
    for (size_t j = 0; j < count; j++)
        places[j] =
            j < grams->state_terms ? j : grams->state_terms + set->members[j - grams->state_terms];
    places[count] = grams->order - 1;
    double squares = 0;
    for (size_t part = 0; part < grams->parts; part++) {
        const double *whole = grams->values + part * grams->order * grams->order;
        for (size_t i = 0; i <= count; i++)
            for (size_t j = 0; j <= count; j++)
                scorer->gram[i * (count + 1) + j] = whole[places[i] * grams->order + places[j]];
        squares += jk_gram_solve(scorer->solver, scorer->gram, count,
                                 scorer->model->kind == JK_MODEL_PHYSICAL, scorer->coefficients);
    }
    return squares;
}
