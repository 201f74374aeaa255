/* A stand-in for CUPTI's activity interface, written against NVIDIA's own headers. A program puts
 * records in by the stub_ functions. STUB_CUPTI_FAIL=N makes subscribing fail with N, and
 * STUB_CUPTI_OLD keeps the real-time clock, as versions before 11.6 do. */
#include <cupti.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef union any_record {
    CUpti_Activity base;
    CUpti_ActivityKernel4 kernel;
    CUpti_ActivityMemcpy copy;
    CUpti_ActivityMemset memset;
    CUpti_ActivityMarker2 marker;
    CUpti_ActivityDevice2 device;
} any_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc own_clock;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static bool has_nvtx;
static uint8_t *filling;
static size_t size;
static size_t used;
static _Atomic size_t lost;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)subscriber, (void)callback, (void)userdata;
    const char *failure = getenv("STUB_CUPTI_FAIL");
    return failure ? (CUptiResult)strtol(failure, NULL, 10) : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
                                                         : "CUPTI_ERROR";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    if (getenv("STUB_CUPTI_OLD"))
        return CUPTI_ERROR_NOT_SUPPORTED;
    /* It has to come before any kind is enabled. */
    if (enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
        abort();
    own_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp =
        own_clock ? own_clock() : (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    /* That one would run the program's kernels one at a time. */
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
        abort();
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(any_record) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = lost;
    lost -= *dropped;
    return CUPTI_SUCCESS;
}

static void hand_over(void)
{
    if (filling)
        complete(NULL, 0, filling, size, used);
    filling = NULL;
    size = used = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    pthread_mutex_lock(&lock);
    hand_over();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

int InitializeInjectionNvtx2(void *get_table)
{
    (void)get_table;
    has_nvtx = true;
    return 1;
}

static void add(const any_record *record)
{
    size_t most_records = 0;
    pthread_mutex_lock(&lock);
    if (enabled[record->base.kind] && used + sizeof *record > size) {
        hand_over();
        request(&filling, &size, &most_records);
    }
    if (enabled[record->base.kind]) {
        memcpy(filling + used, record, sizeof *record);
        used += sizeof *record;
    }
    pthread_mutex_unlock(&lock);
}

void stub_device(uint32_t id, const char *uuid)
{
    any_record record = {.device = {.kind = CUPTI_ACTIVITY_KIND_DEVICE, .id = id}};
    for (size_t i = 0; i < sizeof record.device.uuid.bytes; i++)
        record.device.uuid.bytes[i] =
            (char)strtol((char[]){uuid[2 * i], uuid[2 * i + 1], 0}, NULL, 16);
    add(&record);
}

/* "copy" and "memset" are those; any other name is a kernel's. */
void stub_work(const char *name, uint32_t gpu, uint32_t stream, uint64_t start, uint64_t end)
{
    any_record record = {.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = name,
                                    .deviceId = gpu,
                                    .streamId = stream,
                                    .start = start,
                                    .end = end}};
    if (strcmp(name, "copy") == 0)
        record.copy = (CUpti_ActivityMemcpy){.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                             .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                             .deviceId = gpu,
                                             .streamId = stream,
                                             .start = start,
                                             .end = end};
    if (strcmp(name, "memset") == 0)
        record.memset = (CUpti_ActivityMemset){.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                               .deviceId = gpu,
                                               .streamId = stream,
                                               .start = start,
                                               .end = end};
    add(&record);
}

/* An end has no name. */
void stub_range(const char *name, uint32_t id, uint32_t thread, uint64_t time)
{
    any_record record = {.marker = {.kind = CUPTI_ACTIVITY_KIND_MARKER,
                                    .flags = name ? CUPTI_ACTIVITY_FLAG_MARKER_START
                                                  : CUPTI_ACTIVITY_FLAG_MARKER_END,
                                    .timestamp = time,
                                    .id = id,
                                    .objectId.pt.threadId = thread,
                                    .name = name}};
    if (has_nvtx)
        add(&record);
}

void stub_drop(size_t count)
{
    lost += count;
}

/* The bytes that have not been handed over. */
size_t stub_held(void)
{
    pthread_mutex_lock(&lock);
    size_t held = used;
    pthread_mutex_unlock(&lock);
    return held;
}
