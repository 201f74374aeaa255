/* Regression where no table of counters can lead it, and the model's interface. */
#include <joulekit/model.h>

#include "check.h"
#include "model/numeric/regression.h"

enum {
    MOST = 12
};

/* At the optimum no coefficient can lower the error by moving in a direction that is open to it. */
TEST(solutions_are_optimal_whatever_the_rank)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        size_t rows = (size_t)(MOST * jk_random(&seed)), n = 1 + (size_t)(MOST * jk_random(&seed));
        double x[MOST * MOST], y[MOST], weights[MOST], b[MOST], residuals[MOST], squares = 0;
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < n; j++)
                x[i * n + j] = j == 3 ? 0 : j == 2 ? x[i * n] - x[i * n + 1] : jk_random(&seed);
            y[i] = jk_random(&seed);
            weights[i] = i == 4 ? 0 : 0.1 + jk_random(&seed);
        }
        jk_regression problem = {rows, n, x, y, weights, .non_negative = trial % 2};
        jk_solution solution = {.coefficients = b};
        assert_ok(jk_regress(&problem, &solution, NULL));
        size_t usable = rows - (rows > 4), independent = n - (n > 2) - (n > 3);
        assert_int_equal(solution.rank, usable < independent ? usable : independent);
        for (size_t i = 0; i < rows; i++) {
            residuals[i] = y[i] - jk_dot(x + i * n, b, n);
            squares += weights[i] * residuals[i] * residuals[i];
        }
        assert_near(solution.squares, squares, 1e-9);
        for (size_t j = 0; j < n; j++) {
            double slope = 0;
            for (size_t i = 0; i < rows; i++)
                slope += weights[i] * residuals[i] * x[i * n + j];
            assert_near(problem.non_negative && b[j] == 0 ? fmax(slope, 0) : slope, 0, 1e-7);
            assert_true(b[j] >= 0 || !problem.non_negative);
        }
    }
}

TEST(the_inverse_and_a_missing_value)
{
    double x[] = {1, 0, 1, 1e6, 1, 2e6}, y[] = {1, 2, 3}, b[2], inverse[4];
    jk_regression problem = {3, 2, x, .y = y};
    jk_solution solution = {b, .inverse = inverse};
    assert_ok(jk_regress(&problem, &solution, NULL));
    assert_near(inverse[0], 5.0 / 6, 1e-12);
    assert_near(inverse[1], -0.5e-6, 1e-18);
    assert_near(inverse[3], 0.5e-12, 1e-24);
    y[1] = NAN;
    assert_int_equal(jk_regress(&problem, &solution, NULL), JK_ERROR_INPUT);
}

TEST(a_reading_that_lacks_what_the_model_needs_gives_nan)
{
    char path[64];
    FILE *table = tmpfile();
    fputs("frequency_mhz,power_w,a\n", table);
    for (int i = 0; i < 40; i++)
        fprintf(table, "%d,%d,%d\n", 100 + i % 2 * 100, 5 + i % 2 + 2 * i, i);
    fflush(table);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(table));
    jk_model_fitting *fitting = NULL;
    assert_ok(jk_model_fit(path, NULL, &fitting, NULL));
    const jk_model *model = jk_model_fitting_model(fitting);
    assert_string_equal(jk_model_counter(model, 0), "a");
    assert_null(jk_model_counter(model, 1));
    assert_null(jk_model_fitting_test(fitting));
    assert_near(jk_model_fitting_cv(fitting)->mape, 0, 1e-6);

    double count = 10;
    jk_model_reading reading = {sizeof reading, &count, .frequency_hz = 200e6};
    assert_near(jk_model_power(model, &reading), 26, 1e-6);
    reading.frequency_hz = 0;
    assert_true(isnan(jk_model_power(model, &reading)));
    assert_true(isnan(jk_model_power(model, NULL)) && isnan(jk_model_power(NULL, &reading)));
    assert_true(isnan(jk_model_adapt(NULL, &reading, 1)));
    jk_model_fitting_free(fitting);
    fclose(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solutions_are_optimal_whatever_the_rank),
        cmocka_unit_test(the_inverse_and_a_missing_value),
        cmocka_unit_test(a_reading_that_lacks_what_the_model_needs_gives_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
