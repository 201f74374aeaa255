/* A table that the reader can sort, and when it is long, search. */
#pragma once

#include "base/names.h"
#include "base/units.h"
#include "report/html/page.h"

/* A zeroed listing is empty. Its first row holds the headings. */
typedef struct jk_listing {
    jk_names texts;
    JK_ARRAY(struct jk_listing_cell) cells;
    size_t columns; /* known once the first row has ended */
} jk_listing;

/* Words, or a heading. They go to the left of their column, and sort by the alphabet. */
JK_PAGE_FORMAT(2) void jk_listing_text(jk_listing *listing, const char *format, ...);

/* A number as it is shown. It goes to the right, and sorts by `value`, with NaN last. */
JK_PAGE_FORMAT(3)
void jk_listing_number(jk_listing *listing, double value, const char *format, ...);

/* The same, over a bar that fills the share `fill` of the cell. */
void jk_listing_bar(jk_listing *listing, double value, double fill, const char *text);

/* A short row is filled with empty cells, and a long one is cut. */
void jk_listing_end_row(jk_listing *listing);

/* The whole first row, from headings as jk_grid_headings takes them. */
void jk_listing_headings(jk_listing *listing, const char *headings);

/* A percentage, which is not rounded to nothing. */
jk_shown jk_show_share(double share);

/* Writes and empties it. A column with nothing under its heading is left out. */
void jk_page_listing(jk_page *page, jk_listing *listing);
