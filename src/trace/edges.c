#include "trace/edges.h"

#include <math.h>

#include "base/clock.h"

enum {
    CHUNK = 1024
};

/* Less than this is no logic signal, but a converter's last bit that flickers. */
static const double least_swing_v = 0.2;

static size_t read_chunk(const jk_track *track, size_t first, double values[CHUNK])
{
    size_t count = jk_track_count(track) - first < CHUNK ? jk_track_count(track) - first : CHUNK;
    if (count)
        jk_track_read(track, first, count, values);
    return count;
}

typedef struct levels {
    double low;
    double high;
} levels;

static levels extremes(const jk_track *track)
{
    levels found = {INFINITY, -INFINITY};
    double values[CHUNK];
    for (size_t first = 0, count; (count = read_chunk(track, first, values)); first += count)
        for (size_t i = 0; i < count; i++) {
            found.low = values[i] < found.low ? values[i] : found.low;
            found.high = values[i] > found.high ? values[i] : found.high;
        }
    return found;
}

/* The means on either side of the middle. Noise or a smooth wave has those too, but does not rest
 * at either, and then both are NaN. */
static levels resting_levels(const jk_track *track, levels range)
{
    double middle = (range.low + range.high) / 2;
    struct {
        double count;
        double sum;
        double squares;
    } sides[2] = {{0}};
    double values[CHUNK];
    for (size_t first = 0, count; (count = read_chunk(track, first, values)); first += count)
        for (size_t i = 0; i < count; i++) {
            double off = values[i] - middle;
            if (isnan(off))
                continue;
            sides[off > 0].count++;
            sides[off > 0].sum += off;
            sides[off > 0].squares += off * off;
        }
    double means[2] = {sides[0].sum / sides[0].count, sides[1].sum / sides[1].count};
    size_t usual = sides[1].count > sides[0].count;
    double variance = sides[usual].squares / sides[usual].count - means[usual] * means[usual];
    double swing = means[1] - means[0];
    bool clear = variance < swing * swing / 64 &&
                 (track->channel.quantity != JK_QUANTITY_VOLTAGE || swing >= least_swing_v);
    return clear ? (levels){middle + means[0], middle + means[1]} : (levels){NAN, NAN};
}

/* A crossing counts once the signal has gone on by the margin, so that noise makes no more. */
typedef struct follower {
    double threshold;
    double margin;
    int side; /* 1 above, -1 below, 0 not known */
    bool after_gap;
    int64_t crossed_ns;
    size_t crossed_row;
    size_t last_edge_row;
} follower;

static bool follow(follower *state, size_t row, const int64_t times_ns[2], const double values[2],
                   jk_crossings *crossings)
{
    double before = values[0] - state->threshold;
    double now = values[1] - state->threshold;
    if (state->side && (before > 0) != (now > 0)) {
        state->crossed_ns =
            times_ns[0] + llround((double)(times_ns[1] - times_ns[0]) * before / (before - now));
        state->crossed_row = row;
    }
    int side = now > state->margin ? 1 : now < -state->margin ? -1 : state->side;
    bool edge = side * state->side < 0;
    state->side = side;
    if (!edge)
        return true;
    jk_crossing found = {state->crossed_ns, side > 0, state->after_gap};
    crossings->barely_seen |= !state->after_gap && state->crossed_row == state->last_edge_row + 1;
    state->last_edge_row = state->crossed_row;
    state->after_gap = false;
    return JK_PUSH(crossings->all, found);
}

static bool has_gap(const jk_trace *trace, size_t series, int64_t start_ns, int64_t end_ns)
{
    for (size_t i = 0; i < trace->gaps.count; i++) {
        const jk_gap *gap = &trace->gaps.items[i];
        if (gap->series == series && gap->start_ns < end_ns && gap->end_ns > start_ns)
            return true;
    }
    return false;
}

static bool scan(const jk_trace *trace, const jk_track *track, follower state,
                 jk_crossings *crossings)
{
    const jk_series *series = &trace->series.items[track->series];
    int64_t longest_ns = jk_nanoseconds(10 * jk_series_step_s(series));
    /* The first of each is the last of the chunk before. */
    int64_t times_ns[1 + CHUNK] = {jk_series_time(series, 0)};
    double values[1 + CHUNK] = {NAN};
    for (size_t first = 0, count; (count = read_chunk(track, first, values + 1)); first += count) {
        jk_series_read(series, first, count, times_ns + 1);
        bool near_gap = has_gap(trace, track->series, times_ns[0], times_ns[count]);
        for (size_t i = 0; i < count; i++) {
            if (isnan(values[i + 1]) || times_ns[i + 1] - times_ns[i] > longest_ns ||
                (near_gap && has_gap(trace, track->series, times_ns[i], times_ns[i + 1]))) {
                state.side = 0;
                state.after_gap = true;
            }
            if (!follow(&state, first + i, times_ns + i, values + i, crossings))
                return false;
        }
        times_ns[0] = times_ns[count];
        values[0] = values[count];
    }
    return true;
}

bool jk_find_crossings(const jk_trace *trace, const jk_track *track, double threshold,
                       jk_crossings *crossings)
{
    *crossings = (jk_crossings){0};
    levels range = extremes(track);
    if (isnan(threshold) && range.low < range.high) {
        range = resting_levels(track, range);
        threshold = (range.low + range.high) / 2;
    }
    crossings->has_levels = range.low < threshold && threshold < range.high;
    follower state = {threshold, fmin(threshold - range.low, range.high - threshold) / 4,
                      .after_gap = true};
    return !crossings->has_levels || scan(trace, track, state, crossings);
}
