#include "model/select/scorer.h"

#include <string.h>

#include "model/numeric/gram.h"
#include "model/numeric/sums.h"
#include "model/select/design.h"

/* A set that is being graded. Its arrays have the scorer's `room`. */
typedef struct entry {
    size_t terms;
    const double **columns; /* of the terms */
    const double **pairs;   /* the products of those and power: a lower triangle, row by row */
    double *coefficients;   /* fitted without the present cell */
    double sums[2];         /* of the errors and their squares */
} entry;

struct jk_scorer {
    jk_design design;
    jk_recipe recipe;
    size_t most_counters;
    size_t room; /* the terms that the next three can hold */
    jk_gram_solver *solver;
    double *gram;
    entry entries[JK_GRADED_AT_ONCE];
    jk_grams grams;
};

static size_t most_counters(const jk_design *d)
{
    size_t limit = JK_MOST_TERMS + 1, count = 0;
    for (size_t part = 0; part < d->parts; part++) {
        size_t rows = 0;
        for (size_t i = d->starts[part * d->folds];
             i < d->starts[(part + 1) * d->folds] && rows < limit; i++)
            rows += d->weights[i] > 0;
        limit = rows;
    }
    while (count < JK_MOST_COUNTERS &&
           d->model->term_count + jk_form_terms(d->model, count + 1) < limit)
        count++;
    return count;
}

jk_scorer *jk_scorer_new(const jk_job *job, jk_recipe recipe, const jk_model *model,
                         const jk_indexes *rows)
{
    jk_scorer *scorer = calloc(1, sizeof *scorer);
    if (scorer && jk_design_init(&scorer->design, job, recipe, model, rows) &&
        jk_scorer_take_recipe(scorer, recipe, model))
        return scorer;
    jk_scorer_free(scorer);
    return NULL;
}

bool jk_scorer_take_recipe(jk_scorer *scorer, jk_recipe recipe, const jk_model *model)
{
    jk_design *design = &scorer->design;
    if ((!design->weights || recipe.weighting != scorer->recipe.weighting) &&
        !jk_design_weigh(design, recipe))
        return false;
    design->model = model;
    scorer->recipe = recipe;
    scorer->grams = (jk_grams){0};
    scorer->most_counters = most_counters(design);
    return true;
}

void jk_scorer_free(jk_scorer *scorer)
{
    if (!scorer)
        return;
    jk_design_free(&scorer->design);
    free(scorer->solver);
    free(scorer);
}

size_t jk_scorer_most_counters(const jk_scorer *scorer)
{
    return scorer->most_counters;
}

bool jk_scorer_failed(const jk_scorer *scorer)
{
    return scorer->design.pool.failed;
}

static bool make_room(jk_scorer *s, size_t terms)
{
    jk_pool *pool = &s->design.pool;
    if (terms > s->room) {
        s->room = terms + terms / 2;
        free(s->solver);
        s->solver = jk_gram_solver_new(s->room);
        pool->failed |= !s->solver || !JK_TAKE(pool, s->gram, (s->room + 1) * (s->room + 1));
        for (entry *one = s->entries; one < s->entries + JK_GRADED_AT_ONCE; one++)
            pool->failed |= !JK_TAKE(pool, one->columns, s->room) ||
                            !JK_TAKE(pool, one->coefficients, s->room) ||
                            !JK_TAKE(pool, one->pairs, (s->room + 1) * (s->room + 2) / 2);
    }
    return !pool->failed;
}

static double solve(const jk_scorer *s, size_t terms, double *coefficients)
{
    return jk_gram_solve(s->solver, s->gram, terms, s->recipe.kind == JK_MODEL_PHYSICAL,
                         coefficients);
}

/* Orders the columns and products that the set needs. */
static void enter(jk_design *d, const jk_set *set, entry *one)
{
    jk_term terms[JK_MOST_TERMS];
    size_t places[JK_MOST_TERMS + 1], count = one->terms;
    memcpy(terms, d->model->terms, d->model->term_count * sizeof *terms);
    jk_form_expand(d->model, set->count, terms + d->model->term_count);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < 2 && terms[j].counters[k] != JK_NO_COUNTER; k++)
            terms[j].counters[k] = set->members[terms[j].counters[k]];
        places[j] = jk_design_column(d, terms[j]);
        one->columns[j] = d->columns.items[places[j]].values;
    }
    places[count] = 0;
    const double **pair = one->pairs;
    for (size_t i = 0; i <= count; i++)
        for (size_t j = 0; j <= i; j++)
            *pair++ = jk_design_product(d, places[i], places[j]);
    one->sums[0] = one->sums[1] = 0;
}

