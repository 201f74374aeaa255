#include "energy/compare/difference.h"

#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"
#include "trace/head.h"

static json_t *change_to_json(const jk_change *change)
{
    json_t *interval =
        isnan(change->change_pct)
            ? json_null()
            : json_pack("[oo]", jk_json_number(change->low_pct), jk_json_number(change->high_pct));
    return json_pack("{ss? ss? so so so so}", "name", change->region, "unit", change->unit, "a_j",
                     jk_json_number(change->a_j), "b_j", jk_json_number(change->b_j), "change_pct",
                     jk_json_number(change->change_pct), "interval_pct", interval);
}

static bool write_json(const jk_difference *difference, FILE *stream)
{
    static const char *const verdicts[] = {NULL, "within", "above", "unsure"};
    const jk_change *changes = difference->changes.items;
    json_t *regions = json_array();
    json_t *settings = json_array();
    for (size_t i = !changes->region; i < difference->changes.count; i++)
        regions = jk_json_append(regions, change_to_json(&changes[i]));
    for (size_t i = 0; i < difference->settings.count; i++) {
        const jk_setting *setting = &difference->settings.items[i];
        settings = jk_json_append(settings, json_pack("{ss ss? ss?}", "name", setting->name, "a",
                                                      setting->values[0], "b", setting->values[1]));
    }
    return jk_write_document(
        json_pack("{ss s[ii] sb ss? so so so so}", "origin",
                  jk_word(&jk_origins, difference->origin), "runs", (int)difference->runs[0],
                  (int)difference->runs[1], "comparable", difference->comparable, "verdict",
                  verdicts[difference->verdict], "limit_pct", jk_json_number(difference->limit_pct),
                  "total", changes->region ? json_null() : change_to_json(changes), "regions",
                  regions, "differences", settings),
        difference->about, stream);
}

static void add_change(jk_grid *grid, const jk_change *change, jk_origin origin)
{
    jk_grid_end_row(grid);
    jk_grid_left(grid, "%s", change->region ? change->region : "(whole run)");
    jk_grid_left(grid, "%s", change->unit ? change->unit : "");
    jk_grid_right(grid, "%s", jk_show(change->a_j, JK_QUANTITY_ENERGY).text);
    jk_grid_right(grid, "%s", jk_show(change->b_j, JK_QUANTITY_ENERGY).text);
    if (isnan(change->change_pct))
        return;
    jk_grid_right(grid, "%+.1f%%", change->change_pct);
    if (isfinite(change->high_pct))
        jk_grid_right(grid, "%+.1f%% to %+.1f%%", change->low_pct, change->high_pct);
    else
        jk_grid_right(grid, "any");
    jk_grid_left(grid, "%s", origin == JK_ORIGIN_MEASURED ? "" : jk_word(&jk_origins, origin));
}

static bool write_text(const jk_difference *difference, FILE *stream)
{
    static const char *const verdicts[] = {NULL, "B is within", "B is above",
                                           "It cannot be told whether B is within"};
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Region|Per|>A|>B|>Change|>95% interval");
    for (size_t i = 0; i < difference->changes.count; i++)
        add_change(&grid, &difference->changes.items[i], difference->origin);
    bool allocated = jk_grid_write(&grid, true, stream);
    fputc('\n', stream);
    for (size_t i = 0; i < difference->settings.count; i++) {
        const jk_setting *setting = &difference->settings.items[i];
        jk_print_line(stream, "differs: %s: %s in A, %s in B", setting->name,
                      setting->values[0] ? setting->values[0] : "not known",
                      setting->values[1] ? setting->values[1] : "not known");
    }
    jk_warnings_text(difference->about, stream);
    if (difference->verdict != JK_VERDICT_NONE)
        jk_print_line(stream, "%s the limit of %+g%%.", verdicts[difference->verdict],
                      difference->limit_pct);
    return allocated;
}

jk_status jk_difference_write(const jk_difference *difference, jk_report_format format,
                              FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(difference, format, stream, error));
    return jk_finish_report(format == JK_REPORT_JSON ? write_json(difference, stream)
                                                     : write_text(difference, stream),
                            stream, error);
}
