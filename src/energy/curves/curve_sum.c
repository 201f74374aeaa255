#include "energy/curves/curve_sum.h"

#include <math.h>
#include <stdlib.h>

#include "base/bisect.h"
#include "energy/result.h"

/* Points of the densest part that follow one another in the sum too. Gaps lie between runs. */
typedef struct run {
    size_t point; /* the first, in the sum */
    size_t from;  /* and in that part */
} run;

typedef struct sum_view {
    jk_curve_view view;
    bool owns_parts;
    bool known_only;
    size_t densest;
    JK_ARRAY(run) runs;
    size_t count;
    jk_curve parts[];
} sum_view;

static void read_densest(const sum_view *sum, size_t first, size_t count, double *time_s,
                         double *power_w)
{
    const run *runs = sum->runs.items;
    size_t next = 0;
    JK_BISECT(next, sum->runs.count, runs[next].point <= first);
    for (size_t at = 0, end = 0; at < count; at = end, next++) {
        const run *own = &runs[next - 1];
        end = next < sum->runs.count && own[1].point < first + count ? own[1].point - first : count;
        jk_curve_read(&sum->parts[sum->densest], own->from + first + at - own->point, end - at,
                      time_s + at, power_w ? power_w + at : NULL);
    }
}

static void read_sum(const jk_curve_view *view, size_t first, size_t count, double *time_s,
                     double *power_w)
{
    const sum_view *sum = (const sum_view *)view;
    double own_s[JK_CURVE_BLOCK];
    double part_w[JK_CURVE_BLOCK];
    time_s = time_s ? time_s : own_s;
    read_densest(sum, first, count, time_s, power_w);
    for (size_t i = 0; power_w && sum->known_only && i < count; i++)
        power_w[i] = power_w[i] > 0 ? power_w[i] : 0;
    for (size_t part = 0; power_w && part < sum->count; part++) {
        if (part == sum->densest)
            continue;
        jk_curve_sample(&sum->parts[part], time_s, count, part_w);
        for (size_t i = 0; i < count; i++)
            power_w[i] += part_w[i] > 0 || !sum->known_only ? part_w[i] : 0;
    }
}

static void free_sum(jk_curve_view *view)
{
    sum_view *sum = (sum_view *)view;
    for (size_t i = 0; sum->owns_parts && i < sum->count; i++)
        jk_curve_free(&sum->parts[i]);
    free(sum->runs.items);
    free(sum);
}

static sum_view *new_view(size_t count)
{
    sum_view *view = calloc(1, sizeof *view + count * sizeof *view->parts);
    if (view)
        *view = (sum_view){{read_sum, free_sum}, .count = count};
    return view;
}

typedef JK_ARRAY(jk_interval) intervals;

/* The time before a part, in its gaps and after it. */
static bool add_unknown(intervals *unknown, const jk_curve *part, bool with_gaps)
{
    double since_s = -INFINITY;
    for (size_t first = 0, end = 0; first < part->count; first = end) {
        end = with_gaps && jk_curve_gaps_s(part) > 0 ? jk_curve_stretch_end(part, first)
                                                     : part->count;
        if (!JK_PUSH(*unknown, (jk_interval){since_s, jk_curve_time(part, first)}))
            return false;
        since_s = jk_curve_time(part, end - 1);
    }
    return JK_PUSH(*unknown, (jk_interval){since_s, INFINITY});
}

static bool add_run(sum_view *view, jk_interval time, jk_curve *sum)
{
    const jk_curve *densest = &view->parts[view->densest];
    size_t first = jk_curve_find(densest, time.start_s);
    size_t end = jk_curve_find(densest, nextafter(time.end_s, INFINITY));
    if (end <= first)
        return true;
    sum->count += end - first;
    return JK_PUSH(view->runs, (run){sum->count - (end - first), first});
}

/* Chooses the sum's points: those of the densest part at which all are known. A sum of steps keeps
 * those in gaps too, since a step may begin at one. */
