/* The Pareto front, the best points, and what should make one wary of them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/sweep/sweep.h"

const jk_words jk_objectives = JK_WORDS("auto", "energy", "edp", "time");

#define caution(sweep, ...) \
    JK_TRACE_PUSH((sweep)->notes, (sweep)->cautions, jk_sweep_text(sweep, __VA_ARGS__))

static const jk_figure *figure_for(const jk_sweep_point *point, jk_objective objective)
{
    if (objective == JK_OBJECTIVE_TIME)
        return &point->time_s;
    return objective == JK_OBJECTIVE_EDP ? &point->edp_js : &point->energy_j;
}

/* A sensor that drops out for one point would make that point look the cheapest. */
static void exclude_other_totals(jk_sweep *sweep)
{
    jk_map counts = {0};
    const char *usual = NULL;
    size_t most = 0;
    for (jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++) {
        if (!jk_is_comparable(point))
            continue;
        size_t before = jk_map_get(&counts, (uintptr_t)point->parts);
        size_t count = before == JK_NO_INDEX ? 1 : before + 1;
        sweep->notes->failed |= !jk_map_set(&counts, (uintptr_t)point->parts, count);
        if (!usual || count > most || (count == most && strlen(point->parts) > strlen(usual))) {
            usual = point->parts;
            most = count;
        }
    }
    jk_map_free(&counts);
    for (jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++)
        if (jk_is_comparable(point) && point->parts != usual)
            point->shown.reason =
                jk_sweep_text(sweep, "its total is of other sensors (%s)", point->parts);
}

/* Time is known even where energy is not, so every point that ran may be the fastest. */
static void apply_limits(jk_sweep *sweep)
{
    const jk_sweep_options *options = &sweep->options;
    double fastest_s = NAN;
    for (jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++)
        if (!point->shown.idle && point->shown.time_s.value > 0)
            fastest_s = fmin(fastest_s, point->shown.time_s.value);
    for (jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++) {
        jk_sweep_point *shown = &point->shown;
        point->slowdown = shown->idle ? NAN : shown->time_s.value / fastest_s - 1;
        shown->within_limits =
            jk_is_comparable(point) &&
            (options->budget_w == 0 || shown->power_w.value <= options->budget_w) &&
            (!options->limit_slowdown ||
             point->slowdown <= options->max_slowdown_pct / 100 + 1e-12);
    }
}

static int by_time(const void *a, const void *b)
{
    const jk_sweep_point *first = *(const jk_sweep_point *const *)a;
    const jk_sweep_point *second = *(const jk_sweep_point *const *)b;
    int order = JK_COMPARE(first->time_s.value, second->time_s.value);
    return order ? order : JK_COMPARE(first->energy_j.value, second->energy_j.value);
}

static void find_front(jk_sweep *sweep)
{
    JK_ARRAY(jk_sweep_point *) sorted = {0};
    for (size_t i = 0; i < sweep->point_count; i++)
        if (jk_is_comparable(&sweep->points[i]))
            JK_TRACE_PUSH(sweep->notes, sorted, &sweep->points[i].shown);
    jk_sort(sorted.items, sorted.count, sizeof(jk_sweep_point *), by_time);
    jk_sweep_point *last = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        jk_sweep_point *point = sorted.items[i];
        point->pareto =
            !last || point->energy_j.value < last->energy_j.value || by_time(&point, &last) == 0;
        last = point->pareto ? point : last;
    }
    free(sorted.items);
}

static size_t find_best(const jk_sweep *sweep, jk_objective objective)
{
    size_t best = JK_NO_INDEX;
    double least = INFINITY;
    for (size_t i = 0; i < sweep->point_count; i++) {
        const jk_sweep_point *point = &sweep->points[i].shown;
        if (point->within_limits && figure_for(point, objective)->value < least) {
            least = figure_for(point, objective)->value;
            best = i;
        }
    }
    return best;
}

static bool reaches_best(const jk_sweep *sweep, const jk_sweep_point *point)
{
    const jk_sweep_point *best = jk_sweep_best(sweep);
    return best && point != best &&
           figure_for(point, sweep->objective)->low <= figure_for(best, sweep->objective)->high;
}

bool jk_ties_best(const jk_sweep *sweep, size_t point)
{
    const jk_sweep_point *shown = &sweep->points[point].shown;
    return shown->within_limits && reaches_best(sweep, shown);
}

/* The first few labels, and how many more there are. */
typedef struct roll {
    size_t count;
    char text[1024];
} roll;

static void enrol(roll *names, const jk_point *point)
{
    if (++names->count <= 3)
        jk_text_append(names->text, sizeof names->text, "; ", point->shown.label);
}

static const char *call(jk_sweep *sweep, const roll *names)
{
    return names->count <= 3
               ? names->text
               : jk_sweep_text(sweep, "%s; and %zu more", names->text, names->count - 3);
}

