/* Outlines against the curves that they thin, and the parts of a page that no report uses. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "report/html/chart.h"
#include "report/html/flame.h"
#include "report/html/listing.h"
#include "report/html/outline.h"

/* A random walk with spikes and a few gaps. */
static jk_curve random_curve(uint64_t *seed, size_t count, bool stepped)
{
    jk_curve curve = {.stepped = stepped};
    assert_true(jk_curve_reserve(&curve, count));
    double level_w = 100;
    for (size_t i = 0; i < count; i++) {
        level_w += jk_random(seed) - 0.5;
        double spike_w = jk_random(seed) < 0.002 ? 500 * jk_random(seed) : 0;
        jk_curve_add(&curve, (double)i, level_w + spike_w, jk_random(seed) < 0.0005);
    }
    jk_curve_finish(&curve);
    return curve;
}

/* `*next` only moves on, so times must rise. */
static double outline_at(const jk_outline *outline, double time_s, size_t *next)
{
    const double *x = outline->time_s.items;
    const double *y = outline->power_w.items;
    while (x[*next] < time_s)
        ++*next;
    size_t i = *next;
    if (x[i] == time_s)
        return y[i];
    return y[i - 1] + (y[i] - y[i - 1]) * (time_s - x[i - 1]) / (x[i] - x[i - 1]);
}

TEST(an_outline_keeps_its_budget_and_the_error_that_it_states)
{
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        size_t budget = round % 4 < 2 ? 2000 : 50000;
        jk_curve curve = random_curve(&seed, 20000, round % 2);
        jk_interval time = {floor(5000 * jk_random(&seed)) + 0.25, 19000.75};
        jk_outline outline;
        assert_true(jk_outline_make(&outline, &curve, time, budget));
        assert_true(outline.time_s.count < budget + 300);
        assert_true((outline.error_w == 0) == (budget == 50000) && outline.error_w < 40);
        assert_near(outline.time_s.items[0], time.start_s, 0);
        assert_near(outline.time_s.items[outline.time_s.count - 1], time.end_s, 0);
        size_t next = 0;
        for (size_t half = 2 * (size_t)time.start_s + 1; half <= 38001; half++) {
            double true_w = jk_curve_power_at(&curve, (double)half / 2);
            double drawn_w = outline_at(&outline, (double)half / 2, &next);
            assert_true(isnan(true_w) == isnan(drawn_w));
            assert_true(isnan(true_w) || fabs(drawn_w - true_w) <= outline.error_w + 1e-9);
        }
        jk_outline_free(&outline);
        jk_curve_free(&curve);
    }
}

static char *written;
static size_t written_size;

static jk_page new_page(void)
{
    return (jk_page){.stream = open_memstream(&written, &written_size)};
}

static void assert_written(jk_page *page, const char *part, size_t times)
{
    fflush(page->stream);
    size_t found = 0;
    for (const char *at = written; (at = strstr(at, part)); at++)
        found++;
    if (found != times || page->failed)
        fail_msg("'%s' is there %zu times in %s", part, found, written);
}

static void drop_page(jk_page *page)
{
    fclose(page->stream);
    free(written);
}

TEST(equal_points_lie_on_the_diagonal_and_are_drawn_once)
{
    const double x[] = {0, 10, 10, NAN};
    const double y[] = {0, 10, 10, 5};
    jk_trail trail = {
        JK_TRAIL_POINTS, NULL, 4, x, y, .labels = (const char *[]){"<a>", "b", "c", "d"}};
    jk_page page = new_page();
    jk_page_chart(&page, &(jk_chart){.trails = &trail, .trail_count = 1, .diagonal = true});
    assert_written(&page, "<circle", 2);
    assert_written(&page, "M66.0 412.0L508.0 12.0", 1);
    assert_written(&page, "cx=\"66.0\" cy=\"412.0\" r=\"3\"><title>&#60;a&#62;<", 1);
    assert_written(&page, "cx=\"508.0\" cy=\"12.0\"", 1);
    drop_page(&page);
}

TEST(children_that_outweigh_their_parent_fit_in_it)
{
    const jk_flame_node nodes[] = {{"root", .parent = JK_NO_INDEX, .weight = 2},
                                   {"a", .parent = 0, .weight = 3},
                                   {"b", .parent = 0, .weight = 1},
                                   {"c", .parent = 0, .weight = NAN}};
    jk_page page = new_page();
    jk_page_flame(&page, nodes, JK_LENGTH(nodes), JK_QUANTITY_ENERGY);
    assert_written(&page, "--x:0.7500000;--w:0.2500000;--y:1\" title=\"b: 1.00 J", 1);
    assert_written(&page, "--y:", 3);
    drop_page(&page);
}

TEST(rows_of_any_length_keep_their_columns)
{
    jk_listing table = {0};
    jk_listing_headings(&table, "A|B|Empty");
    jk_listing_text(&table, "short");
    jk_listing_end_row(&table);
    for (int i = 0; i < 5; i++)
        jk_listing_text(&table, "%s", i == 2 ? "" : "long");
    jk_page page = new_page();
    jk_page_listing(&page, &table);
    assert_written(&page, "<tr><td>short<td>\n<tr><td>long<td>long\n</tbody>", 1);
    assert_written(&page, "Empty", 0);
    drop_page(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outline_keeps_its_budget_and_the_error_that_it_states),
        cmocka_unit_test(equal_points_lie_on_the_diagonal_and_are_drawn_once),
        cmocka_unit_test(children_that_outweigh_their_parent_fit_in_it),
        cmocka_unit_test(rows_of_any_length_keep_their_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
