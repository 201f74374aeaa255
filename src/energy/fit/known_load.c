#include "energy/fit/known_load.h"

#include <math.h>
#include <stdlib.h>

static bool allocate(jk_known_load *load, size_t count, size_t shapes)
{
    *load = (jk_known_load){count, calloc(count + 1, sizeof(double)),
                            calloc(count * shapes + 1, sizeof(double)), shapes};
    return load->edge_s && load->power_w;
}

void jk_load_free(jk_known_load *load)
{
    free(load->edge_s);
    free(load->power_w);
    *load = (jk_known_load){0};
}

bool jk_load_from_markers(jk_known_load *load, const jk_markers *markers, jk_interval time)
{
    /* Beside the kinds: any other time in a region, any other time outside, and before it all. */
    size_t others = (size_t)markers->kinds;
    size_t first = jk_markers_after(markers, time.start_s);
    if (!allocate(load, jk_markers_after(markers, time.end_s) - first + 1, others + 3))
        return false;
    for (size_t i = 0; i < load->count; i++) {
        const jk_marker *last = first + i ? &markers->all.items[first + i - 1] : NULL;
        size_t shape = !last                      ? others + 2
                       : last->kind != JK_NO_KIND ? (size_t)last->kind
                                                  : others + !last->in_region;
        load->edge_s[i] = i && last ? last->time_s : time.start_s;
        load->power_w[shape * load->count + i] = 1;
    }
    load->edge_s[load->count] = time.end_s;
    return true;
}

bool jk_load_from_meter(jk_known_load *load, const jk_curve *meter, jk_interval time)
{
    enum {
        MOST_STEPS = 30000
    };
    /* The first step stands for all the time before, so it is a mean and not one noisy sample. */
    const double first_s = 0.1;
    time.start_s = fmax(time.start_s, jk_curve_time(meter, 0));
    double length_s = time.end_s - time.start_s;
    if (!allocate(load, (size_t)fmin(MOST_STEPS, length_s / 1e-3) + 1, 2))
        return false;
    for (size_t i = 0; i <= load->count; i++)
        load->edge_s[i] = time.start_s + length_s * (double)i / (double)load->count;
    for (size_t i = 0; i < load->count; i++) {
        jk_interval step = {load->edge_s[i], i ? load->edge_s[i + 1] : time.start_s + first_s};
        jk_tally tally = jk_curve_tally(meter, &step, 1);
        load->power_w[i] =
            tally.seen_s > 0 ? tally.energy_j / tally.seen_s : load->power_w[i ? i - 1 : 0];
        load->power_w[load->count + i] = 1;
    }
    return true;
}
