#include <joulekit/live.h>
#include <stdlib.h>

#include "base/clock.h"
#include "check.h"
#include "energy/ledger.h"

enum {
    SECONDS = 30,
    SAMPLES = 100 * SECONDS + 1
};

static void add_power(jk_trace *trace, const char *id, double (*watts)(double time_s))
{
    static int64_t times_ns[SAMPLES];
    static double values[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        times_ns[i] = 10 * JK_NS_PER_MS * i;
        values[i] = watts(i / 100.0);
    }
    jk_channel channel = {.size = sizeof channel,
                          .id = id,
                          .device = "gpu",
                          .response = "none",
                          .role = JK_ROLE_GPU,
                          .counting = JK_COUNTING_PART};
    assert_ok(jk_trace_add_channel(trace, &channel, times_ns, values, SAMPLES, NULL));
}

static jk_ledger empty_ledger(const jk_trace *trace)
{
    const int64_t interval_ns = 100 * JK_NS_PER_MS;
    return (jk_ledger){trace, interval_ns, .interval_end_ns = interval_ns};
}

/* `total` may be NULL. */
static void add_until(jk_ledger *ledger, double time_s, const char *total)
{
    jk_analysis_options options = {.size = sizeof options, .total = total};
    jk_result *result = NULL;
    assert_ok(jk_analyze(ledger->sensors, &options, &result, NULL));
    assert_true(jk_ledger_add(ledger, ledger->sensors, result, jk_nanoseconds(time_s)));
    jk_result_free(result);
}

static void close_ledger(jk_ledger *ledger, jk_trace *trace)
{
    free(ledger->accounts.items);
    jk_trace_free(ledger->notes);
    jk_trace_free(trace);
}

static double ramp(double time_s)
{
    return time_s;
}

static double ramp_a_second_late(double time_s)
{
    return time_s < 20 ? fmax(0, time_s - 1) : NAN;
}

static double charging_for_a_while(double time_s)
{
    return time_s > 10 && time_s <= 15 ? -2 : 2;
}

TEST(stretches_of_any_length_add_up_to_the_whole)
{
    jk_trace *trace = jk_trace_new();
    add_power(trace, "a", ramp);
    jk_ledger ledger = empty_ledger(trace);
    uint64_t seed = 1;
    for (double time_s = 0; time_s < SECONDS;) {
        time_s = fmin(SECONDS, time_s + 1e-6 + pow(jk_random(&seed), 3));
        add_until(&ledger, time_s, NULL);
    }
    jk_live_view *view = jk_ledger_copy(&ledger);
    const jk_live_reading *total = jk_live_view_total(view);
    assert_near(total->energy_j, SECONDS * SECONDS / 2.0, 1e-9);
    assert_near(total->mean, SECONDS / 2.0, 1e-9);
    assert_near(total->unmeasured_s, 0, 0);
    assert_int_equal(total->history_count, JK_HISTORY);
    assert_near(total->history[0], SECONDS - 0.1 * JK_HISTORY + 0.05, 1e-9);
    assert_near(total->history[JK_HISTORY - 1], SECONDS - 0.05, 1e-9);
    jk_live_view_free(view);
    close_ledger(&ledger, trace);
}

TEST(a_power_reading_counts_until_it_fails)
{
    jk_trace *trace = jk_trace_new();
    add_power(trace, "prompt", ramp);
    add_power(trace, "late", ramp_a_second_late);
    jk_ledger ledger = empty_ledger(trace);
    add_until(&ledger, 5, "late");
    add_until(&ledger, 19, "prompt");
    assert_near(jk_live_view_total(&ledger)->energy_j, 18 * 18 / 2.0, 1e-9);
    add_until(&ledger, 30, "prompt");
    assert_near(jk_live_view_total(&ledger)->energy_j, (18 * 18 + 30 * 30 - 19 * 19) / 2.0, 1e-9);
    assert_near(jk_live_view_total(&ledger)->unmeasured_s, 0, 0);
    assert_int_equal(jk_live_view_channel(&ledger, 1)->status, JK_ENERGY_MISSING);
    assert_near(jk_live_view_channel(&ledger, 1)->unmeasured_s, 10.01, 1e-9);
    close_ledger(&ledger, trace);
}

TEST(energy_waits_while_power_is_negative)
{
    jk_trace *trace = jk_trace_new();
    add_power(trace, "a", charging_for_a_while);
    jk_ledger ledger = empty_ledger(trace);
    add_until(&ledger, 14, NULL);
    assert_near(jk_live_view_total(&ledger)->value, -2, 1e-9);
    assert_near(jk_live_view_total(&ledger)->energy_j, 20, 1e-9);
    add_until(&ledger, 30, NULL);
    assert_near(jk_live_view_total(&ledger)->energy_j, 40, 1e-9);
    close_ledger(&ledger, trace);
}

TEST(a_program_can_watch_for_itself)
{
    jk_session_options session = {.size = sizeof session,
                                  .sensors = (const char *[]){"sim:tx2", NULL}};
    jk_live_options options = {.size = sizeof options, .interval_s = 0.1};
    jk_live *live = NULL;
    jk_live_view *view = NULL;
    assert_ok(jk_live_open(&session, &options, &live, NULL));
    assert_true(jk_live_wait(live, 1, 60) >= 2);
    assert_ok(jk_live_read(live, &view, NULL));
    const jk_live_reading *total = jk_live_view_total(view);
    assert_int_equal(total->origin, JK_ORIGIN_SIMULATED);
    assert_true(total->mean > 1.9 && total->energy_j == jk_live_view_channel(view, 0)->energy_j);
    assert_near(total->energy_j,
                total->mean * (jk_live_view_duration_s(view) - total->unmeasured_s), 1e-6);
    assert_false(jk_live_view_channel(view, 1)->in_total);
    assert_null(jk_live_view_channel(view, 2));
    assert_null(jk_live_view_condition(view, 3)); /* its clock, voltage and temperature */
    jk_live_view_free(view);
    jk_live_close(live);
    session.output = "kept.jk";
    assert_int_equal(jk_live_open(&session, NULL, &live, NULL), JK_ERROR_ARGUMENT);
    assert_null(live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretches_of_any_length_add_up_to_the_whole),
        cmocka_unit_test(a_power_reading_counts_until_it_fails),
        cmocka_unit_test(energy_waits_while_power_is_negative),
        cmocka_unit_test(a_program_can_watch_for_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
