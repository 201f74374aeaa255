/* The fast ways of exports and of the counter search, against plain ones. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "check.h"
#include "export/cursor.h"
#include "model/numeric/sums.h"
#include "report/digits.h"

static double of_any_size(uint64_t *seed)
{
    double size = pow(10, floor(50 * jk_random(seed)) - 30);
    double kind = jk_random(seed);
    double value = kind < 0.1   ? size
                   : kind < 0.2 ? nextafter(size, 0)
                                : size * 10 * jk_random(seed);
    return jk_random(seed) < 0.5 ? value : -value;
}

static const char *fixed(char *text, int64_t value, int decimals)
{
    text[jk_digits_fixed(text, value, decimals)] = '\0';
    return text;
}

TEST(digits_read_back_the_same)
{
    char text[JK_DIGITS_SIZE];
    assert_string_equal(fixed(text, 0, 9), "0");
    assert_string_equal(fixed(text, -1500, 3), "-1.5");
    assert_string_equal(fixed(text, 1000000, 2), "10000");
    assert_string_equal(fixed(text, 7, 22), "0.0000000000000000000007");
    assert_string_equal(fixed(text, INT64_MIN, 9), "-9223372036.854775808");
    assert_string_equal(fixed(text, INT64_MAX, 0), "9223372036854775807");
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double value = jk_digits_round_to(of_any_size(&seed), 1 + i % 15);
        value = i % 7 ? value : of_any_size(&seed);
        text[jk_digits_exact(text, value)] = '\0';
        assert_true(strtod(text, NULL) == value);
    }
}

TEST(many_are_rounded_as_one_is)
{
    uint64_t seed = 2;
    double values[4001] = {0, NAN, INFINITY, 1e300, 5e-324};
    double rounded[JK_LENGTH(values)];
    for (size_t i = 5; i < JK_LENGTH(values); i++)
        values[i] = of_any_size(&seed);
    memcpy(rounded, values, sizeof values);
    jk_digits_round_all(rounded, JK_LENGTH(values));
    for (size_t i = 0; i < JK_LENGTH(values); i++)
        assert_true(isnan(values[i]) ? isnan(rounded[i])
                                     : rounded[i] == jk_digits_round(values[i]));
    assert_true(jk_digits_round(1.0 / 3) == 0.3333333333);
}

/* With gaps, and points that share a time. */
static jk_curve uneven_curve(uint64_t *seed, size_t count, bool stepped)
{
    jk_curve curve = {.stepped = stepped};
    assert_true(jk_curve_reserve(&curve, count + 1));
    double time_s = 0;
    bool gap = false;
    for (size_t i = 0; i < count; i++) {
        /* An amount at the very end of a gap would belong to no step. */
        time_s += (gap + floor(8 * jk_random(seed))) / 4;
        gap = jk_random(seed) < 0.02;
        if (stepped)
            jk_curve_add_energy(&curve, time_s, 100 * jk_random(seed), gap);
        else
            jk_curve_add(&curve, time_s, 100 * jk_random(seed), gap);
    }
    jk_curve_finish(&curve);
    return curve;
}

static void assert_alike(double value, double expected)
{
    if (!isnan(expected) || !isnan(value))
        assert_near(value, expected, 1e-8);
}

TEST(a_cursor_gives_what_a_search_does)
{
    static const size_t counts[] = {0, 1, 2, 255, 256, 257, 511, 512, 1500};
    uint64_t seed = 3;
    for (size_t i = 0; i < 4 * JK_LENGTH(counts); i++) {
        size_t count = counts[i / 4];
        jk_curve curve = uneven_curve(&seed, count, i % 2);
        jk_cursor means = {.curve = &curve};
        jk_cursor points = {.curve = &curve};
        double step_s[2] = {-2, -2};
        while (step_s[1] < (double)count + 5) {
            step_s[0] = step_s[1];
            step_s[1] += floor((i % 4 < 2 ? 6 : 3000) * jk_random(&seed)) / 8;
            jk_tally tally = jk_curve_tally(&curve, &(jk_interval){step_s[0], step_s[1]}, 1);
            bool seen = tally.seen_s > (step_s[1] - step_s[0]) / 2;
            double mean_w = 0;
            jk_cursor_means(&means, step_s, 1, &mean_w);
            assert_alike(mean_w, seen ? tally.energy_j / tally.seen_s : NAN);
            assert_alike(jk_cursor_power_at(&points, step_s[1]),
                         jk_curve_power_at(&curve, step_s[1]));
        }
        jk_curve_free(&curve);
    }
}

TEST(sums_take_every_row_whatever_their_number)
{
    enum {
        ROWS = 40
    };
    uint64_t seed = 4;
    double x[4][ROWS + 1];
    for (size_t i = 0; i < 4 * JK_LENGTH(*x); i++)
        x[i % 4][i / 4] = jk_random(&seed) - 0.5;
    for (size_t count = 0; count <= ROWS; count++) {
        double dot = 0, plain[2] = {1, 2}, sums[2] = {1, 2}, combined[ROWS];
        jk_combine_columns((const double *[]){x[0], x[1]}, (double[]){2, -3}, 2, 1, count,
                           combined);
        jk_sum_misses(x[0], x[1], x[2], x[3], count, sums);
        for (size_t i = 0; i < count; i++) {
            double miss = fabs(x[0][i] * x[1][i] + x[2][i]);
            dot += x[0][i] * x[1][i] * x[2][i];
            plain[0] += x[3][i] * miss;
            plain[1] += x[3][i] * miss * miss;
            assert_alike(combined[i], 2 * x[0][i + 1] - 3 * x[1][i + 1]);
        }
        assert_alike(jk_weighted_dot(x[0], x[1], x[2], count), dot);
        assert_alike(sums[0], plain[0]);
        assert_alike(sums[1], plain[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(digits_read_back_the_same),
                                       cmocka_unit_test(many_are_rounded_as_one_is),
                                       cmocka_unit_test(a_cursor_gives_what_a_search_does),
                                       cmocka_unit_test(sums_take_every_row_whatever_their_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
