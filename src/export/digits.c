#include "export/digits.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

/* The powers of ten that a double holds exactly. */
static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

size_t jk_digits_fixed(char *out, int64_t value, int decimals)
{
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    char text[JK_DIGITS_SIZE];
    char *start = text + sizeof text;
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place == decimals && decimals)
            *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--start = '-';
    size_t length = (size_t)(text + sizeof text - start);
    memcpy(out, start, length);
    return length;
}

/* The decimals that show at most that many digits of a value, or -1 if it is too large. */
static int decimals_for(double value, int digits)
{
    int decimals = (int)JK_LENGTH(tens) - 1;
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

double jk_digits_round(double value)
{
    int decimals = decimals_for(value, 10);
    return decimals < 0 ? value : rint(value * tens[decimals]) / tens[decimals];
}
