/* The loads on the CPU. Its threads are made once and then woken, so that a load starts sharply. */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/bell.h"
#include "base/error.h"
#include "base/thread.h"
#include "jobs/load.h"

/* Together they pass any cache. */
enum {
    MEMORY_BYTES = 256 << 20,
    LEAST_BYTES = 8 << 20,
    CHUNK_BYTES = 1 << 18,
    LANES = 32
};

typedef struct hand {
    struct team *team;
    jk_thread thread;
    unsigned char *memory;
    size_t at;
    volatile double result; /* so that the work is not optimised away */
} hand;

typedef struct team {
    jk_load load;
    size_t bytes; /* for each hand */
    jk_bell start;
    _Atomic int64_t until_ns;
    _Atomic bool closing;
    unsigned count;
    hand hands[];
} team;

/* Each takes some tens of microseconds. */
static void do_chunk(hand *self)
{
    const team *all = self->team;
    double values[LANES];
    for (int i = 0; i < LANES; i++)
        values[i] = 1 + i;
    if (all->load == JK_LOAD_MEM) {
        memcpy(self->memory + self->at, self->memory + all->bytes / 2 + self->at, CHUNK_BYTES);
        self->at = (self->at + CHUNK_BYTES) % (all->bytes / 2);
    }
    for (int round = 0; all->load == JK_LOAD_MUL && round < 2000; round++)
        for (int i = 0; i < LANES; i++)
            values[i] = values[i] * -0.999 + 0.37;
    for (int round = 0; all->load == JK_LOAD_SIN && round < 40; round++)
        for (int i = 0; i < LANES; i++)
            values[i] = sin(values[i]) + 1;
    for (int i = 0; i < LANES; i++)
        self->result = self->result + values[i];
}

static void work_until_told(hand *self)
{
    while (jk_now_ns() < self->team->until_ns)
        do_chunk(self);
}

static void *run_hand(void *context)
{
    hand *self = context;
    for (uint32_t heard = self->team->start; !self->team->closing; heard = self->team->start) {
        work_until_told(self);
        jk_bell_wait(&self->team->start, heard, JK_TIME_LIMIT_NS);
    }
    return NULL;
}

static jk_status work(void *state, int64_t until_ns, jk_error **error)
{
    team *all = state;
    (void)error;
    all->until_ns = until_ns;
    jk_bell_ring(&all->start);
    work_until_told(&all->hands[0]);
    return JK_OK;
}

static void close_team(void *state)
{
    team *all = state;
    all->closing = true;
    jk_bell_ring(&all->start);
    for (unsigned i = 0; i < all->count; i++) {
        jk_thread_join(&all->hands[i].thread);
        free(all->hands[i].memory);
    }
    free(all);
}

static jk_status hire(team *all, jk_error **error)
{
    all->bytes = MEMORY_BYTES / all->count / LEAST_BYTES * (size_t)LEAST_BYTES;
    all->bytes = all->bytes ? all->bytes : LEAST_BYTES;
    for (hand *one = all->hands; one < all->hands + all->count; one++) {
        one->team = all;
        if (all->load == JK_LOAD_MEM && !(one->memory = malloc(all->bytes)))
            return jk_fail_memory(error);
        if (one->memory)
            memset(one->memory, 0x5a, all->bytes); /* page faults are no part of the load */
        if (one > all->hands)
            JK_TRY(jk_thread_start(&one->thread, "jk-stress", run_hand, one, error));
    }
    return JK_OK;
}

jk_status jk_cpu_worker(jk_worker *worker, jk_load load, unsigned threads, jk_error **error)
{
    cpu_set_t allowed;
    if (threads == 0)
        threads =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
    team *all = calloc(1, sizeof *all + threads * sizeof(hand));
    if (!all)
        return jk_fail_memory(error);
    all->load = load;
    all->count = threads;
    jk_status status = hire(all, error);
    if (status == JK_OK)
        *worker = (jk_worker){all, work, close_team};
    else
        close_team(all);
    return status;
}
