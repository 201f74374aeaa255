/* Intel Power Gadget and PowerLog: for each RAPL domain its mean watts, and its joules so far. */
#include <string.h>

#include "base/error.h"
#include "base/statistics.h"
#include "base/text.h"
#include "formats/rows.h"

static const jk_column_rule rules[] = {
    {"*mWh*|*Wh)|*PL#_*|*Limit*", .unit = NULL},
    {"Processor Power_#*", "W", JK_KIND_MEAN, &jk_part_package},
    {"IA Power_#*", "W", JK_KIND_MEAN, &jk_part_cores},
    {"GT Power_#*", "W", JK_KIND_MEAN, &jk_part_integrated_gpu},
    {"DRAM Power_#*", "W", JK_KIND_MEAN, &jk_part_dram},
    {"Platform Power_#*", "W", JK_KIND_MEAN, &jk_part_platform},
    {"Cumulative Processor Energy_#*", "J", JK_KIND_CUMULATIVE, &jk_part_package},
    {"Cumulative IA Energy_#*", "J", JK_KIND_CUMULATIVE, &jk_part_cores},
    {"Cumulative GT Energy_#*", "J", JK_KIND_CUMULATIVE, &jk_part_integrated_gpu},
    {"Cumulative DRAM Energy_#*", "J", JK_KIND_CUMULATIVE, &jk_part_dram},
    {"Cumulative Platform Energy_#*", "J", JK_KIND_CUMULATIVE, &jk_part_platform},
    {"*Temperature*(C)", .unit = "C"},
    {"*Frequency*(MHz)", .unit = "MHz"},
    {"*Utilization*(%)", .unit = "%"},
    {"Package Hot_#", JK_FLAG, .part = &jk_part_package},
    {0},
};

/* Lines such as "Total Elapsed Time (sec) = 1.04" sum the log up at its end. */
static bool is_sample(jk_rows *rows)
{
    for (size_t i = 0; i < rows->table.row.texts.count; i++)
        if (strchr(jk_cell(&rows->table.row, i), '='))
            return false;
    return true;
}

/* Whether the counters began at no elapsed time. They did not, in a piece cut from a longer log. */
static bool starts_at_zero(const jk_rows *rows)
{
    const int64_t *times_ns = rows->times_ns.items;
    size_t last = rows->times_ns.count - 1;
    if (!rows->stamps.numeric || rows->stamps.unix_ns || times_ns[0] <= 0)
        return false;
    return last == 0 || times_ns[0] / 10 <= jk_nanoseconds(jk_median_step_s(times_ns, last + 1));
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    char clock[JK_HEADING_SIZE];
    jk_format(clock, sizeof clock, "%s",
              jk_cell(&rows->table.row, jk_column_like(&rows->table, "System Time")));
    rows->is_sample = is_sample;
    JK_TRY(jk_rows_read(rows, error));
    int64_t first_ns = rows->times_ns.items[0];
    if (starts_at_zero(rows))
        JK_TRY(jk_rows_begin_at(rows, 0, error));
    JK_TRY(jk_rows_store(rows, error));
    if (!rows->trace->calendar.known)
        jk_stamps_anchor(rows->trace, clock, first_ns);
    return JK_OK;
}

static const jk_tool power_gadget = {
    .name = "power-gadget",
    .header = "*Elapsed Time*Processor Power_#*|*Cumulative Processor Energy_#*Elapsed "
              "Time*|*Elapsed Time*Cumulative *Energy_#*",
    .rules = rules,
    .times = "Elapsed Time*",
    .exact_stamps = true,
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_power_gadget, "power-gadget", power_gadget);
