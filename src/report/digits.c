#include "report/digits.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "base/vector.h"

/* The powers of ten that a double holds exactly. */
static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Writes the last `count` digits before `end`, and returns the rest. */
static uint64_t put_digits(char *end, uint64_t value, int count)
{
    for (; count >= 2; count -= 2, value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    if (count == 0)
        return value;
    end[-1] = (char)('0' + value % 10);
    return value / 10;
}

size_t jk_digits_fixed(char *out, int64_t value, int decimals)
{
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (; decimals >= 4 && rest % 10000 == 0; decimals -= 4)
        rest /= 10000;
    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    int digits = decimals + 1;
    /* The last power of ten below 2^63 is 10^18. */
    while (digits <= 18 && rest >= (uint64_t)(int64_t)tens[digits])
        digits++;
    *out = '-';
    char *point = out + (value < 0) + (digits - decimals);
    *point = '.';
    put_digits(point, put_digits(point + 1 + decimals, rest, decimals), digits - decimals);
    return (size_t)(point - out) + (size_t)(decimals ? 1 + decimals : 0);
}

/* The decimals that show at most that many digits of a value, or -1 if it is too large. */
static int decimals_for(double value, int digits)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    /* Its power of two gives its power of ten to within one; 77 / 256 is about log10(2). */
    int guess = digits - ((int)(bits >> 52 & 0x7ff) - 1023) * 77 / 256;
    int decimals = guess < -1                     ? -1
                   : guess < (int)JK_LENGTH(tens) ? guess
                                                  : (int)JK_LENGTH(tens) - 1;
    while (decimals >= 0 && !(fabs(value) * tens[decimals] < tens[digits]))
        decimals--;
    return decimals;
}

size_t jk_digits_exact(char *out, double value)
{
    int decimals = decimals_for(value, 15);
    double whole = decimals < 0 ? 0 : rint(value * tens[decimals]);
    /* Both operands are exact, so the division rounds as any reader of the text will. */
    if (decimals >= 0 && whole / tens[decimals] == value)
        return jk_digits_fixed(out, (int64_t)whole, decimals);
    return strlen(jk_format(out, JK_DIGITS_SIZE, "%.17g", value));
}

double jk_digits_round_to(double value, int digits)
{
    int decimals = decimals_for(value, digits);
    return decimals < 0 ? value : rint(value * tens[decimals]) / tens[decimals];
}

static inline double scale_up(double scale, double step, double size)
{
    double larger = scale * step;
    return larger <= 1e22 && size * larger < tens[JK_MEANINGFUL_DIGITS] ? larger : scale;
}

/* It finds the scale by halving, with no branch and no table, so that it vectorises. */
JK_VECTORISED void jk_digits_round_all(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double size = fabs(values[i]), scale = scale_up(1, 1e16, size);
        scale = scale_up(scale_up(scale, 1e8, size), 1e4, size);
        scale = scale_up(scale_up(scale, 1e2, size), 1e1, size);
        double rounded = rint(values[i] * scale) / scale;
        values[i] = size < tens[JK_MEANINGFUL_DIGITS] ? rounded : values[i];
    }
}
