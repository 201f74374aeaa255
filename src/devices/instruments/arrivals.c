#include "devices/instruments/arrivals.h"

#include <string.h>

#include "base/clock.h"

#define HOLD_NS (500 * JK_NS_PER_MS)
/* A loss that is shorter cannot be told from the uneven pace of USB, and is bridged. */
#define LEAST_LOSS_NS (5 * JK_NS_PER_MS)

/* The two clocks part by less than one in this many. */
enum {
    DRIFT_PARTS = 1000
};

typedef struct jk_held_row {
    jk_arrival row;
    int64_t offset_ns;
} held_row;

static void find_offsets(jk_arrivals *self)
{
    for (size_t i = self->held.count; i-- > 0;) {
        held_row *one = &self->held.items[i];
        one->offset_ns = one->row.arrived_ns - one->row.device_ns;
        if (i + 1 == self->held.count)
            continue;
        int64_t by_next_ns =
            one[1].offset_ns + (one[1].row.device_ns - one->row.device_ns) / DRIFT_PARTS;
        one->offset_ns = by_next_ns < one->offset_ns ? by_next_ns : one->offset_ns;
    }
}

static void pass_on(jk_arrivals *self, const held_row *one)
{
    int64_t time_ns = one->row.device_ns + one->offset_ns;
    time_ns = time_ns > self->passed_ns ? time_ns : self->passed_ns;
    bool lost = self->flowing && one->offset_ns - self->offset_ns > LEAST_LOSS_NS;
    /* What had piled up before a loss seems to come after it, so the gap runs to its arrival. */
    if (lost || (!self->flowing && self->passed_ns))
        jk_sink_gap(self->sink, (jk_gap){self->series, self->passed_ns, one->row.arrived_ns,
                                         lost ? "samples were lost" : "the connection was lost"});
    jk_sink_row(self->sink, self->series, time_ns, one->row.values, self->columns);
    self->losses += lost;
    self->flowing = true;
    self->offset_ns = one->offset_ns;
    self->passed_ns = time_ns;
}

static void release(jk_arrivals *self, int64_t arrived_by_ns)
{
    size_t count = 0;
    find_offsets(self);
    while (count < self->held.count && self->held.items[count].row.arrived_ns <= arrived_by_ns)
        pass_on(self, &self->held.items[count++]);
    self->held.count -= count;
    if (count)
        memmove(self->held.items, self->held.items + count, self->held.count * sizeof(held_row));
}

void jk_arrivals_add(jk_arrivals *self, const jk_arrival *row)
{
    /* Not at once when a backlog begins to arrive, but once it has. */
    size_t count = self->held.count;
    int64_t latest_ns = count ? self->held.items[count - 1].row.arrived_ns : 0;
    if (count && latest_ns - self->held.items[0].row.arrived_ns > 3 * HOLD_NS / 2)
        release(self, latest_ns - HOLD_NS);
    if (!JK_PUSH(self->held, (held_row){.row = *row}))
        jk_arrivals_flush(self);
}

void jk_arrivals_flush(jk_arrivals *self)
{
    release(self, JK_TIME_LIMIT_NS);
    self->flowing = false;
}
