/* How far predictions are from measurements. */
#pragma once

#include <math.h>
#include <stddef.h>

/* A zeroed one has seen nothing, and its measures are NaN. */
typedef struct jk_misses {
    size_t count;
    double signed_pct, absolute_pct, squared_pct; /* sums */
    double worst_pct;
    double squared; /* in the values' own unit */
} jk_misses;

/* A pair with a NaN, or a measurement of zero, has no relative error and is left out. */
static inline void jk_misses_add(jk_misses *misses, double predicted, double measured)
{
    double pct = 100 * (predicted - measured) / fabs(measured);
    if (measured == 0 || isnan(pct))
        return;
    misses->count++;
    misses->signed_pct += pct;
    misses->absolute_pct += fabs(pct);
    misses->squared_pct += pct * pct;
    misses->worst_pct = fabs(pct) > misses->worst_pct ? fabs(pct) : misses->worst_pct;
    misses->squared += (predicted - measured) * (predicted - measured);
}

double jk_misses_mape(const jk_misses *misses);      /* mean absolute percentage error */
double jk_misses_bias_pct(const jk_misses *misses);  /* positive when predictions are too high */
double jk_misses_stdev_pct(const jk_misses *misses); /* of the absolute percentage errors */
double jk_misses_rmse(const jk_misses *misses);

/* The mean of each group's own MAPE, over the groups that saw anything. */
double jk_misses_mean_mape(const jk_misses *groups, size_t count);
