/* nvidia-smi dmon: a row for each GPU, with a date and a time only if -o asked for them. */
#include "base/error.h"
#include "catalog/nvidia.h"
#include "formats/rows.h"

static const jk_part gpu = {.role = JK_ROLE_GPU, .counting = JK_COUNTING_PART};

static const jk_column_rule rules[] = {
    {"pwr", "W", .part = &gpu},       {"temp|gtemp|mtemp", .unit = "C"},
    {"sm|mem|enc|dec", .unit = "%"},  {"mclk|pclk", .unit = "MHz"},
    {"pviol|tviol", .unit = JK_FLAG}, {0},
};

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    jk_trace *trace = rows->trace;
    JK_TRY(jk_rows_read(rows, error));
    JK_TRY(jk_rows_store(rows, error));
    /* It shows power.draw, and never says of which kind of GPU. */
    for (size_t i = rows->devices[0].first_track; i < trace->tracks.count; i++)
        if (trace->tracks.items[i].channel.quantity == JK_QUANTITY_POWER)
            jk_nvidia_describe(&trace->tracks.items[i].channel, JK_NVIDIA_UNKNOWN,
                               JK_NVIDIA_DEFAULT);
    return JK_OK;
}

static const jk_tool dmon = {
    .name = "dmon",
    .header = "*gpu*pwr*gtemp*|*gpu*pwr*temp*sm*mem*enc*|*gpu*sm*mem*enc*dec*pclk*|"
              "*gpu *pwr  temp*",
    .rules = rules,
    .devices = "gpu",
    .gpu = "gpu",
    .remedy = "dmon shows power if its -s has p in it.",
    .period_s = 1,
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_dmon, "dmon", dmon);
