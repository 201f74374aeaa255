#include "energy/curves/levels.h"

#include "energy/curves/raw.h"
#include "trace/axis.h"

/* A count goes on while it cannot be read, so only a fall or a recorded gap loses any of it. */
static void follow_count(const jk_samples *samples, jk_curve *curve)
{
    size_t last = JK_NO_INDEX;
    for (size_t i = 0; i < samples->count; i++) {
        bool first = last == JK_NO_INDEX;
        if (!isfinite(samples->values[i]) ||
            (!first && samples->times_ns[i] == samples->times_ns[last]))
            continue;
        double rise = first ? 0 : samples->values[i] - samples->values[last];
        bool gap = !first && (rise < 0 || jk_samples_gap(samples, last, i));
        jk_curve_add_energy(curve, jk_axis_seconds(samples->trace, samples->times_ns[i]),
                            gap ? 0 : rise, gap);
        last = i;
    }
    jk_curve_finish(curve);
}

bool jk_level_curve(const jk_trace *trace, const jk_track *track, jk_curve *curve)
{
    *curve = (jk_curve){0};
    if (!track || jk_track_count(track) == 0)
        return true;
    jk_samples samples;
    bool allocated = jk_samples_open(&samples, trace, track);
    if (allocated && samples.kind == JK_KIND_CUMULATIVE) {
        *curve = (jk_curve){.stepped = true, .step_s = samples.step_s};
        allocated = jk_curve_reserve(curve, samples.count);
        if (allocated)
            follow_count(&samples, curve);
    } else if (allocated) {
        allocated = jk_raw_curve(&samples, 0, curve, &(jk_faults){0});
    }
    jk_samples_close(&samples);
    return allocated;
}
