/* How a sweep is put into words, in the terminal and on a page alike. */
#include <math.h>
#include <string.h>

#include "jobs/sweep/sweep.h"

#define add(said, separator, ...)                               \
    jk_text_append((said)->text, sizeof(said)->text, separator, \
                   jk_format((char[512]){0}, 512, __VA_ARGS__))

jk_phrase jk_say_command(const char *const *arguments)
{
    jk_phrase said = {""};
    for (; *arguments; arguments++) {
        const char *quote = !**arguments || strpbrk(*arguments, " \t\n\"$&|;<>()*?") ? "'" : "";
        add(&said, " ", "%s%s%s", quote, *arguments, quote);
    }
    return said;
}

jk_phrase jk_say_goal(const jk_sweep *sweep, jk_objective objective)
{
    static const char *const goals[] = {"", "least energy", "least EDP", "least time"};
    const jk_sweep_options *options = &sweep->options;
    jk_phrase said = {""};
    add(&said, "", "%s", goals[objective]);
    if (options->per)
        add(&said, " ", "per %s", options->per);
    if (options->region)
        add(&said, " ", "in %s", options->region);
    if (options->budget_w > 0)
        add(&said, " ", "under %s", jk_watts(options->budget_w).text);
    if (options->limit_slowdown)
        add(&said, ", ", "at most %g%% slower than the fastest", options->max_slowdown_pct);
    return said;
}

jk_phrase jk_say_figures(const jk_sweep *sweep, const jk_sweep_point *point)
{
    const char *origin = jk_point_origin((const jk_point *)point);
    jk_phrase said = {""};
    add(&said, "", "%s in %s", jk_joules(point->energy_j.value).text,
        jk_duration(point->time_s.value).text);
    if (sweep->options.per)
        add(&said, " ", "per %s", sweep->options.per);
    add(&said, ", ", "at %s", jk_watts(point->power_w.value).text);
    if (origin && strcmp(origin, "measured") != 0)
        add(&said, ", ", "%s", origin);
    return said;
}

jk_phrase jk_say_interval(const jk_figure *figure, jk_quantity quantity)
{
    jk_phrase said = {""};
    jk_shown low = jk_show(figure->low, quantity);
    if (quantity == JK_QUANTITY_ENERGY && figure->high > figure->low)
        return jk_say_range(&(jk_energy){.low_j = figure->low, .high_j = figure->high});
    if (isinf(figure->high))
        add(&said, "", "%s or more", low.text);
    else if (figure->high > figure->low)
        add(&said, "", "%s to %s", low.text, jk_show(figure->high, quantity).text);
    return said;
}

jk_shown jk_say_edp(double edp_js)
{
    jk_shown shown = jk_joules(edp_js);
    if (isfinite(edp_js))
        jk_text_append(shown.text, sizeof shown.text, "", "·s");
    return shown;
}

jk_phrase jk_say_standing(const jk_sweep *sweep, size_t point)
{
    const jk_point *own = &sweep->points[point];
    const jk_sweep_point *shown = &own->shown;
    const jk_sweep_options *options = &sweep->options;
    jk_phrase said = {""};
    if (shown->status == JK_POINT_PENDING)
        jk_add_note(&said, "not measured");
    if (shown->idle)
        jk_add_note(&said, options->per || options->region ? "idle, taken whole" : "idle");
    if (shown == jk_sweep_best(sweep))
        jk_add_note(&said, "best");
    if (jk_ties_best(sweep, point))
        jk_add_note(&said, "overlaps the best");
    if (shown->pareto)
        jk_add_note(&said, "Pareto");
    if (jk_is_comparable(own) && options->budget_w > 0 && shown->power_w.value > options->budget_w)
        jk_add_note(&said, "over budget");
    else if (jk_is_comparable(own) && !shown->within_limits)
        jk_add_note(&said, "too slow");
    if (shown->reason)
        add(&said, "; ", "%s: %s", shown->status == JK_POINT_FAILED ? "failed" : "left out",
            shown->reason);
    return said;
}

static unsigned roles_in(json_t *names)
{
    unsigned roles = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        int role = name ? jk_word_value(&jk_roles, name) : -1;
        roles |= role < 0 ? 0 : JK_ROLE_BIT(role);
    }
    return roles;
}

/* What the figures are of: all comparable points share that. */
jk_phrase jk_say_basis(const jk_sweep *sweep)
{
    const jk_point *sample = NULL;
    for (const jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++)
        if (jk_point_origin(point) && (!sample || jk_is_comparable(point)))
            sample = point;
    jk_phrase said = {""};
    add(&said, "", "%zu point(s) of %u run(s)", sweep->point_count,
        sweep->run.repeats ? sweep->run.repeats : 1);
    if (sweep->passes.count > 1)
        add(&said, " ", "in each of %zu passes", sweep->passes.count);
    if (sweep->options.region)
        add(&said, "; ", "figures of the region %s", sweep->options.region);
    if (sweep->options.per)
        add(&said, "; ", "time and energy per %s", sweep->options.per);
    if (!sample)
        return said;
    json_t *total = json_object_get(sample->record, "total");
    int origin = jk_word_value(&jk_origins, jk_point_origin(sample));
    jk_energy energy = {.origin = origin < 0 ? JK_ORIGIN_ESTIMATED : (jk_origin)origin,
                        .covers = roles_in(json_object_get(total, "covers")),
                        .lacks = roles_in(json_object_get(total, "lacks")),
                        .shared = json_is_true(json_object_get(total, "shared"))};
    jk_add_note(&said, jk_say_total(&energy).text);
    return said;
}
