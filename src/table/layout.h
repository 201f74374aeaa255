/* Works out from a table's first lines how it is laid out. */
#pragma once

#include "table/heading.h"

enum {
    JK_HEADER_WITHIN = 100,       /* lines that are not blank */
    JK_KNOWN_HEADER_WITHIN = 2000 /* the same, for a header that is known by its pattern */
};

/* Says what the caller would use a heading for: a bit for each use, or 0. The header is the line
 * with the most uses, which is what tells it from a title above it. */
typedef struct jk_recogniser {
    unsigned (*uses)(const jk_heading *heading, const void *context);
    const void *context;
    const char *header; /* NULL, or patterns for the line that a known tool writes */
} jk_recogniser;

typedef struct jk_layout {
    bool found; /* something that looks like a table */
    bool has_header;
    char separator;
    char header_separator; /* nearly always the same */
    char decimal;          /* '.', ',', or 0 if the numbers leave it open */
    size_t line;           /* of the header, or else of the first row; from 1 */
    size_t rows_above;     /* the header, which are passed over with any title */
    size_t first_row_above;
} jk_layout;

/* False without memory. */
bool jk_layout_find(const char *text, size_t size, jk_recogniser recogniser, jk_layout *layout);

/* The first of the text's lines to match one of the patterns, without the white space and quotation
 * marks before it; NULL if none does. Lines that begin with a digit are passed over, unless
 * `among_rows`. */
const char *jk_layout_line_like(const char *text, size_t size, const char *patterns,
                                bool among_rows);

/* Whether a cell holds a number, with or without a unit, or a time. */
bool jk_cell_is_data(const char *cell);