/* Fits each set without the cell, and adds up its errors there. */
static void grade_cell(jk_scorer *s, size_t cell, size_t count)
{
    const jk_design *d = &s->design;
    size_t place = jk_design_place(d, cell);
    for (entry *one = s->entries; one < s->entries + count; one++) {
        const double *const *pair = one->pairs;
        size_t order = one->terms + 1;
        for (size_t i = 0; i < order; i++)
            for (size_t j = 0; j <= i; j++)
                s->gram[i * order + j] = s->gram[j * order + i] = (*pair++)[place];
        solve(s, one->terms, one->coefficients);
    }
    for (size_t from = d->starts[cell]; from < d->starts[cell + 1]; from += JK_BLOCK_ROWS) {
        size_t rows = jk_block_rows(from, d->starts[cell + 1]);
        double predicted[JK_BLOCK_ROWS];
        for (entry *one = s->entries; one < s->entries + count; one++) {
            jk_combine_columns(one->columns, one->coefficients, one->terms, from, rows, predicted);
            jk_sum_misses(predicted, d->gains + from, d->bases + from, d->shares + from, rows,
                          one->sums);
        }
    }
}

void jk_scorer_grade(jk_scorer *scorer, const jk_set *sets, size_t count, jk_grade *grades)
{
    jk_design *d = &scorer->design;
    size_t terms = d->model->term_count + jk_form_terms(d->model, sets->count);
    for (size_t i = 0; i < count; i++)
        grades[i] = (jk_grade){INFINITY, INFINITY};
    if (sets->count > scorer->most_counters || !make_room(scorer, terms))
        return;
    for (size_t i = 0; i < count; i++) {
        scorer->entries[i].terms = terms;
        enter(d, &sets[i], &scorer->entries[i]);
    }
    if (d->pool.failed)
        return;
    jk_design_compute(d);
    for (size_t cell = 0; cell < d->parts * d->folds; cell++)
        if (d->starts[cell] < d->starts[cell + 1])
            grade_cell(scorer, cell, count);
    for (size_t i = 0; i < count; i++) {
        const double *sums = scorer->entries[i].sums;
        if (isfinite(sums[1]))
            grades[i] = (jk_grade){100 * sums[0], 100 * sqrt(fmax(0, sums[1] - sums[0] * sums[0]))};
    }
}

static void sum_gram(const jk_design *d, size_t part, const double *const *columns, size_t order,
                     double *gram)
{
    size_t end = d->starts[(part + 1) * d->folds];
    for (size_t from = d->starts[part * d->folds]; from < end; from += JK_BLOCK_ROWS)
        for (size_t i = 0; i < order; i++)
            for (size_t j = 0; j <= i; j++)
                gram[i * order + j] += jk_weighted_dot(d->weights + from, columns[i] + from,
                                                       columns[j] + from, jk_block_rows(from, end));
    jk_gram_mirror(gram, order);
}

const jk_grams *jk_scorer_grams(jk_scorer *scorer)
{
    jk_design *d = &scorer->design;
    jk_grams *grams = &scorer->grams;
    if (grams->values)
        return grams;
    size_t fixed = d->model->term_count, order = fixed + d->job->counters.columns.count + 1;
    const double **columns = NULL;
    *grams = (jk_grams){d->parts, fixed, order, NULL};
    if (!JK_TAKE(&d->weighed, columns, order) ||
        !JK_TAKE(&d->weighed, grams->values, grams->parts * order * order))
        return NULL;
    jk_term linear[3]; /* the first of what a form makes of one counter */
    jk_form_expand(d->model, 1, linear);
    for (size_t j = 0; j < order; j++) {
        linear->counters[0] = (uint16_t)(j - fixed);
        size_t place =
            j + 1 == order ? 0 : jk_design_column(d, j < fixed ? d->model->terms[j] : *linear);
        columns[j] = d->columns.items[place].values;
    }
    jk_design_compute(d);
    for (size_t part = 0; part < grams->parts; part++)
        sum_gram(d, part, columns, order, grams->values + part * order * order);
    return d->pool.failed ? NULL : grams;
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
        squares += solve(scorer, count, scorer->entries->coefficients);
    }
    return squares;
}
