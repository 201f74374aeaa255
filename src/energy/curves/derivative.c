#include "energy/curves/derivative.h"

#include <math.h>
#include <stdlib.h>

/* The paper averages 9 points 14 ms apart. Kept as a time, it does not smear a 1 s log over 9 s. */
static const double smoothing_s = 9 * 0.014;

typedef struct stretch {
    const double *time_s;
    const double *sums; /* of the powers before each point */
    size_t count;
    size_t reach; /* of the average, to each side */
} stretch;

/* The window narrows at the ends, so that it stays centred. */
static double smoothed(const stretch *points, size_t i)
{
    size_t room = i < points->count - 1 - i ? i : points->count - 1 - i;
    size_t reach = room < points->reach ? room : points->reach;
    return (points->sums[i + reach + 1] - points->sums[i - reach]) / (double)(2 * reach + 1);
}

static double slope(const stretch *points, size_t i)
{
    size_t before = i > 0 ? i - 1 : i;
    size_t after = i + 1 < points->count ? i + 1 : i;
    double span_s = points->time_s[after] - points->time_s[before];
    return span_s > 0 ? (smoothed(points, after) - smoothed(points, before)) / span_s : 0;
}

double jk_derivative_blur_s(jk_response response)
{
    double window_s = response.kind == JK_RESPONSE_BOXCAR ? response.constant_s : 0;
    return smoothing_s + response.update_s + window_s;
}

bool jk_derivative_curve(const jk_curve *raw, jk_response response, jk_curve *corrected)
{
    *corrected = (jk_curve){.stepped = raw->stepped, .step_s = raw->step_s};
    double *sums = calloc(raw->count + 1, sizeof *sums);
    bool allocated = sums && jk_curve_reserve(corrected, raw->count);
    double points_in_window = raw->step_s > 0 ? smoothing_s / raw->step_s : 1;
    for (size_t first = 0, end = 0; allocated && first < raw->count; first = end) {
        end = jk_curve_stretch_end(raw, first);
        stretch points = {raw->time_s + first, sums, end - first, (size_t)(points_in_window / 2)};
        for (size_t i = 0; i < points.count; i++)
            sums[i + 1] = sums[i] + raw->power_w[first + i];
        for (size_t i = 0; i < points.count; i++)
            jk_curve_add(corrected, points.time_s[i],
                         smoothed(&points, i) +
                             jk_response_trailing_s(response) * slope(&points, i),
                         i == 0);
    }
    if (allocated)
        jk_curve_finish(corrected);
    free(sums);
    return allocated;
}
