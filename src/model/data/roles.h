/* What the columns of a table of counters are, going by their headings. */
#pragma once

#include <joulekit/model.h>

#include "table/heading.h"
#include "trace/words.h"

/* In the order of jk_row's values. */
typedef enum jk_use {
    JK_USE_POWER,
    JK_USE_FREQUENCY,
    JK_USE_MEMORY_FREQUENCY,
    JK_USE_VOLTAGE,
    JK_USE_TEMPERATURE,
    JK_USE_DURATION,
    JK_USE_CURRENT,
    JK_USE_TIME,
    JK_USE_WORKLOAD,
    JK_USES, /* one column each has those above, and the user can say which */
    JK_USE_ORIGIN,
    JK_USE_NEVER, /* a run's number, an energy, a limit */
    JK_USE_COUNTER
} jk_use;

extern const jk_words jk_uses;

jk_use jk_heading_use(const jk_heading *heading);

/* JK_QUANTITY_COUNT for a use that has no unit. */
jk_quantity jk_use_quantity(jk_use use);

/* How surely the heading names the workload; 0 if it does not. */
int jk_heading_names_workload(const jk_heading *heading);

/* What the column's values are when the table's are `counts`. A share of time is per cycle, and a
 * throughput per second, whatever the counts beside them are. */
jk_counts jk_heading_counts(const jk_heading *heading, jk_counts counts);

/* Whether all the label's words, and there is one at least, are among the space-separated ones. */
bool jk_heading_says_only(const jk_heading *heading, const char *words);

/* For a column without a unit, the one that suits its largest value. NULL if none is needed. */
const char *jk_use_usual_unit(jk_use use, double largest);
