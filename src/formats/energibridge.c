/* EnergiBridge: RAPL's counters on Intel and AMD, watts on a Mac and for NVIDIA's GPUs. */
#include <math.h>

#include "base/error.h"
#include "formats/rows.h"

static const jk_part mac_cpu = {"package-#", JK_ROLE_CPU, .counting = JK_COUNTING_PART};

/* Early versions misspell the package. */
static const jk_column_rule rules[] = {
    {"PACKAGE_ENERGY*|PACAKGE_ENERGY*|CPU_ENERGY*", "J", JK_KIND_CUMULATIVE, &jk_part_package},
    {"PP0_ENERGY*", "J", JK_KIND_CUMULATIVE, &jk_part_cores},
    {"PP1_ENERGY*", "J", JK_KIND_CUMULATIVE, &jk_part_integrated_gpu},
    {"DRAM_ENERGY*", "J", JK_KIND_CUMULATIVE, &jk_part_dram},
    {"CORE*_ENERGY*", "J", JK_KIND_CUMULATIVE, &jk_part_one_core},
    {"CPU_POWER*", "W", .part = &mac_cpu},
    {"SYSTEM_POWER*", "W", .part = &jk_part_platform},
    {"GPU#_POWER*", "mW", .part = &jk_part_gpu},
    {"CPU_TEMP_#|GPU#_TEMPERATURE", .unit = "C"},
    {"CPU_FREQUENCY_#|CORE#_FREQ*", .unit = "MHz"},
    {"CPU_USAGE_#|GPU#_USAGE", .unit = "%"},
    {0},
};

/* It writes the registers as they are. Those of 32 bits count in a power of two of a joule, so they
 * wrap at a power of two: the one that a counter was just under when it fell. */
static double wrap_of(const jk_track *counter, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double before = jk_track_value(counter, i - 1);
        double lap = exp2(ceil(log2(before)));
        if (jk_track_value(counter, i) < before / 2 && lap >= 16384 && before > 0.9 * lap)
            return lap;
    }
    return 0;
}

/* Where it cannot read a CPU's clock it writes 0. */
static void forget_unread_clocks(jk_rows *rows)
{
    for (size_t i = 0; i < rows->table.columns; i++) {
        jk_values *values = &rows->values[i];
        if (!jk_column_reads(&rows->columns.items[i], JK_QUANTITY_FREQUENCY))
            continue;
        for (size_t row = 0; row < values->count; row++)
            values->items[row] = values->items[row] == 0 ? NAN : values->items[row];
    }
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    jk_trace *trace = rows->trace;
    JK_TRY(jk_rows_read(rows, error));
    forget_unread_clocks(rows);
    JK_TRY(jk_rows_store(rows, error));
    for (size_t i = rows->devices[0].first_track; i < trace->tracks.count; i++) {
        jk_track *track = &trace->tracks.items[i];
        if (track->channel.kind == JK_KIND_CUMULATIVE)
            track->channel.wrap =
                wrap_of(track, jk_series_count(&trace->series.items[track->series]));
    }
    return JK_OK;
}

/* Its Delta is the wait after a row, so Time alone is used. The first two rows share theirs. */
static const jk_tool energibridge = {
    .name = "energibridge",
    .header = "*Delta*Time*CPU_USAGE_*|*Delta*Time*_ENERGY (J)*|*Delta*Time*_POWER (*Watts)*",
    .rules = rules,
    .times = "Time",
    .remedy = "EnergiBridge could read no sensor on that machine.",
    .exact_stamps = true,
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_energibridge, "energibridge", energibridge);
