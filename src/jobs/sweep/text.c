/* A sweep for the terminal: its plan, or its table and its best points. */
#include <math.h>

#include "jobs/sweep/sweep.h"
#include "report/grid.h"

enum {
    MOST_WARNINGS = 8
};

static bool write_plan(const jk_sweep *sweep, FILE *stream)
{
    jk_grid grid = {0};
    bool allocated = true;
    size_t pending = jk_sweep_count(sweep, JK_POINT_PENDING);
    jk_print_line(stream, "Would measure %zu of %s", pending, jk_say_basis(sweep).text);
    if (sweep->options.prepare)
        jk_print_line(stream, "Before each: %s", sweep->options.prepare);
    for (size_t i = 0; i < sweep->passes.count && sweep->passes.items->count; i++)
        jk_print_line(stream, "Pass %zu counts: %s", i + 1,
                      jk_say_command((const char *const *)sweep->passes.items[i].items).text);
    if (!sweep->options.in_order)
        jk_print_line(stream, "The order is that of --seed %llu", (unsigned long long)sweep->seed);
    fputc('\n', stream);
    for (size_t turn = 0; turn < sweep->point_count; turn++) {
        size_t point = sweep->order[turn];
        jk_point_run run;
        if (sweep->points[point].record)
            continue;
        allocated &= jk_point_run_make(sweep, point, &run, NULL) == JK_OK;
        jk_grid_right(&grid, "%zu", turn + 1);
        jk_grid_left(&grid, "%s", sweep->points[point].shown.label);
        jk_grid_left(&grid, "%s", allocated ? jk_say_command(run.options.command).text : "");
        jk_grid_end_row(&grid);
        jk_point_run_free(&run);
    }
    return jk_grid_write(&grid, false, stream) && allocated;
}

static void add_row(const jk_sweep *sweep, size_t index, bool verbose, jk_grid *grid)
{
    const jk_sweep_point *point = &sweep->points[index].shown;
    double slowdown = sweep->points[index].slowdown;
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        jk_grid_right(grid, "%s", jk_say_value(sweep, &sweep->dimensions.items[i], index).text);
    jk_grid_right(grid, "%s", jk_duration(point->time_s.value).text);
    jk_grid_right(grid, "%s",
                  verbose ? jk_say_interval(&point->time_s, JK_QUANTITY_TIME).text : "");
    if (isnan(slowdown) || !(verbose || sweep->options.limit_slowdown))
        jk_grid_right(grid, "%s", "");
    else
        jk_grid_right(grid, "%+.1f%%", 100 * slowdown);
    jk_grid_right(grid, "%s", jk_joules(point->energy_j.value).text);
    jk_grid_right(grid, "%s", jk_say_interval(&point->energy_j, JK_QUANTITY_ENERGY).text);
    jk_grid_right(grid, "%s", jk_watts(point->power_w.value).text);
    jk_grid_right(grid, "%s", jk_say_edp(point->edp_js.value).text);
    jk_grid_left(grid, "%s", jk_say_standing(sweep, index).text);
    if (point == jk_sweep_best(sweep))
        jk_grid_style(grid, JK_STYLE_STRONG);
    jk_grid_end_row(grid);
}

static bool write_points(const jk_sweep *sweep, bool verbose, FILE *stream)
{
    jk_grid grid = {0};
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        jk_grid_right(&grid, "%s", sweep->dimensions.items[i].name);
    jk_grid_headings(&grid, ">time|>95% interval|>slowdown|>energy|>95% interval|>power|>EDP");
    jk_grid_end_row(&grid);
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep->points[i].record || verbose)
            add_row(sweep, i, verbose, &grid);
    return jk_grid_write(&grid, true, stream);
}

static void write_best(const jk_sweep *sweep, FILE *stream)
{
    const jk_sweep_point *best = jk_sweep_best(sweep);
    jk_print_line(stream, "Best (%s): %s", jk_say_goal(sweep, sweep->objective).text,
                  best ? best->label : "none");
    if (best)
        jk_print_line(stream, "  %s", jk_say_figures(sweep, best).text);
    for (size_t i = 0; i < sweep->cautions.count; i++)
        jk_print_line(stream, "  note: %s", sweep->cautions.items[i]);
    for (jk_objective by = JK_OBJECTIVE_ENERGY; best && by <= JK_OBJECTIVE_TIME; by++) {
        const jk_sweep_point *other = jk_sweep_get(sweep, sweep->best[by]);
        if (other && other != best)
            jk_print_line(stream, "For %s: %s (%s)", jk_say_goal(sweep, by).text, other->label,
                          jk_say_figures(sweep, other).text);
    }
}

bool jk_sweep_write_text(const jk_sweep *sweep, bool verbose, FILE *stream)
{
    bool allocated = true;
    if (!sweep->started && jk_sweep_count(sweep, JK_POINT_PENDING)) {
        allocated = write_plan(sweep, stream);
    } else {
        jk_print_line(stream, "Sweep of %s", jk_say_command(sweep->run.command).text);
        jk_print_line(stream, "%s", jk_say_basis(sweep).text);
        fputc('\n', stream);
        allocated = write_points(sweep, verbose, stream);
        fputc('\n', stream);
        write_best(sweep, stream);
    }
    size_t count = sweep->remarks->warnings.count;
    for (size_t i = 0; i < count && (verbose || i < MOST_WARNINGS); i++)
        jk_print_line(stream, "warning: %s", sweep->remarks->warnings.items[i]);
    if (!verbose && count > MOST_WARNINGS)
        jk_print_line(stream, "%zu more warning(s) are in --verbose and in JSON",
                      count - MOST_WARNINGS);
    return allocated;
}
