/* Choosing counters. */
#pragma once

#include "model/select/scorer.h"

typedef struct jk_search {
    const jk_job *job;
    jk_scorer *scorer;
    const double *correlations; /* of jk_counters_correlate, if jk_search_correlates */
    size_t most;
} jk_search;

bool jk_search_correlates(const jk_job *job);

/* The set has the job's fixed counters, and one counter at least. */
JK_MUST_CHECK jk_status jk_search_run(jk_search search, jk_set *set, jk_error **error);

/* Whether the counters can be read together. */
bool jk_set_is_readable(const jk_job *job, const jk_set *set);

/* What the methods share. */

static inline bool jk_criterion_is_correlation(const jk_job *job)
{
    return job->criterion >= JK_CRITERION_MAX_CORRELATION;
}

/* The largest or the mean |r| between the set's counters, as the criterion has it. */
double jk_set_correlation(const jk_search *search, const jk_set *set);

/* Finds the set that costs least by the criterion, and of equals the first. The sets are of one
 * size. Set the first three members: a set must cost less than `least` to replace `best`. */
typedef struct jk_contest {
    const jk_search *search;
    jk_set best;
    double least;
    size_t count;
    jk_set waiting[JK_GRADED_AT_ONCE];
} jk_contest;

void jk_contest_enter(jk_contest *contest, const jk_set *set);

/* Brings `best` and `least` up to date. */
void jk_contest_settle(jk_contest *contest);

/* exhaustive.c: adds the best `count` counters to the set, or none if no such set can be read. */
JK_MUST_CHECK jk_status jk_search_exhaustively(const jk_search *search, size_t count, jk_set *set,
                                               jk_error **error);
