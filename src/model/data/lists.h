/* Files of names: which workloads to test on, and which counters can be read at once. */
#pragma once

#include "model/data/samples.h"

typedef JK_ARRAY(const char *) jk_name_list;

/* A zeroed split is empty. Free both lists' items. */
typedef struct jk_split {
    jk_name_list train, test;
} jk_split;

/* Two columns, train and test; or a workload and its side on each line. `notes` keeps the names.
 * Fails if one is on both sides. */
JK_MUST_CHECK jk_status jk_split_read(jk_split *split, const char *path,
                                      const jk_read_options *read, jk_trace *notes,
                                      jk_error **error);

/* A line for each set. Free the items. */
typedef struct jk_together {
    size_t sets;
    JK_ARRAY(bool) holds; /* for each set, one for each of the table's columns */
} jk_together;

/* A counter that no line names is put in every set. */
JK_MUST_CHECK jk_status jk_together_read(jk_together *together, const char *path,
                                         const jk_read_options *read, const jk_samples *samples,
                                         jk_error **error);
