/* GPU-Z's sensor log, which is of one GPU. Each session adds a header and its rows to the file. */
#include "base/error.h"
#include "formats/rows.h"

/* The degree sign is in the machine's own code page, so any bytes may stand for it. */
static const jk_column_rule rules[] = {
    {"Board Power Draw*[W]|Power Consumption*[W]|GPU Power [W]", "W", .part = &jk_part_gpu},
    {"GPU Chip Power Draw*[W]|GPU only Power Draw*[W]", "W", .part = &jk_part_gpu_chip},
    {"*Limit*", .unit = NULL},
    {"CPU*[W]", "W", .part = &jk_part_package},
    {"*[W]", "W", .part = &jk_part_gpu_rail},
    {"*[*C]", .unit = "C"},
    {"*Clock*[MHz]", .unit = "MHz"},
    {"*Load [%]", .unit = "%"},
    {0},
};

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    bool board = false;
    bool chip = false;
    for (size_t i = 0; i < rows->table.columns; i++) {
        jk_column *column = &rows->columns.items[i];
        column->number = 0;
        board |= column->part == &jk_part_gpu;
        chip |= column->part == &jk_part_gpu_chip;
    }
    if (chip && !board)
        jk_trace_warn(rows->trace, "%s has the power of the GPU's chip alone; its board draws more",
                      rows->table.name);
    JK_TRY(jk_rows_read(rows, error));
    return jk_rows_store(rows, error);
}

/* It has no column of the time of day, which HWiNFO has. read.c asks that one first. */
static const jk_tool gpu_z = {
    .name = "gpu-z",
    .header = "Date*GPU Clock [MHz]*|Date*GPU Core Clock [MHz]*|Date*Power Draw [W]*GPU Voltage*|"
              "Date*Board Power Draw [W]*|Date*GPU Chip Power Draw [W]*",
    .rules = rules,
    .remedy = "GPU-Z gives no watts for that GPU, and a percentage of TDP is no reading of power.",
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_gpu_z, "gpu-z", gpu_z);
