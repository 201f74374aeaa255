#include "energy/fit/readings.h"

#include <math.h>
#include <stdlib.h>

/* A change of value, which came between two polls. */
typedef struct change {
    double time_s;
    double half_s; /* to either poll */
    double value;
    double tick; /* the number of updates since the first change */
} change;

typedef JK_ARRAY(change) changes;

static const double uniform_stdev = 0.28867513459481287; /* of a spread of 1 */

static double value_at(const jk_curve *polls, size_t i, bool counter)
{
    return counter ? polls->energy_j[i] : polls->power_w[i];
}

static bool add(jk_readings *readings, double time_s, double value, double timing_s)
{
    /* A mended time may not overtake its neighbour. */
    if (readings->all.count)
        time_s = fmax(time_s, readings->all.items[readings->all.count - 1].time_s);
    return isnan(value) || JK_PUSH(readings->all, (jk_reading){time_s, value, timing_s, 0});
}

/* Where every poll is a reading. Polls much faster than the sensor can follow are averaged. */
static bool take_polls(jk_readings *readings, const jk_curve *polls, size_t first, size_t end,
                       double update_s)
{
    bool allocated = true;
    bool means = polls->stepped && !readings->counter;
    for (size_t i = first + means; allocated && i < end;) {
        double start_s = polls->time_s[i];
        double time_s = 0;
        double value = 0;
        double count = 0;
        do {
            time_s += means ? (polls->time_s[i - 1] + polls->time_s[i]) / 2 : polls->time_s[i];
            value += value_at(polls, i++, readings->counter);
            count++;
        } while (i < end && polls->time_s[i] + polls->step_s - start_s < readings->spacing_s);
        allocated =
            add(readings, time_s / count - update_s / 2, value / count, update_s * uniform_stdev);
    }
    return allocated;
}

static bool find_changes(changes *found, const jk_curve *polls, size_t first, size_t end,
                         bool counter, double update_s)
{
    found->count = 0;
    for (size_t i = first + 1; i < end; i++) {
        double value = value_at(polls, i, counter);
        if (value == value_at(polls, i - 1, counter))
            continue;
        /* After a long wait for a poll, the value is that of the last update before it. */
        double half_s = fmin(polls->time_s[i] - polls->time_s[i - 1], update_s) / 2;
        change next = {polls->time_s[i] - half_s, half_s, value, 0};
        const change *last = found->count ? &found->items[found->count - 1] : NULL;
        if (last)
            next.tick = last->tick + fmax(1, round((next.time_s - last->time_s) / update_s));
        if (!JK_PUSH(*found, next))
            return false;
    }
    return true;
}

typedef struct placing {
    jk_reading reading;
    double shared_s; /* the part of the doubt in its time that its neighbours have too */
} placing;

/* The sensor's clock is steadier than the polls, so a line through the neighbouring changes places
 * one better than its own two polls do, provided that nearly all of them agree with the line. */
static placing place_change(const changes *all, size_t index, bool steady_clock)
{
    enum {
        REACH = 15
    };
    const change *own = &all->items[index];
    double alone_s = 2 * own->half_s * uniform_stdev;
    placing placed = {{own->time_s, own->value, alone_s, 0}, alone_s / 2};
    size_t count = all->count < 2 * REACH + 1 ? all->count : 2 * REACH + 1;
    size_t first = index < REACH ? 0 : index - REACH;
    const change *near = &all->items[first + count > all->count ? all->count - count : first];
    if (!steady_clock || count < 8)
        return placed;
    double n = (double)count;
    double sum_x = 0;
    double sum_y = 0;
    double sum_xx = 0;
    double sum_xy = 0;
    for (size_t i = 0; i < count; i++) {
        double x = near[i].tick - own->tick;
        double y = near[i].time_s - own->time_s;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
    }
    double spread = n * sum_xx - sum_x * sum_x;
    double period_s = (n * sum_xy - sum_x * sum_y) / spread;
    double shift_s = (sum_y - period_s * sum_x) / n;
    double timing_s = alone_s * sqrt(sum_xx / spread);
    size_t agreeing = 0;
    double room_s[2] = {INFINITY, INFINITY}; /* for the line to move earlier, and later */
    for (size_t i = 0; i < count; i++) {
        double off_s =
            own->time_s + shift_s + period_s * (near[i].tick - own->tick) - near[i].time_s;
        agreeing += fabs(off_s) <= near[i].half_s + 2 * timing_s;
        room_s[0] = fmin(room_s[0], near[i].half_s + off_s);
        room_s[1] = fmin(room_s[1], near[i].half_s - off_s);
    }
    /* Where polls keep step with the updates, more of them say no more than one does. */
    timing_s = fmax(timing_s, (room_s[0] + room_s[1]) * uniform_stdev);
    if (10 * agreeing >= 9 * count)
        placed = (placing){{own->time_s + shift_s, own->value, timing_s, 0}, timing_s};
    return placed;
}

