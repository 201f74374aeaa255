/* What a caller needs, beside jk_result_curve, to draw a result itself. */
#include <joulekit/plot.h>
#include <math.h>

#include "energy/result.h"
#include "trace/axis.h"

static const jk_curve *curve_of(const jk_result *result, size_t index)
{
    return result && index < result->channel_count ? jk_best_curve(&result->curves[index]) : NULL;
}

bool jk_result_curve_is_stepped(const jk_result *result, size_t index)
{
    const jk_curve *curve = curve_of(result, index);
    return curve && curve->stepped;
}

size_t jk_result_curve_stretch_end(const jk_result *result, size_t index, size_t first)
{
    const jk_curve *curve = curve_of(result, index);
    return curve && first < curve->count ? jk_curve_stretch_end(curve, first) : first;
}

const char *jk_trace_occurrence(const jk_trace *trace, size_t index, double *start_s, double *end_s)
{
    if (!trace || index >= trace->regions.count)
        return NULL;
    const jk_trace_region *region = &trace->regions.items[index];
    if (start_s)
        *start_s = jk_axis_seconds(trace, region->start_ns);
    if (end_s)
        *end_s = region->unfinished ? INFINITY : jk_axis_seconds(trace, region->end_ns);
    return region->name;
}
