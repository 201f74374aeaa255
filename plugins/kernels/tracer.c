/* Starts CUPTI, gives it buffers, and has it hand them back: four times a second, so that a program
 * which is killed loses little, and at exit. */
#include "tracer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/signals.h"

enum {
    BUFFER_SIZE = 1 << 20,
    FLUSH_PERIOD_MS = 250
};

static cupti api;
static bool tracing;
static bool has_our_clock;
static pid_t owner; /* a forked child has the memory, but neither CUDA nor the thread */

static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool exiting; /* under `flushing` */

static uint64_t our_clock(void)
{
    return (uint64_t)jk_now_ns();
}

/* CUPTI before 11.6 keeps a clock of its own. */
static int64_t clock_offset_ns(void)
{
    uint64_t theirs = 0;
    int64_t before_ns = jk_now_ns();
    if (has_our_clock || api.timestamp(&theirs) != RESULT_SUCCESS)
        return 0;
    return before_ns + (jk_now_ns() - before_ns) / 2 - (int64_t)theirs;
}

/* With no buffer CUPTI drops records, and counts them. */
static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    size_t lost = 0;
    if (api.dropped(context, stream, &lost) != RESULT_SUCCESS)
        lost = 0;
    int64_t offset_ns = clock_offset_ns();
    pthread_mutex_lock(&sending);
    for (void *record = NULL; used && api.next_record(buffer, used, &record) == RESULT_SUCCESS;)
        lost += !send_record(record, offset_ns);
    pthread_mutex_unlock(&sending);
    if (lost)
        send_mark(JK_MARK_DROPPED, jk_now_ns(), 0, NULL, (double)lost);
    free(buffer);
}

static void *keep_flushing(void *unused)
{
    for (bool stop = false; !stop;) {
        struct timespec period = jk_timespec(FLUSH_PERIOD_MS * JK_NS_PER_MS);
        nanosleep(&period, NULL);
        pthread_mutex_lock(&flushing);
        stop = exiting;
        if (!stop)
            api.flush(0);
        pthread_mutex_unlock(&flushing);
    }
    return unused;
}

static void flush_at_exit(void)
{
    if (getpid() != owner)
        return;
    pthread_mutex_lock(&flushing);
    exiting = true;
    if (api.flush(FLUSH_FORCED) == RESULT_SUCCESS)
        send_state(JK_TRACER_FLUSHED);
    pthread_mutex_unlock(&flushing);
}

/* The program's signals are not for it. */
static void start_flushing(void)
{
    pthread_t thread;
    sigset_t before = jk_signals_hold();
    if (pthread_create(&thread, NULL, keep_flushing, NULL) == 0)
        pthread_detach(thread);
    jk_signals_release(&before);
}

static void explain(int result)
{
    const char *name = NULL;
    const char *remedy =
        "use the CUPTI that goes with this driver and GPU (JOULEKIT_CUPTI names one)";
    if (result == RESULT_OTHER_SUBSCRIBER)
        remedy = "another profiler is attached, so run without it";
    else if (result == RESULT_NO_PRIVILEGE)
        remedy = "run with sudo and --as-root, or load the driver with "
                 "NVreg_RestrictProfilingToAdminUsers=0";
    else if (result == RESULT_VIRTUALIZED)
        remedy = "have profiling enabled for this virtual GPU";
    if (api.describe(result, &name) != RESULT_SUCCESS || !name)
        name = "an error";
    send_warning("no kernels were traced, because CUPTI gave %s; %s", name, remedy);
}

static void ignore_call(void *context, int domain, uint32_t call, const void *details)
{
    (void)context, (void)domain, (void)call, (void)details;
}

static int enable_tracing(void)
{
    static const int extras[] = {KIND_DEVICE, KIND_COPY, KIND_PEER_COPY, KIND_MEMSET, KIND_MARKER};
    /* No callback is wanted. Only one tool may subscribe, so this is how another is noticed. */
    void *subscription = NULL;
    int result = api.subscribe(&subscription, ignore_call, NULL);
    if (result != RESULT_SUCCESS)
        return result;
    has_our_clock = api.register_clock && api.register_clock(our_clock) == RESULT_SUCCESS;
    result = api.register_buffers(give_buffer, take_buffer);
    if (result == RESULT_SUCCESS)
        result = api.enable(KIND_CONCURRENT_KERNEL);
    for (size_t i = 0; result == RESULT_SUCCESS && i < JK_LENGTH(extras); i++)
        if (api.enable(extras[i]) != RESULT_SUCCESS)
            send_warning("CUPTI gives no records of kind %d, so copies, NVTX ranges or the GPUs' "
                         "names are missing",
                         extras[i]);
    return result;
}

static void start(void)
{
    if (!load_cupti(&api))
        return;
    int result = enable_tracing();
    if (result != RESULT_SUCCESS) {
        explain(result);
        return;
    }
    tracing = true;
    owner = getpid();
    send_state(JK_TRACER_STARTED);
    if (atexit(flush_at_exit) == 0)
        start_flushing();
}

static bool start_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return tracing;
}

/* The driver calls this. A failure of ours must not become the program's. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    start_once();
    return 1;
}

/* NVTX calls this, perhaps before CUDA starts. After 0 its calls do nothing. */
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(void *get_table)
{
    return start_once() && api.start_nvtx ? api.start_nvtx(get_table) : 0;
}
