/* The rows of a power log, read into columns before they are shared out among devices. */
#pragma once

#include "formats/columns.h"
#include "formats/stamps.h"

enum {
    JK_MOST_LOG_DEVICES = 256
};

typedef JK_ARRAY(double) jk_values;

typedef struct jk_log_device {
    const char *key;    /* its index, UUID or name in the log; "" if the log does not say */
    const char *model;  /* or NULL */
    size_t first_track; /* once it is stored, its tracks run from here up to `end_track` */
    size_t end_track;
} jk_log_device;

typedef struct jk_rows {
    const jk_tool *tool;
    const jk_read_options *options;
    jk_trace *trace;
    /* May be NULL. Sees each row before it is read, and says whether it holds samples. */
    bool (*is_sample)(struct jk_rows *rows);
    void *context; /* the tool's own */
    jk_table table;
    jk_columns columns;
    bool timed; /* otherwise the rows are spaced evenly when they are stored */
    JK_ARRAY(int64_t) times_ns;
    jk_values *values;               /* for each of the table's columns; empty if it is unused */
    JK_ARRAY(uint8_t) device_of_row; /* empty while there is one device */
    jk_log_device devices[JK_MOST_LOG_DEVICES];
    size_t device_count;
    const char *driver;
    jk_stamps stamps;
} jk_rows;

/* tool.c: jk_tool_read, for a caller that has set the first members itself. */
JK_MUST_CHECK jk_status jk_rows_take(jk_rows *rows, jk_input *input, jk_error **error);

/* Reads every row of the table. Names go into the trace, and so do warnings. */
JK_MUST_CHECK jk_status jk_rows_read(jk_rows *rows, jk_error **error);

/* For a log of one device whose first row closes an interval: adds the row that opens it. */
JK_MUST_CHECK jk_status jk_rows_begin_at(jk_rows *rows, int64_t time_ns, jk_error **error);

/* store.c: moves the rows into the trace, as a series for each device. */
JK_MUST_CHECK jk_status jk_rows_store(jk_rows *rows, jk_error **error);

/* nvidia_smi.c: jk_rows_read and jk_rows_store, for any table that has power.draw in it. */
JK_MUST_CHECK jk_status jk_nvidia_smi_read(jk_rows *rows, jk_error **error);