/* An update that repeats the value is a reading too, as long as a poll came to see it. */
static bool add_still(jk_readings *readings, jk_reading from, double period_s, double count,
                      double until_s)
{
    bool allocated = true;
    for (size_t i = 1;
         allocated && (double)i <= count && from.time_s + (double)i * period_s <= until_s; i++)
        allocated = add(readings, from.time_s + (double)i * period_s, from.value, from.timing_s);
    return allocated;
}

static bool take_updates(jk_readings *readings, const jk_curve *polls, size_t first, size_t end,
                         const changes *found)
{
    double update_s = readings->spacing_s;
    /* A counter's own updates are not known to be regular, and each is worth a whole step. */
    bool steady_clock = !readings->counter;
    jk_reading next = {polls->time_s[first] + update_s / 2, 0, update_s * uniform_stdev, 0};
    if (found->count)
        next = place_change(found, 0, steady_clock).reading;
    double earlier = ceil((next.time_s - polls->time_s[first]) / update_s);
    jk_reading last = {next.time_s - (earlier + 1) * update_s,
                       value_at(polls, first, readings->counter), next.timing_s, 0};
    double shared_s2 = 0;
    bool allocated = add_still(readings, last, update_s, found->count ? earlier : 0, INFINITY);
    for (size_t i = 0; allocated && i < found->count; i++) {
        placing placed = place_change(found, i, steady_clock);
        next = placed.reading;
        const change *now = &found->items[i];
        double ticks = i ? now->tick - now[-1].tick : 1;
        double polled_s = polls->time_s[jk_curve_find(polls, now->time_s) - 1];
        allocated =
            add_still(readings, last, (next.time_s - last.time_s) / ticks, ticks - 1, polled_s) &&
            add(readings, next.time_s, next.value, next.timing_s);
        last = next;
        shared_s2 += placed.shared_s * placed.shared_s / (double)found->count;
    }
    readings->shared_timing_s = fmax(readings->shared_timing_s, sqrt(shared_s2));
    return allocated &&
           add_still(readings, last, update_s, INFINITY, polls->time_s[end - 1] - update_s / 4);
}

/* Until there is a fit to ask, a reading's slope is that towards its neighbours. */
static void guess_slopes(jk_readings *readings)
{
    jk_reading *all = readings->all.items;
    for (size_t i = 1; i < readings->all.count; i++) {
        double span_s = fmax(all[i].time_s - all[i - 1].time_s, readings->spacing_s / 2);
        all[i].slope = fabs(all[i].value - all[i - 1].value) / span_s;
        all[i - 1].slope = fmax(all[i - 1].slope, all[i].slope);
    }
}

bool jk_readings_make(jk_readings *readings, const jk_curve *polls, jk_response response)
{
    *readings = (jk_readings){.counter = polls->stepped && response.kind == JK_RESPONSE_NONE};
    bool sees_updates =
        response.update_s > 1.3 * polls->step_s && (readings->counter || !polls->stepped);
    readings->spacing_s = sees_updates ? response.update_s
                                       : fmax(fmax(polls->step_s, 1e-3), response.constant_s / 40);
    /* Polls in step with the updates are all equally old, and nothing shows how old that is. */
    if (!sees_updates && !polls->stepped)
        readings->shared_timing_s = response.update_s * uniform_stdev;
    if (!sees_updates && !polls->stepped && response.update_s > response.constant_s / 20)
        readings->blur_s = response.update_s;
    changes found = {0};
    bool allocated = true;
    for (size_t first = 0, end = 0; allocated && first < polls->count; first = end) {
        end = jk_curve_stretch_end(polls, first);
        if (sees_updates)
            allocated =
                find_changes(&found, polls, first, end, readings->counter, response.update_s) &&
                take_updates(readings, polls, first, end, &found);
        else
            allocated = take_polls(readings, polls, first, end, response.update_s);
    }
    free(found.items);
    guess_slopes(readings);
    return allocated;
}
