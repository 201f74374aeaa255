/* Works out from a table's first lines how it is laid out. */
#pragma once

#include "table/heading.h"

/* Says what the caller would use a heading for: a bit for each use, or 0. The header is the line
 * with the most uses, which is what tells it from a title above it. */
typedef struct jk_recogniser {
    unsigned (*uses)(const jk_heading *heading, const void *context);
    const void *context;
} jk_recogniser;

typedef struct jk_layout {
    bool found; /* something that looks like a table */
    bool has_header;
    char separator;
    char decimal; /* '.', ',', or 0 if the numbers leave it open */
    size_t line;  /* of the header, or else of the first row; from 1 */
} jk_layout;

/* False without memory. */
bool jk_layout_find(const char *text, size_t size, jk_recogniser recogniser, jk_layout *layout);

/* Whether a cell holds a number, with or without a unit, or a time. */
bool jk_cell_is_data(const char *cell);
