#include "capture/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "base/thread.h"
#include "devices/sysfs.h"

/* A queue holds this long, in case the disk stalls, within these bounds. */
enum {
    QUEUE_SECONDS = 8,
    LEAST_ROWS = 64,
    MOST_QUEUE_BYTES = 2 << 20
};

/* One writer and one reader. A row is a time and then the values, just as the recording has them.
 */
typedef struct queue {
    jk_probe probe;
    size_t columns;
    size_t capacity; /* a power of two */
    double *rows;
    _Atomic size_t written;
    _Atomic size_t drained;
    _Atomic uint64_t late_ticks;
    uint64_t late_ticks_recorded;
} queue;

typedef struct lane {
    jk_sampler *sampler;
    int64_t period_ns;
    queue *queues;
    size_t queue_count;
    jk_thread thread;
    _Atomic uint32_t served; /* the number of requests that it has seen */
} lane;

struct jk_sampler {
    queue *queues; /* by period */
    size_t queue_count;
    lane *lanes;
    size_t lane_count;
    int64_t origin_ns; /* of every lane's ticks */
    jk_bell *wake;
    jk_bell requests; /* private, since it is waited for at every tick */
    jk_bell answers;
    _Atomic bool stopping;
};

static double *row_at(const queue *rows, size_t number)
{
    return rows->rows + (number & (rows->capacity - 1)) * (1 + rows->columns);
}

/* Returns the time after the read, which is the next read's time before. */
static int64_t read_probe(jk_sampler *sampler, queue *rows, int64_t before_ns)
{
    size_t written = atomic_load_explicit(&rows->written, memory_order_relaxed);
    /* Acquire: the recorder has finished with the rows that it has drained. */
    size_t waiting = written - atomic_load_explicit(&rows->drained, memory_order_acquire);
    if (waiting == rows->capacity) {
        rows->late_ticks += rows->probe.period_ns > 0;
        sched_yield();
        return jk_now_ns();
    }
    double *row = row_at(rows, written);
    rows->probe.read(rows->probe.state, before_ns, row + 1);
    int64_t after_ns = jk_now_ns();
    /* The sensor answered at some time during the read, so the middle is the best guess. */
    int64_t time_ns =
        rows->probe.reads_given_time ? before_ns : before_ns + (after_ns - before_ns) / 2;
    memcpy(row, &time_ns, sizeof time_ns);
    /* Release: the row is complete before it is counted. */
    atomic_store_explicit(&rows->written, written + 1, memory_order_release);
    if (waiting == rows->capacity / 4)
        jk_bell_ring(sampler->wake);
    return after_ns;
}

static int64_t read_lane(lane *self, uint32_t requests, int64_t now_ns)
{
    for (size_t i = 0; i < self->queue_count; i++)
        now_ns = read_probe(self->sampler, &self->queues[i], now_ns);
    if (requests != atomic_load_explicit(&self->served, memory_order_relaxed)) {
        self->served = requests;
        jk_bell_ring(&self->sampler->answers);
    }
    return now_ns;
}

int64_t jk_sampler_next_tick(const jk_sampler *sampler, int64_t period_ns)
{
    int64_t now_ns = jk_clock_ns(CLOCK_MONOTONIC);
    return now_ns + period_ns - (now_ns - sampler->origin_ns) % period_ns;
}

/* Deadlines stay on their grid: ticks that have passed are counted and skipped, not caught up. */
static int64_t next_deadline(lane *self, int64_t deadline_ns)
{
    int64_t now_ns = jk_clock_ns(CLOCK_MONOTONIC);
    if (now_ns < deadline_ns)
        return deadline_ns;
    int64_t missed = (now_ns - deadline_ns) / self->period_ns;
    for (size_t i = 0; missed && i < self->queue_count; i++)
        self->queues[i].late_ticks += (uint64_t)missed;
    return deadline_ns + (missed + 1) * self->period_ns;
}

/* A plain sleep costs less CPU than a futex, and a request can wait for a tick that is so near. */
static void wait_for_tick(const lane *self, uint32_t requests, int64_t deadline_ns)
{
    struct timespec deadline = jk_timespec(deadline_ns);
    if (self->period_ns <= JK_NS_PER_MS)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    else
        jk_bell_wait_with(&self->sampler->requests, requests, deadline_ns, FUTEX_PRIVATE_FLAG);
}

JK_EVERY_TICK static void *run_timed(void *context)
{
    lane *self = context;
    jk_sampler *sampler = self->sampler;
    prctl(PR_SET_TIMERSLACK, 1); /* the usual 50 us would double the lateness */
    int64_t deadline_ns = jk_sampler_next_tick(sampler, self->period_ns);
    for (uint32_t requests = sampler->requests; !sampler->stopping; requests = sampler->requests) {
        read_lane(self, requests, jk_now_ns());
        deadline_ns = next_deadline(self, deadline_ns);
        wait_for_tick(self, requests, deadline_ns);
    }
    return NULL;
}

static void *run_free(void *context)
{
    lane *self = context;
    for (int64_t now_ns = jk_now_ns(); !self->sampler->stopping;) {
        uint32_t requests = self->sampler->requests;
        /* A request must be answered with a time that lies after it. */
        if (requests != atomic_load_explicit(&self->served, memory_order_relaxed))
            now_ns = jk_now_ns();
        now_ns = read_lane(self, requests, now_ns);
    }
    return NULL;
}

