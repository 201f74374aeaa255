/* PMT's markers, `M SECONDS [TAG] "NAME"`, as regions. */
#pragma once

#include "formats/rows.h"

typedef struct jk_pmt_marker {
    const char *name;
    int64_t time_ns;
    size_t rows_before; /* it in the file */
    bool used;
} jk_pmt_marker;

typedef JK_ARRAY(jk_pmt_marker) jk_pmt_markers;

/* A jk_rows.is_sample, whose context is the jk_pmt_markers. */
bool jk_pmt_take_marker(jk_rows *rows);

/* Moves them onto the samples' clock. The rows are read, and not yet stored. */
void jk_pmt_place_markers(jk_pmt_markers *markers, const jk_rows *rows);

JK_MUST_CHECK jk_status jk_pmt_add_regions(jk_pmt_markers *markers, const jk_rows *rows,
                                           jk_error **error);
