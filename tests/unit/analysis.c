/* Analysis through the public interface, on traces made here. */
#include "check.h"

enum {
    SAMPLES = 1001
};

#define MS INT64_C(1000000)

typedef struct analysed {
    jk_trace *trace;
    jk_result *result;
} analysed;

static void add_channel(analysed *one, jk_channel channel, const double *values, size_t count,
                        int64_t start_ns, int64_t step_ns)
{
    int64_t times_ns[SAMPLES];
    for (size_t i = 0; i < count; i++)
        times_ns[i] = start_ns + (int64_t)i * step_ns;
    channel.size = sizeof channel;
    one->trace = one->trace ? one->trace : jk_trace_new();
    assert_ok(jk_trace_add_channel(one->trace, &channel, times_ns, values, count, NULL));
}

static const jk_summary *analyse(analysed *one, jk_method method)
{
    jk_analysis_options options = {sizeof options, .method = method};
    assert_ok(jk_analyze(one->trace, &options, &one->result, NULL));
    jk_trace_free(one->trace); /* the result does not need it */
    return jk_result_summary(one->result);
}

static const jk_energy *total_of(const jk_summary *run, const char *name)
{
    const jk_energy *total = jk_summary_total(name ? jk_summary_find_region(run, name) : run);
    assert_non_null(total);
    return total;
}

static void add_noise(analysed *one, uint64_t seed, int64_t start_ns)
{
    double watts[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        watts[i] = 50 + 100 * jk_random(&seed);
    add_channel(one, (jk_channel){.id = "test/power"}, watts, SAMPLES, start_ns, 10 * MS);
}

TEST(attributed_energy_adds_up_however_regions_overlap)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    for (uint64_t trial = 0, seed = 7; trial < 50; trial++) {
        analysed one = {0};
        add_noise(&one, trial, 0);
        assert_ok(jk_trace_add_region(one.trace, "all", 0, 10000 * MS, NULL));
        for (int i = 0; i < 40; i++) {
            /* On a coarse grid, so that many start and end together. */
            int64_t start = (int64_t)(20 * jk_random(&seed));
            int64_t end =
                start + (int64_t)((21 - (double)start) * jk_random(&seed) * jk_random(&seed));
            assert_ok(jk_trace_add_region(one.trace, names[i % 5], start * 500 * MS, end * 500 * MS,
                                          NULL));
        }
        const jk_summary *run = analyse(&one, JK_METHOD_RAW);
        double sum_j = 0;
        for (size_t i = 0; jk_summary_region(run, i); i++) {
            const jk_energy *energy = jk_summary_total(jk_summary_region(run, i));
            sum_j += energy->attributed_j;
            assert_true(energy->attributed_j <= energy->energy_j + 1e-9);
            assert_true(energy->energy_j <= total_of(run, NULL)->energy_j + 1e-9);
        }
        assert_near(sum_j, total_of(run, NULL)->energy_j, 1e-8);
        jk_result_free(one.result);
    }
}

TEST(adjoining_regions_add_and_a_shift_in_time_changes_nothing)
{
    double first_j = 0;
    for (int64_t start_ns = 0; start_ns <= 1000000000 * MS; start_ns += 1000000000 * MS) {
        analysed one = {0};
        add_noise(&one, 3, start_ns);
        assert_ok(jk_trace_add_region(one.trace, "left", start_ns, start_ns + 3333 * MS, NULL));
        assert_ok(jk_trace_add_region(one.trace, "right", start_ns + 3333 * MS,
                                      start_ns + 10000 * MS, NULL));
        const jk_summary *run = analyse(&one, JK_METHOD_RAW);
        first_j = start_ns ? first_j : total_of(run, "left")->energy_j;
        assert_near(total_of(run, "left")->energy_j, first_j, 1e-5);
        assert_near(first_j + total_of(run, "right")->energy_j, total_of(run, NULL)->energy_j,
                    1e-5);
        jk_result_free(one.result);
    }
}

/* The paper's formula, written out again: nine points, then P + C x dP/dt. */
TEST(derivative_is_the_papers_formula)
{
    enum {
        COUNT = 60,
        AT = 30
    };
    double watts[COUNT];
    double smooth[3] = {0};
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++)
        watts[i] = 5 + jk_random(&seed);
    for (int k = 0; k < 3; k++)
        for (int j = -4; j <= 4; j++)
            smooth[k] += watts[AT - 1 + k + j] / 9;
    analysed one = {0};
    add_channel(&one, (jk_channel){.id = "test/rail", .response = "lag:415ms"}, watts, COUNT, 0,
                14 * MS);
    analyse(&one, JK_METHOD_DERIVATIVE);
    const double *corrected_w = NULL;
    assert_int_equal(jk_result_curve(one.result, 0, NULL, &corrected_w), COUNT);
    assert_near(corrected_w[AT], smooth[1] + 0.415 * (smooth[2] - smooth[0]) / 0.028, 1e-9);
    jk_result_free(one.result);
}

