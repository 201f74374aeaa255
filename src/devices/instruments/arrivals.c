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

static void find_offsets(jk_arrivals *arrivals)
{
    for (size_t i = arrivals->held.count; i-- > 0;) {
        held_row *one = &arrivals->held.items[i];
        one->offset_ns = one->row.arrived_ns - one->row.device_ns;
        if (i + 1 == arrivals->held.count)
            continue;
        int64_t by_next_ns =
            one[1].offset_ns + (one[1].row.device_ns - one->row.device_ns) / DRIFT_PARTS;
        one->offset_ns = by_next_ns < one->offset_ns ? by_next_ns : one->offset_ns;
    }
}

static void pass_on(jk_arrivals *arrivals, const held_row *one)
{
    int64_t time_ns = one->row.device_ns + one->offset_ns;
    time_ns = time_ns > arrivals->passed_ns ? time_ns : arrivals->passed_ns;
    bool lost = arrivals->flowing && one->offset_ns - arrivals->offset_ns > LEAST_LOSS_NS;
    /* What had piled up before a loss seems to come after it, so the gap runs to its arrival. */
    if (lost || (!arrivals->flowing && arrivals->passed_ns))
        jk_sink_gap(arrivals->sink,
                    (jk_gap){arrivals->series, arrivals->passed_ns, one->row.arrived_ns,
                             lost ? "samples were lost" : "the connection was lost"});
    jk_sink_row(arrivals->sink, arrivals->series, time_ns, one->row.values, arrivals->columns);
    arrivals->flowing = true;
    arrivals->offset_ns = one->offset_ns;
    arrivals->passed_ns = time_ns;
}

static void release(jk_arrivals *arrivals, int64_t arrived_by_ns)
{
    size_t count = 0;
    find_offsets(arrivals);
    while (count < arrivals->held.count &&
           arrivals->held.items[count].row.arrived_ns <= arrived_by_ns)
        pass_on(arrivals, &arrivals->held.items[count++]);
    arrivals->held.count -= count;
    if (count)
        memmove(arrivals->held.items, arrivals->held.items + count,
                arrivals->held.count * sizeof(held_row));
}

void jk_arrivals_add(jk_arrivals *arrivals, const jk_arrival *row)
{
    /* Not at once when a backlog begins to arrive, but once it has. */
    size_t count = arrivals->held.count;
    int64_t latest_ns = count ? arrivals->held.items[count - 1].row.arrived_ns : 0;
    if (count && latest_ns - arrivals->held.items[0].row.arrived_ns > 3 * HOLD_NS / 2)
        release(arrivals, latest_ns - HOLD_NS);
    if (!JK_PUSH(arrivals->held, (held_row){.row = *row}))
        jk_arrivals_flush(arrivals);
}

bool jk_arrivals_behind(const jk_arrivals *arrivals)
{
    int64_t least_ns = JK_TIME_LIMIT_NS;
    int64_t late_ns = 0;
    for (size_t i = 0; i < arrivals->held.count; i++) {
        late_ns = arrivals->held.items[i].row.arrived_ns - arrivals->held.items[i].row.device_ns;
        least_ns = late_ns < least_ns ? late_ns : least_ns;
    }
    return late_ns - least_ns > LEAST_LOSS_NS / 2;
}

void jk_arrivals_flush(jk_arrivals *arrivals)
{
    release(arrivals, JK_TIME_LIMIT_NS);
    arrivals->flowing = false;
}
