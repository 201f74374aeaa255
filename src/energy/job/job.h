/* The results of a job's nodes, added up. */
#pragma once

#include "energy/result.h"

/* A zeroed one has no nodes. */
typedef struct jk_job {
    JK_ARRAY(jk_node) nodes;
} jk_job;

/* Takes a node's result over. Unless it is the only one, what takes much memory is dropped from it.
 * False without memory. */
bool jk_job_add(jk_job *job, jk_result *node, const char *host, bool only);

typedef struct jk_job_notes {
    const jk_trace *warnings;
    const int *missing_ranks;
    size_t missing_count;
    bool incomplete;
} jk_job_notes;

/* Makes the job's result, which takes the nodes over. False without memory. */
bool jk_job_finish(jk_job *job, const jk_job_notes *notes, jk_result **result);

void jk_job_free(jk_job *job);

/* job_sheet.c: the sheet of a result that has its nodes and their channels. False without memory.
 */
bool jk_add_up_nodes(jk_result *result);
