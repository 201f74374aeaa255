/* The rows of a power log, read into columns before they are shared out among devices. */
#pragma once

#include "formats/columns.h"
#include "formats/format.h"
#include "formats/stamps.h"

enum {
    JK_MOST_LOG_DEVICES = 256
};

typedef JK_ARRAY(double) jk_values;

typedef struct jk_log_device {
    const char *key;   /* its index, UUID or name in the log; "" if the log does not say */
    const char *model; /* or NULL */
} jk_log_device;

typedef struct jk_rows {
    jk_table table;
    jk_columns columns;
    JK_ARRAY(int64_t) times_ns;
    jk_values *values;               /* for each of the table's columns; empty if it is unused */
    JK_ARRAY(uint8_t) device_of_row; /* empty while there is one device */
    jk_log_device devices[JK_MOST_LOG_DEVICES];
    size_t device_count;
    const char *driver;
    jk_stamps stamps;
} jk_rows;

/* The table and the columns are set already. Names go into the trace, and so do warnings. */
JK_MUST_CHECK jk_status jk_rows_read(jk_rows *rows, jk_trace *trace, jk_error **error);
void jk_rows_free(jk_rows *rows);

/* nvidia_smi.c: tells GPUs apart in a log that has a row for each but does not say which. */
void jk_nvidia_smi_find_gpus(jk_rows *rows, jk_trace *trace);

/* Makes views of one GPU out of the power.draw channels from `first_track` on. */
void jk_nvidia_smi_describe(jk_trace *trace, size_t first_track, const char *model,
                            const char *driver);