static void caution_about_others(jk_sweep *sweep)
{
    roll ties = {0};
    roll failed = {0};
    roll doubtful = {0};
    roll promising = {0};
    for (size_t i = 0; i < sweep->point_count; i++) {
        const jk_point *point = &sweep->points[i];
        if (jk_ties_best(sweep, i))
            enrol(&ties, point);
        else if (point->shown.status == JK_POINT_FAILED)
            enrol(&failed, point);
        else if (point->shown.reason && !point->shown.idle)
            enrol(reaches_best(sweep, &point->shown) ? &promising : &doubtful, point);
    }
    if (ties.count)
        caution(sweep,
                "the best cannot be told from %zu other point(s), whose intervals overlap "
                "its own: %s",
                ties.count, call(sweep, &ties));
    if (promising.count)
        caution(sweep, "%zu point(s) may be better, but their figures cannot be trusted: %s",
                promising.count, call(sweep, &promising));
    if (doubtful.count)
        caution(sweep, "%zu point(s) were left out, as their figures cannot be compared: %s",
                doubtful.count, call(sweep, &doubtful));
    if (failed.count)
        caution(sweep, "%zu point(s) failed: %s", failed.count, call(sweep, &failed));
}

static void caution_about_best(jk_sweep *sweep)
{
    const jk_sweep_point *best = jk_sweep_best(sweep);
    double budget_w = sweep->options.budget_w;
    size_t pending = jk_sweep_count(sweep, JK_POINT_PENDING);
    size_t comparable = 0;
    double least_w = NAN;
    for (size_t i = 0; i < sweep->point_count; i++) {
        comparable += jk_is_comparable(&sweep->points[i]);
        if (jk_is_comparable(&sweep->points[i]))
            least_w = fmin(least_w, sweep->points[i].shown.power_w.value);
    }
    if (pending && (sweep->started || pending < sweep->point_count))
        caution(sweep, "%zu of %zu points have not been measured%s", pending, sweep->point_count,
                pending < sweep->point_count && (!sweep->started || sweep->progress.descriptor >= 0)
                    ? "; the same command with --resume goes on"
                    : "");
    if (!best && budget_w > 0 && least_w > budget_w)
        caution(sweep, "no point holds the budget of %s; the least power is %s",
                jk_watts(budget_w).text, jk_watts(least_w).text);
    else if (!best && comparable)
        caution(sweep, "no point that can be compared is within the limits");
    if (best && budget_w > 0 && best->power_w.high > budget_w)
        caution(sweep, "the best may yet exceed the budget: its mean power is %s",
                jk_say_interval(&best->power_w, JK_QUANTITY_POWER).text);
    if (comparable > 1 && sweep->run.repeats < 2)
        caution(sweep, "each point ran once, so the intervals leave out how much runs vary; -r "
                       "repeats them");
}

/* Each different warning once, with the point that gave it or the number that did. */
static void gather_warnings(jk_sweep *sweep)
{
    JK_ARRAY(struct heard {
        const char *text;
        size_t point;
        size_t count;
    })
    all = {0};
    jk_map places = {0};
    for (size_t p = 0; p < sweep->point_count; p++) {
        json_t *warnings = json_object_get(sweep->points[p].record, "warnings");
        for (size_t i = 0; i < json_array_size(warnings); i++) {
            const char *text =
                jk_names_keep(&sweep->notes->names, json_string_value(json_array_get(warnings, i)));
            size_t place = jk_map_get(&places, (uintptr_t)text);
            if (place < all.count)
                all.items[place].count++;
            else if (text)
                sweep->notes->failed |= !JK_PUSH(all, (struct heard){text, p, 1}) ||
                                        !jk_map_set(&places, (uintptr_t)text, all.count - 1);
        }
    }
    jk_trace_copy_warnings(sweep->remarks, sweep->notes);
    for (size_t i = 0; i < all.count; i++)
        jk_trace_warn(sweep->remarks, "%s: %s",
                      all.items[i].count > 1
                          ? jk_sweep_text(sweep, "%zu points", all.items[i].count)
                          : sweep->points[all.items[i].point].shown.label,
                      all.items[i].text);
    jk_map_free(&places);
    free(all.items);
}

jk_status jk_sweep_choose(jk_sweep *sweep, jk_error **error)
{
    for (size_t i = 0; i < sweep->point_count; i++)
        jk_point_assess(sweep, &sweep->points[i]);
    exclude_other_totals(sweep);
    apply_limits(sweep);
    find_front(sweep);
    for (jk_objective by = JK_OBJECTIVE_ENERGY; by <= JK_OBJECTIVE_TIME; by++)
        sweep->best[by] = find_best(sweep, by);
    sweep->cautions.count = 0;
    caution_about_others(sweep);
    caution_about_best(sweep);
    jk_trace *remarks = jk_trace_new();
    if (!remarks)
        return jk_fail_memory(error);
    jk_trace_free(sweep->remarks);
    sweep->remarks = remarks;
    gather_warnings(sweep);
    JK_TRY(jk_trace_check(sweep->remarks, error));
    return jk_trace_check(sweep->notes, error);
}
