#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    MOST_DIGITS = 64,
    WHOLE_DIGITS = 19, /* that 64 bits always hold */
    MOST_FIVES = 27    /* the highest power of 5 that 63 bits hold */
};

__extension__ typedef unsigned __int128 uint128;

typedef struct digits {
    char text[MOST_DIGITS + 16];
    int count;
    int decimals;
    uint64_t whole; /* all the digits as one integer, while there are few enough */
} digits;

/* East Asian keyboards type the full-width forms of ASCII. Gives the character, and its length. */
static char narrowed(const char *at, int *length)
{
    bool wide = at[0] == '\xef' && at[1] == '\xbc' && (unsigned char)at[2] >= 0x81 &&
                (unsigned char)at[2] <= 0x99;
    *length = wide ? 3 : 1;
    return (char)(wide ? (unsigned char)at[2] - 0x60 : *at);
}

static const char *take_digits(const char *at, digits *number)
{
    int length = 1;
    for (char digit; jk_is_digit(digit = narrowed(at, &length)) && number->count < MOST_DIGITS;
         at += length) {
        number->text[number->count++] = digit;
        number->whole = number->whole * 10 + (uint64_t)(digit - '0');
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

const char *jk_number_scan_exponent(const char *at, long *exponent)
{
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digit = at + 1 + (at[1] == '+' || at[1] == '-');
    if (!jk_is_digit(*digit))
        return at;
    long size = 0;
    for (; jk_is_digit(*digit); digit++)
        size = size < 9999 ? 10 * size + (*digit - '0') : size;
    *exponent = at[1] == '-' ? -size : size;
    return digit;
}

static const uint64_t powers_of_five[MOST_FIVES + 1] = {1,
                                                        5,
                                                        25,
                                                        125,
                                                        625,
                                                        3125,
                                                        15625,
                                                        78125,
                                                        390625,
                                                        1953125,
                                                        9765625,
                                                        48828125,
                                                        244140625,
                                                        1220703125,
                                                        6103515625,
                                                        30517578125,
                                                        152587890625,
                                                        762939453125,
                                                        3814697265625,
                                                        19073486328125,
                                                        95367431640625,
                                                        476837158203125,
                                                        2384185791015625,
                                                        11920928955078125,
                                                        59604644775390625,
                                                        298023223876953125,
                                                        1490116119384765625,
                                                        7450580596923828125};

/* ldexp(1, exponent) for a result that is normal, without the call. */
static double power_of_two(long exponent)
{
    union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(1023 + exponent) << 52};
    return power.value;
}

/* whole / 10^n is (whole / 5^n) / 2^n. The quotient is worked out to 63 bits or 64, and its last
 * bit is set if anything remains, so that turning it into a double is the only rounding. */
static double divided(uint64_t whole, long n)
{
    uint64_t fives = powers_of_five[n];
    int shift = 63 + __builtin_clzll(whole) - __builtin_clzll(fives);
    uint128 dividend = (uint128)whole << shift;
    uint64_t quotient = (uint64_t)(dividend / fives);
    quotient |= (uint128)quotient * fives != dividend;
    return (double)quotient * power_of_two(-shift - n);
}

double jk_number_scaled(uint64_t whole, long exponent)
{
    long n = labs(exponent);
    if (whole == 0)
        return 0;
    if (whole < UINT64_C(1) << 53 && n <= 22) {
        double tens = (double)powers_of_five[n] * power_of_two(n);
        return exponent < 0 ? (double)whole / tens : (double)whole * tens;
    }
    if (n <= MOST_FIVES)
        return exponent < 0 ? divided(whole, n)
                            : (double)((uint128)whole * powers_of_five[n]) * power_of_two(n);
    char text[64];
    jk_format(text, sizeof text, "%llue%ld", (unsigned long long)whole, exponent);
    return strtod_l(text, NULL, jk_c_locale());
}

static double to_double(digits *number, long exponent)
{
    if (number->count <= WHOLE_DIGITS)
        return jk_number_scaled(number->whole, exponent - number->decimals);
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
    int length = 1;
    if (narrowed(at, &length) == decimal) {
        int before = number.count;
        at = take_digits(at + length, &number);
        number.decimals = number.count - before;
    }
    if (number.count == 0 || jk_is_digit(*at))
        return NULL;
    long exponent = 0;
    at = jk_number_scan_exponent(at, &exponent);
    double size = to_double(&number, exponent);
    *value = negative ? -size : size;
    return isfinite(size) ? at : NULL;
}

bool jk_number_parse(const char *text, double *value)
{
    const char *end = jk_number_scan(text, '.', value);
    return end && !*end;
}
