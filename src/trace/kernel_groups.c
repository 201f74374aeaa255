/* No built-in sensor resolves a short kernel alone, but it does resolve a stretch of them. */
#include <stdlib.h>

#include "base/clock.h"
#include "trace/tracing.h"

/* An NVIDIA GPU's sensor updates about this often. */
static const int64_t short_ns = 100 * JK_NS_PER_MS;
/* A pause up to this long belongs to the stretch: the GPU does not come to rest in it. */
static const int64_t bridged_ns = 10 * JK_NS_PER_MS;

static int by_gpu_and_start(const void *a, const void *b, void *regions)
{
    const jk_trace_region *first = (const jk_trace_region *)regions + *(const size_t *)a;
    const jk_trace_region *second = (const jk_trace_region *)regions + *(const size_t *)b;
    int order = JK_COMPARE((uintptr_t)first->gpu, (uintptr_t)second->gpu);
    return order ? order : JK_COMPARE(first->start_ns, second->start_ns);
}

void jk_trace_group_kernels(jk_trace *trace, size_t from)
{
    JK_ARRAY(size_t) order = {0};
    for (size_t i = from; i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        if (region->gpu && !region->group && region->end_ns - region->start_ns < short_ns)
            JK_TRACE_PUSH(trace, order, i);
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, by_gpu_and_start,
                trace->regions.items);
    const char *name = jk_names_keep(&trace->names, JK_KERNEL_GROUP);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        const jk_trace_region *kernel = &trace->regions.items[order.items[first]];
        jk_trace_region group = {.name = name,
                                 .gpu = kernel->gpu,
                                 .group = true,
                                 .from_file = kernel->from_file,
                                 .start_ns = kernel->start_ns,
                                 .end_ns = kernel->end_ns};
        for (end = first + 1; end < order.count; end++) {
            kernel = &trace->regions.items[order.items[end]];
            if (kernel->gpu != group.gpu || kernel->start_ns > group.end_ns + bridged_ns)
                break;
            group.end_ns = kernel->end_ns > group.end_ns ? kernel->end_ns : group.end_ns;
        }
        if (end > first + 1)
            JK_TRACE_PUSH(trace, trace->regions, group);
    }
    free(order.items);
}
