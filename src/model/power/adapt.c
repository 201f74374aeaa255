/* A Kalman filter on corrections to the coefficients. Each correction is in units of the mean
 * power over its term's usual size, and each row is divided by the unadapted prediction, so the
 * three variances below suit a chip of any power and counters in any unit. */
#include <string.h>

#include "model/numeric/regression.h"
#include "model/power/model.h"

#define FIRST_VARIANCE 0.025  /* a term may be off by a sixth of the mean power */
#define DRIFT_VARIANCE 2.5e-5 /* and moves by 0.5% of it from row to row */
#define NOISE_VARIANCE 1e-3   /* a measurement is good to 3% */

struct jk_model_adapter {
    const jk_model *model;
    double *corrections, *h, *gain, *covariance;
    double room[];
};

jk_model_adapter *jk_model_adapter_new(const jk_model *model)
{
    size_t n = model ? model->term_count : 0;
    jk_model_adapter *adapter = n ? malloc(sizeof *adapter + n * (n + 3) * sizeof(double)) : NULL;
    if (!adapter)
        return NULL;
    double *room = adapter->room;
    *adapter = (jk_model_adapter){model, room, room + n, room + 2 * n, room + 3 * n};
    jk_model_adapter_reset(adapter);
    return adapter;
}

void jk_model_adapter_free(jk_model_adapter *adapter)
{
    free(adapter);
}

void jk_model_adapter_reset(jk_model_adapter *adapter)
{
    if (!adapter)
        return;
    size_t n = adapter->model->term_count;
    memset(adapter->room, 0, n * (n + 3) * sizeof(double));
    for (size_t i = 0; i < n; i++)
        adapter->covariance[i * n + i] = FIRST_VARIANCE;
}

static void learn(jk_model_adapter *adapter, double surprise)
{
    size_t n = adapter->model->term_count;
    double *gain = adapter->gain, *covariance = adapter->covariance;
    for (size_t i = 0; i < n; i++) {
        covariance[i * n + i] += DRIFT_VARIANCE;
        gain[i] = jk_dot(covariance + i * n, adapter->h, n);
    }
    double variance = jk_dot(gain, adapter->h, n) + NOISE_VARIANCE;
    for (size_t i = 0; isfinite(variance) && i < n; i++) {
        adapter->corrections[i] += gain[i] * surprise / variance;
        for (size_t j = 0; j < n; j++)
            covariance[i * n + j] -= gain[i] * gain[j] / variance;
    }
}

double jk_model_adapt_at(jk_model_adapter *adapter, const jk_state *state, const double *values,
                         double measured_w)
{
    const jk_model *model = adapter->model;
    double plain_w = jk_model_power_at(model, state, values);
    if (isnan(plain_w))
        return NAN;
    jk_operating_point point;
    jk_model_operate(model, state, &point);
    const jk_coefficients *fit = jk_model_fit_at(model, &point);
    /* A free fit can predict nothing, or less. */
    double unit_w = fmax(plain_w, 0.05 * fit->mean_w * point.scale);
    double *h = adapter->h;
    jk_model_terms(model, &point, values, h);
    for (size_t i = 0; i < model->term_count; i++)
        h[i] = fit->sizes[i] > 0 ? h[i] / fit->sizes[i] * point.scale * fit->mean_w / unit_w : 0;
    double watts = plain_w + unit_w * jk_dot(h, adapter->corrections, model->term_count);
    if (measured_w > 0 && isfinite(measured_w - watts))
        learn(adapter, (measured_w - watts) / unit_w);
    return watts;
}

double jk_model_adapt(jk_model_adapter *adapter, const jk_model_reading *reading, double measured_w)
{
    jk_state state;
    return adapter && jk_model_state_of(adapter->model, reading, &state)
               ? jk_model_adapt_at(adapter, &state, reading->counters, measured_w)
               : NAN;
}
