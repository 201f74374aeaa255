/* A rig's comparison as two tables: the rails against the reference, and against the wall. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/comparison.h"
#include "report/writers.h"

/* The whole frames of one sensor's first region of frames. */
typedef struct frames {
    double count;
    double energy_j;
    double reference_j;
    double worst_pct;
} frames;

/* Where pulses and marks both give frames, the pulses' come last, and are the scopes' own. */
static frames frames_of(const jk_deviation *next, const jk_deviation *end)
{
    frames found = {0};
    frames chosen = {0};
    for (; next < end && next->region; next++) {
        if (isnan(next->start_s) || !next->of_frames) {
            found = (frames){0};
            continue;
        }
        found.count++;
        found.energy_j += next->energy_j;
        found.reference_j += next->reference_j;
        if (fabs(next->deviation_pct) > fabs(found.worst_pct))
            found.worst_pct = next->deviation_pct;
        chosen = found;
    }
    return chosen;
}

static void add_figures(jk_grid *grid, const jk_deviation *one, const jk_deviation *end)
{
    jk_grid_right(grid, "%s", jk_show(one->energy_j, JK_QUANTITY_ENERGY).text);
    jk_grid_right(grid, "%s", jk_show(one->reference_j, JK_QUANTITY_ENERGY).text);
    jk_grid_percent(grid, one->deviation_pct);
    jk_grid_right(grid, "%s", jk_show(one->energy_j / one->duration_s, JK_QUANTITY_POWER).text);
    frames all = frames_of(one + 1, end);
    if (all.count == 0) {
        for (int i = 0; i < 4; i++)
            jk_grid_right(grid, "%s", "");
        return;
    }
    jk_grid_right(grid, "%.0f", all.count);
    jk_grid_right(grid, "%s", jk_show(all.energy_j / all.count, JK_QUANTITY_ENERGY).text);
    jk_grid_percent(grid, 100 * (all.energy_j / all.reference_j - 1));
    jk_grid_percent(grid, all.worst_pct);
}

static void add_lacking(jk_grid *grid, const jk_rig *rig, const char *sensor)
{
    char names[512] = "";
    for (size_t i = 0; i < rig->rails.count; i++)
        if (jk_rail_standing(rig, &rig->rails.items[i], sensor) == JK_RAIL_LACKING)
            jk_text_append(names, sizeof names, ", ", rig->rails.items[i].name);
    jk_grid_left(grid, "%s", names);
}

static bool write_table(const jk_comparison *comparison, bool wall, FILE *stream)
{
    const jk_deviation *end = comparison->deviations.items + comparison->deviations.count;
    const jk_channel *reference = NULL;
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Rail|Sensor|>Energy|>Reference|>Deviation|>Power|>Frames|>Per "
                            "frame|>Deviation|>Worst frame|Lacks");
    for (const jk_deviation *one = comparison->deviations.items; one < end; one++) {
        if (one->region || (one->rail == NULL) != wall)
            continue;
        reference =
            !reference || one->reference->origin > reference->origin ? one->reference : reference;
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", wall ? "" : one->rail);
        jk_grid_left(&grid, "%s (%s)", one->sensor, jk_word(&jk_origins, one->origin));
        add_figures(&grid, one, end);
        if (wall)
            add_lacking(&grid, &comparison->rig, one->sensor);
    }
    jk_print_line(stream, "%s against %s (%s)", wall ? "All rails" : "Each rail",
                  wall ? "the wall" : comparison->rig.reference,
                  jk_word(&jk_origins, reference ? reference->origin : comparison->truth.origin));
    bool allocated = jk_grid_write(&grid, true, stream);
    fputc('\n', stream);
    return allocated;
}

bool jk_rig_tables(const jk_comparison *comparison, FILE *stream)
{
    /* The rails' deviations come first. */
    const jk_deviation *all = comparison->deviations.items;
    return (!all->rail || write_table(comparison, false, stream)) &&
           (all[comparison->deviations.count - 1].rail || write_table(comparison, true, stream));
}
