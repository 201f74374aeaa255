/* The rows of a selection's samples, in order of time. */
#pragma once

#include "export/cursor.h"
#include "export/selection.h"

enum {
    JK_WALK_BLOCK = 256
};

/* The rows of a series that are still to come. */
typedef struct jk_row_range {
    size_t next;
    size_t end;
} jk_row_range;

typedef struct jk_walk {
    const jk_selection *selection;
    size_t count; /* of all rows */
    /* The row. */
    int64_t time_ns;   /* on the trace's clock */
    int64_t before_ns; /* where its means begin; `time_ns` if there is no row before */
    size_t series;     /* 0 if resampled */
    double *values;    /* one for each column; NaN where there is none */
    /* The rest is the walk's own. */
    size_t done;
    jk_row_range *ranges; /* for each series; if resampled, for each column */
    jk_cursor *cursors;   /* for each column */
    JK_ARRAY(int64_t) edges_ns;
    size_t next_edge;
    /* Resampling works out a block of rows at once. */
    int64_t times_ns[JK_WALK_BLOCK + 1]; /* the first is of the row before them */
    double (*block)[JK_WALK_BLOCK];      /* for each column */
} jk_walk;

/* Close it even after a failure. */
JK_MUST_CHECK jk_status jk_walk_open(jk_walk *walk, const jk_selection *selection,
                                     jk_error **error);
void jk_walk_close(jk_walk *walk);

/* False past the last row. */
bool jk_walk_next(jk_walk *walk);

/* The rows within the selection's time, and one on each side. */
jk_row_range jk_selected_rows(const jk_selection *selection, size_t series);

/* resample.c: the same two steps for a selection that has a period. */
JK_MUST_CHECK jk_status jk_resample_open(jk_walk *walk, jk_error **error);
void jk_resample_next(jk_walk *walk);
