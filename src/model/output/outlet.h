/* Headings, facts and tables that come out the same way as text or in a page. */
#pragma once

#include "report/grid.h"
#include "report/html/listing.h"
#include "trace/trace.h"

/* Set `stream` for text, or `page`; the rest starts at zero. */
typedef struct jk_outlet {
    FILE *stream;
    jk_page *page;
    bool verbose;
    bool failed; /* memory ran out */
    bool headed;
    jk_grid grid;
    jk_listing listing;
} jk_outlet;

void jk_outlet_heading(jk_outlet *out, const char *title);
JK_PAGE_FORMAT(3) void jk_outlet_fact(jk_outlet *out, const char *name, const char *format, ...);

/* Starts a table, with headings as jk_grid_headings takes them. */
void jk_outlet_table(jk_outlet *out, const char *headings);
JK_PAGE_FORMAT(2) void jk_outlet_text(jk_outlet *out, const char *format, ...);

/* These leave the cell empty for NaN. */
void jk_outlet_number(jk_outlet *out, double value, int digits);
void jk_outlet_percent(jk_outlet *out, double pct);
void jk_outlet_end_row(jk_outlet *out);

/* Ends a table or a list of facts. */
void jk_outlet_flush(jk_outlet *out);

void jk_outlet_warnings(jk_outlet *out, const jk_trace *notes);
