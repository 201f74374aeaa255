/* Times for a stream whose device says how far apart its rows are, but not when they were, nor
 * whether some were lost. A row cannot arrive before it was taken, and a delay passes while a loss
 * does not. So rows are held back for a moment, and timed by the least late of those that follow.
 */
#pragma once

#include "devices/instrument.h"

typedef struct jk_arrival {
    int64_t device_ns; /* since any moment, on the device's clock */
    int64_t arrived_ns;
    double values[JK_MOST_ROW_VALUES];
} jk_arrival;

/* Fill in the first three, and zero the rest. Free the items of `held`. */
typedef struct jk_arrivals {
    const jk_sink *sink;
    size_t series;
    size_t columns;
    JK_ARRAY(struct jk_held_row) held;
    bool flowing;      /* a row has been passed on since the stream began */
    int64_t offset_ns; /* from the device's clock to ours, for that row */
    int64_t passed_ns; /* its time */
} jk_arrivals;

void jk_arrivals_add(jk_arrivals *arrivals, const jk_arrival *row);

/* Whether the latest row is later than another that is held, by so much that a flush now would take
 * that for a loss. */
bool jk_arrivals_behind(const jk_arrivals *arrivals);

/* Passes on all that is held. A row that comes afterwards begins a new stream, after a gap. */
void jk_arrivals_flush(jk_arrivals *arrivals);
