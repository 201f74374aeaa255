/* Curves added up, at the times of the one with the most points. A long sum reads its parts when it
 * is needed, so they must outlive it. All are false without memory; free the sum in any case. */
#pragma once

#include "energy/curves/curve.h"

/* Over the time that all the parts cover. A gap in one is a gap in the sum. */
bool jk_curve_sum(const jk_curve *const *parts, size_t count, jk_curve *sum);

/* The same, but it takes the parts over and leaves them empty. */
bool jk_curve_sum_taking(jk_curve *parts, size_t count, jk_curve *sum);

/* Whatever is known of the parts at each time, which is good for peaks but not for energy. */
bool jk_curve_sum_known(const jk_curve *const *parts, size_t count, jk_curve *sum);
