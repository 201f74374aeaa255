/* Long traces are not copied, and may be stored as even floats. They must give the same figures. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "energy/result.h"

enum {
    ROWS = JK_LONG_CURVE + 1234,
    STEP_NS = 1000
};

static const jk_channel power = {.counting = JK_COUNTING_PART, .response = "none"};

static void add_track(jk_trace *trace, const char *id, jk_quantity quantity, size_t series,
                      jk_formula formula)
{
    jk_track track = {.channel = power, .formula = formula, .series = series};
    track.channel.id = id;
    track.channel.quantity = quantity;
    assert_int_not_equal(jk_trace_add_track(trace, &track), JK_NO_INDEX);
}

/* Volts, noisy amps and their product, appended in two blocks. */
static void add_rail(jk_trace *trace, const char *const ids[3], int64_t start_ns, uint64_t seed)
{
    float *volts = calloc(2 * (size_t)ROWS, sizeof *volts);
    float *amps = volts + ROWS;
    for (size_t i = 0; i < ROWS; i++) {
        volts[i] = 12;
        amps[i] = (float)(1 + 4 * jk_random(&seed));
    }
    size_t series = jk_trace_add_series(trace);
    add_track(trace, ids[0], JK_QUANTITY_VOLTAGE, series, (jk_formula){0});
    add_track(trace, ids[1], JK_QUANTITY_CURRENT, series, (jk_formula){0});
    add_track(trace, ids[2], JK_QUANTITY_POWER, JK_NO_INDEX,
              (jk_formula){JK_FORMULA_PRODUCT, .inputs = {ids[0], ids[1]}});
    jk_trace_append_even(trace, series, (jk_beat){start_ns, STEP_NS}, 1000,
                         (const float *[]){volts, amps});
    jk_trace_append_even(trace, series, (jk_beat){start_ns + 1000 * (int64_t)STEP_NS, STEP_NS},
                         ROWS - 1000, (const float *[]){volts + 1000, amps + 1000});
    assert_int_equal(trace->series.items[series].beats.count, 1);
    free(volts);
}

static jk_trace *two_rails(void)
{
    jk_trace *trace = jk_trace_new();
    add_rail(trace, (const char *[]){"a/v", "a/i", "a/w"}, 0, 1);
    add_rail(trace, (const char *[]){"b/v", "b/i", "b/w"}, 5300, 2);
    add_track(trace, "rig/sum", JK_QUANTITY_POWER, JK_NO_INDEX,
              (jk_formula){JK_FORMULA_SUM, .inputs = {"a/w", "b/w"}});
    trace->tracks.items[trace->tracks.count - 1].channel.counting = JK_COUNTING_NEVER;
    assert_ok(jk_trace_add_region(trace, "part", 10000500, 200000250, NULL));
    return trace;
}

/* Each rail gets a second record after a pause, and a gap with rows in it, astride a block's end.
 */
static jk_trace *two_rails_twice(void)
{
    jk_trace *trace = two_rails();
    for (size_t series = 0; series < 2; series++) {
        const jk_track *volts = &trace->tracks.items[3 * series];
        float again[2][3000];
        memcpy(again[0], volts[0].floats.items, sizeof again[0]);
        memcpy(again[1], volts[1].floats.items, sizeof again[1]);
        jk_beat beat = {280000000 - 2700 * (int64_t)series, STEP_NS};
        int64_t end_ns = jk_series_time(&trace->series.items[series], ROWS - 1);
        JK_TRACE_PUSH(trace, trace->gaps, (jk_gap){series, end_ns, beat.start_ns, "a pause"});
        jk_trace_append_even(trace, series, beat, 3000, (const float *[]){again[0], again[1]});
    }
    JK_TRACE_PUSH(trace, trace->gaps, (jk_gap){0, 25590000, 25610000, "a loss"});
    return trace;
}

static void check_views(jk_trace *trace)
{
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    jk_trace_free(trace); /* the result holds on to it */
    uint64_t seed = 3;
    for (size_t channel = 0; channel < 3; channel++) {
        const jk_curve *view = &result->curves[channel].raw;
        assert_non_null(view->view);
        assert_int_equal(jk_result_curve(result, channel, NULL, NULL), view->count);
        const jk_curve *stored = &result->curves[channel].stored;
        for (int trial = 0; trial < 200; trial++) {
            double start_s = 0.3 * jk_random(&seed) - 0.01;
            jk_interval time = {start_s, start_s + pow(10, -7 * jk_random(&seed))};
            jk_tally a = jk_curve_tally(view, &time, 1);
            jk_tally b = jk_curve_tally(stored, &time, 1);
            assert_near(a.energy_j, b.energy_j, 1e-10);
            assert_near(a.seen_s, b.seen_s, 1e-12);
            assert_near(fmax(0, a.peak_w), fmax(0, b.peak_w), 1e-9);
        }
    }
    jk_result_free(result);
}

