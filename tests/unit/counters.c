/* Events that take turns on the CPU's few counters. */
#include "check.h"
#include "devices/counters/perf_events.h"

TEST(each_step_is_scaled_by_its_own_share_of_the_time)
{
    jk_scaled_count scaled = {0};
    assert_near(jk_scaled_count_next(&scaled, (jk_perf_reading){100, 1000, 1000}), 100, 0);
    assert_near(jk_scaled_count_next(&scaled, (jk_perf_reading){150, 2000, 1250}), 300, 0);
    /* The process slept, so nothing was missed. */
    assert_near(jk_scaled_count_next(&scaled, (jk_perf_reading){150, 2000, 1250}), 300, 0);
}

TEST(a_step_with_no_turn_is_not_zero)
{
    jk_scaled_count scaled = {0};
    assert_true(isnan(jk_scaled_count_next(&scaled, (jk_perf_reading){0, 1000, 0})));
    assert_near(jk_scaled_count_next(&scaled, (jk_perf_reading){50, 2000, 500}), 200, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_is_scaled_by_its_own_share_of_the_time),
        cmocka_unit_test(a_step_with_no_turn_is_not_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
