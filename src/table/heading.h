/* A column's heading, taken apart into what it is called and its unit. */
#pragma once

#include <stdbool.h>

#include "base/units.h"

enum {
    JK_HEADING_SIZE = 256
};

typedef struct jk_heading {
    char name[JK_HEADING_SIZE];  /* as written: "GPU Power [mW]" */
    char label[JK_HEADING_SIZE]; /* without the unit: "GPU Power" */
    char words[JK_HEADING_SIZE]; /* the label's words in lower case: "gpu power" */
    const jk_unit *unit;         /* or NULL */
    bool foreign_unit;           /* it has one that we do not know, such as MiB */
} jk_heading;

void jk_heading_parse(jk_heading *heading, const char *text);

/* For a caller that knows what the column holds. A unit of that quantity in the heading stays.
 * `unit` is NULL for a column of plain values. */
void jk_heading_assume_unit(jk_heading *heading, const jk_unit *unit);

/* Whether any of the label's words is one of the space-separated `words`. */
bool jk_heading_mentions(const jk_heading *heading, const char *words);

/* Whether `name` is this heading's name or label, in any case. */
bool jk_heading_is(const jk_heading *heading, const char *name);
