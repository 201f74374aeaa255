/* The marks, and the rings that they go to. */
#include "marks/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#undef jk_begin
#undef jk_end

/* A place keeps its address for ever. A thread may still be writing when its ring is detached, and
 * this way it needs no lock to be sure that the memory is there. */
static jk_ring *_Atomic places[JK_MOST_RINGS];
static _Atomic ino_t inodes[JK_MOST_RINGS];
/* As they were on attaching: a ring's other writers may be less privileged than this process. */
static jk_pin frame_pins[JK_MOST_RINGS];
static _Atomic unsigned claimed; /* a bit for each place in use */

/* A bit for each place that is ready for marks. The public header reads it, in C++ too, so it is
 * not declared _Atomic. */
unsigned jk_marks_listeners;

/* The default model would cost a call for each use, and a link to the dynamic loader. */
static _Thread_local struct {
    uint32_t process;
    uint32_t thread;
    uint32_t serial;
} self __attribute__((tls_model("initial-exec")));

static void forget_self(void)
{
    self.process = 0;
}

static uint32_t own_process(void)
{
    if (!self.process) {
        self.process = (uint32_t)getpid();
        self.thread = (uint32_t)syscall(SYS_gettid);
    }
    return self.process;
}

static jk_region next_region(void)
{
    own_process();
    return (uint64_t)self.thread << 32 | ++self.serial;
}

static bool measured(void)
{
    return __atomic_load_n(&jk_marks_listeners, __ATOMIC_RELAXED) != 0;
}

static bool send(const uint64_t *record)
{
    bool written = false;
    /* Acquire: a place's bit is set after its ring is mapped. */
    unsigned rings = __atomic_load_n(&jk_marks_listeners, __ATOMIC_ACQUIRE);
    for (; rings; rings &= rings - 1) {
        jk_ring *ring = atomic_load_explicit(&places[__builtin_ctz(rings)], memory_order_relaxed);
        written |= jk_ring_write(ring, record);
    }
    return written;
}

static jk_region mark(jk_mark_type type, jk_region region, const char *name, double amount)
{
    uint64_t record[JK_RECORD_WORDS];
    if (type == JK_MARK_BEGIN || type == JK_MARK_FRAME)
        region = next_region();
    jk_record_fill(record, type, own_process(), region, name, amount);
    return send(record) ? region : JK_NO_REGION;
}

jk_region jk_begin(const char *name)
{
    return measured() ? mark(JK_MARK_BEGIN, JK_NO_REGION, name, 0) : JK_NO_REGION;
}

void jk_end(jk_region region)
{
    if (region != JK_NO_REGION)
        mark(JK_MARK_END, region, NULL, 0);
}

void jk_work(jk_region region, const char *unit, double amount)
{
    if (measured())
        mark(JK_MARK_WORK, region, unit, amount);
}

void jk_frame(const char *name)
{
    if (!measured())
        return;
    mark(JK_MARK_FRAME, JK_NO_REGION, name, 0);
    unsigned rings = __atomic_load_n(&jk_marks_listeners, __ATOMIC_ACQUIRE);
    for (; rings; rings &= rings - 1)
        if (frame_pins[__builtin_ctz(rings)].kind)
            jk_pin_pulse_inherited(frame_pins[__builtin_ctz(rings)]);
}

void jk_marks_send(const uint64_t *record)
{
    send(record);
}

static void await_room(jk_ring *ring, _Atomic uint64_t *stalled_at)
{
    enum {
        PATIENCE_MS = 2000
    };
    for (int waited_ms = 0;; waited_ms++) {
        uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
        uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
        if ((int64_t)(head - tail) < JK_RING_SLOTS / 2 || *stalled_at == tail + 1)
            return;
        /* A recorder that has gone is waited for only once. */
        if (waited_ms == PATIENCE_MS)
            *stalled_at = tail + 1;
        nanosleep(&(struct timespec){.tv_nsec = JK_NS_PER_MS}, NULL);
    }
}

