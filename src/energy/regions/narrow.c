/* A sheet as one source sees it: without other ranks' time, and without other GPUs' kernels. */
#include <stdlib.h>

#include "energy/job/members.h"
#include "energy/regions/occurrences.h"

static bool draws_on(const jk_analysis *analysis, const jk_occurrence *one, size_t source)
{
    return jk_reaches(analysis->result, one, source) &&
           jk_track_serves(analysis->sources.items[source].track, one->member);
}

static bool keep_own(const jk_analysis *analysis, size_t source, const jk_occurrences *all,
                     jk_occurrences *kept)
{
    size_t *places = calloc(all->count + 1, sizeof *places);
    bool allocated = places != NULL;
    for (size_t i = 0; allocated && i < all->count; i++) {
        jk_occurrence one = all->items[i];
        if (!draws_on(analysis, &one, source))
            continue;
        /* A parent draws on all that its child does, so it is kept too. */
        one.parent = one.parent == JK_NO_INDEX ? JK_NO_INDEX : places[one.parent];
        places[i] = kept->count;
        allocated = JK_PUSH(*kept, one);
    }
    free(places);
    return allocated;
}

/* `track` is NULL if the run's own time stays as it is. */
static void lay_out(const jk_analysis *analysis, const jk_track *track, const jk_sheet *whole,
                    jk_sheet *narrow)
{
    for (size_t i = 0; i < narrow->count; i++)
        narrow->figures[i].channels = whole->figures[i].channels;
    narrow->figures->intervals = track ? narrow->intervals : whole->figures->intervals;
    narrow->figures->interval_count = track ? jk_members_time(analysis, track, narrow->intervals)
                                            : whole->figures->interval_count;
    jk_cover_occurrences(narrow, &narrow->occurrences,
                         narrow->intervals + analysis->trace->members.count);
}

bool jk_narrow_sheet(const jk_analysis *analysis, size_t source, const jk_sheet *whole,
                     jk_sheet *narrow)
{
    const jk_track *track = analysis->sources.items[source].track;
    bool first = whole == &analysis->result->sheet;
    const jk_occurrences *all = first ? &analysis->result->occurrences : &whole->occurrences;
    bool own_time = first && track->members.count;
    bool differs = own_time;
    for (size_t i = 0; !differs && i < all->count; i++)
        differs = !draws_on(analysis, &all->items[i], source);
    if (!differs || !jk_track_serves(track, whole->member))
        return true;
    *narrow = (jk_sheet){.runs = whole->runs, .member = whole->member, .count = whole->count};
    bool allocated = keep_own(analysis, source, all, &narrow->occurrences);
    narrow->figures = calloc(narrow->count, sizeof *narrow->figures);
    narrow->intervals = calloc(analysis->trace->members.count + narrow->occurrences.count + 1,
                               sizeof *narrow->intervals);
    if (!allocated || !narrow->figures || !narrow->intervals)
        return false;
    lay_out(analysis, own_time ? track : NULL, whole, narrow);
    return jk_find_leaves(narrow, &narrow->occurrences);
}
