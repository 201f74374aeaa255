#include "report/comparison.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "report/document.h"
#include "report/writers.h"
#include "trace/head.h"

/* Takes `names` over, and adds the figures. */
static json_t *with_figures(json_t *names, const jk_deviation *one)
{
    json_t *figures =
        json_pack("{so so so so so}", "duration_s", jk_json_number(one->duration_s), "energy_j",
                  jk_json_number(one->energy_j), "reference_j", jk_json_number(one->reference_j),
                  "deviation_pct", jk_json_number(one->deviation_pct), "raw_deviation_pct",
                  jk_json_number(one->raw_deviation_pct));
    return jk_json_merge(names, figures);
}

static json_t *rails_that_stand(const jk_rig *rig, const char *sensor, jk_standing standing)
{
    json_t *names = json_array();
    for (size_t i = 0; i < rig->rails.count; i++)
        if (jk_rail_standing(rig, &rig->rails.items[i], sensor) == standing)
            names = jk_json_append(names, json_string(rig->rails.items[i].name));
    return names;
}

static json_t *name_sensor(const jk_rig *rig, const jk_deviation *one)
{
    bool wall = one->sensor && !one->rail;
    // clang-format off
    return json_pack("{ss? ss? ss ss* ss* so* so* ss* s[]}",
        "id", one->channel ? one->channel->id : NULL,
        "label", one->channel ? one->channel->label : NULL,
        "origin", jk_word(&jk_origins, one->origin), "sensor", one->sensor, "rail", one->rail,
        "rails", wall ? rails_that_stand(rig, one->sensor, JK_RAIL_ADDED) : NULL,
        "lacks", wall ? rails_that_stand(rig, one->sensor, JK_RAIL_LACKING) : NULL,
        "reference", one->reference ? one->reference->id : NULL, "regions");
    // clang-format on
}

/* The list is flat, and each entry goes under the last one of the level above. */
static bool nest(const jk_comparison *comparison, json_t *document)
{
    json_t *sensor = NULL;
    json_t *region = NULL;
    int failures = 0;
    for (size_t i = 0; i < comparison->deviations.count && !failures; i++) {
        const jk_deviation *one = &comparison->deviations.items[i];
        if (!one->region) {
            sensor = with_figures(name_sensor(&comparison->rig, one), one);
            const char *list = one->channel ? "channels" : one->sensor ? "wall" : NULL;
            failures += list ? json_array_append_new(json_object_get(document, list), sensor)
                             : json_object_set_new(document, "total", sensor);
        } else if (isnan(one->start_s)) {
            region = with_figures(json_pack("{ss s[]}", "name", one->region, "occurrences"), one);
            failures += json_array_append_new(json_object_get(sensor, "regions"), region);
        } else {
            failures += json_array_append_new(
                json_object_get(region, "occurrences"),
                with_figures(json_pack("{sf}", "start_s", one->start_s), one));
        }
    }
    return failures == 0;
}

static bool write_json(const jk_comparison *comparison, FILE *stream)
{
    const jk_truth *truth = &comparison->truth;
    json_t *members = json_pack("{s{ss sf ss} s[] sn s[]}", "reference", "origin",
                                jk_word(&jk_origins, truth->origin), "offset_s", truth->offset_s,
                                "aligned_by", truth->aligned_by, "channels", "total", "wall");
    bool allocated = members && nest(comparison, members);
    return jk_write_document(members, comparison->result->about, stream) && allocated;
}

void jk_grid_percent(jk_grid *grid, double percent)
{
    char text[48];
    jk_grid_right(grid, "%s",
                  isfinite(percent) ? jk_format(text, sizeof text, "%+.2f%%", percent) : "-");
}

/* Sums up the frames or occurrences that follow a region. */
static void add_spread(jk_grid *grid, const jk_deviation *next, const jk_deviation *end)
{
    double count = 0;
    double sum = 0;
    double worst = 0;
    for (; next < end && !isnan(next->start_s); next++) {
        count++;
        sum += fabs(next->deviation_pct);
        worst = fabs(next->deviation_pct) > fabs(worst) ? next->deviation_pct : worst;
    }
    if (count > 1)
        jk_grid_left(grid, "%.0f times: off by %.2f%% on average, %+.2f%% at worst", count,
                     sum / count, worst);
}

static const char *name_of(jk_grid *grid, const jk_deviation *one)
{
    if (!one->sensor)
        return one->channel ? one->channel->id : "total";
    return jk_names_format(&grid->texts, "%s by %s, against %s",
                           one->rail ? one->rail : "all rails", one->sensor, one->reference->id);
}

static bool write_list(const jk_comparison *comparison, bool verbose, FILE *stream)
{
    const jk_deviation *end = comparison->deviations.items + comparison->deviations.count;
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Sensor|>Energy|>Reference|>Deviation|>Raw");
    for (const jk_deviation *one = comparison->deviations.items; one < end; one++) {
        if (!isnan(one->start_s) && !verbose)
            continue;
        jk_grid_end_row(&grid);
        if (!one->region)
            jk_grid_left(&grid, "%s (%s)", name_of(&grid, one), jk_word(&jk_origins, one->origin));
        else if (isnan(one->start_s))
            jk_grid_left(&grid, "  %s", one->region);
        else
            jk_grid_left(&grid, "    at %.3f s", one->start_s);
        jk_grid_right(&grid, "%s", jk_show(one->energy_j, JK_QUANTITY_ENERGY).text);
        jk_grid_right(&grid, "%s", jk_show(one->reference_j, JK_QUANTITY_ENERGY).text);
        jk_grid_percent(&grid, one->deviation_pct);
        jk_grid_percent(&grid, one->raw_deviation_pct);
        if (isnan(one->start_s))
            add_spread(&grid, one + 1, end);
    }
    bool allocated = jk_grid_write(&grid, true, stream);
    fputc('\n', stream);
    return allocated;
}

static bool write_text(const jk_comparison *comparison, bool verbose, FILE *stream)
{
    bool by_rig = comparison->rig.rails.count > 0;
    bool allocated = !by_rig || jk_rig_tables(comparison, stream);
    if (!by_rig || verbose)
        allocated &= write_list(comparison, verbose, stream);
    if (!by_rig)
        jk_print_line(stream, "The reference is %s, and was lined up by its %s (%+.4f s).",
                      jk_word(&jk_origins, comparison->truth.origin), comparison->truth.aligned_by,
                      comparison->truth.offset_s);
    jk_warnings_text(comparison->result->about, stream);
    return allocated;
}

jk_status jk_comparison_write(const jk_comparison *comparison, jk_report_format format,
                              FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(comparison, format, stream, error));
    bool allocated = format == JK_REPORT_JSON
                         ? write_json(comparison, stream)
                         : write_text(comparison, format == JK_REPORT_VERBOSE_TEXT, stream);
    return jk_finish_report(allocated, stream, error);
}