TEST(a_view_gives_what_the_stored_curve_does)
{
    check_views(two_rails());
    check_views(two_rails_twice());
}

TEST(a_long_rail_with_gaps_is_not_copied_and_its_sum_has_them_too)
{
    jk_trace *trace = two_rails_twice();
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    double paused_s = 0.28 - (ROWS - 1) * 1e-6;
    const double gaps_s[] = {paused_s + 20e-6, paused_s - 8e-6, paused_s + 20e-6};
    for (size_t channel = 0; channel < 3; channel++) {
        const jk_energy *energy = jk_summary_channel(jk_result_summary(result), channel);
        assert_near(jk_curve_gaps_s(&result->curves[channel].raw), gaps_s[channel], 1e-9);
        assert_int_equal(energy->status, JK_ENERGY_PARTIAL);
        assert_near(energy->energy_j, (channel < 2 ? 36 : 72) * (ROWS + 3000) * 1e-6, 0.05);
    }
    assert_int_equal(trace->tracks.items[0].values.count, 0);
    assert_non_null(strstr(jk_result_warning(result, 0), "21 gap(s)"));
    jk_result_free(result);
    jk_trace_free(trace);
}

TEST(a_sum_of_rails_on_their_own_clocks_has_their_energy)
{
    jk_trace *trace = two_rails();
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    const jk_summary *part = jk_summary_find_region(jk_result_summary(result), "part");
    double total_j = jk_summary_total(part)->energy_j;
    assert_near(total_j, 2 * 12 * 3 * 0.19, 0.03);
    assert_near(jk_summary_channel(part, 2)->energy_j, total_j, 1e-4);
    assert_near(jk_result_condition(result, 1)->mean, 3, 0.01);

    const int64_t *times_ns = NULL;
    const double *volts = NULL;
    assert_int_equal(jk_trace_samples(trace, 3, &times_ns, &volts), ROWS);
    assert_int_equal(times_ns[ROWS - 1], 5300 + (int64_t)(ROWS - 1) * STEP_NS);
    assert_near(volts[ROWS - 1], 12, 0);
    jk_result_free(result);
    jk_trace_free(trace);
}

TEST(failed_readings_in_a_long_rail_are_a_gap_in_it_and_in_the_sum)
{
    jk_trace *trace = two_rails();
    for (size_t i = 50000; i < 59999; i++)
        trace->tracks.items[4].floats.items[i] = NAN;
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    const jk_summary *part = jk_summary_find_region(jk_result_summary(result), "part");
    assert_int_equal(jk_summary_channel(part, 0)->status, JK_ENERGY_OK);
    assert_int_equal(jk_summary_channel(part, 1)->status, JK_ENERGY_PARTIAL);
    assert_int_equal(jk_summary_channel(part, 2)->status, JK_ENERGY_PARTIAL);
    assert_near(jk_summary_channel(part, 2)->energy_j, 2 * 12 * 3 * 0.18, 0.03);
    jk_result_free(result);
    jk_trace_free(trace);
}

TEST(sums_in_a_circle_are_missing)
{
    jk_trace *trace = jk_trace_new();
    add_track(trace, "a", JK_QUANTITY_POWER, JK_NO_INDEX,
              (jk_formula){JK_FORMULA_SUM, .inputs = {"b", "b"}});
    add_track(trace, "b", JK_QUANTITY_POWER, JK_NO_INDEX,
              (jk_formula){JK_FORMULA_SUM, .inputs = {"a", "a"}});
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    assert_int_equal(jk_summary_total(jk_result_summary(result))->status, JK_ENERGY_MISSING);
    jk_result_free(result);
    jk_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_gives_what_the_stored_curve_does),
        cmocka_unit_test(a_long_rail_with_gaps_is_not_copied_and_its_sum_has_them_too),
        cmocka_unit_test(a_sum_of_rails_on_their_own_clocks_has_their_energy),
        cmocka_unit_test(failed_readings_in_a_long_rail_are_a_gap_in_it_and_in_the_sum),
        cmocka_unit_test(sums_in_a_circle_are_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
