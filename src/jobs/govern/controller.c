/* The forecast gives the highest clock that fits. A running account of energy against the budget
 * then mends whatever that gets wrong: a debt is paid off at lower clocks, and a small credit buys
 * moments at the next clock up, so that a budget between two clocks is used too. */
#include "jobs/govern/controller.h"

#include <math.h>

static const double aim = 0.99;      /* of the budget: room for the sensor's noise */
static const double credit_s = 0.01; /* the most credit and debt, as time at the budget */
static const double debt_s = 1;
static const double repay_s = 0.2;
static const double settle_s = 0.4;   /* over which the activity is averaged */
static const double new_phase = 0.12; /* of the budget: a surprise that is no noise */

static void remember(jk_controller *controller, size_t level, double now_s)
{
    size_t place = controller->ticks++ % JK_CONTROLLER_HISTORY;
    controller->history[place].time_s = now_s;
    controller->history[place].level = controller->level = level;
}

void jk_controller_start(jk_controller *controller, size_t level, double now_s)
{
    controller->energy_j = NAN;
    controller->activity = NAN;
    remember(controller, level, now_s);
}

/* Of the levels that were in force over a stretch. */
static jk_power_parts mean_parts(const jk_controller *controller, double start_s, double end_s)
{
    jk_power_parts mean = {0};
    size_t known =
        controller->ticks < JK_CONTROLLER_HISTORY ? controller->ticks : JK_CONTROLLER_HISTORY;
    double until_s = end_s;
    for (size_t back = 1; back <= known && until_s > start_s; back++) {
        size_t place = (controller->ticks - back) % JK_CONTROLLER_HISTORY;
        double from_s = back == known ? start_s : fmax(start_s, controller->history[place].time_s);
        double share = fmax(0, until_s - from_s) / (end_s - start_s);
        mean.base_w += share * controller->parts[controller->history[place].level].base_w;
        mean.dynamic_w += share * controller->parts[controller->history[place].level].dynamic_w;
        until_s = fmin(until_s, from_s);
    }
    return mean;
}

static void learn(jk_controller *controller, jk_observation seen, double tick_s)
{
    jk_power_parts parts = mean_parts(controller, seen.start_s, seen.end_s);
    double own_w = seen.power_w - controller->other_w;
    double activity = jk_forecast_activity(parts, own_w);
    double surprise_w = own_w - jk_forecast_watts(parts, controller->activity);
    if (fabs(surprise_w) <= new_phase * controller->budget_w)
        controller->activity += (activity - controller->activity) * fmin(1, tick_s / settle_s);
    else
        controller->activity = activity;
}

static size_t highest_under(const jk_controller *controller, double most_w)
{
    return jk_forecast_highest(controller->parts, controller->level_count, controller->activity,
                               most_w - controller->other_w);
}

static size_t choose(const jk_controller *controller, jk_observation seen, double tick_s)
{
    const jk_power_parts *parts = controller->parts;
    double target_w = aim * controller->budget_w;
    /* Paying faster than the sensor shows the effect would make the clock swing. */
    double within_s = fmax(repay_s, 2 * (seen.end_s - seen.start_s) - repay_s);
    size_t fitting = highest_under(controller, target_w);
    size_t level = highest_under(
        controller, target_w - controller->debt_j / (controller->debt_j > 0 ? within_s : tick_s));
    level = level > fitting + 1 ? fitting + 1 : level;
    /* A guess is trusted only for twice the power that has been seen. */
    double seen_w = mean_parts(controller, seen.start_s, seen.end_s).dynamic_w;
    while (!controller->modelled && level > controller->level + 1 &&
           parts[level].dynamic_w > 2 * seen_w)
        level--;
    return level;
}

size_t jk_controller_step(jk_controller *controller, jk_observation seen, double now_s)
{
    double tick_s =
        now_s - controller->history[(controller->ticks - 1) % JK_CONTROLLER_HISTORY].time_s;
    double drawn_j = seen.energy_j - controller->energy_j;
    double budget_w = controller->budget_w;
    controller->energy_j = seen.energy_j;
    if (isfinite(drawn_j))
        controller->debt_j =
            fmax(-credit_s * budget_w,
                 fmin(debt_s * budget_w, controller->debt_j + drawn_j - aim * budget_w * tick_s));
    if (isfinite(seen.power_w))
        learn(controller, seen, tick_s);
    remember(controller, isfinite(seen.power_w) ? choose(controller, seen, tick_s) : 0, now_s);
    return controller->level;
}
