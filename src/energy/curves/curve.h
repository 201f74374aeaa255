/* Power over time, with its running integral, so that any stretch is integrated at once. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"

typedef struct jk_interval {
    double start_s;
    double end_s;
} jk_interval;

/* Times are whole nanoseconds, and round in logs, so a sum or a difference of them often ties with
 * another. Rounded back to nanoseconds, it does so wherever the axis has its zero. */
static inline double jk_snap_s(double seconds)
{
    return rint(seconds * 1e9) / 1e9;
}

enum {
    /* Peaks and sums are kept for each block of points, so that a long region need not look at
     * every point. */
    JK_CURVE_BLOCK = 256,
    /* From this many points on, a curve is not stored if it can be worked out when needed. */
    JK_LONG_CURVE = 1 << 18
};

/* What works out the points of a curve that is not stored. It is the start of a larger struct. */
typedef struct jk_curve_view {
    /* Of a block's worth of points at most. Either array may be NULL. */
    void (*read)(const struct jk_curve_view *view, size_t first, size_t count, double *time_s,
                 double *power_w);
    void (*free)(struct jk_curve_view *view);
} jk_curve_view;

/* A gap in a curve that is not stored. */
typedef struct jk_curve_gap {
    size_t point;   /* that ends it */
    double until_s; /* the time in gaps up to that point */
} jk_curve_gap;

/* A zeroed curve is empty. */
typedef struct jk_curve {
    size_t count;
    bool stepped;  /* a point's power holds since the point before; otherwise points are joined */
    double step_s; /* the usual time between points */
    double *block_peak_w;
    /* Either it is stored... */
    double *time_s;
    double *power_w;
    double *energy_j; /* since the first point, gaps left out */
    double *gap_s;    /* the time in gaps since the first point */
    /* ...or it has a view, and then few gaps. */
    jk_curve_view *view;
    JK_ARRAY(jk_curve_gap) gaps;
    double *block_energy_j;   /* up to each block's first point */
    double *block_scatter_j2; /* likewise; see scatter.h */
} jk_curve;

/* A curve that has its count and its view is given its gaps, in order, and then summed. `*whole` is
 * false if a point is not a number, or a step that is no gap is longer than `longest_s`; the curve
 * is then good only for jk_curve_read. Both are false without memory. */
bool jk_curve_add_gap(jk_curve *curve, size_t point);
bool jk_curve_sum_blocks(jk_curve *curve, double longest_s, bool *whole);

/* The number of a view's gaps that end no later than a point. */
size_t jk_curve_gaps_before(const jk_curve *curve, size_t point);

/* Moves the times of some of a view's points, so that the gaps between them take none. */
void jk_curve_close_gaps(const jk_curve *curve, size_t first, size_t count, double *time_s);

/* Gives a curve with a view its arrays instead. False without memory. */
bool jk_curve_store(jk_curve *curve);

/* For being asked about so many intervals. Each costs a view about as long as storing 64 points. */
static inline bool jk_curve_is_worth_storing(const jk_curve *curve, size_t intervals)
{
    return intervals > curve->count / 64;
}

/* Room for that many points. False without memory. */
bool jk_curve_reserve(jk_curve *curve, size_t capacity);
void jk_curve_free(jk_curve *curve);

/* Times must not fall. `after_gap` says that nothing is known since the point before. */
void jk_curve_add(jk_curve *curve, double time_s, double power_w, bool after_gap);

/* For stepped curves: the energy since the point before. */
void jk_curve_add_energy(jk_curve *curve, double time_s, double energy_j, bool after_gap);

/* Call once the last point is in. */
void jk_curve_finish(jk_curve *curve);

/* A copy whose power is gain x power + offset. False without memory. */
bool jk_curve_scale(const jk_curve *curve, double gain, double offset_w, jk_curve *scaled);

/* Copies any number of points. Either array may be NULL. */
void jk_curve_read(const jk_curve *curve, size_t first, size_t count, double *time_s,
                   double *power_w);

static inline double jk_curve_time(const jk_curve *curve, size_t point)
{
    double time_s = 0;
    if (!curve->view)
        return curve->time_s[point];
    curve->view->read(curve->view, point, 1, &time_s, NULL);
    return time_s;
}

static inline double jk_curve_power(const jk_curve *curve, size_t point)
{
    double power_w = 0;
    if (!curve->view)
        return curve->power_w[point];
    curve->view->read(curve->view, point, 1, NULL, &power_w);
    return power_w;
}

/* The time in gaps up to a point. */
static inline double jk_curve_gaps_until_s(const jk_curve *curve, size_t point)
{
    if (!curve->view)
        return curve->gap_s[point];
    size_t before = curve->gaps.count ? jk_curve_gaps_before(curve, point) : 0;
    return before ? curve->gaps.items[before - 1].until_s : 0;
}

static inline bool jk_curve_has_gap(const jk_curve *curve, size_t from_point, size_t to_point)
{
    return jk_curve_gaps_until_s(curve, from_point) != jk_curve_gaps_until_s(curve, to_point);
}

static inline bool jk_curve_gap_before(const jk_curve *curve, size_t point)
{
    return point == 0 || jk_curve_has_gap(curve, point - 1, point);
}

/* The time in all its gaps. */
static inline double jk_curve_gaps_s(const jk_curve *curve)
{
    return curve->count ? jk_curve_gaps_until_s(curve, curve->count - 1) : 0;
}

/* From its first point to its last. It must have one. */
static inline jk_interval jk_curve_extent(const jk_curve *curve)
{
    return (jk_interval){jk_curve_time(curve, 0), jk_curve_time(curve, curve->count - 1)};
}

/* How many of the points from `first` to `end` fit into a block's worth. */
static inline size_t jk_block_of(size_t first, size_t end)
{
    return end - first < JK_CURVE_BLOCK ? end - first : JK_CURVE_BLOCK;
}

/* The integral over some points that have no gap between them. */
static inline double jk_points_energy(bool stepped, const double *time_s, const double *power_w,
                                      size_t count)
{
    double twice_j = 0;
    for (size_t i = 1; i < count; i++)
        twice_j += (power_w[i] + power_w[i - !stepped]) * (time_s[i] - time_s[i - 1]);
    return twice_j / 2;
}

/* One past the last point of the unbroken stretch that begins at `first`. */
size_t jk_curve_stretch_end(const jk_curve *curve, size_t first);

/* The first point at or after a time; `count` if there is none. */
size_t jk_curve_find(const jk_curve *curve, double time_s);

/* NaN in a gap and outside the curve. */
double jk_curve_power_at(const jk_curve *curve, double time_s);

/* The same at a block's worth of rising times, and faster. */
void jk_curve_sample(const jk_curve *curve, const double *time_s, size_t count, double *power_w);

/* The integral from the first point up to a time. */
double jk_curve_energy_at(const jk_curve *curve, double time_s);

typedef struct jk_tally {
    double energy_j;
    double seen_s;
    double gap_s;     /* in gaps */
    double outside_s; /* before the first point or after the last */
    double peak_w;    /* NaN if nothing was seen */
} jk_tally;

jk_tally jk_curve_tally(const jk_curve *curve, const jk_interval *intervals, size_t count);
