/* The counters and rows of a table that can be learnt from. */
#pragma once

#include "model/data/groups.h"

typedef enum jk_fault {
    JK_FAULT_EMPTY,     /* left out */
    JK_FAULT_CONSTANT,  /* left out */
    JK_FAULT_DUPLICATE, /* left out: an earlier counter times a number */
    JK_FAULT_COLLINEAR, /* kept: a sum of earlier ones */
    JK_FAULTS
} jk_fault;

extern const jk_words jk_faults;

typedef struct jk_faulty_counter {
    const char *name;
    jk_fault fault;
    const char *twin; /* of a duplicate; else NULL */
} jk_faulty_counter;

/* What screening found. Free the items. */
typedef struct jk_screening {
    JK_ARRAY(jk_faulty_counter) faults;
    size_t rows_left_out;
} jk_screening;

/* Free the columns' items. */
typedef struct jk_counters {
    const jk_samples *samples;
    jk_counts counts; /* the table's */
    jk_indexes columns;
    size_t fixed; /* the first so many were named by the user */
} jk_counters;

static inline const char *jk_counters_name(const jk_counters *counters, size_t index)
{
    return counters->samples->about[counters->columns.items[index]].name;
}

jk_counts jk_counters_counts(const jk_counters *counters, size_t index);

/* Whether counts are divided by each row's duration. */
bool jk_counters_timed(const jk_counters *counters);

/* The counter in each of the rows, after that division. */
void jk_counters_rates(const jk_counters *counters, size_t index, const jk_indexes *rows,
                       double *rates);

/* Pearson's r of each pair of counters, with power as one more after them: (count + 1)^2 numbers.
 * By JK_BY_SETTING it is the mean within clock settings, since a faster clock raises everything
 * together. NULL without memory. */
double *jk_counters_correlate(const jk_counters *counters, const jk_indexes *rows, jk_grouping by,
                              jk_pool *pool);

/* screen.c: takes faulty counters and incomplete rows out, and warns of each. `needs` has a flag
 * for each jk_use that a row must have. Fails if no counter or no row is left. */
JK_MUST_CHECK jk_status jk_counters_screen(jk_counters *counters, jk_indexes *rows,
                                           const bool *needs, jk_screening *screening,
                                           jk_error **error);
