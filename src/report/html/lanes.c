#include "report/html/lanes.h"

#include <math.h>
#include <stdlib.h>

/* An occurrence and all within it take up a block of lanes. */
typedef struct block {
    size_t first_child; /* counted from 1, as is the next */
    size_t next_sibling;
    size_t height;
    size_t lane; /* at first, counted from the one under its parent */
} block;

/* The first place with `height` lanes that are free by then; JK_MOST_LANES if there is none. */
static size_t find_room(const double *busy_until_s, double start_s, size_t height)
{
    size_t first = 0;
    for (size_t lane = 0; lane < JK_MOST_LANES && lane < first + height; lane++)
        if (busy_until_s[lane] > start_s)
            first = lane + 1;
    return first;
}

/* Siblings come in the order of their starts. Returns the lanes that they take together. */
static size_t pack(const jk_occurrence *occurrences, block *blocks, size_t sibling)
{
    double busy_until_s[JK_MOST_LANES];
    size_t used = 0;
    for (size_t lane = 0; sibling && lane < JK_MOST_LANES; lane++)
        busy_until_s[lane] = -INFINITY;
    for (; sibling; sibling = blocks[sibling - 1].next_sibling) {
        jk_interval time = occurrences[sibling - 1].time;
        block *own = &blocks[sibling - 1];
        own->lane = find_room(busy_until_s, time.start_s, own->height);
        size_t end = own->lane + own->height;
        for (size_t lane = own->lane; lane < end && lane < JK_MOST_LANES; lane++)
            busy_until_s[lane] = time.end_s;
        used = end > used ? end : used;
    }
    return used;
}

/* `blocks` has one more than `all`: the last holds those without a parent. */
static void place(const jk_occurrences *all, block *blocks)
{
    for (size_t i = all->count; i-- > 0;) {
        size_t parent = all->items[i].parent == JK_NO_INDEX ? all->count : all->items[i].parent;
        blocks[i].height = 1 + pack(all->items, blocks, blocks[i].first_child);
        blocks[i].next_sibling = blocks[parent].first_child;
        blocks[parent].first_child = i + 1;
    }
    pack(all->items, blocks, blocks[all->count].first_child);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].parent != JK_NO_INDEX)
            blocks[i].lane += blocks[all->items[i].parent].lane + 1;
}

static bool list_names(jk_lanes *lanes, const jk_sheet *sheet)
{
    bool allocated = true;
    for (size_t i = 1; allocated && i < sheet->count; i++) {
        const char *name = sheet->figures[i].summary.name;
        if (jk_map_get(&lanes->by_name, (uintptr_t)name) == JK_NO_INDEX)
            allocated = jk_map_set(&lanes->by_name, (uintptr_t)name, lanes->names.count) &&
                        JK_PUSH(lanes->names, name);
    }
    return allocated;
}

bool jk_lanes_make(jk_lanes *lanes, const jk_result *result)
{
    const jk_occurrences *all = &result->occurrences;
    *lanes = (jk_lanes){0};
    block *blocks = calloc(all->count + 1, sizeof *blocks);
    bool allocated =
        blocks && JK_RESERVE(lanes->bars, all->count) && list_names(lanes, &result->sheet);
    if (allocated)
        place(all, blocks);
    for (size_t i = 0; allocated && i < all->count; i++) {
        const char *name = result->sheet.figures[all->items[i].figures].summary.name;
        size_t lane = blocks[i].lane;
        if (lane >= JK_MOST_LANES) {
            lanes->left_out++;
            continue;
        }
        lanes->bars.items[lanes->bars.count++] =
            (jk_bar){all->items[i].time, jk_map_get(&lanes->by_name, (uintptr_t)name), lane, 1};
        lanes->count = lane < lanes->count ? lanes->count : lane + 1;
    }
    free(blocks);
    return allocated;
}

void jk_lanes_join(jk_lanes *lanes, double grain_s)
{
    jk_bar *open[JK_MOST_LANES] = {NULL};
    size_t kept = 0;
    for (size_t i = 0; i < lanes->bars.count; i++) {
        jk_bar bar = lanes->bars.items[i];
        jk_bar *before = open[bar.lane];
        bool brief = bar.time.end_s - bar.time.start_s < grain_s;
        if (brief && before && bar.time.start_s - before->time.end_s < grain_s) {
            before->time.end_s = fmax(before->time.end_s, bar.time.end_s);
            before->name = before->name == bar.name ? bar.name : JK_NO_INDEX;
            before->count += bar.count;
        } else {
            open[bar.lane] = brief ? &lanes->bars.items[kept] : NULL;
            lanes->bars.items[kept++] = bar;
        }
    }
    lanes->bars.count = kept;
}

unsigned jk_lanes_colour(const jk_lanes *lanes, const char *name)
{
    return jk_bar_colour(jk_map_get(&lanes->by_name, (uintptr_t)name));
}

void jk_lanes_free(jk_lanes *lanes)
{
    free(lanes->bars.items);
    free(lanes->names.items);
    jk_map_free(&lanes->by_name);
    *lanes = (jk_lanes){0};
}
