/* Numbers, units, dates and responses: from text and back. */
#include <stdlib.h>

#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/nvidia.h"
#include "check.h"
#include "energy/response.h"
#include "table/heading.h"
#include "table/minute.h"
#include "table/pattern.h"

TEST(numbers_are_read_as_strtod_reads_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        char text[96];
        double value = (jk_random(&seed) - 0.5) * pow(10, floor(30 * jk_random(&seed)) - 12);
        int digits = (int)(18 * jk_random(&seed));
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", digits, value);
        assert_true(jk_number_parse(text, &value));
        assert_true(value == strtod(text, NULL));
        value = NAN;
        if (jk_number_scan_plain(text, '.', &value))
            assert_true(value == strtod(text, NULL));
    }
}

TEST(numbers_halfway_between_two_doubles_round_to_even)
{
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        char text[64];
        /* An odd number of 54 bits lies halfway, and so does its half or its quarter. */
        uint64_t odd = UINT64_C(1) << 53 | (uint64_t)(jk_random(&seed) * 0x1p53) | 1;
        uint64_t digits = odd * (i % 3 == 0 ? 1 : i % 3 == 1 ? 5 : 25) + (uint64_t)(i % 5) - 2;
        snprintf(text, sizeof text, "%llue-%d", (unsigned long long)digits, i % 3);
        assert_true(jk_number_scaled(digits, -(i % 3)) == strtod(text, NULL));
    }
}

TEST(patterns_match_names)
{
    long number = -1;
    assert_true(jk_pattern_matches("x|gpu#_power*", "GPU12 Power (mW)", 16, &number));
    assert_int_equal(number, 12);
    assert_true(jk_is_like("a [W] b [W]", "*[W]"));
    assert_true(jk_is_like("", "a|*"));
    assert_false(jk_is_like("gpu_power", "gpu#_power|gpu power|gpu"));
    assert_false(jk_is_like("a|b", "a|b"));
    assert_false(jk_is_like("a", NULL));
}

TEST(every_day_is_counted_as_timegm_counts_it)
{
    jk_minute minute = {0};
    for (time_t seconds = 0; seconds < 4102444800; seconds += 86399) {
        char text[32];
        struct tm date;
        jk_moment moment;
        strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &date));
        for (int again = 0; again < 2; again++) {
            assert_true(jk_minute_parse(&minute, text, &moment));
            assert_int_equal(moment.day[0] * JK_NS_PER_DAY + moment.time_ns, seconds * JK_NS_PER_S);
        }
    }
}