static bool lay_out(sum_view *view, bool stepped, jk_curve *sum)
{
    for (size_t i = 0; i < view->count; i++)
        view->densest = view->parts[i].count > view->parts[view->densest].count ? i : view->densest;
    sum->stepped = stepped || view->parts[view->densest].stepped;
    sum->step_s = view->parts[view->densest].step_s;
    if (view->known_only)
        return add_run(view, (jk_interval){-INFINITY, INFINITY}, sum);
    intervals unknown = {0};
    bool allocated = true;
    for (size_t i = 0; allocated && i < view->count; i++)
        allocated = add_unknown(&unknown, &view->parts[i], !stepped);
    size_t count = jk_unite(unknown.items, unknown.count);
    for (size_t i = 1; allocated && i < count; i++)
        allocated =
            add_run(view, (jk_interval){unknown.items[i - 1].end_s, unknown.items[i].start_s}, sum);
    free(unknown.items);
    return allocated;
}

/* Step by step, which is exact whatever kinds of curves the parts are, and finds their gaps. */
static bool store_steps(const sum_view *view, jk_curve *sum)
{
    size_t count = sum->count;
    sum->count = 0;
    if (!jk_curve_reserve(sum, count))
        return false;
    read_densest(view, 0, count, sum->time_s, NULL);
    double before_s = sum->time_s[0];
    for (size_t i = 0; i < count; i++) {
        jk_interval step = {before_s, sum->time_s[i]};
        jk_tally all = {0};
        for (size_t part = 0; part < view->count; part++) {
            jk_tally own = jk_curve_tally(&view->parts[part], &step, 1);
            all.energy_j += own.energy_j;
            all.gap_s += own.gap_s;
        }
        jk_curve_add_energy(sum, step.end_s, all.energy_j, all.gap_s > 1e-9);
        before_s = step.end_s;
    }
    jk_curve_finish(sum);
    return true;
}

/* Takes the view over. */
static bool add_up(sum_view *view, jk_curve *sum)
{
    *sum = (jk_curve){0};
    if (!view)
        return false;
    bool stepped = false;
    for (size_t i = 0; i < view->count && !view->known_only; i++)
        stepped |= view->parts[i].stepped;
    bool allocated = view->count == 0 || lay_out(view, stepped, sum);
    if (stepped || !allocated) {
        allocated = allocated && store_steps(view, sum);
        free_sum(&view->view);
        if (!allocated)
            jk_curve_free(sum);
        return allocated;
    }
    sum->view = &view->view;
    for (size_t i = 1; allocated && i < view->runs.count; i++)
        allocated = jk_curve_add_gap(sum, view->runs.items[i].point);
    bool whole = false;
    return allocated && (sum->count < JK_LONG_CURVE ? jk_curve_store(sum)
                                                    : jk_curve_sum_blocks(sum, INFINITY, &whole));
}

static bool add_borrowed(const jk_curve *const *parts, size_t count, bool known_only, jk_curve *sum)
{
    sum_view *view = new_view(count);
    for (size_t i = 0; view && i < count; i++)
        view->parts[i] = *parts[i];
    if (view)
        view->known_only = known_only;
    return add_up(view, sum);
}

bool jk_curve_sum(const jk_curve *const *parts, size_t count, jk_curve *sum)
{
    return add_borrowed(parts, count, false, sum);
}

bool jk_curve_sum_known(const jk_curve *const *parts, size_t count, jk_curve *sum)
{
    return add_borrowed(parts, count, true, sum);
}

bool jk_curve_sum_taking(jk_curve *parts, size_t count, jk_curve *sum)
{
    sum_view *view = new_view(count);
    for (size_t i = 0; view && i < count; i++) {
        view->parts[i] = parts[i];
        view->owns_parts = true;
        parts[i] = (jk_curve){0};
    }
    return add_up(view, sum);
}
