/* Numbers as text that reads back the same, made without printf where that can be done. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    JK_DIGITS_SIZE = 48
};

/* Both return the length, and add no NUL. */

/* value / 10^decimals, without zeros at the end of the fraction. At most 22 decimals. */
size_t jk_digits_fixed(char *out, int64_t value, int decimals);

/* For a finite value. */
size_t jk_digits_exact(char *out, double value);

/* To ten digits: a difference of two running sums has no more that mean anything. */
double jk_digits_round(double value);
