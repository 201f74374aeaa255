#pragma once

#include <joulekit/units.h>
#include <stddef.h>

typedef struct jk_unit {
    const char *spellings; /* separated by spaces; case does not matter */
    jk_quantity quantity;
    double scale; /* to the library's unit */
} jk_unit;

/* NULL if `symbol` is no unit that we know. */
const jk_unit *jk_unit_find(const char *symbol);

/* "W", "Hz" and so on; "" for a plain number. */
const char *jk_unit_symbol(jk_quantity quantity);

/* A value for people to read: three digits and the prefix that suits it, or "-" for NaN. */
typedef struct jk_shown {
    char text[40];
} jk_shown;

jk_shown jk_show(double value, jk_quantity quantity);
