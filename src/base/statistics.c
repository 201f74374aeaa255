#include "base/statistics.h"

#include <math.h>

#include "base/array.h"
#include "base/clock.h"

static int compare_doubles(const void *a, const void *b)
{
    return JK_COMPARE(*(const double *)a, *(const double *)b);
}

double jk_median(double *values, size_t count)
{
    jk_sort(values, count, sizeof *values, compare_doubles);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

double jk_median_step_s(const int64_t *times_ns, size_t count)
{
    /* Bursts of neighbours, spread over a long series, give its median without sorting it all. */
    enum {
        BURSTS = 32,
        BURST = 64
    };
    double steps[BURSTS * BURST];
    size_t taken = 0;
    size_t stride = count / BURSTS + 1 > BURST ? count / BURSTS + 1 : BURST;
    for (size_t start = 1; start < count; start += stride)
        for (size_t i = start; i < start + BURST && i < count; i++)
            if (times_ns[i] != times_ns[i - 1])
                steps[taken++] = fabs(jk_seconds(times_ns[i] - times_ns[i - 1]));
    return taken ? jk_median(steps, taken) : 0;
}

void jk_moments_add(jk_moments *moments, double value)
{
    if (isnan(value))
        return;
    double before = value - moments->mean;
    moments->count++;
    moments->mean += before / (double)moments->count;
    moments->squares += before * (value - moments->mean);
    moments->min = moments->count == 1 ? value : fmin(moments->min, value);
    moments->max = moments->count == 1 ? value : fmax(moments->max, value);
}

double jk_moments_mean(const jk_moments *moments)
{
    return moments->count ? moments->mean : NAN;
}

double jk_moments_stdev(const jk_moments *moments)
{
    return moments->count > 1 ? sqrt(moments->squares / (double)(moments->count - 1)) : NAN;
}

double jk_moments_half_width(const jk_moments *moments)
{
    if (moments->count < 2)
        return NAN;
    return jk_student_t(moments->count - 1) * jk_moments_stdev(moments) /
           sqrt((double)moments->count);
}

double jk_student_t(size_t degrees_of_freedom)
{
    static const double exact[] = {INFINITY, 12.7062, 4.3027, 3.1824, 2.7764, 2.5706,
                                   2.4469,   2.3646,  2.3060, 2.2622, 2.2281};
    if (degrees_of_freedom < JK_LENGTH(exact))
        return exact[degrees_of_freedom];
    /* The Cornish-Fisher series, good to four digits from here on. */
    double n = (double)degrees_of_freedom;
    return 1.959964 + (2.372272 + (2.822499 + 2.555849 / n) / n) / n;
}
