/* Every set of one size. Taking a counter into the fit is one step of elimination on the Gram
 * matrices, which all the sets that begin alike share; the last counter costs one division. */
#include <string.h>

#include "base/error.h"
#include "model/select/search.h"

#define MOST_STEPS 2e9
#define OWN_SHARE 1e-12

enum {
    FINALISTS = 100
};

typedef struct walk {
    const jk_search *search;
    const jk_grams *grams;
    size_t count;   /* of counters to add */
    double *levels; /* the matrices after each of them but the last */
    jk_set set;
    size_t finalists;
    struct {
        double rank;
        jk_set set;
    } best[FINALISTS];
} walk;

static bool is_independent(const walk *w, const double *matrices, size_t part, size_t column)
{
    size_t at = (part * w->grams->order + column) * w->grams->order + column;
    return matrices[at] > OWN_SHARE * w->grams->values[at];
}

/* Only the upper triangle beyond the pivot is kept, and for the `last` step only its diagonal and
 * power's column. */
static void eliminate(const walk *w, const double *from, double *to, size_t pivot, bool last)
{
    size_t order = w->grams->order;
    for (size_t part = 0; part < w->grams->parts; part++) {
        size_t start = part * order * order;
        const double *row = from + start + pivot * order;
        double inverse = is_independent(w, from, part, pivot) ? 1 / row[pivot] : 0;
        for (size_t i = pivot + 1; i < order; i++) {
            const double *old = from + start + i * order;
            double *updated = to + start + i * order, factor = row[i] * inverse;
            updated[i] = old[i] - factor * row[i];
            for (size_t j = last && i + 1 < order ? order - 1 : i + 1; j < order; j++)
                updated[j] = old[j] - factor * row[j];
        }
    }
}

static double squares_with(const walk *w, const double *matrices, size_t column)
{
    size_t order = w->grams->order;
    double squares = 0;
    for (size_t part = 0; part < w->grams->parts; part++) {
        const double *matrix = matrices + part * order * order, *row = matrix + column * order;
        squares += matrix[order * order - 1];
        if (is_independent(w, matrices, part, column))
            squares -= row[order - 1] * row[order - 1] / row[column];
    }
    return squares;
}

static bool would_qualify(const walk *w, double rank)
{
    return w->finalists < FINALISTS || rank < w->best[FINALISTS - 1].rank;
}

static void consider(walk *w, const double *matrices, size_t column)
{
    const jk_job *job = w->search->job;
    bool by_correlation = jk_criterion_is_correlation(job);
    double rank =
        by_correlation ? jk_set_correlation(w->search, &w->set) : squares_with(w, matrices, column);
    if (!would_qualify(w, rank) || !jk_set_is_readable(job, &w->set))
        return;
    /* Keeping the coefficients non-negative can only add to the free fit's error. */
    if (!by_correlation)
        rank = jk_scorer_squares(w->search->scorer, &w->set);
    if (!would_qualify(w, rank))
        return;
    size_t place = w->finalists < FINALISTS ? w->finalists++ : FINALISTS - 1;
    for (; place > 0 && w->best[place - 1].rank > rank; place--)
        w->best[place] = w->best[place - 1];
    w->best[place].rank = rank;
    w->best[place].set = w->set;
}

static void walk_sets(walk *w)
{
    const jk_job *job = w->search->job;
    size_t fixed = w->set.count, counters = job->counters.columns.count;
    size_t size = w->grams->parts * w->grams->order * w->grams->order;
    uint16_t *chosen = w->set.members + fixed;
    size_t depth = 0;
    for (chosen[0] = (uint16_t)fixed;;) {
        if (chosen[depth] + w->count - depth > counters) {
            if (depth == 0)
                return;
            chosen[--depth]++;
            continue;
        }
        double *matrices = w->levels + depth * size;
        size_t column = w->grams->state_terms + chosen[depth];
        w->set.count = fixed + depth + 1;
        if (depth + 1 == w->count) {
            consider(w, matrices, column);
        } else if (jk_set_is_readable(job, &w->set)) {
            eliminate(w, matrices, matrices + size, column, depth + 2 == w->count);
            chosen[depth + 1] = (uint16_t)(chosen[depth] + 1);
            depth++;
            continue;
        }
        chosen[depth]++;
    }
}

static double sets_of(size_t count, size_t among)
{
    double sets = 1;
    for (size_t i = 0; i < count; i++)
        sets *= (double)(among - i) / (double)(i + 1);
    return sets;
}

jk_status jk_search_exhaustively(const jk_search *search, size_t count, jk_set *set,
                                 jk_error **error)
{
    const jk_grams *grams = jk_scorer_grams(search->scorer);
    if (!grams)
        return jk_fail_memory(error);
    size_t among = search->job->counters.columns.count - set->count;
    if (sets_of(count, among) * (double)grams->parts > MOST_STEPS)
        return jk_fail(error, JK_ERROR_INPUT, "Use --select forward, or fewer --candidates.",
                       "%zu of %zu counters make %.2g sets, too many to try", count, among,
                       sets_of(count, among));
    size_t size = grams->parts * grams->order * grams->order;
    double *levels = malloc(count * size * sizeof *levels);
    walk w = {search, grams, count, levels, .set = *set};
    if (!levels)
        return jk_fail_memory(error);
    memcpy(w.levels, grams->values, size * sizeof *w.levels);
    for (size_t pivot = 0; pivot < grams->state_terms + set->count; pivot++)
        eliminate(&w, w.levels, w.levels, pivot, false);
    walk_sets(&w);
    free(levels);
    jk_contest contest = {search, *set, .least = INFINITY};
    for (size_t i = 0; i < w.finalists; i++)
        jk_contest_enter(&contest, &w.best[i].set);
    jk_contest_settle(&contest);
    *set = contest.best;
    return JK_OK;
}
