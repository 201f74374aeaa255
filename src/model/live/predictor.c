/* A model run over recorded counters. It predicts for each step between readings. It learns, and is
 * checked against its training range, over windows like those that it was trained on. */
#include "energy/predictor.h"

#include "base/error.h"
#include "base/text.h"
#include "energy/curves/levels.h"
#include "model/live/recipe.h"

/* Readings at a run's edges may follow others so closely that a rate between them means nothing. */
#define SHORTEST_STEP_S 0.002

/* After this many windows, the adapted model's own misses say more than its cross-validation. */
#define LEAST_LESSONS 8

/* A run strays outside for a moment as a matter of course. */
#define NOTABLE_PART 0.05

typedef struct predictor {
    const jk_forecast_request *request;
    jk_forecast *forecast;
    jk_recipe recipe;
    jk_model_adapter *adapter;
    jk_curve counters[JK_MOST_INPUTS];
    jk_curve states[JK_STATES];
    size_t lessons;
    double missed_j, taught_j;
    double asked_s, outside_s, unknown_s; /* within the request's times */
    unsigned outside;
    bool counters_outside[JK_MOST_INPUTS];
} predictor;

typedef struct reading {
    jk_state state;
    double values[JK_MOST_INPUTS];
} reading;

/* As a row of the training table would have it. Counts per row are given for a row of 1 s. */
static void read_inputs(const predictor *run, jk_interval time, reading *now)
{
    const jk_model *model = run->recipe.model;
    double states[JK_STATES];
    for (size_t i = 0; i < JK_STATES; i++)
        states[i] = jk_curve_mean(&run->states[i], &time, 1, 0) *
                    jk_state_scale((jk_use)(JK_USE_FREQUENCY + i));
    now->state = (jk_state){states[0], states[1], states[2], states[3], .duration_s = 1};
    for (size_t i = 0; i < model->counter_count; i++) {
        const jk_channel *channel = &run->recipe.counters[i]->channel;
        now->values[i] = jk_curve_mean(&run->counters[i], &time, 1, 0);
        if (channel->quantity == JK_QUANTITY_LOAD && jk_counter_is_percent(&model->counters[i]))
            now->values[i] *= 100;
        if (channel->kind == JK_KIND_CUMULATIVE && model->counters[i].counts == JK_COUNTS_PER_CYCLE)
            now->values[i] /= 1e6 * now->state.mhz;
    }
}

static double clamp(double value, jk_range range)
{
    return isnan(value) ? value : fmin(fmax(value, range.low), range.high);
}

/* How far the prediction has moved from the nearest reading that training covers. A fit for another
 * clock does not move at all, so there the clock's own distance stands in. */
static double beyond_w(const jk_model *model, const reading *now, double watts)
{
    reading near = *now;
    near.state.mhz = clamp(now->state.mhz, model->ranges[JK_USE_FREQUENCY]);
    near.state.memory_mhz = clamp(now->state.memory_mhz, model->ranges[JK_USE_MEMORY_FREQUENCY]);
    near.state.volts = clamp(now->state.volts, model->ranges[JK_USE_VOLTAGE]);
    near.state.celsius = clamp(now->state.celsius, model->ranges[JK_USE_TEMPERATURE]);
    for (size_t i = 0; i < model->counter_count; i++)
        near.values[i] = clamp(now->values[i], model->counters[i].range);
    jk_operating_point point;
    jk_model_operate(model, &near.state, &point);
    double fitted_mhz = jk_model_fit_at(model, &point)->mhz;
    double clock = now->state.mhz / (isnan(fitted_mhz) ? near.state.mhz : fitted_mhz) - 1;
    double moved_w = fabs(watts - jk_model_power_at(model, &near.state, near.values));
    return fmax(0, fmax(moved_w, fabs(clock * watts)));
}

static double asked_within(const jk_forecast_request *request, jk_interval time)
{
    double seconds = 0;
    for (size_t i = 0; i < request->time_count; i++)
        seconds += fmax(0, fmin(time.end_s, request->times[i].end_s) -
                               fmax(time.start_s, request->times[i].start_s));
    return seconds;
}

static void learn(predictor *run, jk_interval window, const reading *now)
{
    double measured_w = jk_curve_mean(run->request->teacher, &window, 1, 0.9);
    double watts = jk_model_adapt_at(run->adapter, &now->state, now->values, measured_w);
    if (!(measured_w > 0) || isnan(watts) || asked_within(run->request, window) == 0)
        return;
    run->lessons++;
    run->missed_j += fabs(watts - measured_w) * (window.end_s - window.start_s);
    run->taught_j += measured_w * (window.end_s - window.start_s);
}

static void end_window(predictor *run, jk_interval window)
{
    const jk_model *model = run->recipe.model;
    bool counters[JK_MOST_INPUTS];
    reading now;
    read_inputs(run, window, &now);
    double watts = jk_model_power_at(model, &now.state, now.values);
    double asked_s = asked_within(run->request, window);
    unsigned outside = jk_model_outside_at(model, &now.state, now.values, counters);
    jk_curve_add(&run->forecast->beyond, window.end_s, outside ? beyond_w(model, &now, watts) : 0,
                 false);
    run->asked_s += asked_s;
    if (outside && asked_s > 0) {
        run->outside_s += asked_s;
        run->outside |= outside;
        for (size_t i = 0; i < model->counter_count; i++)
            run->counters_outside[i] |= counters[i];
    }
    if (run->adapter)
        learn(run, window, &now);
}

