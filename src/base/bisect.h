#pragma once

#include <stddef.h>

/* Sets the variable `index` to the first of `count` places at which `is_before`, an expression in
 * that variable, is false; or to `count`. It must be true up to some place, and false from there.
 */
#define JK_BISECT(index, count, is_before)                                              \
    for (size_t low = 0, high = (count); (index) = low + (high - low) / 2, low < high;) \
    (is_before) ? (low = (index) + 1) : (high = (index))
