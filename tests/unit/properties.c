/* What must hold of any trace, by every method. PROPERTY_SEEDS in the environment tries more. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "random_trace.h"

/* One seed by one method, with the result of its plain trace. */
typedef struct trial {
    recipe plain;
    jk_method method;
    const jk_summary *run;
} trial;

static jk_result *analysed(jk_trace *trace, jk_method method)
{
    jk_result *result = NULL;
    assert_ok(jk_analyze(trace,
                         &(jk_analysis_options){sizeof(jk_analysis_options), .method = method},
                         &result, NULL));
    jk_trace_free(trace);
    return result;
}

static void for_all(void (*property)(const trial *))
{
    const char *wanted = getenv("PROPERTY_SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 8); seed++)
        for (jk_method method = JK_METHOD_RAW; method <= JK_METHOD_FIT; method++) {
            trial own = {{seed, .scale = 1}, .method = method};
            jk_result *result = analysed(random_trace(own.plain), method);
            own.run = jk_result_summary(result);
            property(&own);
            jk_result_free(result);
        }
}

/* A channel by its id, or the total by NULL. */
static const jk_energy *energy_of(const jk_summary *summary, const char *id)
{
    const jk_energy *energy = NULL;
    for (size_t i = 0; id && (energy = jk_summary_channel(summary, i)); i++)
        if (strcmp(energy->channel->id, id) == 0)
            return energy;
    assert_null(id);
    return jk_summary_total(summary);
}

static const char *id_at(const trial *own, size_t index)
{
    return index < KINDS ? jk_summary_channel(own->run, index)->channel->id : NULL;
}

static void expect(const trial *own, const char *where, const char *id, const char *what,
                   double found, double expected, double tolerance)
{
    if (found == expected || (isnan(found) && isnan(expected)) ||
        fabs(found - expected) <= tolerance)
        return;
    fail_msg("seed %d, method %d, %s, %s: %s is %.12g, not %.12g", (int)own->plain.seed,
             own->method, where ? where : "the run", id ? id : "the total", what, found, expected);
}

/* What is missing counts for nothing, in the whole too. */
static double known(double energy_j)
{
    return isnan(energy_j) ? 0 : energy_j;
}

/* The other result must have `scale` times every energy, to within `slack_j` and `part` of it. */
static void expect_same(const trial *own, jk_result *other, double scale, double part,
                        double slack_j)
{
    const jk_summary *run = jk_result_summary(other);
    const jk_summary *plain = own->run;
    for (size_t i = 0; plain; plain = jk_summary_region(own->run, i++)) {
        const jk_summary *twin = i ? jk_summary_find_region(run, plain->name) : run;
        assert_non_null(twin);
        expect(own, plain->name, NULL, "count", twin->count, plain->count, 0);
        for (size_t c = 0; c <= KINDS; c++) {
            const char *id = id_at(own, c);
            const jk_energy *a = energy_of(plain, id);
            const jk_energy *b = energy_of(twin, id);
            double room_j = slack_j + part * fmax(fabs(known(a->energy_j)),
                                                  isfinite(a->high_j) ? a->high_j : 0);
            expect(own, plain->name, id, "status", b->status, a->status, 0);
            expect(own, plain->name, id, "energy", b->energy_j / scale, a->energy_j, room_j);
            expect(own, plain->name, id, "raw", b->raw_energy_j / scale, a->raw_energy_j, room_j);
            expect(own, plain->name, id, "share", b->attributed_j / scale, a->attributed_j, room_j);
            expect(own, plain->name, id, "low", b->low_j / scale, a->low_j, room_j);
            expect(own, plain->name, id, "high", b->high_j / scale, a->high_j, room_j);
        }
    }
    jk_result_free(other);
}

static void reads_back(const trial *own)
{
    const jk_export_format formats[] = {JK_EXPORT_RECORDING, JK_EXPORT_CSV};
    for (size_t i = 0; i < JK_LENGTH(formats); i++) {
        jk_trace *written = random_trace(own->plain);
        jk_analysis_options analysis = {sizeof analysis, .method = own->method};
        jk_export_options options = {sizeof options, formats[i], .analysis = &analysis,
                                     .overwrite = true};
        jk_trace *read = NULL;
        assert_ok(jk_export(written, "properties.out", &options, NULL));
        assert_ok(jk_trace_read("properties.out", NULL, &read, NULL));
        unlink("properties.out");
        for (size_t c = 0; c < KINDS; c++) {
            const int64_t *times_ns[2];
            const double *values[2];
            size_t count = jk_trace_samples(written, c, &times_ns[0], &values[0]);
            assert_int_equal(jk_trace_samples(read, c, &times_ns[1], &values[1]), count);
            assert_memory_equal(times_ns[1], times_ns[0], count * sizeof(int64_t));
            for (size_t row = 0; row < count; row++)
                expect(own, "a sample", id_at(own, c), "it", values[1][row], values[0][row], 0);
        }
        jk_trace_free(written);
        expect_same(own, analysed(read, own->method), 1, 0, 0);
    }
}

static void adds_up(const trial *own)
{
    for (size_t c = 0; c <= KINDS; c++) {
        const char *id = id_at(own, c);
        const jk_energy *whole = energy_of(jk_summary_find_region(own->run, "whole"), id);
        double parts_j = 0;
        double raw_j = 0;
        double shares_j = 0;
        const jk_summary *region = NULL;
        for (size_t i = 0; (region = jk_summary_region(own->run, i)); i++) {
            const jk_energy *energy = energy_of(region, id);
            bool part = strncmp(region->name, "part", 4) == 0;
            parts_j += part ? known(energy->energy_j) : 0;
            raw_j += part ? known(energy->raw_energy_j) : 0;
            shares_j += known(energy->attributed_j);
            /* Only the derivative goes below zero, and then says that it is unresolved. */
            if (id && energy->energy_j < 0)
                assert_true(own->method == JK_METHOD_DERIVATIVE && energy->status != JK_ENERGY_OK);
            else if (id && energy->status != JK_ENERGY_MISSING)
                assert_true(energy->low_j <= energy->energy_j &&
                            energy->energy_j <= energy->high_j);
            if (own->method != JK_METHOD_DERIVATIVE)
                expect(own, region->name, id, "share", known(energy->attributed_j),
                       fmax(0, fmin(known(energy->attributed_j), known(energy->energy_j))), 1e-9);
        }
        expect(own, "the parts", id, "energy", parts_j, whole->energy_j, 1e-9);
        expect(own, "the parts", id, "raw", raw_j, whole->raw_energy_j, 1e-9);
        expect(own, "all regions", id, "share", shares_j, whole->energy_j, 1e-9);
    }
}

static void ignores_shifts(const trial *own)
{
    const int64_t shifts_ns[] = {INT64_C(1798000000123456789), INT64_C(-86400123456789)};
    for (size_t i = 0; i < JK_LENGTH(shifts_ns); i++) {
        recipe shifted = own->plain;
        shifted.shift_ns = shifts_ns[i];
        jk_trace *trace = random_trace(shifted);
        trace->zero_ns = shifts_ns[i];
        expect_same(own, analysed(trace, own->method), 1, 0, 0);
        /* A caller of the library does not say where the zero is. */
        expect_same(own, analysed(random_trace(shifted), own->method), 1, 1e-5, 1e-6);
    }
}

static void scales(const trial *own)
{
    const double factors[] = {1e-3, 0.37};
    for (size_t i = 0; i < JK_LENGTH(factors); i++) {
        recipe scaled = own->plain;
        scaled.scale = factors[i];
        expect_same(own, analysed(random_trace(scaled), own->method), factors[i],
                    own->method == JK_METHOD_FIT ? 1e-3 : 1e-9, 1e-9);
    }
}

static void ignores_order(const trial *own)
{
    recipe reversed = own->plain;
    reversed.reversed = true;
    expect_same(own, analysed(random_trace(reversed), own->method), 1, 1e-12, 1e-12);
}

TEST(a_write_and_a_read_give_the_same_back)
{
    for_all(reads_back);
}

TEST(adjoining_regions_and_attributed_energies_add_up)
{
    for_all(adds_up);
}

TEST(a_shift_in_time_changes_nothing)
{
    for_all(ignores_shifts);
}

TEST(scaling_power_scales_energy)
{
    for_all(scales);
}

TEST(the_order_of_regions_and_channels_does_not_matter)
{
    for_all(ignores_order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_and_a_read_give_the_same_back),
        cmocka_unit_test(adjoining_regions_and_attributed_energies_add_up),
        cmocka_unit_test(a_shift_in_time_changes_nothing),
        cmocka_unit_test(scaling_power_scales_energy),
        cmocka_unit_test(the_order_of_regions_and_channels_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