void jk_marks_send_patiently(const uint64_t *record)
{
    static _Atomic uint64_t stalled_at[JK_MOST_RINGS];
    unsigned rings = __atomic_load_n(&jk_marks_listeners, __ATOMIC_ACQUIRE);
    for (; rings; rings &= rings - 1)
        await_room(places[__builtin_ctz(rings)], &stalled_at[__builtin_ctz(rings)]);
    send(record);
}

static int claim_place(void)
{
    for (int place = 0; place < JK_MOST_RINGS; place++)
        if (!(atomic_fetch_or(&claimed, 1U << place) & 1U << place))
            return place;
    return -1;
}

int jk_marks_attach(int descriptor)
{
    jk_ring_identity identity;
    struct stat file;
    bool usable = jk_ring_identify(descriptor, &identity) && fstat(descriptor, &file) == 0;
    int place = usable ? claim_place() : -1;
    if (place < 0)
        return -1;
    inodes[place] = file.st_ino;
    void *old = places[place];
    /* Populated now, since a page fault in the middle of marking costs as much as fifty marks. */
    void *ring = mmap(old, sizeof(jk_ring), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_POPULATE | (old ? MAP_FIXED : 0), descriptor, 0);
    if (ring == MAP_FAILED) {
        atomic_fetch_and(&claimed, ~(1U << place));
        return -1;
    }
    places[place] = ring;
    frame_pins[place] = ((const jk_ring *)ring)->frame_pin;
    __atomic_fetch_or(&jk_marks_listeners, 1U << place, __ATOMIC_RELEASE);
    return place;
}

void jk_marks_detach(int attachment)
{
    __atomic_fetch_and(&jk_marks_listeners, ~(1U << attachment), __ATOMIC_RELEASE);
    atomic_fetch_and(&claimed, ~(1U << attachment));
}

unsigned jk_marks_places_of(ino_t inode)
{
    unsigned rings = __atomic_load_n(&jk_marks_listeners, __ATOMIC_ACQUIRE);
    for (int place = 0; place < JK_MOST_RINGS; place++)
        if (inodes[place] != inode)
            rings &= ~(1U << place);
    return rings;
}

bool jk_marks_detach_others(pid_t recorder, unsigned kept)
{
    bool any = false;
    unsigned rings = __atomic_load_n(&jk_marks_listeners, __ATOMIC_ACQUIRE) & ~kept;
    for (; rings; rings &= rings - 1) {
        int place = __builtin_ctz(rings);
        const jk_ring *ring = places[place];
        if (ring->identity.recorder_pid == recorder) {
            jk_marks_detach(place);
            any = true;
        }
    }
    return any;
}

/* The inode tells our file from another that has since taken its descriptor or its name. */
static bool attach_if(int descriptor, unsigned long long inode)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 && file.st_ino == inode &&
           jk_marks_attach(descriptor) >= 0;
}

/* An entry is DESCRIPTOR:INODE:PATH. */
static void attach_entry(const char *entry, size_t length)
{
    char *at = NULL;
    long inherited = strtol(entry, &at, 10);
    if (*at != ':')
        return;
    unsigned long long inode = strtoull(at + 1, &at, 10);
    size_t path_length = length - (size_t)(at + 1 - entry);
    char path[PATH_MAX];
    if (*at != ':' || path_length >= sizeof path || attach_if((int)inherited, inode))
        return;
    memcpy(path, at + 1, path_length);
    path[path_length] = '\0';
    int opened = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (opened >= 0) {
        attach_if(opened, inode);
        close(opened);
    }
}

/* At load time, before the program can close the descriptor or clear its environment. */
__attribute__((constructor)) static void attach_inherited_rings(void)
{
    int saved = errno;
    pthread_atfork(NULL, NULL, forget_self);
    for (const char *entry = secure_getenv(JK_RING_VARIABLE); entry && *entry;) {
        size_t length = strcspn(entry, ";");
        attach_entry(entry, length);
        entry += length + (entry[length] == ';');
    }
    errno = saved;
}
