/* The controller and its gauge, on boards that run in simulated time: no busy machine can disturb
 * them. Like the simulated boards, these run in bursts, f / fmax of each 20 ms. */
#include <joulekit/govern.h>
#include <stdlib.h>

#include "check.h"
#include "devices/simulated/boards.h"
#include "jobs/govern/controller.h"

enum {
    STEPS = 60000, /* of a millisecond */
    PHASE = 5000,
    ANY_LEVEL = -1
};

typedef struct trial {
    const char *board;
    const char *sensor; /* how it really responds */
    const char *belief; /* how the gauge thinks it does */
    bool counter;
    double budget_w;
    double cores[4]; /* busy in each phase */
    bool modelled;
    int fixed_level;
} trial;

typedef struct outcome {
    double mean_w;
    double over_pct; /* of the time, the 1 s mean was over the budget by more than 2% */
    double work;
    int settled_ms; /* when the clock first came within a level of its last */
} outcome;

static double energy_j[STEPS + 1];
static size_t levels[STEPS];

static double energy_at(int step, const jk_board *board)
{
    return step >= 0 ? energy_j[step] : step * 1e-3 * board->idle_w;
}

static double reading_at(const trial *plan, const jk_board *board, jk_response sensor, int step,
                         double filter_w)
{
    int update = (int)lround(sensor.update_s * 1e3);
    int window = (int)lround(sensor.constant_s * 1e3);
    int at = update ? step - (step + 37) % update : step;
    if (plan->counter)
        return fmod(1000 + energy_at(at, board), 4096);
    double watts = sensor.kind == JK_RESPONSE_BOXCAR
                       ? (energy_at(at, board) - energy_at(at - window, board)) / sensor.constant_s
                       : filter_w;
    return round(watts / board->step_w) * board->step_w;
}

static outcome judge(const trial *plan, double work)
{
    outcome result = {.mean_w = energy_j[STEPS] / (STEPS * 1e-3), .work = work};
    for (int step = 1000; step <= STEPS; step++)
        if (energy_j[step] - energy_j[step - 1000] > 1.02 * plan->budget_w)
            result.over_pct += 100.0 / (STEPS - 999);
    while (labs((long)levels[result.settled_ms] - (long)levels[STEPS - 1]) > 1)
        result.settled_ms++;
    return result;
}

static outcome try(trial plan)
{
    const jk_board *board = NULL;
    jk_response sensor;
    jk_gauge gauge = {.channel = {.wrap = 4096}};
    jk_power_parts parts[JK_MOST_SIMULATED_CLOCKS];
    gauge.channel.quantity = plan.counter ? JK_QUANTITY_ENERGY : JK_QUANTITY_POWER;
    gauge.channel.kind = plan.counter ? JK_KIND_CUMULATIVE : JK_KIND_INSTANT;
    assert_ok(jk_board_find(plan.board, &board, NULL));
    assert_ok(jk_response_parse(plan.sensor, &sensor, NULL));
    assert_ok(jk_response_parse(plan.belief ? plan.belief : plan.sensor, &gauge.response, NULL));
    double top = board->clocks_mhz[board->clock_count - 1];
    for (size_t i = 0; i < board->clock_count; i++)
        parts[i] = plan.modelled
                       ? (jk_power_parts){0, jk_board_core_w(board, i) * board->clocks_mhz[i] / top}
                       : jk_forecast(NULL, NULL, board->clocks_mhz[i] * 1e6);
    jk_controller controller = {plan.budget_w, parts, board->clock_count, plan.modelled,
                                .other_w = fmin(board->idle_w, 0.8 * plan.budget_w)};
    size_t level = plan.fixed_level == ANY_LEVEL ? 0 : (size_t)plan.fixed_level;
    int tick = (int)fmax(40, sensor.update_s * 1e3) + 1;
    double filter_w = board->idle_w;
    double work = 0;
    jk_controller_start(&controller, level, 0);
    for (int step = 0; step < STEPS; step++) {
        if (step % 7 == 0)
            jk_gauge_add(&gauge, step * 1e-3, reading_at(&plan, board, sensor, step, filter_w));
        if (step % tick == 0 && plan.fixed_level == ANY_LEVEL)
            level =
                jk_controller_step(&controller, jk_gauge_look(&gauge, step * 1e-3), step * 1e-3);
        double running = fmax(0, fmin(1, 20 * board->clocks_mhz[level] / top - step % 20));
        double cores = running * plan.cores[step / PHASE % 4];
        double watts = board->idle_w + jk_board_core_w(board, level) * cores;
        filter_w = watts + (filter_w - watts) * exp(-1e-3 / sensor.constant_s);
        energy_j[step + 1] = energy_j[step] + watts * 1e-3;
        levels[step] = level;
        work += cores;
    }
    return judge(&plan, work);
}

/* Of the best fixed clock that holds the budget. */
static double fixed_work(trial plan)
{
    const jk_board *board = NULL;
    double work = 0;
    assert_ok(jk_board_find(plan.board, &board, NULL));
    for (plan.fixed_level = 0; plan.fixed_level < (int)board->clock_count; plan.fixed_level++) {
        outcome fixed = try(plan);
        work = fixed.over_pct < 5 ? fixed.work : work;
    }
    return work;
}

