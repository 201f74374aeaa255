#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "tracer.h"

static bool send_work(const timed_record *work, const char *name, uint32_t gpu, uint32_t stream,
                      int64_t offset_ns)
{
    /* A forced flush also hands over what has not finished. */
    if (work->start == 0 || work->end < work->start)
        return false;
    uint64_t word = (uint64_t)gpu << JK_KERNEL_FIELD_BITS | number_name(name);
    word = word << JK_KERNEL_FIELD_BITS | (stream & JK_KERNEL_FIELD_MASK);
    send_mark(JK_MARK_KERNEL, (int64_t)work->start + offset_ns, word, NULL,
              (double)(work->end - work->start));
    return true;
}

static const char *name_of(const memory_record *work)
{
    /* By CUpti_ActivityMemcpyKind, in which an array is on the device. */
    static const char *const copies[] = {"[copy]",
                                         "[copy to GPU]",
                                         "[copy from GPU]",
                                         "[copy to GPU]",
                                         "[copy from GPU]",
                                         "[copy within GPU]",
                                         "[copy within GPU]",
                                         "[copy within GPU]",
                                         "[copy within GPU]",
                                         "[copy within host]",
                                         "[copy between GPUs]"};
    if (work->timed.kind == KIND_MEMSET)
        return "[memset]";
    return copies[work->timed.copy_kind < JK_LENGTH(copies) ? work->timed.copy_kind : 0];
}

static void send_device(const device_record *device)
{
    char uuid[48] = "GPU";
    char *end = uuid + 3;
    for (int i = 0; i < 16; i++)
        end += snprintf(end, 4, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                        device->uuid[i]);
    send_mark(JK_MARK_GPU, jk_now_ns(), device->id, uuid, 0);
}

/* A range may end on another thread than it began on. */
static void send_range(const marker_record *marker, int64_t offset_ns)
{
    int64_t time_ns = (int64_t)marker->time + offset_ns;
    if (marker->flags & MARKER_START)
        send_mark(JK_MARK_RANGE_BEGIN, time_ns, (uint64_t)marker->thread << 32 | marker->id,
                  marker->name ? marker->name : "[NVTX range]", 0);
    else if (marker->flags & MARKER_END)
        send_mark(JK_MARK_RANGE_END, time_ns, marker->id, NULL, 0);
}

bool send_record(const void *record, int64_t offset_ns)
{
    const kernel_record *kernel = record;
    const memory_record *memory = record;
    switch (*(const uint32_t *)record) {
    case KIND_CONCURRENT_KERNEL:
        return send_work(&kernel->timed, kernel->name && *kernel->name ? kernel->name : "[kernel]",
                         kernel->device, kernel->stream, offset_ns);
    case KIND_COPY:
    case KIND_PEER_COPY:
    case KIND_MEMSET:
        return send_work(&memory->timed, name_of(memory), memory->device, memory->stream,
                         offset_ns);
    case KIND_DEVICE:
        send_device(record);
        return true;
    case KIND_MARKER:
        send_range(record, offset_ns);
        return true;
    default:
        return true;
    }
}