static void add_step(predictor *run, jk_interval step, bool after_gap)
{
    reading now;
    read_inputs(run, step, &now);
    double watts = run->adapter ? jk_model_adapt_at(run->adapter, &now.state, now.values, NAN)
                                : jk_model_power_at(run->recipe.model, &now.state, now.values);
    bool unknown = after_gap || isnan(watts);
    run->unknown_s += unknown ? asked_within(run->request, step) : 0;
    jk_curve_add(&run->forecast->power, step.end_s, unknown ? 0 : fmax(0, watts), unknown);
}

static void follow(predictor *run, const jk_curve *grid)
{
    double step_from_s = jk_curve_time(grid, 0), window_from_s = step_from_s;
    jk_curve_add(&run->forecast->power, step_from_s, 0, false);
    jk_curve_add(&run->forecast->beyond, step_from_s, 0, false);
    for (size_t i = 1; i < grid->count; i++) {
        double time_s = jk_curve_time(grid, i);
        bool last = i + 1 == grid->count, gap = jk_curve_gap_before(grid, i);
        if (time_s <= step_from_s || (time_s - step_from_s < SHORTEST_STEP_S && !last && !gap))
            continue;
        add_step(run, (jk_interval){step_from_s, time_s}, gap);
        step_from_s = time_s;
        if (time_s - window_from_s >= JK_USUAL_WINDOW_S - grid->step_s / 2 || last) {
            end_window(run, (jk_interval){window_from_s, time_s});
            window_from_s = time_s;
        }
    }
    jk_curve_finish(&run->forecast->power);
    jk_curve_finish(&run->forecast->beyond);
}

static void warn(const predictor *run)
{
    static const char *const causes[] = {
        "the clock", "the memory's clock", "the voltage", "the temperature", NULL, "the power"};
    const jk_model *model = run->recipe.model;
    const char *id = run->request->track->channel.id;
    jk_trace *notes = run->request->notes;
    char list[1024] = "";
    for (size_t i = 0; i < model->counter_count; i++)
        if (run->counters_outside[i])
            jk_text_append(list, sizeof list, ", ", model->counters[i].name);
    for (size_t i = 0; i < JK_LENGTH(causes); i++)
        if (causes[i] && run->outside >> i & 1)
            jk_text_append(list, sizeof list, ", ", causes[i]);
    if (run->outside_s > NOTABLE_PART * run->asked_s)
        jk_trace_warn(notes,
                      "%s extrapolates for %.0f%% of the time, and its error there is not known; "
                      "outside what it was trained on: %s",
                      id, 100 * run->outside_s / run->asked_s, list);
    if (run->unknown_s > 0)
        jk_trace_warn(notes, "%s: for %s its inputs could not be read, so nothing was predicted",
                      id, jk_show(run->unknown_s, JK_QUANTITY_TIME).text);
    size_t sharers = run->request->track->members.count;
    sharers = sharers ? sharers : run->request->trace->members.count;
    if (sharers > 1 && run->recipe.counters[0]->channel.role == JK_ROLE_CPU)
        jk_trace_warn(notes,
                      "%s: several recordings share its CPU, but it follows the events of only one "
                      "at a time; measure them all in one run",
                      id);
    if (isnan(run->forecast->error_part))
        jk_trace_warn(notes, "%s: the model was not cross-validated, so its error is not known",
                      id);
}

static bool predict(predictor *run)
{
    const jk_model *model = run->recipe.model;
    const jk_trace *trace = run->request->trace;
    jk_forecast *forecast = run->forecast;
    const jk_curve *grid = &run->counters[0];
    bool allocated = !run->request->teacher || (run->adapter = jk_model_adapter_new(model)) != NULL;
    for (size_t i = 0; allocated && i < model->counter_count; i++) {
        allocated = jk_level_curve(trace, run->recipe.counters[i], &run->counters[i]);
        grid = run->counters[i].step_s > grid->step_s ? &run->counters[i] : grid;
    }
    for (size_t i = 0; allocated && i < JK_STATES; i++)
        allocated = jk_level_curve(trace, run->recipe.states[i], &run->states[i]);
    if (!allocated || grid->count < 2)
        return allocated;
    forecast->power = forecast->beyond = (jk_curve){.stepped = true, .step_s = grid->step_s};
    if (!jk_curve_reserve(&forecast->power, grid->count) ||
        !jk_curve_reserve(&forecast->beyond, grid->count))
        return false;
    follow(run, grid);
    double seen = run->lessons ? run->missed_j / run->taught_j : NAN;
    forecast->error_part = run->lessons >= LEAST_LESSONS ? seen : fmax(seen, model->cv_mape / 100);
    if (run->request->notes)
        warn(run);
    return true;
}

bool jk_forecast_power(const jk_forecast_request *request, jk_forecast *forecast)
{
    *forecast = (jk_forecast){.error_part = NAN};
    predictor *run = calloc(1, sizeof *run);
    if (!run)
        return false;
    run->request = request;
    run->forecast = forecast;
    jk_error *error = NULL;
    jk_status status = jk_recipe_from_track(&run->recipe, request->trace, request->track, &error);
    bool allocated = status == JK_OK ? predict(run) : status != JK_ERROR_MEMORY;
    if (error && request->notes)
        jk_trace_warn(request->notes, "%s", jk_error_message(error));
    jk_error_free(error);
    for (size_t i = 0; i < JK_MOST_INPUTS; i++)
        jk_curve_free(&run->counters[i]);
    for (size_t i = 0; i < JK_STATES; i++)
        jk_curve_free(&run->states[i]);
    jk_model_adapter_free(run->adapter);
    jk_model_free(run->recipe.model);
    free(run);
    return allocated;
}
