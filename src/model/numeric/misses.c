#include "model/numeric/misses.h"

static double mean_of(double sum, size_t count)
{
    return count ? sum / (double)count : NAN;
}

double jk_misses_mape(const jk_misses *misses)
{
    return mean_of(misses->absolute_pct, misses->count);
}

double jk_misses_bias_pct(const jk_misses *misses)
{
    return mean_of(misses->signed_pct, misses->count);
}

double jk_misses_stdev_pct(const jk_misses *misses)
{
    if (misses->count < 2)
        return NAN;
    double squares = misses->squared_pct - misses->absolute_pct * jk_misses_mape(misses);
    return sqrt(mean_of(fmax(0, squares), misses->count - 1));
}

double jk_misses_rmse(const jk_misses *misses)
{
    return sqrt(mean_of(misses->squared, misses->count));
}

double jk_misses_mean_mape(const jk_misses *groups, size_t count)
{
    double sum = 0;
    size_t seen = 0;
    for (size_t i = 0; i < count; i++)
        if (groups[i].count) {
            sum += jk_misses_mape(&groups[i]);
            seen++;
        }
    return mean_of(sum, seen);
}
