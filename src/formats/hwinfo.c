/* HWiNFO's sensor log: hundreds of columns, whose names repeat for each device. If it was stopped
 * properly, it ends with the header again and a line that names each column's device. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rows.h"
#include "table/pattern.h"

/* Its German edition translates the names. */
#define PACKAGE "CPU Package Power*[W]|CPU-Gesamt-Leistungsaufnahme*[W]|CPU-Package-Leistung*[W]"
#define NEVER .counting = JK_COUNTING_NEVER

/* What AMD's cards report for the chip and its memory, without the regulators' loss. */
static const jk_part graphics = {"gpu#/graphics", JK_ROLE_GPU, JK_COUNTING_PART,
                                 .inside = &jk_part_gpu, .most_lag_s = 0.6};
static const jk_part chip = {"gpu#/chip", JK_ROLE_GPU, JK_COUNTING_PART, .inside = &graphics,
                             .most_lag_s = 0.6};
/* These overlap each other. An APU's "GPU" readings are of much of its package. */
static const jk_part of_package = {NULL, JK_ROLE_CPU, NEVER, .inside = &jk_part_package};
static const jk_part of_apu = {NULL, JK_ROLE_GPU, NEVER, .inside = &jk_part_package};
static const jk_part other = {NULL, JK_ROLE_OTHER, NEVER};

/* The degree sign is in the machine's own code page, so any bytes may stand for it. */
static const jk_column_rule rules[] = {
    {"*Limit*|*Distance to*", .unit = NULL},
    {PACKAGE, "W", .part = &jk_part_package},
    {"IA Cores Power*[W]|CPU Core Power*[W]", "W", .part = &jk_part_cores},
    {"GT Cores Power*[W]|IGPU Power*[W]", "W", .part = &jk_part_integrated_gpu},
    {"Total DRAM Power*[W]|DRAM Power*[W]", "W", .part = &jk_part_dram},
    {"Total System Power*[W]", "W", .part = &jk_part_platform},
    {"Core Powers*[W]|Core+SoC*[W]|CPU *[W]|APU *[W]|System Agent*[W]|Rest-of-Chip*[W]", "W",
     .part = &of_package},
    {"Core * Power*[W]", "W", .part = &jk_part_one_core},
    {"GPU Power [W]|GPU Power (Total)*[W]|*Total Board Power*[W]", "W", .part = &jk_part_gpu},
    {"*Total Graphics Power*[W]|GPU PPT [W]", "W", .part = &graphics},
    {"GPU ASIC Power*[W]|GPU Chip Power*[W]", "W", .part = &chip},
    {"GPU *[W]", "W", .part = &jk_part_gpu_rail},
    {"*[W]", "W", .part = &other},
    {"*[*C]", .unit = "C"},
    {"*Clock*[MHz]", .unit = "MHz"},
    {"Total CPU Usage [%]|GPU Core Load [%]|GPU Utilization [%]", .unit = "%"},
    {"Core Thermal Throttling*|Package/Ring Thermal Throttling*|Thermal Throttling (*", JK_FLAG,
     .part = &jk_part_package},
    {0},
};

typedef enum verdict {
    UNKNOWN,
    DISCRETE,
    INTEGRATED
} verdict;

typedef struct reader {
    verdict of_column[JK_MOST_COLUMNS]; /* by the closing line */
} reader;

static bool is_of_gpu(const jk_column *column)
{
    return column->part && column->part->role == JK_ROLE_GPU &&
           column->part != &jk_part_integrated_gpu;
}

/* "GPU [#1]: NVIDIA RTX A2000". */
static verdict judge(const char *device)
{
    if (!jk_is_like(device, "*GPU [*]:*"))
        return UNKNOWN;
    bool integrated = jk_is_like(device, "iGPU*|*Radeon*Graphics*|*Radeon Vega*|*Radeon #M*|"
                                         "*Radeon #S*|*Intel*Graphics*|*Intel*Iris*");
    return integrated && !jk_is_like(device, "dGPU*|*Arc *A#*|*Arc *B#*|* RX #*") ? INTEGRATED
                                                                                  : DISCRETE;
}

