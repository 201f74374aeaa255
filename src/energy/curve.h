/* Power over time, with its running integral, so that any stretch is integrated at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct jk_interval {
    double start_s;
    double end_s;
} jk_interval;

/* A zeroed curve is empty. */
typedef struct jk_curve {
    size_t count;
    bool stepped;  /* a point's power holds since the point before; otherwise points are joined */
    double step_s; /* the usual time between points */
    double *time_s;
    double *power_w;
    double *energy_j; /* since the first point, gaps left out */
    double *gap_s;    /* the time in gaps since the first point */
    double *block_peak_w;
} jk_curve;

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

static inline double jk_curve_time(const jk_curve *curve, size_t point)
{
    return curve->time_s[point];
}

static inline double jk_curve_power(const jk_curve *curve, size_t point)
{
    return curve->power_w[point];
}

static inline bool jk_curve_gap_before(const jk_curve *curve, size_t point)
{
    return point == 0 || curve->gap_s[point] != curve->gap_s[point - 1];
}

/* One past the last point of the unbroken stretch that begins at `first`. */
size_t jk_curve_stretch_end(const jk_curve *curve, size_t first);

/* The first point at or after a time; `count` if there is none. */
size_t jk_curve_find(const jk_curve *curve, double time_s);

/* NaN in a gap and outside the curve. */
double jk_curve_power_at(const jk_curve *curve, double time_s);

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
