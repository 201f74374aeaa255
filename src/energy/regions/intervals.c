/* The time that figures cover. */
#include <math.h>

#include "energy/result.h"

void jk_cover(jk_interval *intervals, size_t *count, jk_interval time)
{
    jk_interval *last = *count ? &intervals[*count - 1] : NULL;
    if (last && time.start_s <= last->end_s)
        last->end_s = fmax(last->end_s, time.end_s);
    else
        intervals[(*count)++] = time;
}

static int by_start(const void *a, const void *b)
{
    return JK_COMPARE(((const jk_interval *)a)->start_s, ((const jk_interval *)b)->start_s);
}

size_t jk_unite(jk_interval *intervals, size_t count)
{
    size_t united = 0;
    jk_sort(intervals, count, sizeof *intervals, by_start);
    for (size_t i = 0; i < count; i++)
        jk_cover(intervals, &united, intervals[i]);
    return united;
}

void jk_cover_occurrences(jk_sheet *sheet, const jk_occurrences *occurrences, jk_interval *room)
{
    for (size_t i = 0; i < occurrences->count; i++)
        sheet->figures[occurrences->items[i].figures].summary.count++;
    for (size_t i = 1; i < sheet->count; i++) {
        sheet->figures[i].intervals = room;
        room += (size_t)sheet->figures[i].summary.count;
        sheet->figures[i].summary.count /= sheet->runs;
    }
    for (size_t i = 0; i < occurrences->count; i++) {
        jk_figures *figures = &sheet->figures[occurrences->items[i].figures];
        jk_cover(sheet->intervals + (figures->intervals - sheet->intervals),
                 &figures->interval_count, occurrences->items[i].time);
    }
    for (jk_figures *figures = sheet->figures; figures < sheet->figures + sheet->count; figures++) {
        for (size_t i = 0; i < figures->interval_count; i++)
            figures->summary.duration_s +=
                figures->intervals[i].end_s - figures->intervals[i].start_s;
        figures->summary.duration_s /= sheet->runs;
    }
}