/* The closing line has no quotation marks, so "[C:, D:]" falls into two cells. */
static bool is_sample(jk_rows *rows)
{
    const jk_cells *row = jk_table_row_as_written(&rows->table);
    reader *state = rows->context;
    if (*jk_cell(row, 0) || *jk_cell(row, 1))
        return true;
    bool open = false;
    for (size_t cell = 0, column = 0; cell < row->texts.count; cell++) {
        const char *text = jk_cell(row, cell);
        if (!open)
            state->of_column[column++] = judge(text);
        const char *opening = strrchr(text, '[');
        open = (open || opening) && !strchr(opening ? opening : text, ']');
    }
    return false;
}

/* Each GPU's columns stand together, and begin with its temperature or else repeat a name. */
static size_t end_of_gpu(const jk_rows *rows, size_t first)
{
    const jk_heading *headings = rows->table.headings;
    bool has_power = false;
    for (size_t end = first; end < rows->table.columns; end++) {
        const jk_column *column = &rows->columns.items[end];
        if (has_power && jk_is_like(headings[end].name, "GPU Temperature*"))
            return end;
        bool whole = is_of_gpu(column) && column->part != &jk_part_gpu_rail;
        for (size_t i = first; whole && i < end; i++)
            if (jk_text_is(headings[i].name, headings[end].name))
                return end;
        has_power |= is_of_gpu(column);
    }
    return rows->table.columns;
}

/* Without the closing line: beside an AMD processor, a Radeon with none of a card's sensors. */
static verdict guess(const jk_rows *rows, size_t first, size_t end)
{
    bool radeon = false;
    for (size_t i = first; i < end; i++) {
        const char *name = rows->table.headings[i].name;
        if (jk_is_like(name, "GPU Fan*|GPU Hot Spot*|GPU Memory Junction*|*Total Board Power*"))
            return DISCRETE;
        radeon |= rows->columns.items[i].part == &chip;
    }
    if (!radeon || jk_column_like(&rows->table, "CPU (Tctl*|CPU PPT*|APU *") == JK_NO_INDEX)
        return DISCRETE;
    jk_trace_warn(rows->trace,
                  "%s does not name its GPUs; a Radeon with no fan or hot spot is taken to be "
                  "inside the CPU's package",
                  rows->table.name);
    return INTEGRATED;
}

static void number_gpus(jk_rows *rows, const reader *state)
{
    long number = 0;
    bool has_package = jk_column_like(&rows->table, PACKAGE) != JK_NO_INDEX;
    for (size_t first = 0, end = 0; first < rows->table.columns; first = end, number++) {
        end = end_of_gpu(rows, first);
        verdict kind = has_package ? UNKNOWN : DISCRETE;
        for (size_t i = first; i < end && kind == UNKNOWN; i++)
            kind = is_of_gpu(&rows->columns.items[i]) ? state->of_column[i] : UNKNOWN;
        kind = kind == UNKNOWN ? guess(rows, first, end) : kind;
        for (jk_column *column = rows->columns.items + first; column < rows->columns.items + end;
             column++) {
            if (!is_of_gpu(column))
                continue;
            column->number = kind == INTEGRATED ? 0 : number;
            column->part = kind == INTEGRATED ? &of_apu : column->part;
        }
    }
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    reader state = {0};
    /* Sensors that wake up later add cells to the rows, but a first row must match its header. */
    if (!rows->table.ended && !jk_table_row_fits(&rows->table))
        return jk_fail(error, JK_ERROR_INPUT,
                       "Its separator and its decimal mark must differ: see HWiNFO's settings.",
                       "%s:%zu: the row has another number of cells than the header",
                       rows->table.name, rows->table.line);
    rows->is_sample = is_sample;
    rows->context = &state;
    jk_status status = jk_rows_read(rows, error);
    rows->context = NULL;
    if (status != JK_OK)
        return status;
    number_gpus(rows, &state);
    return jk_rows_store(rows, error);
}

static const jk_tool hwinfo = {
    .name = "hwinfo",
    .header = "Date*Time*Memory Load [%]*|Date*Time*[MB]*[%]*[V]*[MHz]*[W]*|"
              "Date*Time*[Yes/No]*|Date*Time*CPU Package Power*[W]*|"
              "Date*Time*GPU Temperature [*C]*GPU*[W]*|Date*Time*GPU Power [W]*GPU*[MHz]*",
    .rules = rules,
    .remedy = "Have HWiNFO log a power sensor, such as CPU Package Power.",
    .wide_rows = true,
    .read = read_rows,
};

JK_TOOL_FORMAT(jk_format_hwinfo, "hwinfo", hwinfo);
