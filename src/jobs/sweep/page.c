/* A sweep as one HTML page. */
#include "report/html/page.h"

#include <math.h>
#include <stdlib.h>

#include "jobs/sweep/sweep.h"
#include "report/html/chart.h"
#include "report/html/listing.h"

typedef enum group {
    GROUP_BEST,
    GROUP_FRONT,
    GROUP_OTHERS,
    GROUP_COUNT
} group;

typedef struct dots {
    JK_ARRAY(double) x;
    JK_ARRAY(double) y;
    JK_ARRAY(const char *) labels;
} dots;

static void add_dot(jk_page *page, dots *to, double x, double y, const char *label)
{
    page->failed |= !JK_PUSH(to->x, x) || !JK_PUSH(to->y, y) || !JK_PUSH(to->labels, label);
}

static jk_trail trail_of(const dots *own, jk_trail_kind kind, const char *name)
{
    bool points = kind == JK_TRAIL_POINTS;
    return (jk_trail){kind,
                      name,
                      own->labels.count,
                      own->x.items,
                      own->y.items,
                      .labels = points ? own->labels.items : NULL,
                      .faint = !points};
}

/* The next point on the front that takes longer, or NULL. */
static const jk_sweep_point *next_on_front(const jk_sweep *sweep, double after_s)
{
    const jk_sweep_point *next = NULL;
    for (size_t i = 0; i < sweep->point_count; i++) {
        const jk_sweep_point *point = &sweep->points[i].shown;
        if (point->pareto && point->time_s.value > after_s &&
            (!next || point->time_s.value < next->time_s.value))
            next = point;
    }
    return next;
}

/* Times per unit of work can be far too short for an axis in seconds. */
static const char *rescale_times(dots *all, size_t count, double longest_s)
{
    static const char *const labels[] = {"Time (s)", "Time (ms)", "Time (µs)", "Time (ns)"};
    size_t step = 0;
    double scale = 1;
    for (; longest_s * scale < 1 && step + 1 < JK_LENGTH(labels); step++)
        scale *= 1000;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < all[i].x.count; k++)
            all[i].x.items[k] *= scale;
    return labels[step];
}

static void draw(jk_page *page, const jk_sweep *sweep, bool power, jk_chart chart)
{
    static const char *const names[] = {"best", "Pareto front", "others"};
    dots all[GROUP_COUNT + 2] = {0};
    dots *intervals = &all[GROUP_COUNT];
    dots *line = &all[GROUP_COUNT + 1]; /* the front, or the budget */
    double first_s = NAN;
    double last_s = NAN;
    for (size_t i = 0; i < sweep->point_count; i++) {
        const jk_sweep_point *point = &sweep->points[i].shown;
        const jk_figure *y = power ? &point->power_w : &point->energy_j;
        if (!jk_is_comparable(&sweep->points[i]))
            continue;
        group own = point->pareto ? GROUP_FRONT : GROUP_OTHERS;
        add_dot(page, &all[point == jk_sweep_best(sweep) ? GROUP_BEST : own], point->time_s.value,
                y->value, point->label);
        add_dot(page, intervals, point->time_s.value, y->low, NULL);
        add_dot(page, intervals, point->time_s.value, y->high, NULL);
        first_s = fmin(first_s, point->time_s.value);
        last_s = fmax(last_s, point->time_s.value);
    }
    for (int end = 0; power && sweep->options.budget_w > 0 && end < 2; end++)
        add_dot(page, line, end ? last_s : first_s, sweep->options.budget_w, NULL);
    for (const jk_sweep_point *point = next_on_front(sweep, -1); point && !power;
         point = next_on_front(sweep, point->time_s.value))
        add_dot(page, line, point->time_s.value, point->energy_j.value, NULL);
    jk_trail trails[JK_LENGTH(all)];
    for (size_t i = 0; i < GROUP_COUNT; i++)
        if (all[i].labels.count)
            trails[chart.trail_count++] = trail_of(&all[i], JK_TRAIL_POINTS, names[i]);
    trails[chart.trail_count++] = trail_of(intervals, JK_TRAIL_SEGMENTS, NULL);
    if (line->labels.count)
        trails[chart.trail_count++] = trail_of(line, JK_TRAIL_LINE, power ? "budget" : NULL);
    chart.trails = trails;
    chart.x_label = rescale_times(all, JK_LENGTH(all), last_s);
    if (intervals->labels.count)
        jk_page_chart(page, &chart);
    for (size_t i = 0; i < JK_LENGTH(all); i++) {
        free(all[i].x.items);
        free(all[i].y.items);
        free(all[i].labels.items);
    }
}

