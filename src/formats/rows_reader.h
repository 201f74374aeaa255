/* What rows.c shares with rows_bulk.c. */
#pragma once

#include <stdatomic.h>

#include "formats/rows.h"

typedef struct jk_rows_reader {
    jk_rows *rows;
    double time_scale; /* for a time column with no unit; 0 until its first number is seen */
    double **targets;  /* room for a pointer for each column; NULL if rows are read one by one */
    jk_skipped skipped;
    size_t last_run; /* of plain rows */
    /* The times of a block of them, as they come from the table. */
    JK_ARRAY(double) seconds;
    JK_ARRAY(const char *) moments;
    atomic_bool odd_seconds; /* one of them is out of range */
} jk_rows_reader;

/* Whether all that is wanted of a row is its numbers. */
bool jk_rows_suit_bulk(const jk_rows *rows);

/* Reads the rows after the present one, as far as they are plain. */
JK_MUST_CHECK jk_status jk_rows_read_in_bulk(jk_rows_reader *state, jk_error **error);
