#include "energy/fit/sense.h"

#include <math.h>

/* Walks forward through the steps, carrying the integral or, given a tau, the filter's state. */
typedef struct walker {
    size_t step;
    double state;
} walker;

static double carry(double state, double power_w, double length_s, double tau_s)
{
    if (tau_s == 0)
        return state + power_w * length_s;
    return power_w + (state - power_w) * exp(-fmax(0, length_s) / tau_s);
}

static double walk_to(walker *at, const jk_steps *steps, double time_s, double tau_s)
{
    for (; at->step + 1 < steps->count && steps->edge_s[at->step + 1] < time_s; at->step++)
        at->state = carry(at->state, steps->power_w[at->step],
                          steps->edge_s[at->step + 1] - steps->edge_s[at->step], tau_s);
    return carry(at->state, steps->power_w[at->step], time_s - steps->edge_s[at->step], tau_s);
}

void jk_sense(jk_steps steps, jk_response response, const jk_reading *readings, size_t count,
              double shift_s, double *sensed_w)
{
    bool lag = response.kind == JK_RESPONSE_LAG;
    walker front = {0, lag ? steps.power_w[0] : 0};
    walker back = {0, 0};
    for (size_t i = 0; i < count; i++) {
        double time_s = readings[i].time_s + shift_s - response.delay_s;
        double state = walk_to(&front, &steps, time_s, lag ? response.constant_s : 0);
        if (response.kind == JK_RESPONSE_BOXCAR)
            state = (state - walk_to(&back, &steps, time_s - response.constant_s, 0)) /
                    response.constant_s;
        sensed_w[i] = response.kind == JK_RESPONSE_NONE ? steps.power_w[front.step] : state;
    }
}
