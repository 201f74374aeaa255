#include "energy/fit/places.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "energy/questions.h"

typedef struct located {
    size_t piece;
    double into_s;
} located;

typedef struct search {
    const jk_mesh *mesh;
    double origin_s;
    const jk_question *questions;
    size_t *first; /* of each question's edges */
    located *edges;
} search;

static located locate(const search *own, double time_s)
{
    const jk_mesh *mesh = own->mesh;
    time_s = jk_snap_s(time_s - own->origin_s);
    const jk_curve edges = {.count = mesh->piece_count, .time_s = mesh->piece_edge_s.items};
    size_t next = jk_curve_find(&edges, time_s);
    size_t piece = next ? next - 1 : 0;
    return (located){piece,
                     fmin(fmax(0, time_s - edges.time_s[piece]), jk_piece_length_s(mesh, piece))};
}

static void locate_interval(void *context, size_t question, size_t interval)
{
    const search *own = context;
    jk_interval time = own->questions[question].intervals[interval];
    own->edges[own->first[question] + 2 * interval] = locate(own, time.start_s);
    own->edges[own->first[question] + 2 * interval + 1] = locate(own, time.end_s);
}

/* A counting sort. */
static void sort_places(jk_places *places, const search *found)
{
    for (size_t i = 0; i < found->first[places->question_count]; i++)
        places->first[found->edges[i].piece]++;
    for (size_t i = 0; i < places->mesh->piece_count; i++)
        places->first[i + 1] += places->first[i];
    for (size_t q = places->question_count; q-- > 0;)
        for (size_t i = found->first[q + 1]; i-- > found->first[q];)
            places->all[--places->first[found->edges[i].piece]] =
                (jk_place){found->edges[i].into_s, (uint32_t)q, i % 2 == 1};
}

bool jk_places_find(jk_places *places, const jk_mesh *mesh, double origin_s,
                    const jk_question *questions, size_t count)
{
    search own = {mesh, origin_s, questions, .first = calloc(count + 1, sizeof(size_t))};
    size_t edges = 0;
    for (size_t q = 0; own.first && q < count; q++)
        own.first[q + 1] = edges += 2 * questions[q].interval_count;
    own.edges = calloc(edges + 1, sizeof *own.edges);
    *places = (jk_places){mesh, count, calloc(edges + 1, sizeof(jk_place)),
                          calloc(mesh->piece_count + 1, sizeof(size_t)),
                          calloc(count + 1, sizeof(double))};
    bool allocated = own.first && own.edges && places->all && places->first && places->sums_j;
    if (allocated) {
        jk_each_interval(questions, count, locate_interval, &own);
        sort_places(places, &own);
    }
    free(own.first);
    free(own.edges);
    return allocated;
}

void jk_places_free(jk_places *places)
{
    free(places->all);
    free(places->first);
    free(places->sums_j);
}

const double *jk_places_integrate(jk_places *places, const double *power_w)
{
    const jk_mesh *mesh = places->mesh;
    memset(places->sums_j, 0, places->question_count * sizeof *places->sums_j);
    double until_j = 0;
    for (size_t i = 0; i < mesh->piece_count; i++) {
        double own_w = mesh->pieces.items[i].gap ? 0 : power_w[i];
        for (size_t k = places->first[i]; k < places->first[i + 1]; k++) {
            const jk_place *at = &places->all[k];
            places->sums_j[at->question] += (at->ends ? 1 : -1) * (until_j + own_w * at->into_s);
        }
        until_j += own_w * jk_piece_length_s(mesh, i);
    }
    return places->sums_j;
}
