#include "energy/questions.h"

#include <math.h>
#include <stdlib.h>

#include "base/thread.h"

enum {
    ROUND_INTERVALS = 1024, /* whose points fit into a core's cache */
    PART_INTERVALS = 4096,  /* that are worth a thread */
    MOST_PARTS = 64
};

typedef struct visits {
    const jk_question *questions;
    void (*visit)(void *context, size_t question, size_t interval);
    void *context;
    size_t rounds;
    size_t first[MOST_PARTS + 1]; /* question of each part */
} visits;

/* Regions take turns in time. One question after another would sweep the curve once for each and
 * miss the cache at every edge, so they move on together, a share of their intervals in a round. */
static void visit_part(void *context, size_t part)
{
    const visits *all = context;
    for (size_t round = 0; round < all->rounds; round++)
        for (size_t q = all->first[part]; q < all->first[part + 1]; q++) {
            size_t count = all->questions[q].interval_count;
            size_t end = count * (round + 1) / all->rounds;
            for (size_t i = count * round / all->rounds; i < end; i++)
                all->visit(all->context, q, i);
        }
}

void jk_each_interval(const jk_question *questions, size_t count,
                      void (*visit)(void *context, size_t question, size_t interval), void *context)
{
    size_t intervals = 0;
    for (size_t q = 0; q < count; q++)
        intervals += questions[q].interval_count;
    visits all = {questions, visit, context,
                  .rounds = intervals / (ROUND_INTERVALS + 2 * count) + 1};
    size_t parts = intervals / PART_INTERVALS + 1;
    size_t most = parts > 1 ? jk_worker_count() : 1;
    parts = parts < most ? parts : most;
    parts = parts < MOST_PARTS ? parts : MOST_PARTS;
    for (size_t part = 1, q = 0, before = 0; part < parts; part++) {
        while (before < intervals * part / parts)
            before += questions[q++].interval_count;
        all.first[part] = q;
    }
    all.first[parts] = count;
    jk_run_parts(visit_part, &all, parts);
}

typedef struct tallying {
    const jk_curve *curve;
    const jk_question *questions;
    jk_tally *tallies;
} tallying;

static void tally_interval(void *context, size_t question, size_t interval)
{
    const tallying *own = context;
    jk_tally one = jk_curve_tally(own->curve, &own->questions[question].intervals[interval], 1);
    jk_tally *sum = &own->tallies[question];
    *sum =
        (jk_tally){sum->energy_j + one.energy_j, sum->seen_s + one.seen_s, sum->gap_s + one.gap_s,
                   sum->outside_s + one.outside_s, fmax(sum->peak_w, one.peak_w)};
}

jk_tally *jk_tally_questions(const jk_curve *curve, const jk_question *questions, size_t count)
{
    tallying own = {curve, questions, calloc(count + 1, sizeof(jk_tally))};
    if (!own.tallies)
        return NULL;
    for (size_t q = 0; q < count; q++)
        own.tallies[q].peak_w = NAN;
    jk_each_interval(questions, count, tally_interval, &own);
    return own.tallies;
}
