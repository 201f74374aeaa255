/* Attributed energy: each instant is split equally among the open regions that have no open child,
 * so that the regions' shares add up to what was drawn while any was open. */
#include <math.h>
#include <stdlib.h>

#include "energy/regions/occurrences.h"

typedef struct event {
    double time_s;
    size_t occurrence;
    bool opens;
} event;

typedef struct openness {
    size_t children;
    size_t leaf_since; /* an edge */
} openness;

/* At one time, ends come before starts, children end first and parents start first. */
static int by_time(const void *a, const void *b)
{
    const event *first = a;
    const event *second = b;
    if (first->time_s != second->time_s)
        return JK_COMPARE(first->time_s, second->time_s);
    if (first->opens != second->opens)
        return first->opens ? 1 : -1;
    return first->opens ? JK_COMPARE(first->occurrence, second->occurrence)
                        : JK_COMPARE(second->occurrence, first->occurrence);
}

static void set_innermost(jk_sheet *sheet, const jk_occurrence *occurrence, openness *state,
                          bool innermost)
{
    size_t edge = sheet->edges.count - 1;
    if (innermost) {
        sheet->edges.items[edge].sharers[occurrence->claim]++;
        state->leaf_since = edge;
        return;
    }
    sheet->edges.items[edge].sharers[occurrence->claim]--;
    if (state->leaf_since < edge)
        sheet->leaves.items[sheet->leaves.count++] =
            (jk_leaf){occurrence->figures, state->leaf_since, edge, occurrence->claim};
}

static void sweep(jk_sheet *sheet, const jk_occurrence *occurrences, const event *events,
                  size_t count, openness *states)
{
    for (const event *now = events; now < events + count; now++) {
        jk_edge *edges = sheet->edges.items;
        size_t known = sheet->edges.count;
        if (known == 0 || edges[known - 1].time_s != now->time_s) {
            edges[known] = known ? edges[known - 1] : (jk_edge){0};
            edges[sheet->edges.count++].time_s = now->time_s;
        }
        size_t parent = occurrences[now->occurrence].parent;
        set_innermost(sheet, &occurrences[now->occurrence], &states[now->occurrence], now->opens);
        if (parent == JK_NO_INDEX)
            continue;
        bool changes = now->opens ? states[parent].children++ == 0 : --states[parent].children == 0;
        if (changes)
            set_innermost(sheet, &occurrences[parent], &states[parent], !now->opens);
    }
}

bool jk_find_leaves(jk_sheet *sheet, const jk_occurrences *occurrences)
{
    size_t most = 2 * occurrences->count + 1;
    event *events = calloc(most, sizeof *events);
    openness *states = calloc(occurrences->count + 1, sizeof *states);
    bool allocated =
        events && states && JK_RESERVE(sheet->edges, most) && JK_RESERVE(sheet->leaves, most);
    size_t count = 0;
    for (size_t i = 0; allocated && i < occurrences->count; i++) {
        jk_interval time = occurrences->items[i].time;
        if (time.end_s > time.start_s) {
            events[count++] = (event){time.start_s, i, true};
            events[count++] = (event){time.end_s, i, false};
        }
    }
    if (allocated) {
        jk_sort(events, count, sizeof *events, by_time);
        sweep(sheet, occurrences->items, events, count, states);
    }
    free(events);
    free(states);
    return allocated;
}

bool jk_attribute(jk_sheet *sheet, size_t channel, const jk_curve *curve)
{
    /* What one region would have been given by each edge, had it been innermost all along. */
    double(*share_j)[JK_CLAIM_COUNT] = calloc(sheet->edges.count + 1, sizeof *share_j);
    if (!share_j)
        return false;
    double before_j = 0;
    for (size_t i = 0; i < sheet->edges.count; i++) {
        double energy_j = jk_curve_energy_at(curve, sheet->edges.items[i].time_s);
        bool claimed = false;
        for (int claim = JK_CLAIM_COUNT - 1; i && claim >= 0; claim--) {
            uint32_t sharers = claimed ? 0 : sheet->edges.items[i - 1].sharers[claim];
            share_j[i][claim] =
                share_j[i - 1][claim] + (sharers ? (energy_j - before_j) / sharers : 0);
            claimed |= sharers > 0;
        }
        before_j = energy_j;
    }
    for (size_t i = 1; i < sheet->count; i++) {
        jk_energy *energy = &sheet->figures[i].channels[channel];
        energy->attributed_j = energy->status == JK_ENERGY_MISSING ? NAN : 0;
    }
    for (size_t i = 0; i < sheet->leaves.count; i++) {
        const jk_leaf *leaf = &sheet->leaves.items[i];
        sheet->figures[leaf->figures].channels[channel].attributed_j +=
            (share_j[leaf->last_edge][leaf->claim] - share_j[leaf->first_edge][leaf->claim]) /
            sheet->runs;
    }
    free(share_j);
    return true;
}
