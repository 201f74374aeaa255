/* A model's channel: adapting it to a sensor, and its own error in the interval. */
#include <math.h>

#include "energy/analysis.h"
#include "energy/curves/derivative.h"
#include "energy/curves/raw.h"
#include "energy/predictor.h"

/* The standard deviation of normal errors, over their mean size. */
static const double stdev_per_mean = 1.253314;

/* Cross-validation on a few tidy rows can give next to nothing. */
static const double least_error = 0.005;

static const jk_source *source_of(const jk_analysis *analysis, const jk_track *track)
{
    for (size_t i = 0; i < analysis->sources.count; i++)
        if (analysis->sources.items[i].track == track)
            return &analysis->sources.items[i];
    return NULL;
}

/* A model would learn a sensor's lag as its own error, so that is taken out, even in a live view
 * that shows the sensor raw. */
static bool teacher_curve(const jk_analysis *analysis, const jk_track *track, jk_curve *curve)
{
    const jk_source *source = source_of(analysis, track);
    const jk_channel *channel = source ? source->channel : &track->channel;
    jk_response response = {0};
    jk_curve raw = {0}, quick = {0};
    if (channel->response && jk_response_parse(channel->response, &response, NULL) != JK_OK)
        return true;
    bool allocated =
        jk_track_curve(analysis->trace, track, response.update_s, &raw, &(jk_faults){0}) &&
        jk_curve_store(&raw) &&
        (response.kind == JK_RESPONSE_NONE || jk_derivative_curve(&raw, response, &quick)) &&
        jk_curve_scale(quick.count ? &quick : &raw, jk_gain_of(channel), channel->offset_w, curve);
    jk_curve_free(&raw);
    jk_curve_free(&quick);
    return allocated;
}

/* A model is wrong in the same way for as long as the work stays the same, so its error does not
 * average out over time. */
static void add_error(const jk_forecast *forecast, jk_question *question)
{
    double energy_j =
        jk_curve_tally(&forecast->power, question->intervals, question->interval_count).energy_j;
    double beyond_j =
        jk_curve_tally(&forecast->beyond, question->intervals, question->interval_count).energy_j;
    double part = isnan(forecast->error_part) ? 0.5 : fmax(least_error, forecast->error_part);
    double stdev_j = stdev_per_mean * part * energy_j + beyond_j / 2;
    question->doubt.response_j2 += stdev_j * stdev_j;
}

bool jk_weigh_prediction(jk_analysis *analysis, jk_source *source, jk_question *questions,
                         size_t count)
{
    const jk_figures *run = analysis->result->sheet.figures;
    const jk_track *sensor = jk_trace_find(analysis->trace, source->track->formula.teacher);
    jk_curve teacher = {0};
    jk_forecast forecast = {0};
    jk_forecast_request request = {analysis->trace, source->track,  sensor ? &teacher : NULL,
                                   analysis->notes, run->intervals, run->interval_count};
    bool allocated = (!sensor || teacher_curve(analysis, sensor, &teacher)) &&
                     jk_forecast_power(&request, &forecast);
    for (size_t i = 0; allocated && i < count; i++)
        add_error(&forecast, &questions[i]);
    if (allocated && sensor) {
        jk_curve_free(&source->curves->corrected);
        source->curves->corrected = forecast.power;
        source->method = JK_METHOD_RAW;
        forecast.power = (jk_curve){0};
    }
    jk_curve_free(&teacher);
    jk_curve_free(&forecast.power);
    jk_curve_free(&forecast.beyond);
    return allocated;
}