static jk_energy count_up(const double *joules, size_t count, jk_channel channel, int64_t step_ns)
{
    analysed one = {0};
    channel.id = "test/counter";
    channel.quantity = JK_QUANTITY_ENERGY;
    channel.kind = JK_KIND_CUMULATIVE;
    add_channel(&one, channel, joules, count, 0, step_ns);
    jk_energy total = *total_of(analyse(&one, JK_METHOD_RAW), NULL);
    jk_result_free(one.result);
    return total;
}

TEST(one_stray_zero_neither_resets_nor_inflates_a_counter)
{
    jk_energy total = count_up((double[]){1e5, 1e5 + 1, 0, 1e5 + 3, 1e5 + 4}, 5,
                               (jk_channel){.wrap = 262143}, 10 * MS);
    assert_int_equal(total.status, JK_ENERGY_OK);
    assert_near(total.energy_j, 4, 1e-9);
}

TEST(a_counter_read_too_seldom_for_its_range_is_a_gap)
{
    jk_energy total = count_up((double[]){10, 20, 30}, 3, (jk_channel){.wrap = 100}, 10000 * MS);
    assert_int_equal(total.status, JK_ENERGY_MISSING);
    assert_true(isnan(total.energy_j));
}

TEST(a_counter_that_moves_in_steps_gives_steady_power)
{
    double joules[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        joules[i] = 20 * floor(((double)i + 3) / 10);
    jk_energy total = count_up(joules, SAMPLES, (jk_channel){.response = "none@100ms"}, 10 * MS);
    assert_near(total.energy_j, 2000, 1e-6);
    assert_near(total.peak_w, 200, 1e-6);
}

TEST(the_totals_peak_is_that_of_the_sum)
{
    analysed one = {0};
    add_channel(&one, (jk_channel){.id = "test/a", .counting = JK_COUNTING_PART},
                (double[]){10, 50, 10, 10}, 4, 0, 1000 * MS);
    add_channel(&one, (jk_channel){.id = "test/b", .counting = JK_COUNTING_PART},
                (double[]){10, 10, 40, 10}, 4, 0, 1000 * MS);
    assert_near(total_of(analyse(&one, JK_METHOD_RAW), NULL)->peak_w, 60, 1e-9);
    jk_result_free(one.result);
}

TEST(structs_of_other_versions_are_taken_as_far_as_is_safe)
{
    struct {
        jk_analysis_options known;
        size_t later;
    } newer = {{.size = sizeof newer}, 0};
    analysed one = {0};
    jk_error *error = NULL;
    add_noise(&one, 1, 0);
    assert_ok(jk_analyze(one.trace, &newer.known, &one.result, NULL));
    jk_result_free(one.result);
    newer.later = 1;
    assert_int_equal(jk_analyze(one.trace, &newer.known, &one.result, &error), JK_ERROR_ARGUMENT);
    assert_string_equal(jk_error_remedy(error), "Install a newer joulekit.");
    jk_analysis_options older = {.size = offsetof(jk_analysis_options, total),
                                 .total = "not looked at"};
    assert_ok(jk_analyze(one.trace, &older, &one.result, NULL));
    jk_result_free(one.result);
    jk_trace_free(one.trace);
    jk_error_free(error);
}

TEST(wrong_arguments_are_errors)
{
    jk_trace *trace = jk_trace_new();
    jk_result *result = NULL;
    jk_channel channel = {sizeof channel, .id = "test/power"};
    assert_int_equal(jk_analyze(NULL, NULL, &result, NULL), JK_ERROR_ARGUMENT);
    assert_int_equal(jk_analyze(trace, NULL, &result, NULL), JK_ERROR_INPUT);
    assert_int_equal(jk_trace_add_region(trace, "backwards", 2, 1, NULL), JK_ERROR_ARGUMENT);
    assert_int_equal(
        jk_trace_add_channel(trace, &channel, (int64_t[]){2, 1}, (double[]){1, 1}, 2, NULL),
        JK_ERROR_ARGUMENT);
    channel.role = (jk_role)99;
    assert_int_equal(jk_trace_add_channel(trace, &channel, NULL, NULL, 0, NULL), JK_ERROR_ARGUMENT);
    assert_null(jk_summary_total(jk_summary_region(jk_result_summary(NULL), 0)));
    jk_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributed_energy_adds_up_however_regions_overlap),
        cmocka_unit_test(adjoining_regions_add_and_a_shift_in_time_changes_nothing),
        cmocka_unit_test(derivative_is_the_papers_formula),
        cmocka_unit_test(one_stray_zero_neither_resets_nor_inflates_a_counter),
        cmocka_unit_test(a_counter_read_too_seldom_for_its_range_is_a_gap),
        cmocka_unit_test(a_counter_that_moves_in_steps_gives_steady_power),
        cmocka_unit_test(the_totals_peak_is_that_of_the_sum),
        cmocka_unit_test(structs_of_other_versions_are_taken_as_far_as_is_safe),
        cmocka_unit_test(wrong_arguments_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
