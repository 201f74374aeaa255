/* amd-smi's `metric --csv`, and its `monitor` as CSV or as text. */
#include "base/error.h"
#include "base/text.h"
#include "formats/rows.h"

/* Every reading of a row is a view of the one GPU. Its power may be an average over a second. */
static const jk_part power = {NULL, JK_ROLE_GPU, JK_COUNTING_PART, .most_lag_s = 0.6};
static const jk_part counter = {NULL, JK_ROLE_GPU, JK_COUNTING_PART, .inside = NULL};

static const jk_column_rule rules[] = {
    {"*socket_power|power_usage|power", "W", .part = &power},
    {"total_energy_consumption", "J", JK_KIND_CUMULATIVE, &counter},
    {"pwr_cap|max_power|power_cap|power_limit", .unit = JK_LIMIT},
    {"edge|hotspot|*_temperature|gpu_temp|mem_temp|gpu_t|mem_t", .unit = "C"},
    {"gfx_clk|gfx_clock|gfx_0_clk|mem_clock|mem_0_clk|gfx_cur_clk|mem_cur_clk", .unit = "MHz"},
    {"gfx|gfx%|gfx_util|gfx_activity|gfx_usage|mem%|mem_util|umc_activity", .unit = "%"},
    {"throttle_status|throttle", .unit = JK_FLAG},
    {0},
};

/* The partitions of a GPU repeat its power, or leave it out. */
static bool is_first_partition(jk_rows *rows)
{
    const char *partition = jk_cell(&rows->table.row, *(const size_t *)rows->context);
    return *partition < '1' || *partition > '9';
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    size_t partition = jk_column_like(&rows->table, "xcp");
    /* "mem" is a temperature where it follows "hotspot", and otherwise a load. */
    size_t memory = jk_column_like(&rows->table, "mem");
    if (memory != JK_NO_INDEX && !rows->columns.items[memory].named) {
        bool hot = memory && jk_text_is(rows->table.headings[memory - 1].name, "hotspot");
        const jk_unit *unit = jk_unit_find(hot ? "C" : "%");
        jk_heading_assume_unit(&rows->table.headings[memory], unit);
        rows->columns.items[memory] =
            (jk_column){.use = JK_COLUMN_READING, .quantity = unit->quantity};
    }
    rows->is_sample = is_first_partition;
    rows->context = &partition;
    jk_status status = jk_rows_read(rows, error);
    rows->context = NULL;
    return status == JK_OK ? jk_rows_store(rows, error) : status;
}

static const jk_tool amd_smi = {
    .name = "amd-smi",
    .header = "*gpu*socket_power*|*gpu*total_energy_consumption*|*gpu*xcp*power*|"
              "*gpu*power_usage*hotspot_temperature*|*gpu*power_usage*gfx*|"
              "*gpu*power_usage*max_power*|*gpu  power  *gpu_t*|*gpu  power  *gfx_*|"
              "*gpu  power  pwr_cap*|timestamp  gpu  power|*gpu*power*gpu_t*mem_t*gfx_*",
    .rules = rules,
    .devices = "gpu",
    .gpu = "amdgpu",
    .remedy = "Give amd-smi the option -p.",
    .wide_rows = true, /* as text, "283 MB" is two words */
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_amd_smi, "amd-smi", amd_smi);
