/* What a caller needs, beside jk_result_curve, to draw a result itself. */
#include <joulekit/plot.h>

#include "energy/result.h"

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

const char *jk_result_occurrence(const jk_result *result, size_t index, double *start_s,
                                 double *end_s)
{
    if (!result || index >= result->occurrences.count)
        return NULL;
    const jk_occurrence *occurrence = &result->occurrences.items[index];
    if (start_s)
        *start_s = occurrence->time.start_s;
    if (end_s)
        *end_s = occurrence->time.end_s;
    return result->sheet.figures[occurrence->figures].summary.name;
}
