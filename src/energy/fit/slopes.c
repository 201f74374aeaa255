/* How much the doubt in each reading's time costs it, by the power that was fitted first. */
#include <math.h>

#include "energy/fit/fitting.h"

/* Blurred readings are trusted by what their kinds of work draw. By each occurrence's own power,
 * those that happened to be high would count less, and pull the kind's level down. */
static const double *typical_powers(const jk_fitting *fit, double *typical_w)
{
    const jk_model *model = &fit->model;
    for (size_t i = 0; i < model->mesh.piece_count; i++) {
        int kind = model->mesh.pieces.items[i].kind;
        typical_w[i] = kind == JK_NO_KIND
                           ? fit->power_w[i]
                           : fit->input.centre_w + jk_model_level_w(model, (size_t)kind);
    }
    return typical_w;
}

/* A reading whose time is uncertain says less where the sensor's output was moving fast, and at a
 * peak, where it moves away to both sides. */
void jk_fitting_update_slopes(jk_fitting *fit)
{
    jk_readings *readings = &fit->input.readings;
    jk_reading *all = readings->all.items;
    size_t count = readings->all.count;
    double half_s = fmax(1e-4, all[count / 2].timing_s * sqrt(3));
    jk_steps steps = jk_fitting_steps(
        fit, readings->blur_s > 0 ? typical_powers(fit, fit->scratch + 2 * count) : fit->power_w);
    jk_sense(steps, jk_fitting_response(fit), all, count, half_s, fit->scratch);
    for (size_t i = 0; i < count; i++)
        all[i].slope = fit->scratch[i];
    jk_sense(steps, jk_fitting_response(fit), all, count, -half_s, fit->scratch);
    double *middle_w = fit->scratch + count;
    if (readings->blur_s > 0)
        jk_sense(steps, jk_fitting_response(fit), all, count, 0, middle_w);
    for (size_t i = 0; i < count; i++) {
        double later_w = all[i].slope;
        double earlier_w = fit->scratch[i];
        double bend_w = readings->blur_s > 0 ? later_w + earlier_w - 2 * middle_w[i] : 0;
        all[i].slope = readings->counter
                           ? fmax(fabs(later_w), fabs(earlier_w))
                           : (fabs(later_w - earlier_w) + fabs(bend_w) / 2) / (2 * half_s);
    }
}
