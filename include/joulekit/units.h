#ifndef JOULEKIT_UNITS_H
#define JOULEKIT_UNITS_H

#include <joulekit/error.h>

/* Each quantity has one unit throughout the library. */
typedef enum jk_quantity {
    JK_QUANTITY_POWER = 0,       /* W */
    JK_QUANTITY_ENERGY = 1,      /* J */
    JK_QUANTITY_VOLTAGE = 2,     /* V */
    JK_QUANTITY_CURRENT = 3,     /* A */
    JK_QUANTITY_FREQUENCY = 4,   /* Hz */
    JK_QUANTITY_TEMPERATURE = 5, /* degrees Celsius */
    JK_QUANTITY_LOAD = 6,        /* 0 to 1 */
    JK_QUANTITY_COUNT = 7,       /* events, or any plain number */
    JK_QUANTITY_TIME = 8,        /* s */
    JK_QUANTITY_THROTTLE = 9,    /* not zero while throttled; if cumulative, how often it was */
} jk_quantity;

/* Reads "10ms", "250W" or "998MHz" in any locale. Only zero and counts may go without a unit. */
JK_API JK_MUST_CHECK jk_status jk_quantity_parse(const char *text, jk_quantity quantity,
                                                 double *value, jk_error **error);

#endif
