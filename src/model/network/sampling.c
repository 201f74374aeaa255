/* Which samples of a grid to measure. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "model/network/table.h"

typedef struct point {
    jk_nn_sample sample;
    size_t index;
    size_t network; /* the index of its network's first sample */
    size_t quota;   /* in a network's first point, once they are sorted */
} point;

static double size_of(const point *at)
{
    return fmax(at->sample.batch, 1) * fmax(at->sample.sequence, 1);
}

static int by_network_and_size(const void *first, const void *second)
{
    const point *a = first;
    const point *b = second;
    if (a->network != b->network)
        return JK_COMPARE(a->network, b->network);
    return size_of(a) != size_of(b) ? JK_COMPARE(size_of(a), size_of(b))
                                    : JK_COMPARE(a->index, b->index);
}

static size_t run_length(const point *points, size_t count, size_t first)
{
    size_t end = first;
    while (end < count && points[end].network == points[first].network)
        end++;
    return end - first;
}

static void choose(point *points, size_t count, size_t wanted, bool *chosen)
{
    jk_sort(points, count, sizeof *points, by_network_and_size);
    /* Dealt out in turns, so a network with few samples leaves the rest to the others. */
    while (wanted > 0)
        for (size_t i = 0, length; wanted > 0 && i < count; i += length) {
            length = run_length(points, count, i);
            wanted -= points[i].quota < length;
            points[i].quota += points[i].quota < length;
        }
    for (size_t i = 0, length; i < count; i += length) {
        size_t quota = points[i].quota;
        length = run_length(points, count, i);
        for (size_t k = 0; k < quota; k++) {
            double place = quota > 1 ? (double)k / (double)(quota - 1) : 0.5;
            chosen[points[i + (size_t)lround(place * (double)(length - 1))].index] = true;
        }
    }
}

jk_status jk_nn_choose_samples(const jk_nn_sample *const *samples, size_t count, size_t wanted,
                               bool *chosen, jk_error **error)
{
    if (count && (!samples || !chosen))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_choose_samples was given NULL");
    point *points = calloc(count + 1, sizeof *points);
    jk_status status = points ? JK_OK : jk_fail_memory(error);
    for (size_t i = 0; status == JK_OK && i < count; i++) {
        status = jk_sized_copy(&points[i].sample, sizeof points[i].sample, samples[i], error);
        points[i].index = i;
        while (!jk_text_equal(points[points[i].network].sample.network, points[i].sample.network))
            points[i].network++;
        chosen[i] = false;
    }
    if (status == JK_OK)
        choose(points, count, wanted && wanted < count ? wanted : count, chosen);
    free(points);
    return status;
}
