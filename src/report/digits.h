/* Numbers as text that reads back the same, made without printf where that can be done. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    JK_DIGITS_SIZE = 48,
    /* A difference of two running sums has no more that mean anything. */
    JK_MEANINGFUL_DIGITS = 10
};

/* Both need JK_DIGITS_SIZE bytes, return the length, and add no NUL. */

/* value / 10^decimals, without zeros at the end of the fraction. At most 22 decimals. */
size_t jk_digits_fixed(char *out, int64_t value, int decimals);

/* For a finite value. */
size_t jk_digits_exact(char *out, double value);

/* At most 15. A value with more than that before its point stays as it is. */
double jk_digits_round_to(double value, int digits);

static inline double jk_digits_round(double value)
{
    return jk_digits_round_to(value, JK_MEANINGFUL_DIGITS);
}

/* The same for each, in place. */
void jk_digits_round_all(double *values, size_t count);