static void assert_holds(trial plan, double most_over_pct)
{
    plan.fixed_level = ANY_LEVEL;
    outcome governed = try(plan);
    double share = governed.work / fixed_work(plan);
    print_message("%s, %s, %g W: %.2f W, over for %.1f%%, %.0f%% of the work\n", plan.board,
                  plan.sensor, plan.budget_w, governed.mean_w, governed.over_pct, 100 * share);
    assert_true(governed.mean_w <= plan.budget_w);
    assert_true(governed.over_pct < most_over_pct);
    assert_true(share >= 0.97);
}

TEST(a_lagging_board_holds_any_budget_through_phases)
{
    for (int budget_w = 3; budget_w <= 9; budget_w++) {
        assert_holds((trial){"tx2", "lag:415ms", .budget_w = budget_w, .cores = {1, 1, 1, 1}}, 1);
        assert_holds((trial){"tx2", "lag:415ms", .budget_w = budget_w, .cores = {1, 0.3, 1.5, 0.7}},
                     5);
    }
}

TEST(raw_readings_do_worse)
{
    trial plan = {"tx2", "lag:415ms", .budget_w = 6, .cores = {1, 0.3, 1.5, 0.7},
                  .fixed_level = ANY_LEVEL};
    double corrected_pct = try(plan).over_pct;
    plan.belief = "none";
    print_message("over for %.1f%%, and raw for %.1f%%\n", corrected_pct, try(plan).over_pct);
    assert_true(try(plan).over_pct > 2 * corrected_pct + 5);
}

TEST(a_lag_that_is_known_only_roughly_will_do)
{
    assert_holds((trial){"tx2", "lag:415ms", "lag:350ms", .budget_w = 6, .cores = {1, .3, 1, .7}},
                 10);
    assert_holds((trial){"tx2", "lag:415ms", "lag:500ms", .budget_w = 6, .cores = {1, .3, 1, .7}},
                 10);
}

TEST(windows_and_counters_hold_the_mean)
{
    assert_holds((trial){"rtx3090", "boxcar:1.08s@100ms", .budget_w = 250, .cores = {1, 1, 1, 1}},
                 5);
    assert_holds((trial){"rtx3090", "boxcar:1.08s@100ms", .budget_w = 250, .cores = {1, .3, 1, .7}},
                 20);
    assert_holds((trial){"a100", "boxcar:20ms@100ms", .budget_w = 130, .cores = {1, .3, 1, .7}},
                 10);
    assert_holds(
        (trial){"a100", "none@100ms", .counter = true, .budget_w = 130, .cores = {1, .3, 1, .7}},
        10);
    assert_holds((trial){"a100", "none", .counter = true, .budget_w = 130, .cores = {1, .3, 1, .7}},
                 5);
}

TEST(a_model_gets_there_sooner)
{
    trial plan = {"tx2", "lag:415ms", .budget_w = 8, .cores = {1, 1, 1, 1},
                  .fixed_level = ANY_LEVEL};
    int guessing_ms = try(plan).settled_ms;
    plan.modelled = true;
    print_message("%d ms, and with a model %d ms\n", guessing_ms, try(plan).settled_ms);
    assert_true(2 * try(plan).settled_ms < guessing_ms);
}

TEST(a_budget_out_of_reach_gives_an_end_of_the_range)
{
    trial plan = {"tx2", "lag:415ms", .budget_w = 1, .cores = {1, 1, 1, 1},
                  .fixed_level = ANY_LEVEL};
    assert_near(try(plan).work / STEPS, 114.75 / 1300.5, 1e-3);
    plan.budget_w = 11;
    assert_near(try(plan).work / STEPS, 1, 0.01);
}

TEST(one_step_needs_a_measurement_or_counters)
{
    const double clocks_hz[] = {100e6, 200e6, 300e6, 400e6};
    jk_model_reading now = {sizeof now, .frequency_hz = 400e6};
    assert_near(jk_govern_choose(NULL, &now, 16, clocks_hz, 4, 10), 300e6, 0);
    assert_near(jk_govern_choose(NULL, &now, 16, clocks_hz, 4, 0.5), 100e6, 0);
    assert_true(isnan(jk_govern_choose(NULL, &now, NAN, clocks_hz, 4, 10)));
    assert_true(isnan(jk_govern_choose(NULL, NULL, 16, clocks_hz, 4, 10)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lagging_board_holds_any_budget_through_phases),
        cmocka_unit_test(raw_readings_do_worse),
        cmocka_unit_test(a_lag_that_is_known_only_roughly_will_do),
        cmocka_unit_test(windows_and_counters_hold_the_mean),
        cmocka_unit_test(a_model_gets_there_sooner),
        cmocka_unit_test(a_budget_out_of_reach_gives_an_end_of_the_range),
        cmocka_unit_test(one_step_needs_a_measurement_or_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
