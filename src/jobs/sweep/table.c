/* A sweep as CSV or Parquet: a row for each point. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "jobs/sweep/rows.h"
#include "jobs/sweep/sweep.h"
#include "report/document.h"
#include "trace/head.h"

typedef struct row {
    json_t *cells;
    bool failed;
} row;

static void put(row *out, const char *name, json_t *value)
{
    out->failed |= json_object_set_new(out->cells, name, value) != 0;
}

static json_t *text(const char *value)
{
    return value ? json_string(value) : json_null();
}

/* A number only where that loses nothing: "007" and "1.10" stay text. */
static json_t *parameter_cell(const char *value)
{
    char again[32];
    char valid[4096];
    double parsed = 0;
    if (!jk_number_parse(value, &parsed) ||
        strcmp(jk_format(again, sizeof again, "%.15g", parsed), value) != 0)
        return json_string(jk_text_valid(valid, sizeof valid, value));
    return strpbrk(value, ".e") ? json_real(parsed) : json_integer((json_int_t)parsed);
}

static void put_figure(row *out, const char *stem, const char *unit, const jk_figure *figure)
{
    char name[64];
    put(out, jk_format(name, sizeof name, "%s_%s", stem, unit), jk_json_number(figure->value));
    put(out, jk_format(name, sizeof name, "%s_low_%s", stem, unit), jk_json_number(figure->low));
    put(out, jk_format(name, sizeof name, "%s_high_%s", stem, unit), jk_json_number(figure->high));
}

static void put_results(row *out, const jk_sweep *sweep, size_t index)
{
    const jk_point *point = &sweep->points[index];
    const jk_sweep_point *shown = &point->shown;
    put(out, "status", text(jk_word(&jk_point_statuses, shown->status)));
    put(out, "origin", text(jk_point_origin(point)));
    put(out, "idle", json_boolean(shown->idle));
    put(out, "runs",
        json_integer((json_int_t)json_array_size(json_object_get(point->record, "runs"))));
    if (sweep->options.region)
        put(out, "region", shown->idle ? json_null() : parameter_cell(sweep->options.region));
    if (sweep->options.per)
        put(out, "per", shown->idle ? json_null() : parameter_cell(sweep->options.per));
    put_figure(out, "time", "s", &shown->time_s);
    put_figure(out, "energy", "j", &shown->energy_j);
    put_figure(out, "power", "w", &shown->power_w);
    put_figure(out, "edp", "js", &shown->edp_js);
    put(out, "slowdown_pct", jk_json_number(100 * point->slowdown));
    put(out, "pareto", json_boolean(shown->pareto));
    put(out, "within_limits", json_boolean(shown->within_limits));
    put(out, "best", json_boolean(shown == jk_sweep_best(sweep)));
    put(out, "overlaps_best", json_boolean(jk_ties_best(sweep, index)));
    put(out, "reason", text(shown->reason ? shown->reason : ""));
}

static void put_dimension(row *out, const jk_sweep *sweep, const jk_dimension *dimension,
                          size_t point, json_t *results)
{
    static const char *const units[] = {"mhz", "w", "pct"};
    static const double scales[] = {1e-6, 1, 100};
    const jk_setting_choice *choice = dimension->choice;
    size_t index = jk_value_index(dimension, point);
    char name[256];
    if (choice) {
        jk_format(name, sizeof name, "%s_%s", dimension->name, units[choice->kind]);
        for (char *space = name; (space = strchr(space, ' '));)
            *space = '_';
        put(out, name, json_real(round(choice->values[index] * scales[choice->kind] * 1e6) / 1e6));
        return;
    }
    bool taken = json_object_get(results, dimension->name) || strcmp(dimension->name, "point") == 0;
    put(out, jk_format(name, sizeof name, "%s%s", taken ? "parameter." : "", dimension->name),
        sweep->points[point].shown.idle ? json_null()
                                        : parameter_cell(dimension->values.items[index]));
}

static json_t *row_of(const jk_sweep *sweep, size_t point)
{
    row results = {json_object(), false};
    row out = {json_pack("{sI}", "point", (json_int_t)point), false};
    put_results(&results, sweep, point);
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        put_dimension(&out, sweep, &sweep->dimensions.items[i], point, results.cells);
    json_t *cells = jk_json_merge(out.cells, results.cells);
    if (!out.failed && !results.failed)
        return cells;
    json_decref(cells);
    return NULL;
}

jk_status jk_sweep_write_table(const jk_sweep *sweep, jk_sweep_format format, FILE *stream,
                               jk_error **error)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < sweep->point_count; i++)
        rows = jk_json_append(rows, row_of(sweep, i));
    json_t *about = json_pack("{si so so}", "schema", 1, "sweep", jk_sweep_describe(sweep),
                              "warnings", jk_warnings_to_json(sweep->remarks));
    char *description = json_dumps(about, JSON_COMPACT);
    jk_status status =
        rows && description
            ? jk_rows_write(rows, format, (const char *[]){"joulekit.sweep", description, NULL},
                            stream, error)
            : jk_fail_memory(error);
    free(description);
    json_decref(about);
    json_decref(rows);
    return status;
}
