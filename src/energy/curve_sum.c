#include "energy/curve_sum.h"

#include <math.h>
#include <stdlib.h>

typedef struct sum_view {
    jk_curve_view view;
    bool owns_parts;
    bool known_only;
    size_t densest;
    size_t first; /* the densest part's point at which the sum starts */
    size_t count;
    jk_curve parts[];
} sum_view;

static void read_sum(const jk_curve_view *view, size_t first, size_t count, double *time_s,
                     double *power_w)
{
    const sum_view *sum = (const sum_view *)view;
    double own_s[JK_CURVE_BLOCK];
    double part_w[JK_CURVE_BLOCK];
    time_s = time_s ? time_s : own_s;
    jk_curve_read(&sum->parts[sum->densest], sum->first + first, count, time_s, power_w);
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
    free(sum);
}

static sum_view *new_view(size_t count)
{
    sum_view *view = calloc(1, sizeof *view + count * sizeof *view->parts);
    if (view)
        *view = (sum_view){{read_sum, free_sum}, .count = count};
    return view;
}

/* Chooses the sum's points. */
static void lay_out(sum_view *view, jk_curve *sum)
{
    jk_interval common = {-INFINITY, INFINITY};
    for (size_t i = 0; i < view->count; i++) {
        const jk_curve *part = &view->parts[i];
        jk_interval own = part->count ? jk_curve_extent(part) : (jk_interval){INFINITY, -INFINITY};
        if (!view->known_only)
            common =
                (jk_interval){fmax(common.start_s, own.start_s), fmin(common.end_s, own.end_s)};
        view->densest = part->count > view->parts[view->densest].count ? i : view->densest;
    }
    const jk_curve *densest = &view->parts[view->densest];
    size_t end = jk_curve_find(densest, nextafter(common.end_s, INFINITY));
    view->first = jk_curve_find(densest, common.start_s);
    *sum = (jk_curve){.count = end > view->first ? end - view->first : 0,
                      .stepped = densest->stepped,
                      .step_s = densest->step_s};
}

/* Step by step, which is exact whatever kinds of curves the parts are, and finds their gaps. */
static bool store_sum(const sum_view *view, bool stepped, jk_curve *sum)
{
    size_t count = sum->count;
    *sum = (jk_curve){.stepped = stepped, .step_s = sum->step_s};
    if (!jk_curve_reserve(sum, count))
        return false;
    for (size_t first = 0; first < count; first += JK_CURVE_BLOCK)
        read_sum(&view->view, first, jk_block_of(first, count), sum->time_s + first,
                 stepped ? NULL : sum->power_w + first);
    double before_s = sum->time_s[0];
    for (size_t i = 0; i < count; i++) {
        jk_interval step = {before_s, sum->time_s[i]};
        jk_tally all = {0};
        for (size_t part = 0; part < view->count; part++) {
            if (!stepped && jk_curve_gaps_s(&view->parts[part]) == 0)
                continue;
            jk_tally own = jk_curve_tally(&view->parts[part], &step, 1);
            all.energy_j += own.energy_j;
            all.gap_s += own.gap_s;
        }
        if (stepped)
            jk_curve_add_energy(sum, step.end_s, all.energy_j, all.gap_s > 1e-9);
        else if (isfinite(sum->power_w[i]))
            jk_curve_add(sum, step.end_s, sum->power_w[i], all.gap_s > 1e-9);
        else
            continue;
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
    if (view->count)
        lay_out(view, sum);
    bool stepped = false;
    bool gaps = false;
    for (size_t i = 0; i < view->count && !view->known_only; i++) {
        stepped |= view->parts[i].stepped;
        gaps |= jk_curve_gaps_s(&view->parts[i]) > 0;
    }
    if (stepped || gaps) {
        bool allocated = store_sum(view, stepped, sum);
        free_sum(&view->view);
        return allocated;
    }
    bool whole = false;
    return jk_curve_set_view(sum, &view->view, INFINITY, &whole) &&
           (sum->count >= JK_LONG_CURVE || jk_curve_store(sum));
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