static void add_row(jk_listing *table, const jk_sweep *sweep, size_t index, double most_j)
{
    const jk_sweep_point *point = &sweep->points[index].shown;
    double slowdown = sweep->points[index].slowdown;
    for (size_t i = 0; i < sweep->dimensions.count; i++) {
        const jk_dimension *own = &sweep->dimensions.items[i];
        size_t place = jk_value_index(own, index);
        double given = point->idle ? NAN : (double)place;
        jk_listing_number(table, own->choice ? own->choice->values[place] : given, "%s",
                          jk_say_value(sweep, own, index).text);
    }
    jk_listing_number(table, point->time_s.value, "%s", jk_duration(point->time_s.value).text);
    jk_listing_number(table, slowdown, "%s", jk_show(slowdown, JK_QUANTITY_LOAD).text);
    jk_listing_bar(table, point->energy_j.value,
                   point->idle ? 0 : fmax(0, point->energy_j.value / most_j),
                   jk_joules(point->energy_j.value).text);
    jk_listing_number(table, point->energy_j.low, "%s",
                      jk_say_interval(&point->energy_j, JK_QUANTITY_ENERGY).text);
    jk_listing_number(table, point->power_w.value, "%s", jk_watts(point->power_w.value).text);
    jk_listing_number(table, point->edp_js.value, "%s", jk_say_edp(point->edp_js.value).text);
    jk_listing_text(table, "%s", jk_say_standing(sweep, index).text);
    jk_listing_end_row(table);
}

static void list_points(jk_page *page, const jk_sweep *sweep)
{
    jk_listing table = {0};
    double most_j = 0;
    for (size_t i = 0; i < sweep->point_count; i++)
        if (!sweep->points[i].shown.idle)
            most_j = fmax(most_j, sweep->points[i].shown.energy_j.value);
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        jk_listing_text(&table, "%s", sweep->dimensions.items[i].name);
    jk_listing_headings(&table, "Time|Slowdown|Energy|95% interval|Power|EDP|Notes");
    for (size_t i = 0; i < sweep->point_count; i++)
        add_row(&table, sweep, i, most_j);
    jk_page_listing(page, &table);
}

static void add_card(jk_page *page, const jk_sweep *sweep, jk_objective by)
{
    const jk_sweep_point *best = jk_sweep_get(sweep, sweep->best[by]);
    char name[600];
    char detail[1600] = "no point can be chosen";
    jk_shown figure = {"none"};
    if (best) {
        jk_format(detail, sizeof detail, "%s\n%s", best->label, jk_say_figures(sweep, best).text);
        figure = by == JK_OBJECTIVE_EDP    ? jk_say_edp(best->edp_js.value)
                 : by == JK_OBJECTIVE_TIME ? jk_duration(best->time_s.value)
                                           : jk_joules(best->energy_j.value);
    }
    jk_format(name, sizeof name, "%s %s", by == sweep->objective ? "Best:" : "For",
              jk_say_goal(sweep, by).text);
    jk_page_card(page, name, figure.text, detail);
}

jk_status jk_sweep_write_page(const jk_sweep *sweep, FILE *stream, jk_error **error)
{
    jk_page page;
    char title[600];
    jk_format(title, sizeof title, "Sweep of %s", jk_say_command(sweep->run.command).text);
    jk_page_begin(&page, stream, title, jk_say_basis(sweep).text);
    add_card(&page, sweep, sweep->objective);
    for (jk_objective by = JK_OBJECTIVE_ENERGY; by <= JK_OBJECTIVE_TIME; by++)
        if (by != sweep->objective && jk_sweep_best(sweep))
            add_card(&page, sweep, by);
    for (size_t i = 0; i < sweep->cautions.count; i++)
        jk_page_warning(&page, "%s", sweep->cautions.items[i]);
    draw(&page, sweep, false, (jk_chart){"Energy against time", .y_label = "Energy (J)"});
    draw(&page, sweep, true, (jk_chart){"Mean power against time", .y_label = "Power (W)"});
    jk_page_heading(&page, "Points");
    list_points(&page, sweep);
    if (sweep->remarks->warnings.count)
        jk_page_heading(&page, "Warnings");
    for (size_t i = 0; i < sweep->remarks->warnings.count; i++)
        jk_page_warning(&page, "%s", sweep->remarks->warnings.items[i]);
    return jk_page_end(&page, error);
}
