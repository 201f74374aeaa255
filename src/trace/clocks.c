#include "trace/clocks.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

/* A clock's rate wanders with its temperature, so each line serves for a few seconds, and is fitted
 * to the sync points around those. */
static const double line_length_s = 5;
static const double reach_s = 30;

/* What is expected of a rate before any sync point. It steadies a fit over a very short time. */
static const double drift_stdev = 3e-3;

typedef struct stamped {
    jk_series *samples;
    const jk_series *points;
    const jk_track *stamp;
    const jk_track *sync;
    const jk_track *round_trip;
} stamped;

/* The sync points from one start of the clock to the next. */
typedef struct stretch {
    size_t first;
    size_t end;
} stretch;

/* host = origin_ns + (clock - centre_s) x (1 + slope) + offset_s */
typedef struct line {
    int64_t origin_ns;
    double centre_s;
    double offset_s;
    double slope;
} line;

/* Weighted least squares. A sync point is good to within its round trip and one tick. */
static line fit_line(const stamped *clock, stretch points, double centre_s)
{
    line found = {jk_series_time(clock->points, points.first), centre_s, NAN, 0};
    double tick_s = fmax(clock->sync->channel.step, 1e-6);
    double w = 0;
    double wx = 0;
    double wy = 0;
    double wxx = 1 / (drift_stdev * drift_stdev);
    double wxy = 0;
    for (size_t i = points.first; i < points.end; i++) {
        double x = jk_track_value(clock->sync, i) - centre_s;
        double y = jk_seconds(jk_series_time(clock->points, i) - found.origin_ns) - x;
        double round_trip_s = jk_track_value(clock->round_trip, i);
        /* A round trip that was held up is late on one side alone, which no averaging removes, so
         * its weight falls much faster than its variance would have it. */
        double weight = 12 / (tick_s * tick_s) / pow(1 + pow(round_trip_s / tick_s, 2), 2);
        w += weight;
        wx += weight * x;
        wy += weight * y;
        wxx += weight * x * x;
        wxy += weight * x * y;
    }
    if (w > 0) {
        found.slope = (wxy - wx * wy / w) / (wxx - wx * wx / w);
        found.offset_s = (wy - found.slope * wx) / w;
    }
    return found;
}

/* Moves `near` on to the points within reach of a time, and keeps two at least. */
static void approach(const stamped *clock, stretch all, double centre_s, stretch *near)
{
    while (near->end < all.end && (near->end < near->first + 2 ||
                                   jk_track_value(clock->sync, near->end) < centre_s + reach_s))
        near->end++;
    while (near->first + 2 < near->end &&
           jk_track_value(clock->sync, near->first) < centre_s - reach_s)
        near->first++;
}

/* Returns the first sample that belongs to a later stretch. */
static size_t move_samples(const stamped *clock, stretch points, size_t row)
{
    size_t point_count = jk_series_count(clock->points);
    int64_t since_ns = points.first ? jk_series_time(clock->points, points.first - 1) : 0;
    int64_t until_ns =
        points.end < point_count ? jk_series_time(clock->points, points.end) : JK_TIME_LIMIT_NS;
    int64_t *times_ns = clock->samples->times_ns.items;
    stretch near = {points.first, points.first};
    line now = {.centre_s = -INFINITY, .offset_s = NAN};
    for (; row < clock->samples->times_ns.count && times_ns[row] < until_ns; row++) {
        double stamp_s = jk_track_value(clock->stamp, row);
        if (points.first < points.end && stamp_s > now.centre_s + line_length_s / 2) {
            approach(clock, points, stamp_s + line_length_s / 2, &near);
            now = fit_line(clock, near, stamp_s + line_length_s / 2);
        }
        double after_s = (stamp_s - now.centre_s) * (1 + now.slope) + now.offset_s;
        int64_t time_ns =
            isfinite(after_s) ? now.origin_ns + jk_nanoseconds(after_s) : times_ns[row];
        /* Whatever the file says, times stay in order and within their stretch. */
        int64_t least_ns = row && times_ns[row - 1] > since_ns ? times_ns[row - 1] : since_ns;
        time_ns = time_ns < until_ns ? time_ns : until_ns - 1;
        times_ns[row] = time_ns > least_ns ? time_ns : least_ns;
    }
    return row;
}

static void follow(jk_trace *trace, const stamped *clock, const char *name)
{
    size_t count = jk_series_count(clock->points);
    size_t row = 0;
    stretch longest = {0, 0};
    for (stretch points = {0, 0}; points.first <= count; points.first = ++points.end) {
        while (points.end < count && !isnan(jk_track_value(clock->sync, points.end)))
            points.end++;
        row = move_samples(clock, points, row);
        if (points.end - points.first > longest.end - longest.first)
            longest = points;
    }
    if (longest.end < longest.first + 2)
        return;
    line whole = fit_line(clock, longest, jk_track_value(clock->sync, longest.first));
    jk_trace_set_metadata(trace, jk_names_format(&trace->names, "%s/drift_ppm", name),
                          jk_names_format(&trace->names, "%.0f", -1e6 * whole.slope));
}

static const jk_track *sibling(const jk_trace *trace, const char *name, const char *ending)
{
    char id[512];
    const jk_track *track = jk_trace_find(trace, jk_format(id, sizeof id, "%s%s", name, ending));
    return track && track->series != JK_NO_INDEX ? track : NULL;
}

void jk_trace_follow_clocks(jk_trace *trace)
{
    for (size_t i = 0; i < trace->tracks.count && !trace->failed; i++) {
        const jk_track *track = &trace->tracks.items[i];
        const char *ending = strrchr(track->channel.id, '/');
        if (!jk_text_equal(ending, JK_CLOCK_STAMP) || track->series == JK_NO_INDEX)
            continue;
        char name[256];
        jk_format(name, sizeof name, "%.*s", (int)(ending - track->channel.id), track->channel.id);
        stamped clock = {.samples = &trace->series.items[track->series],
                         .stamp = track,
                         .sync = sibling(trace, name, JK_CLOCK_SYNC),
                         .round_trip = sibling(trace, name, JK_CLOCK_ROUND_TRIP)};
        if (!clock.sync || !clock.round_trip || clock.sync->series != clock.round_trip->series ||
            clock.sync->series == track->series)
            continue;
        clock.points = &trace->series.items[clock.sync->series];
        follow(trace, &clock, name);
    }
}
