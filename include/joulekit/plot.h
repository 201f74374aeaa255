/* What a program needs, beside jk_result_curve, to draw a result itself. */
#ifndef JOULEKIT_PLOT_H
#define JOULEKIT_PLOT_H

#include <joulekit/analysis.h>

/* Whether a point's power holds since the point before. Otherwise the points are joined. */
JK_API bool jk_result_curve_is_stepped(const jk_result *result, size_t index);

/* One past the last point of the unbroken stretch that begins at the point `first`. Nothing is
 * known of the time between two stretches. */
JK_API size_t jk_result_curve_stretch_end(const jk_result *result, size_t index, size_t first);

/* Gives the name of an occurrence of a region, and its times; NULL past the last. */
JK_API const char *jk_result_occurrence(const jk_result *result, size_t index, double *start_s,
                                        double *end_s);

#endif
