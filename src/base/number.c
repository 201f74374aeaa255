#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    MOST_DIGITS = 64,
    EXACT_DIGITS = 15
};

typedef struct digits {
    char text[MOST_DIGITS + 16];
    int count;
    int decimals;
    uint64_t whole; /* all the digits as one integer, while there are few enough */
} digits;

static const char *take_digits(const char *at, digits *number)
{
    for (; jk_is_digit(*at) && number->count < MOST_DIGITS; at++) {
        number->text[number->count++] = *at;
        number->whole = number->whole * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

/* The length of a mark that is followed by exactly three digits, or 0. */
static int group_mark(const char *at, char decimal)
{
    int length = 0;
    if (*at == (decimal == '.' ? ',' : '.') || *at == ' ' || *at == '\'')
        length = 1;
    else if (*at == '\xc2' && at[1] == '\xa0') /* no-break space */
        length = 2;
    else if (*at == '\xe2' && at[1] == '\x80' && at[2] == '\xaf') /* narrow no-break space */
        length = 3;
    const char *group = at + length;
    bool three = length && jk_is_digit(group[0]) && jk_is_digit(group[1]) &&
                 jk_is_digit(group[2]) && !jk_is_digit(group[3]);
    return three ? length : 0;
}

static const char *take_exponent(const char *at, long *exponent)
{
    if (*at != 'e' && *at != 'E')
        return at;
    if (!jk_is_digit(at[1 + (at[1] == '+' || at[1] == '-')]))
        return at;
    char *end = NULL;
    long written = strtol(at + 1, &end, 10);
    *exponent = written > 9999 ? 9999 : written < -9999 ? -9999 : written;
    return end;
}

static double to_double(digits *number, long exponent)
{
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    /* Both operands are exact, so the one division rounds as strtod would, ten times faster. */
    if (exponent == 0 && number->count <= EXACT_DIGITS)
        return (double)number->whole / tens[number->decimals];
    jk_format(number->text + number->count, sizeof number->text - (size_t)number->count, "e%ld",
              exponent - number->decimals);
    return strtod_l(number->text, NULL, jk_c_locale());
}

const char *jk_number_scan(const char *text, char decimal, double *value)
{
    digits number;
    number.count = number.decimals = 0;
    number.whole = 0;
    bool typeset_minus = *text == '\xe2' && text[1] == '\x88' && text[2] == '\x92';
    bool negative = *text == '-' || typeset_minus;
    const char *at = take_digits(text + (typeset_minus ? 3 : negative || *text == '+'), &number);
    if (*at != decimal && number.count >= 1 && number.count <= 3 && number.text[0] != '0')
        for (int mark; (mark = group_mark(at, decimal)) && number.count < MOST_DIGITS;)
            at = take_digits(at + mark, &number);
    if (*at == decimal) {
        int before = number.count;
        at = take_digits(at + 1, &number);
        number.decimals = number.count - before;
    }
    if (number.count == 0 || jk_is_digit(*at))
        return NULL;
    long exponent = 0;
    at = take_exponent(at, &exponent);
    double size = to_double(&number, exponent);
    *value = negative ? -size : size;
    return isfinite(size) ? at : NULL;
}

bool jk_number_parse(const char *text, double *value)
{
    const char *end = jk_number_scan(text, '.', value);
    return end && !*end;
}
