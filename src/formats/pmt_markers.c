#include "formats/pmt_markers.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#define JOINERS " _-:./"

bool jk_pmt_take_marker(jk_rows *rows)
{
    const jk_cells *row = &rows->table.row;
    jk_pmt_markers *markers = rows->context;
    double seconds = 0;
    const char *rest = jk_number_scan(jk_cell(row, 1), jk_table_decimal(&rows->table), &seconds);
    if (!jk_text_is(jk_cell(row, 0), "M") || !rest)
        return true;
    size_t width = jk_cells_width(row);
    const char *name = width > 2 ? jk_cell(row, width - 1) : "";
    jk_pmt_marker marker = {.name = jk_names_keep(&rows->trace->names, name),
                            .time_ns = jk_nanoseconds(seconds),
                            .rows_before = rows->times_ns.count};
    JK_TRACE_PUSH(rows->trace, *markers, marker);
    return false;
}

/* A marker was written between the samples around it in the file. */
static void bounds_of(const jk_pmt_marker *marker, const jk_rows *rows, double bounds_ns[2])
{
    const int64_t *times_ns = rows->times_ns.items;
    size_t next = marker->rows_before;
    bounds_ns[0] = next ? (double)times_ns[next - 1] : -INFINITY;
    bounds_ns[1] = next < rows->times_ns.count ? (double)times_ns[next] : INFINITY;
}

/* Some versions count markers from a zero of their own, a tenth of a second or so after the first
 * sample. The shift that puts every marker between its samples makes up for it. */
static double find_shift_ns(const jk_pmt_markers *markers, const jk_rows *rows)
{
    const double rounding_ns = 1e6;
    double least = -INFINITY;
    double most = INFINITY;
    for (size_t i = 0; i < markers->count; i++) {
        double bounds_ns[2];
        bounds_of(&markers->items[i], rows, bounds_ns);
        least = fmax(least, bounds_ns[0] - (double)markers->items[i].time_ns);
        most = fmin(most, bounds_ns[1] - (double)markers->items[i].time_ns);
    }
    if (least <= rounding_ns && most >= -rounding_ns)
        return 0;
    return isinf(least) ? most : isinf(most) ? least : (least + most) / 2;
}

void jk_pmt_place_markers(jk_pmt_markers *markers, const jk_rows *rows)
{
    for (size_t i = 0; i < markers->count; i++)
        if (markers->items[i].time_ns >= jk_nanoseconds(JK_FIRST_UNIX_S))
            markers->items[i].time_ns -= rows->stamps.unix_ns;
    double shift_ns = find_shift_ns(markers, rows);
    for (size_t i = 0; i < markers->count; i++) {
        jk_pmt_marker *marker = &markers->items[i];
        double bounds_ns[2];
        bounds_of(marker, rows, bounds_ns);
        double time_ns = fmin(fmax((double)marker->time_ns + shift_ns, bounds_ns[0]), bounds_ns[1]);
        marker->time_ns = jk_nanoseconds(time_ns / 1e9);
    }
}

/* If the name's first or last word is one of `words`, gives the rest of it. Otherwise NULL. */
static const char *subject_of(jk_names *names, const char *name, const char *words)
{
    char word[16];
    size_t length = strlen(name);
    size_t first = strcspn(name, JOINERS);
    if (jk_text_is_one_of(jk_format(word, sizeof word, "%.*s", (int)first, name), words))
        return jk_names_keep(names, name + first + strspn(name + first, JOINERS));
    while (length && !strchr(JOINERS, name[length - 1]))
        length--;
    if (!jk_text_is_one_of(name + length, words))
        return NULL;
    while (length && strchr(JOINERS, name[length - 1]))
        length--;
    return jk_names_format(names, "%.*s", (int)length, name);
}

static jk_status add_region(jk_trace *trace, const char *name, int64_t start_ns, int64_t end_ns,
                            jk_error **error)
{
    return jk_trace_add_region(trace, *name ? name : "marked", start_ns,
                               end_ns > start_ns ? end_ns : start_ns, error);
}

typedef struct opening {
    const char *subject;
    jk_pmt_marker *marker;
} opening;

/* "end" closes the latest "start", and "end X" or "X end" the latest "start X". */
static jk_status add_pairs(jk_pmt_markers *markers, const jk_rows *rows, jk_error **error)
{
    enum {
        DEEPEST = 1024
    };
    jk_trace *trace = rows->trace;
    opening open[DEEPEST];
    size_t depth = 0;
    for (jk_pmt_marker *one = markers->items; one < markers->items + markers->count; one++) {
        const char *begun = subject_of(&trace->names, one->name, "start begin");
        const char *ended = subject_of(&trace->names, one->name, "end stop finish done");
        /* Starts that never end are names of their own, so the oldest can give way. */
        if (begun && depth == DEEPEST) {
            memmove(open, open + 1, --depth * sizeof *open);
            jk_trace_warn(trace,
                          "%s: more than %d markers are open at once; the oldest end at the "
                          "marker after them",
                          rows->table.name, DEEPEST);
        }
        if (begun)
            open[depth++] = (opening){begun, one};
        size_t level = begun || !ended ? 0 : depth;
        while (level && *ended && open[level - 1].subject != ended)
            level--;
        if (level == 0)
            continue;
        opening closed = open[level - 1];
        memmove(open + level - 1, open + level, (depth-- - level) * sizeof *open);
        closed.marker->used = one->used = true;
        JK_TRY(add_region(trace, closed.subject, closed.marker->time_ns, one->time_ns, error));
    }
    return JK_OK;
}

jk_status jk_pmt_add_regions(jk_pmt_markers *markers, const jk_rows *rows, jk_error **error)
{
    jk_trace *trace = rows->trace;
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    if (markers->count == 0)
        return JK_OK;
    jk_trace_extent(trace, &first_ns, &last_ns);
    JK_TRY(add_pairs(markers, rows, error));
    /* Any other marker names the time up to the next. */
    for (size_t i = 0; i < markers->count; i++) {
        const jk_pmt_marker *marker = &markers->items[i];
        int64_t end_ns = i + 1 < markers->count ? marker[1].time_ns : last_ns;
        if (!marker->used && !subject_of(&trace->names, marker->name, "end stop finish done"))
            JK_TRY(add_region(trace, marker->name, marker->time_ns, end_ns, error));
    }
    return JK_OK;
}
