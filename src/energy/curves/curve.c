#include "energy/curves/curve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool jk_curve_reserve(jk_curve *curve, size_t capacity)
{
    double **arrays[] = {&curve->time_s, &curve->power_w, &curve->energy_j, &curve->gap_s};
    bool allocated =
        (curve->block_peak_w = calloc(capacity / JK_CURVE_BLOCK + 1, sizeof(double))) != NULL;
    for (size_t i = 0; i < 4; i++)
        allocated &= (*arrays[i] = calloc(capacity + 1, sizeof(double))) != NULL;
    return allocated;
}

void jk_curve_free(jk_curve *curve)
{
    free(curve->time_s);
    free(curve->power_w);
    free(curve->energy_j);
    free(curve->gap_s);
    free(curve->block_peak_w);
    free(curve->gaps.items);
    free(curve->block_energy_j);
    free(curve->block_scatter_j2);
    if (curve->view)
        curve->view->free(curve->view);
    *curve = (jk_curve){0};
}

static void add_point(jk_curve *curve, double time_s, double power_w, double energy_j, bool gap)
{
    size_t i = curve->count++;
    curve->time_s[i] = time_s;
    curve->power_w[i] = power_w;
    if (i == 0)
        return;
    curve->energy_j[i] = curve->energy_j[i - 1] + (gap ? 0 : energy_j);
    /* Pages that are never written cost no memory, and most curves have no gap. */
    if (gap || curve->gap_s[i - 1] > 0)
        curve->gap_s[i] = curve->gap_s[i - 1] + (gap ? time_s - curve->time_s[i - 1] : 0);
}

void jk_curve_add(jk_curve *curve, double time_s, double power_w, bool after_gap)
{
    size_t last = curve->count ? curve->count - 1 : 0;
    double mean_w = curve->stepped ? power_w : (power_w + curve->power_w[last]) / 2;
    add_point(curve, time_s, power_w, mean_w * (time_s - curve->time_s[last]), after_gap);
}

void jk_curve_add_energy(jk_curve *curve, double time_s, double energy_j, bool after_gap)
{
    double length_s = curve->count ? time_s - curve->time_s[curve->count - 1] : 0;
    if (curve->count && length_s == 0)
        curve->energy_j[curve->count - 1] += after_gap ? 0 : energy_j;
    else
        add_point(curve, time_s, length_s > 0 ? energy_j / length_s : 0, energy_j, after_gap);
}

size_t jk_curve_stretch_end(const jk_curve *curve, size_t first)
{
    if (curve->view) {
        size_t next = jk_curve_gaps_before(curve, first);
        return next < curve->gaps.count ? curve->gaps.items[next].point : curve->count;
    }
    size_t end = first + 1;
    while (end < curve->count && !jk_curve_gap_before(curve, end))
        end++;
    return end;
}

void jk_curve_finish(jk_curve *curve)
{
    /* A stretch's first step has no time before it, and so takes the power that follows. */
    for (size_t i = 0; curve->stepped && i < curve->count; i++)
        if (jk_curve_gap_before(curve, i))
            curve->power_w[i] = i + 1 < curve->count && !jk_curve_gap_before(curve, i + 1)
                                    ? curve->power_w[i + 1]
                                    : NAN;
    for (size_t i = 0; i < curve->count; i++) {
        double *peak = &curve->block_peak_w[i / JK_CURVE_BLOCK];
        if (i % JK_CURVE_BLOCK == 0 || curve->power_w[i] > *peak || isnan(*peak))
            *peak = curve->power_w[i];
    }
}

void jk_curve_read(const jk_curve *curve, size_t first, size_t count, double *time_s,
                   double *power_w)
{
    for (size_t at = 0; curve->view && at < count; at += JK_CURVE_BLOCK)
        curve->view->read(curve->view, first + at, jk_block_of(at, count),
                          time_s ? time_s + at : NULL, power_w ? power_w + at : NULL);
    if (!curve->view && count && time_s)
        memcpy(time_s, curve->time_s + first, count * sizeof *time_s);
    if (!curve->view && count && power_w)
        memcpy(power_w, curve->power_w + first, count * sizeof *power_w);
}

/* A stored copy, whose power is gain x power + offset. */
static bool copy_view(const jk_curve *curve, double gain, double offset_w, jk_curve *copy)
{
    *copy = (jk_curve){.stepped = curve->stepped, .step_s = curve->step_s};
    if (!jk_curve_reserve(copy, curve->count))
        return false;
    jk_curve_read(curve, 0, curve->count, copy->time_s, copy->power_w);
    for (size_t i = 0; i < curve->count; i++)
        jk_curve_add(copy, copy->time_s[i], gain * copy->power_w[i] + offset_w,
                     jk_curve_gap_before(curve, i));
    jk_curve_finish(copy);
    return true;
}

bool jk_curve_store(jk_curve *curve)
{
    if (!curve->view)
        return true;
    jk_curve viewed = *curve;
    bool allocated = copy_view(&viewed, 1, 0, curve);
    jk_curve_free(&viewed);
    return allocated;
}

bool jk_curve_scale(const jk_curve *curve, double gain, double offset_w, jk_curve *scaled)
{
    if (curve->view)
        return copy_view(curve, gain, offset_w, scaled);
    *scaled = (jk_curve){.stepped = curve->stepped, .step_s = curve->step_s};
    if (!jk_curve_reserve(scaled, curve->count))
        return false;
    for (size_t i = 0; i < curve->count; i++) {
        size_t before = i ? i - 1 : 0;
        double energy_j = gain * (curve->energy_j[i] - curve->energy_j[before]) +
                          offset_w * (curve->time_s[i] - curve->time_s[before]);
        add_point(scaled, curve->time_s[i], gain * curve->power_w[i] + offset_w, energy_j,
                  jk_curve_gap_before(curve, i));
    }
    jk_curve_finish(scaled);
    return true;
}
