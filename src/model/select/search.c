#include "model/select/search.h"

#include <string.h>

#include "base/error.h"

/* A counter must lower the error by this share to earn its register. */
#define LEAST_GAIN 1e-3
/* Errors below this, in percent, are rounding. */
#define LEAST_ERROR 1e-7

enum {
    /* Backward search leaves workloads out only once no more counters than this remain. */
    MOST_GRADED = 16
};

bool jk_search_correlates(const jk_job *job)
{
    return job->search == JK_SEARCH_PEARSON || jk_criterion_is_correlation(job) ||
           (job->form == JK_FORM_SLR && job->counters.fixed > 1);
}

static bool holds(const jk_job *job, size_t group, size_t counter)
{
    return job->together.holds
        .items[group * job->samples->table.columns + job->counters.columns.items[counter]];
}

static bool holds_all(const jk_job *job, size_t group, const jk_set *set)
{
    size_t i = 0;
    while (i < set->count && holds(job, group, set->members[i]))
        i++;
    return i == set->count;
}

bool jk_set_is_readable(const jk_job *job, const jk_set *set)
{
    for (size_t group = 0; group < job->together.sets; group++)
        if (holds_all(job, group, set))
            return true;
    return job->together.sets == 0;
}

/* |r|; the counter after the last is power. */
static double correlation(const jk_search *search, size_t a, size_t b)
{
    return fabs(search->correlations[a * (search->job->counters.columns.count + 1) + b]);
}

double jk_set_correlation(const jk_search *search, const jk_set *set)
{
    double largest = 0, sum = 0;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j < i; j++) {
            double r = correlation(search, set->members[i], set->members[j]);
            largest = r > largest ? r : largest;
            sum += r;
        }
    bool mean = search->job->criterion == JK_CRITERION_MEAN_CORRELATION && set->count > 1;
    return mean ? 2 * sum / (double)(set->count * (set->count - 1)) : largest;
}

static double cost_of(const jk_search *search, const jk_set *set, jk_grade grade)
{
    if (jk_criterion_is_correlation(search->job)) /* the error settles ties */
        return jk_set_correlation(search, set) + 1e-12 * grade.mean_pct;
    return LEAST_ERROR +
           (search->job->criterion == JK_CRITERION_ERROR ? grade.mean_pct : grade.deviation_pct);
}

static double set_cost(const jk_search *search, const jk_set *set)
{
    jk_grade grade;
    jk_scorer_grade(search->scorer, set, 1, &grade);
    return cost_of(search, set, grade);
}

static void offer(jk_contest *contest, const jk_set *set, double cost)
{
    if (cost < contest->least) {
        contest->best = *set;
        contest->least = cost;
    }
}

void jk_contest_settle(jk_contest *contest)
{
    jk_grade grades[JK_GRADED_AT_ONCE];
    const jk_set *sets = contest->waiting;
    if (contest->count == 0)
        return;
    jk_scorer_grade(contest->search->scorer, sets, contest->count, grades);
    for (size_t i = 0; i < contest->count; i++)
        offer(contest, &sets[i], cost_of(contest->search, &sets[i], grades[i]));
    contest->count = 0;
}

void jk_contest_enter(jk_contest *contest, const jk_set *set)
{
    contest->waiting[contest->count++] = *set;
    if (contest->count == JK_GRADED_AT_ONCE)
        jk_contest_settle(contest);
}

/* False if it is in the set, or cannot be read with it. */
static bool with(const jk_job *job, const jk_set *set, size_t counter, jk_set *larger)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->members[i] == counter)
            return false;
    *larger = *set;
    larger->members[larger->count++] = (uint16_t)counter;
    return jk_set_is_readable(job, larger);
}

static jk_set without(const jk_set *set, size_t place)
{
    jk_set smaller = *set;
    smaller.count--;
    memmove(smaller.members + place, set->members + place + 1,
            (smaller.count - place) * sizeof *set->members);
    return smaller;
}

/* Correlation never falls as counters are added, so by that criterion the set is filled. */
static void search_forward(const jk_search *search, jk_set *set)
{
    double cost = set->count ? set_cost(search, set) : INFINITY;
    while (set->count < search->most) {
        jk_contest contest = {
            search, *set,
            .least = jk_criterion_is_correlation(search->job) ? INFINITY : cost * (1 - LEAST_GAIN)};
        jk_set trial;
        for (size_t i = 0; i < search->job->counters.columns.count; i++)
            if (with(search->job, set, i, &trial))
                jk_contest_enter(&contest, &trial);
        jk_contest_settle(&contest);
        if (contest.best.count == set->count)
            return;
        *set = contest.best;
        cost = contest.least;
    }
}

/* The set without the counter that it misses least. */
static jk_set least_missed(const jk_search *search, const jk_set *set)
{
    size_t graded = jk_scorer_most_counters(search->scorer);
    bool quickly = set->count > MOST_GRADED || set->count - 1 > graded;
    jk_contest contest = {search, without(set, set->count - 1), .least = INFINITY};
    for (size_t place = set->count; place-- > search->job->counters.fixed;) {
        jk_set trial = without(set, place);
        if (!quickly)
            jk_contest_enter(&contest, &trial);
        else if (jk_criterion_is_correlation(search->job))
            offer(&contest, &trial, jk_set_correlation(search, &trial));
        else
            offer(&contest, &trial, jk_scorer_squares(search->scorer, &trial));
    }
    jk_contest_settle(&contest);
    return contest.best;
}

