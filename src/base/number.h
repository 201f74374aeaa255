/* Numbers as people write them, read the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* SCPI instruments write 9.9E37 for an overload and 9.91E37 for no reading. Nothing that is read
 * from a file is as large, so products and squares of it stay finite. */
#define JK_OVERLOAD 9.9e37

/* Reads a finite number whose decimal mark is `decimal`, '.' or ','. The other mark, a space or an
 * apostrophe may group thousands. Returns where the number ends, or NULL if there is none. */
const char *jk_number_scan(const char *text, char decimal, double *value);

/* The same with a decimal point, for text that holds nothing but the number. */
bool jk_number_parse(const char *text, double *value);

/* The double nearest to whole x 10^exponent. */
double jk_number_scaled(uint64_t whole, long exponent);

/* Reads "e-3", if that is what comes next. */
const char *jk_number_scan_exponent(const char *at, long *exponent);

static inline const char *jk_number_scan_digits(const char *at, uint64_t *digits)
{
    for (unsigned digit; (digit = (unsigned)(unsigned char)*at - '0') < 10; at++)
        *digits = 10 * *digits + digit;
    return at;
}

/* For loops over many numbers: those with no grouping and at most 19 digits after any leading
 * zeros, which are nearly all. It rounds as strtod does, and may give infinity. */
static inline const char *jk_number_scan_plain(const char *text, char decimal, double *value)
{
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = *text == '-';
    uint64_t digits = 0;
    const char *first = negative ? text + 1 : text;
    const char *at = jk_number_scan_digits(first, &digits);
    long count = at - first;
    long decimals = 0;
    if (*at == decimal) {
        const char *fraction = at + 1;
        at = jk_number_scan_digits(fraction, &digits);
        decimals = at - fraction;
        count += decimals;
    }
    if (count == 0)
        return NULL;
    double size = 0;
    if (count <= 15 && (*at | 0x20) != 'e') {
        /* Both operands are exact, so the one division rounds correctly. */
        size = (double)(int64_t)digits / tens[decimals];
    } else {
        long exponent = 0;
        for (; *first == '0' || *first == decimal; first++)
            count -= *first == '0';
        if (count > 19)
            return NULL;
        at = jk_number_scan_exponent(at, &exponent);
        size = jk_number_scaled(digits, exponent - decimals);
    }
    *value = negative ? -size : size;
    return at;
}
