#include "model/numeric/ward.h"

#include <math.h>
#include <string.h>

#include "model/numeric/pool.h"

typedef struct cluster {
    size_t id;
    size_t size; /* 0 once it has joined another */
    double *centre;
    size_t nearest; /* JK_NO_INDEX while that has to be found */
    double cost;    /* the squared distance to it */
} cluster;

static void find_nearest(cluster *all, size_t count, size_t dimensions, size_t own)
{
    cluster *a = &all[own];
    for (size_t other = 0; other < count; other++) {
        const cluster *b = &all[other];
        if (other == own || !b->size)
            continue;
        double cost = 0;
        for (size_t k = 0; k < dimensions; k++)
            cost += (a->centre[k] - b->centre[k]) * (a->centre[k] - b->centre[k]);
        cost *= 2 * (double)a->size * (double)b->size / (double)(a->size + b->size);
        if (a->nearest == JK_NO_INDEX || cost < a->cost) {
            a->nearest = other;
            a->cost = cost;
        }
    }
}

/* A union is never nearer than the nearer of its parts, so only their neighbours look again. */
static jk_merge merge_nearest(cluster *all, size_t count, size_t dimensions, size_t id)
{
    size_t first = JK_NO_INDEX;
    for (size_t i = 0; i < count; i++) {
        if (all[i].size && all[i].nearest == JK_NO_INDEX)
            find_nearest(all, count, dimensions, i);
        if (all[i].size && (first == JK_NO_INDEX || all[i].cost < all[first].cost))
            first = i;
    }
    size_t second = all[first].nearest;
    cluster *a = &all[first], *b = &all[second];
    jk_merge merge = {a->id < b->id ? a->id : b->id, a->id < b->id ? b->id : a->id, sqrt(a->cost),
                      a->size + b->size};
    for (size_t k = 0; k < dimensions; k++)
        a->centre[k] += (b->centre[k] - a->centre[k]) * (double)b->size / (double)merge.size;
    a->id = id;
    a->size = merge.size;
    b->size = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].nearest == first || all[i].nearest == second)
            all[i].nearest = JK_NO_INDEX;
    return merge;
}

bool jk_ward(const double *points, size_t count, size_t dimensions, jk_merge *merges)
{
    jk_pool pool = {0};
    cluster *all = NULL;
    double *centres = NULL;
    bool room = JK_TAKE(&pool, all, count) && JK_TAKE(&pool, centres, count * dimensions);
    if (room)
        memcpy(centres, points, count * dimensions * sizeof *centres);
    for (size_t i = 0; room && i < count; i++)
        all[i] = (cluster){i, 1, centres + i * dimensions, JK_NO_INDEX, 0};
    for (size_t i = 0; room && i + 1 < count; i++)
        merges[i] = merge_nearest(all, count, dimensions, count + i);
    jk_pool_free(&pool);
    return room;
}
