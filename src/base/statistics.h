#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reorders `values`. NaN if there are none. */
double jk_median(double *values, size_t count);

/* The median of the steps between times that differ, in seconds; 0 if none does. */
double jk_median_step_s(const int64_t *times_ns, size_t count);

/* The mean and the spread of values that arrive one by one. A zeroed one is empty. */
typedef struct jk_moments {
    size_t count;
    double mean;
    double squares;
    double min;
    double max;
} jk_moments;

/* NaN is left out. */
void jk_moments_add(jk_moments *moments, double value);

/* NaN without values. */
double jk_moments_mean(const jk_moments *moments);

/* Both are NaN with fewer than two values. */
double jk_moments_stdev(const jk_moments *moments);
double jk_moments_half_width(const jk_moments *moments); /* of the mean's 95% interval */

/* The 97.5% quantile of Student's t. */
double jk_student_t(size_t degrees_of_freedom);
