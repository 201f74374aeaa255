/* Timeline viewers draw only regions that nest. So each thread's regions are dealt out to lanes,
 * within which they do. */
#pragma once

#include "export/selection.h"

typedef struct jk_slice {
    const jk_trace_region *region;
    int64_t start_ns;
    int64_t end_ns; /* of an unfinished region, its run's end */
    size_t lane;    /* of its thread, from 0 */
    size_t outer;   /* the slice around it in its lane, or JK_NO_INDEX */
} jk_slice;

typedef JK_ARRAY(jk_slice) jk_slices;

/* The regions within the selection's time: by rank, GPU, process, thread and start, and the outer
 * first. Free the items even after a failure. */
JK_MUST_CHECK jk_status jk_slices_make(jk_slices *slices, const jk_selection *selection,
                                       jk_error **error);

/* A GPU is drawn as one process, whoever launched its kernels. */
static inline bool jk_same_process(const jk_slice *a, const jk_slice *b)
{
    return a->region->member == b->region->member && a->region->gpu == b->region->gpu &&
           (a->region->gpu || a->region->process == b->region->process);
}

static inline bool jk_same_thread(const jk_slice *a, const jk_slice *b)
{
    return jk_same_process(a, b) && a->region->thread == b->region->thread;
}