static bool make_queue(queue *rows, const jk_probe *probe, size_t columns)
{
    size_t row_size = (1 + columns) * sizeof(double);
    double wanted = QUEUE_SECONDS * 1e9 / (double)(probe->period_ns + 1);
    rows->probe = *probe;
    rows->columns = columns;
    rows->capacity = LEAST_ROWS;
    while ((double)rows->capacity < wanted && 2 * rows->capacity * row_size <= MOST_QUEUE_BYTES)
        rows->capacity *= 2;
    rows->rows = calloc(rows->capacity, row_size);
    return rows->rows != NULL;
}

static int by_period(const void *a, const void *b)
{
    const jk_probe *first = &((const queue *)a)->probe;
    const jk_probe *second = &((const queue *)b)->probe;
    int order = JK_COMPARE(first->period_ns, second->period_ns);
    return order ? order : JK_COMPARE(first->series, second->series);
}

static bool make_lanes(jk_sampler *sampler, const jk_sensors *sensors)
{
    sampler->queues = calloc(sensors->probes.count + 1, sizeof *sampler->queues);
    sampler->lanes = calloc(sensors->probes.count + 1, sizeof *sampler->lanes);
    if (!sampler->queues || !sampler->lanes)
        return false;
    for (size_t i = 0; i < sensors->probes.count; i++) {
        const jk_probe *probe = &sensors->probes.items[i];
        size_t columns = sensors->trace->series.items[probe->series].tracks.count;
        if (!make_queue(&sampler->queues[sampler->queue_count++], probe, columns))
            return false;
    }
    jk_sort(sampler->queues, sampler->queue_count, sizeof *sampler->queues, by_period);
    for (queue *rows = sampler->queues; rows < sampler->queues + sampler->queue_count; rows++) {
        if (rows == sampler->queues || rows->probe.period_ns != rows[-1].probe.period_ns)
            sampler->lanes[sampler->lane_count++] =
                (lane){sampler, rows->probe.period_ns, .queues = rows};
        sampler->lanes[sampler->lane_count - 1].queue_count++;
    }
    return true;
}

jk_status jk_sampler_start(const jk_sensors *sensors, jk_bell *wake, jk_sampler **sampler,
                           jk_error **error)
{
    jk_sampler *made = *sampler = calloc(1, sizeof *made);
    if (!made || !make_lanes(made, sensors))
        return jk_fail_memory(error);
    made->wake = wake;
    made->origin_ns = jk_clock_ns(CLOCK_MONOTONIC);
    for (lane *one = made->lanes; one < made->lanes + made->lane_count; one++)
        JK_TRY(jk_thread_start(&one->thread, "jk-sampler", one->period_ns ? run_timed : run_free,
                               one, error));
    return JK_OK;
}

void jk_sampler_read_now(jk_sampler *sampler)
{
    /* A sensor that hangs must not hold the command up for long. */
    int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC) + 2 * JK_NS_PER_S;
    jk_bell_ring_with(&sampler->requests, FUTEX_PRIVATE_FLAG);
    uint32_t request = sampler->requests;
    for (size_t i = 0; i < sampler->lane_count && jk_clock_ns(CLOCK_MONOTONIC) < deadline_ns;) {
        uint32_t heard = sampler->answers;
        if (sampler->lanes[i].served == request)
            i++;
        else
            jk_bell_wait(&sampler->answers, heard, deadline_ns);
    }
}

static void drain_queue(queue *rows, jk_recording *recording)
{
    jk_samples_start start = {(uint32_t)rows->probe.series, (uint32_t)rows->columns};
    size_t written = atomic_load_explicit(&rows->written, memory_order_acquire);
    for (size_t next = rows->drained; next < written;) {
        size_t before_wrap = rows->capacity - (next & (rows->capacity - 1));
        size_t count = written - next < before_wrap ? written - next : before_wrap;
        jk_recording_add_samples(recording, start, row_at(rows, next), count);
        next += count;
        atomic_store_explicit(&rows->drained, next, memory_order_release);
    }
    uint64_t late_ticks = rows->late_ticks;
    if (late_ticks != rows->late_ticks_recorded)
        jk_recording_add_late_ticks(recording, rows->probe.series, late_ticks);
    rows->late_ticks_recorded = late_ticks;
}

void jk_sampler_drain(jk_sampler *sampler, jk_recording *recording)
{
    for (size_t i = 0; i < sampler->queue_count; i++)
        drain_queue(&sampler->queues[i], recording);
}

void jk_sampler_stop(jk_sampler *sampler)
{
    if (!sampler)
        return;
    sampler->stopping = true;
    jk_bell_ring_with(&sampler->requests, FUTEX_PRIVATE_FLAG);
    for (size_t i = 0; i < sampler->lane_count; i++)
        jk_thread_join(&sampler->lanes[i].thread);
}

void jk_sampler_close(jk_sampler *sampler)
{
    if (!sampler)
        return;
    jk_sampler_stop(sampler);
    for (size_t i = 0; i < sampler->queue_count; i++)
        free(sampler->queues[i].rows);
    free(sampler->queues);
    free(sampler->lanes);
    free(sampler);
}