/* Down to the most that are allowed, and on while a counter does not earn its place. */
static void shrink(const jk_search *search, jk_set *set)
{
    const jk_job *job = search->job;
    while (set->count > search->most)
        *set = least_missed(search, set);
    while (!jk_criterion_is_correlation(job) && set->count > job->counters.fixed &&
           set->count > 1) {
        jk_set smaller = least_missed(search, set);
        if (set_cost(search, set) < set_cost(search, &smaller) * (1 - LEAST_GAIN))
            return;
        *set = smaller;
    }
}

/* It starts from each set that can be read together in turn. */
static jk_status search_backward(const jk_search *search, jk_set *set, jk_error **error)
{
    const jk_job *job = search->job;
    size_t groups = job->together.sets;
    const jk_set fixed = *set;
    double least = INFINITY;
    for (size_t group = 0; group < (groups ? groups : 1); group++) {
        if (groups && !holds_all(job, group, &fixed))
            continue;
        jk_set trial = fixed;
        for (size_t i = fixed.count; i < job->counters.columns.count; i++) {
            if (trial.count == JK_MOST_COUNTERS)
                return jk_fail(error, JK_ERROR_INPUT, "Use --select forward, or --candidates.",
                               "a backward search starts from %d counters at most",
                               JK_MOST_COUNTERS);
            if (!groups || holds(job, group, i))
                trial.members[trial.count++] = (uint16_t)i;
        }
        if (!jk_scorer_grams(search->scorer))
            return jk_fail_memory(error);
        shrink(search, &trial);
        double own = trial.count ? set_cost(search, &trial) : INFINITY;
        *set = own < least ? trial : *set;
        least = own < least ? own : least;
    }
    return JK_OK;
}

/* In order of their correlation with power, those that add something of their own. */
static void search_by_pearson(const jk_search *search, jk_set *set)
{
    const jk_job *job = search->job;
    size_t power = job->counters.columns.count;
    while (set->count < search->most) {
        jk_set best = *set, trial;
        double strongest = job->min_correlation;
        for (size_t i = 0; i < power; i++) {
            bool fresh = correlation(search, i, power) > strongest && with(job, set, i, &trial);
            for (size_t j = 0; fresh && j < set->count; j++)
                fresh = correlation(search, i, set->members[j]) < job->max_correlation;
            best = fresh ? trial : best;
            strongest = fresh ? correlation(search, i, power) : strongest;
        }
        if (best.count == set->count)
            return;
        *set = best;
    }
}

static jk_status search_all(const jk_search *search, jk_set *set, jk_error **error)
{
    size_t fixed = set->count, free_count = search->job->counters.columns.count - fixed;
    size_t count = search->most - fixed < free_count ? search->most - fixed : free_count;
    for (; count > 0 && set->count == fixed; count--)
        JK_TRY(jk_search_exhaustively(search, count, set, error));
    shrink(search, set);
    return JK_OK;
}

static void keep_most_correlated(const jk_search *search, jk_set *set)
{
    size_t power = search->job->counters.columns.count;
    for (size_t i = 1; i < set->count; i++)
        if (correlation(search, set->members[i], power) >
            correlation(search, set->members[0], power))
            set->members[0] = set->members[i];
    set->count = 1;
}

jk_status jk_search_run(jk_search search, jk_set *set, jk_error **error)
{
    const jk_job *job = search.job;
    for (set->count = 0; set->count < job->counters.fixed; set->count++)
        set->members[set->count] = (uint16_t)set->count;
    if (job->form == JK_FORM_SLR && set->count > 1)
        keep_most_correlated(&search, set);
    if (job->search == JK_SEARCH_DEFAULT)
        return JK_OK;
    size_t supported = jk_scorer_most_counters(search.scorer);
    search.most = job->form == JK_FORM_SLR ? 1 : job->most_counters;
    search.most = supported < search.most ? supported : search.most;
    if (set->count >= search.most) { /* with no room for one, the fit says that rows are too few */
        set->count += set->count == 0;
        return JK_OK;
    }
    if (job->search == JK_SEARCH_FORWARD)
        search_forward(&search, set);
    else if (job->search == JK_SEARCH_BACKWARD)
        JK_TRY(search_backward(&search, set, error));
    else if (job->search == JK_SEARCH_EXHAUSTIVE)
        JK_TRY(search_all(&search, set, error));
    else
        search_by_pearson(&search, set);
    if (jk_scorer_failed(search.scorer))
        return jk_fail_memory(error);
    if (set->count == 0 && job->search == JK_SEARCH_PEARSON)
        return jk_fail(error, JK_ERROR_INPUT, "Lower --min-correlation.",
                       "no counter has a correlation above %g with power", job->min_correlation);
    return set->count ? JK_OK
                      : jk_fail(error, JK_ERROR_INPUT, "Look for values of an absurd size.",
                                "%s: no counter gives a finite error", job->samples->table.name);
}
