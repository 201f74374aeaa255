/* Dates and times of day, in the usual spellings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

#define JK_NS_PER_DAY (86400 * JK_NS_PER_S)
#define JK_NO_DAY INT32_MIN

typedef enum jk_date_order {
    JK_MONTH_FIRST,
    JK_DAY_FIRST
} jk_date_order;

typedef struct jk_moment {
    /* Days since 1970 by each order. They differ for 01/02/2026; for 13/02/2026 one is JK_NO_DAY.
     */
    int32_t day[2];
    int64_t time_ns;  /* since midnight; in UTC if it has a zone */
    int64_t cycle_ns; /* without a date: how soon it repeats (a day; an hour for MM:SS.f). Else 0 */
    bool has_zone;
} jk_moment;

/* False unless the text holds a time of day, with or without a date, and nothing else. */
bool jk_moment_parse(const char *text, jk_moment *moment);

/* Turns a column of moments into times since its first. A zeroed one has seen none. */
typedef struct jk_moment_column {
    bool started;
    bool order_known;
    jk_date_order order;
    jk_moment first;
    int64_t cycles_ns; /* the midnights passed, where there is no date */
    int64_t last_ns;
} jk_moment_column;

/* False if the moment cannot belong to the column. */
bool jk_moment_column_next(jk_moment_column *column, const jk_moment *moment, int64_t *time_ns);
