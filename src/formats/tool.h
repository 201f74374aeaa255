/* What is particular to one tool's table. The rest of reading it is shared: see rows.h. */
#pragma once

#include "formats/format.h"
#include "formats/parts.h"

/* The first rule whose patterns match a column's name says what it is. */
typedef struct jk_column_rule {
    const char *names; /* as in table/pattern.h; a '#' is the number of the part */
    const char *unit;  /* where the heading gives none that we know. NULL leaves the column out */
    jk_kind kind;
    const jk_part *part; /* that it is about; or NULL */
} jk_column_rule;

/* Units for columns that have none. */
#define JK_FLAG "flag"   /* says whether the device is throttled */
#define JK_LIMIT "limit" /* the watts that it is held to */

struct jk_rows;

typedef struct jk_tool {
    const char *name;   /* begins its channels' ids */
    const char *header; /* patterns for its header line; NULL for any table */
    /* Without rules, columns are known by their units and words. With them, only watts and joules
     * are. The list ends with an empty rule. */
    const jk_column_rule *rules;
    const char *times;   /* patterns for the names that its time column may have; NULL for any */
    const char *devices; /* and for the column that says which GPU a row is about */
    const char *gpu;     /* goes before that GPU's index */
    const char *remedy;  /* for a log with no power in it */
    double period_s;     /* between its rows by default; 0 if it has no default */
    bool wide_rows;      /* may have cells beyond the header's, which do no harm */
    bool exact_stamps;   /* that repeat are still right */
    /* Takes over once the columns are known, to do more than jk_rows_read and jk_rows_store. */
    jk_status (*read)(struct jk_rows *rows, jk_error **error);
} jk_tool;

bool jk_tool_recognises(const jk_tool *tool, const char *head, size_t size);

JK_MUST_CHECK jk_status jk_tool_read(const jk_tool *tool, jk_input *input,
                                     const jk_read_options *options, jk_trace *trace,
                                     jk_error **error);

/* Defines the jk_format_ops of a tool. */
#define JK_TOOL_FORMAT(ops, format_name, tool)                                                    \
    static bool ops##_recognises(const char *head, size_t size)                                   \
    {                                                                                             \
        return jk_tool_recognises(&(tool), head, size);                                           \
    }                                                                                             \
    static jk_status ops##_read(jk_input *input, const jk_read_options *options, jk_trace *trace, \
                                jk_error **error)                                                 \
    {                                                                                             \
        return jk_tool_read(&(tool), input, options, trace, error);                               \
    }                                                                                             \
    const jk_format_ops ops = {                                                                   \
        .name = (format_name), .recognises = ops##_recognises, .read = ops##_read}
