/* What analysis needs of a power model, for a channel whose formula is JK_FORMULA_MODEL. Models are
 * in a later folder, so model/live/predictor.c has the function. */
#pragma once

#include "energy/curves/curve.h"
#include "trace/trace.h"

typedef struct jk_forecast_request {
    const jk_trace *trace;
    const jk_track *track;
    const jk_curve *teacher; /* measured power to adapt to; or NULL */
    /* With `notes`, it warns of what is wrong within these times. */
    jk_trace *notes;
    const jk_interval *times;
    size_t time_count;
} jk_forecast_request;

typedef struct jk_forecast {
    jk_curve power;    /* empty if the model or one of its inputs is lost */
    jk_curve beyond;   /* the watts that rest on extrapolation */
    double error_part; /* the mean absolute error as a part of the power; NaN if not known */
} jk_forecast;

/* False without memory. Free the curves in either case. */
bool jk_forecast_power(const jk_forecast_request *request, jk_forecast *forecast);
