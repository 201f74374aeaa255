/* Several traces made into one. Add them in the order in which they began. */
#pragma once

#include "trace/trace.h"

/* Start with the trace, which has the common calendar and zero, and the rest zeroed. */
typedef struct jk_merge {
    jk_trace *trace;
    JK_ARRAY(struct jk_merged_track) tracks; /* one for each of the trace's */
} jk_merge;

typedef enum jk_merge_role {
    JK_MERGE_BYSTANDER, /* it watched: its channels and regions are everybody's */
    JK_MERGE_RUN,       /* the same, and its runs are the merged trace's */
    JK_MERGE_MEMBER     /* one of several that ran */
} jk_merge_role;

typedef struct jk_merge_file {
    const char *name;
    const char *host; /* for channels that name none; or NULL */
    int rank;         /* or -1 */
    jk_merge_role role;
    int64_t shift_ns; /* from its clock to the merged trace's */
} jk_merge_file;

/* It may take the samples out of `other`, which is then only fit to be freed. */
void jk_merge_add(jk_merge *merge, jk_trace *other, const jk_merge_file *file);

/* Completes the trace and frees the rest. */
void jk_merge_finish(jk_merge *merge);

/* merge_channels.c: the part of jk_merge_add for channels, samples and gaps. */
void jk_merge_channels(jk_merge *merge, jk_trace *other, const jk_merge_file *file,
                       uint32_t member);

/* Adds another's metadata and what it could not read. A key whose values differ says so. */
void jk_merge_notes(jk_trace *trace, const jk_trace *other);