TEST(thousands_are_grouped_only_in_threes)
{
    double value = 0;
    assert_string_equal(jk_number_scan("1,234,567.5 W", '.', &value), " W");
    assert_near(value, 1234567.5, 0);
    assert_string_equal(jk_number_scan("-1.234,5", ',', &value), "");
    assert_near(value, -1234.5, 0);
    const char *const wrong[] = {"",         "-",     ".",   "1,23", "0,123",
                                 "1234,567", "1e999", "nan", "inf",  "0x10"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(jk_number_parse(wrong[i], &value));
}

TEST(quantities_need_their_units)
{
    double value = 0;
    assert_ok(jk_quantity_parse("998MHz", JK_QUANTITY_FREQUENCY, &value, NULL));
    assert_near(value, 998e6, 0);
    assert_ok(jk_quantity_parse("1.5 min", JK_QUANTITY_TIME, &value, NULL));
    assert_near(value, 90, 0);
    assert_ok(jk_quantity_parse("0", JK_QUANTITY_TIME, &value, NULL));
    const char *const wrong[] = {"10", "10W", "ms", "1,500s", "1e308h", ""};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(jk_quantity_parse(wrong[i], JK_QUANTITY_TIME, &value, NULL),
                         JK_ERROR_ARGUMENT);
}

TEST(values_are_shown_with_three_digits)
{
    assert_string_equal(jk_show(42.44, JK_QUANTITY_ENERGY).text, "42.4 J");
    assert_string_equal(jk_show(999.7, JK_QUANTITY_ENERGY).text, "1.00 kJ");
    assert_string_equal(jk_show(-0.00008, JK_QUANTITY_ENERGY).text, "-80.0 µJ");
    assert_string_equal(jk_show(0, JK_QUANTITY_POWER).text, "0 W");
    assert_string_equal(jk_show(9000, JK_QUANTITY_TIME).text, "2.50 h");
    assert_string_equal(jk_show(NAN, JK_QUANTITY_POWER).text, "-");
}

TEST(headings_give_their_units)
{
    static const struct {
        const char *text;
        const char *label;
        double scale;
    } cases[] = {{"power.draw [W]", "power.draw", 1},
                 {"GPU_POWER_MW", "GPU_POWER", 1e-3},
                 {"Energy (kWh)", "Energy", 3.6e6},
                 {"timeMs", "time", 1e-3},
                 {"P/mW", "P", 1e-3},
                 {"watts", "watts", 1},
                 {"C2 in A", "C2", 1},
                 {"gpu_a", "gpu_a", 0},
                 {"power_min", "power_min", 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        jk_heading heading;
        jk_heading_parse(&heading, cases[i].text);
        assert_string_equal(heading.label, cases[i].label);
        assert_near(heading.unit ? heading.unit->scale : 0, cases[i].scale, 0);
    }
}

TEST(one_moment_in_many_spellings)
{
    const char *const spellings[] = {"2026-03-14 15:09:26.5",
                                     "2026/03/14 15:09:26.500",
                                     "2026-03-14T15:09:26.5Z",
                                     "2026-03-14T17:39:26,5+02:30",
                                     "14.03.2026 15:09:26,5",
                                     "14-Mar-26 3:09:26.5 PM",
                                     "Sat Mar 14 15:09:26.5 UTC 2026",
                                     "March 14, 2026 15:09:26:500",
                                     "20260314T150926.5",
                                     "14/3/2026 15:09:26.5"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        jk_moment moment;
        assert_true(jk_moment_parse(spellings[i], &moment));
        assert_int_equal(moment.day[JK_DAY_FIRST] * JK_NS_PER_DAY + moment.time_ns,
                         1773500966500000000);
    }
    const char *const wrong[] = {"12.5",  "2026-03-14",       "2026-02-30 10:00",
                                 "10:61", "00000000:3B:00.0", "P0"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(jk_moment_parse(wrong[i], &(jk_moment){0}));
}

TEST(responses_read_back_as_they_are_written)
{
    const char *const good[] = {
        "none",      "none@100ms", "lag:415ms", "boxcar:1.08s@100ms", "lag:13ms@101ms-3ms",
        "lag:1s+2ms"};
    const char *const wrong[] = {"",        "lag",    "lag:",    "lag:415", "lag:0",
                                 "none:1s", "box:1s", "lag:1s@", "lag:-1s", "nonesuch"};
    jk_response response;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_ok(jk_response_parse(good[i], &response, NULL));
        assert_string_equal(jk_response_format(response).text, good[i]);
    }
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(jk_response_parse(wrong[i], &response, NULL), JK_ERROR_ARGUMENT);
}

TEST(gpus_are_known_by_name)
{
    static const struct {
        const char *name;
        jk_nvidia_family family;
    } cases[] = {{"NVIDIA A100-SXM4-80GB", JK_NVIDIA_A100},
                 {"NVIDIA A10", JK_NVIDIA_AMPERE},
                 {"NVIDIA RTX A1000", JK_NVIDIA_AMPERE},
                 {"NVIDIA H100 80GB HBM3", JK_NVIDIA_HOPPER},
                 {"Quadro RTX 4000", JK_NVIDIA_TURING},
                 {"NVIDIA RTX 4000 Ada Generation", JK_NVIDIA_AMPERE},
                 {"Tesla T4", JK_NVIDIA_TURING},
                 {"NVIDIA GeForce RTX 2080 Ti", JK_NVIDIA_TURING},
                 {"Tesla K40m", JK_NVIDIA_KEPLER},
                 {"NVIDIA GeForce GTX 1080", JK_NVIDIA_PASCAL},
                 {"Tesla V100-PCIE-32GB", JK_NVIDIA_PASCAL},
                 {"Graphics Device", JK_NVIDIA_UNKNOWN}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(jk_nvidia_family_of(cases[i].name, 0), cases[i].family);
}

TEST(students_t_matches_its_table)
{
    assert_near(jk_student_t(11), 2.2010, 3e-4);
    assert_near(jk_student_t(30), 2.0423, 1e-4);
}

TEST(broken_text_is_escaped_and_never_overflows)
{
    char out[12];
    assert_string_equal(jk_text_valid(out, sizeof out, "é\xff\t"), "é\\xff\t");
    assert_string_equal(jk_text_printable(out, sizeof out, "\xed\xa0\x80"), "\\xed\\xa0");
    assert_int_equal(jk_text_width("aé"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_strtod_reads_them),
        cmocka_unit_test(numbers_halfway_between_two_doubles_round_to_even),
        cmocka_unit_test(patterns_match_names),
        cmocka_unit_test(every_day_is_counted_as_timegm_counts_it),
        cmocka_unit_test(thousands_are_grouped_only_in_threes),
        cmocka_unit_test(quantities_need_their_units),
        cmocka_unit_test(values_are_shown_with_three_digits),
        cmocka_unit_test(headings_give_their_units),
        cmocka_unit_test(one_moment_in_many_spellings),
        cmocka_unit_test(responses_read_back_as_they_are_written),
        cmocka_unit_test(gpus_are_known_by_name),
        cmocka_unit_test(students_t_matches_its_table),
        cmocka_unit_test(broken_text_is_escaped_and_never_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
