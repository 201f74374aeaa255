#include "energy/compare/calibration.h"

#include "base/error.h"
#include "base/units.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"
#include "trace/head.h"

static json_t *entry_to_json(const jk_calibration_entry *entry)
{
    const jk_calibrated_channel *found = &entry->found;
    json_t *object = jk_profile_entry_to_json(&entry->profile);
    json_t *more = json_pack(
        "{ss so sb s{so so so so}}", "origin", jk_word(&jk_origins, found->channel->origin),
        "residual_pct", jk_json_number(found->residual_pct), "ambiguous", found->ambiguous,
        "sampling", "median_s", jk_json_number(found->sampling_median_s), "stdev_s",
        jk_json_number(found->sampling_stdev_s), "min_s", jk_json_number(found->sampling_min_s),
        "max_s", jk_json_number(found->sampling_max_s));
    return jk_json_merge(object, more);
}

bool jk_calibration_json(const jk_calibration *calibration, size_t first, size_t count,
                         FILE *stream)
{
    json_t *channels = json_array();
    for (size_t i = first; i < first + count; i++)
        channels = jk_json_append(channels, entry_to_json(&calibration->entries.items[i]));
    return jk_write_document(json_pack("{so}", "channels", channels), calibration->about, stream);
}

static const char *seconds(jk_shown *room, double value)
{
    *room = jk_show(value, JK_QUANTITY_TIME);
    return room->text;
}

static bool write_entry(const jk_calibration_entry *entry, FILE *stream)
{
    const jk_calibrated_channel *found = &entry->found;
    const jk_profile_entry *profile = &entry->profile;
    jk_response response = profile->response;
    jk_shown shown[4];
    jk_grid grid = {0};
    jk_print_line(stream, "%s (%s)", profile->id, jk_word(&jk_origins, found->channel->origin));
    JK_GRID_FACT(&grid, "  Response", "%s", found->channel->response);
    if (response.kind != JK_RESPONSE_NONE)
        JK_GRID_FACT(&grid, response.kind == JK_RESPONSE_LAG ? "  Time constant" : "  Window",
                     "%s ± %s", seconds(&shown[0], response.constant_s),
                     seconds(&shown[1], profile->constant_stdev_s));
    JK_GRID_FACT(&grid, "  Delay", "%s ± %s", seconds(&shown[0], response.delay_s),
                 seconds(&shown[1], profile->delay_stdev_s));
    JK_GRID_FACT(&grid, "  Updates every", "%s",
                 response.update_s > 0 ? seconds(&shown[0], response.update_s)
                                       : "sample, as far as these show");
    if (profile->step_w > 0)
        JK_GRID_FACT(&grid, "  Step", "%s", jk_show(profile->step_w, JK_QUANTITY_POWER).text);
    if (profile->metered)
        JK_GRID_FACT(&grid, "  Meter", "%.4f x sensor %+.2f W", profile->gain, profile->offset_w);
    JK_GRID_FACT(
        &grid, "  Sampled every", "%s ± %s, from %s to %s",
        seconds(&shown[0], found->sampling_median_s), seconds(&shown[1], found->sampling_stdev_s),
        seconds(&shown[2], found->sampling_min_s), seconds(&shown[3], found->sampling_max_s));
    JK_GRID_FACT(&grid, "  Unexplained", "%.2f%% of the range", found->residual_pct);
    return jk_grid_write(&grid, false, stream);
}

jk_status jk_calibration_write(const jk_calibration *calibration, jk_report_format format,
                               FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(calibration, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(
            jk_calibration_json(calibration, 0, calibration->entries.count, stream), stream, error);
    bool allocated = true;
    for (size_t i = 0; i < calibration->entries.count; i++)
        allocated &= write_entry(&calibration->entries.items[i], stream);
    jk_warnings_text(calibration->about, stream);
    return jk_finish_report(allocated, stream, error);
}
