/* Files of regions. regions.c picks the reader, and then moves what it found by the offset. */
#pragma once

#include "formats/format.h"
#include "table/table.h"

/* Processes and threads that have a name, or the number 0, get a number from here on. */
#define JK_FIRST_MADE_UP_ID (UINT32_C(1) << 31)

typedef struct jk_region_file {
    jk_input *input;
    const jk_read_options *options;
    jk_trace *trace;
    size_t first;         /* of the trace's regions, the first from this file */
    bool dated;           /* the calendar has placed them */
    const char *profiler; /* the program at whose start its times are 0, or NULL */
} jk_region_file;

/* Never 0, which is for regions that enclose those of every thread. */
uint32_t jk_region_id(const char *text, size_t length);

/* What the log would call the GPU that has this number in the file. */
const char *jk_region_file_gpu(jk_region_file *file, const char *number);

/* Adds a region, whose name is copied. */
void jk_region_file_add(jk_region_file *file, jk_trace_region region);

/* Fails if that takes a region out of range. */
JK_MUST_CHECK jk_status jk_region_file_shift(jk_region_file *file, int64_t shift_ns,
                                             jk_error **error);

bool jk_is_chrome_trace(const char *head);
JK_MUST_CHECK jk_status jk_read_chrome_trace(jk_region_file *file, jk_error **error);

JK_MUST_CHECK jk_status jk_read_region_table(jk_region_file *file, jk_error **error);

/* region_slips.c */

/* Whether a number is the log's date as a spreadsheet counts days, and no time within the log. */
bool jk_is_serial_date(const jk_trace *trace, double number);

/* Drops a last row of sums, and warns of names that are missing or nearly the same. */
void jk_check_typed_regions(jk_region_file *file);

/* Where a table's row has each part of its region; JK_NO_INDEX for what it lacks. */
typedef struct jk_region_row {
    const char *name;
    size_t start;
    size_t end;
    size_t duration;
    size_t process;
    size_t thread;
    size_t gpu;   /* a cell that ends with its number */
    size_t width; /* the most cells that it may have */
    bool ignored; /* it holds something other than a region */
} jk_region_row;

typedef struct jk_region_table {
    jk_table table;
    size_t name; /* the column */
    jk_region_row columns;
    JK_ARRAY(char) text; /* for a name that has to be put together */
} jk_region_table;

/* A tool's kind of table. */
typedef struct jk_region_dialect {
    const char *profiler;
    /* For the header to be found by: bits as in jk_recogniser. */
    unsigned (*uses)(const jk_heading *heading);
    bool (*recognises)(const jk_table *table);
    jk_status (*find_columns)(jk_region_table *regions, jk_error **error);
    /* Corrects what the columns say about the table's row. False without memory. */
    bool (*adjust)(jk_region_table *regions, jk_region_row *row);
} jk_region_dialect;

extern const jk_region_dialect jk_dialect_nsight;
extern const jk_region_dialect jk_dialect_tracy;

/* The column with the first of these labels, which end with NULL, that the table has. */
size_t jk_region_column(const jk_table *table, const char *const *labels);
