/* Seeded traces with every kind of channel, lagging or not, with faults and with regions. */
#pragma once

#include <stdio.h>

#include "check.h"
#include "trace/trace.h"

enum {
    KINDS = 4, /* of channel */
    LENGTH_MS = 5000,
    PARTS = 7,
    TASKS = 24
};

static const int64_t ns_per_ms = 1000000;

/* The same seed with other settings gives the same trace, changed only in that way. */
typedef struct recipe {
    uint64_t seed;
    int64_t shift_ns;
    double scale;  /* of power */
    bool reversed; /* the order of the channels and of the regions */
} recipe;

/* "whole" is cut into "part 0" and so on. The tasks lie in it, nest and overlap, and share names.
 */
typedef struct load {
    struct {
        char name[16];
        int64_t start_ns;
        int64_t end_ns;
        double watts;
    } regions[1 + PARTS + TASKS];
} load;

static inline int64_t below(uint64_t *seed, int64_t end)
{
    return (int64_t)(jk_random(seed) * (double)end);
}

static inline load random_load(uint64_t seed)
{
    load made = {.regions = {{"whole", 500 * ns_per_ms, 500 * ns_per_ms, 0}}};
    for (size_t i = 1; i < JK_LENGTH(made.regions); i++) {
        bool part = i <= PARTS;
        int64_t end_ns = made.regions->end_ns;
        int64_t start_ns = part ? end_ns : end_ns - below(&seed, end_ns - made.regions->start_ns);
        /* From a microsecond to over half a second, and mostly long. */
        int64_t length_ns = (int64_t)(6e8 * pow(jk_random(&seed), part ? 1 : 3)) + 1000;
        snprintf(made.regions[i].name, 16, part ? "part %zu" : "task %zu", part ? i - 1 : i % 5);
        made.regions[i].start_ns = start_ns;
        made.regions[i].end_ns =
            part || start_ns + length_ns < end_ns ? start_ns + length_ns : end_ns;
        made.regions[i].watts = (part ? 200 : 30) * jk_random(&seed);
        made.regions->end_ns = part ? start_ns + length_ns : end_ns;
    }
    return made;
}

static inline double joules_until(const load *work, int64_t time_ns)
{
    double energy_j = 5 * 1e-9 * (double)time_ns;
    for (size_t i = 0; i < JK_LENGTH(work->regions); i++) {
        int64_t end_ns = time_ns < work->regions[i].end_ns ? time_ns : work->regions[i].end_ns;
        energy_j +=
            work->regions[i].watts * 1e-9 * fmax(0, (double)(end_ns - work->regions[i].start_ns));
    }
    return energy_j;
}

static inline double mean_w(const load *work, int64_t from_ns, int64_t to_ns)
{
    return 1e9 * (joules_until(work, to_ns) - joules_until(work, from_ns)) /
           (double)(to_ns - from_ns);
}

/* No property needs the readings to follow the response that is claimed, only to be unlike. */
static inline void add_random_channel(jk_trace *trace, recipe how, const load *work, jk_kind kind)
{
    static const char *const ids[KINDS] = {"a/instant", "b/mean", "c/amount", "d/counter"};
    static const char *const responses[] = {"none", "none@50ms", "lag:150ms", "boxcar:200ms@50ms"};
    static int64_t times_ns[LENGTH_MS];
    static double values[LENGTH_MS];
    uint64_t seed = how.seed * 977 + kind;
    jk_random(&seed);
    bool of_power = kind == JK_KIND_INSTANT || kind == JK_KIND_MEAN;
    jk_channel channel = {sizeof channel,
                          ids[kind],
                          .response = responses[(how.seed + kind) % 4],
                          .quantity = of_power ? JK_QUANTITY_POWER : JK_QUANTITY_ENERGY,
                          .kind = kind,
                          .counting = JK_COUNTING_PART,
                          .wrap = kind == JK_KIND_CUMULATIVE ? 250 : 0};
    int64_t step_ns = (8 + below(&seed, 50)) * ns_per_ms;
    int64_t update_ns = (how.seed + kind) % 2 ? 50 * ns_per_ms : 1;
    size_t count = 0;
    for (int64_t now = below(&seed, step_ns), before = -step_ns; now < LENGTH_MS * ns_per_ms;
         count++) {
        int64_t shown = now - now % update_ns;
        const double readings[KINDS] = {
            mean_w(work, shown - 200 * ns_per_ms, shown), mean_w(work, before, now),
            joules_until(work, now) - joules_until(work, before), joules_until(work, shown)};
        times_ns[count] = now + how.shift_ns;
        values[count] = how.scale * round(1000 * readings[kind]) / 1000;
        values[count] = channel.wrap > 0 ? fmod(values[count], channel.wrap) : values[count];
        before = now;
        now += step_ns + below(&seed, step_ns / 5);
    }
    /* Half of the channels have failed readings, and half a recorded gap. */
    for (int64_t first = below(&seed, 2 * (int64_t)count), i = below(&seed, 5); i >= 0; i--)
        if (first + i < (int64_t)count)
            values[first + i] = NAN;
    assert_ok(jk_trace_add_channel(trace, &channel, times_ns, values, count, NULL));
    int64_t gap_ns = how.shift_ns + below(&seed, LENGTH_MS * ns_per_ms * 2);
    JK_TRACE_PUSH(trace, trace->gaps,
                  (jk_gap){trace->series.count - 1, gap_ns, gap_ns + 99 * ns_per_ms, "a suspend"});
}

static inline jk_trace *random_trace(recipe how)
{
    load work = random_load(how.seed * UINT64_C(0x9e3779b97f4a7c15));
    jk_trace *trace = jk_trace_new();
    for (unsigned kind = 0; kind < KINDS; kind++)
        add_random_channel(trace, how, &work, (jk_kind)(how.reversed ? KINDS - 1 - kind : kind));
    for (size_t i = 0, count = JK_LENGTH(work.regions); i < count; i++) {
        size_t own = how.reversed ? count - 1 - i : i;
        assert_ok(jk_trace_add_region(trace, work.regions[own].name,
                                      work.regions[own].start_ns + how.shift_ns,
                                      work.regions[own].end_ns + how.shift_ns, NULL));
    }
    return trace;
}
