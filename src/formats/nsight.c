/* The reports of `nsys stats --format csv` that list each kernel, copy, call or NVTX range. */
#include "base/error.h"
#include "base/text.h"
#include "formats/regions.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static unsigned uses_of(const jk_heading *heading)
{
    return jk_heading_is(heading, "Total Time") || jk_heading_is(heading, "Strm");
}

static bool has(const jk_table *table, const char *const *labels)
{
    return jk_region_column(table, labels) != JK_NO_INDEX;
}

static bool is_summary(const jk_table *table)
{
    return has(table, LABELS("Total Time", "Total Proj Time")) &&
           has(table, LABELS("Instances", "Num Calls", "Count", "Range Instances"));
}

static bool recognises(const jk_table *table)
{
    return has(table,
               LABELS("CorrId", "Strm", "RangeId", "NameTree", "Projected Start", "API Dur")) ||
           is_summary(table);
}

/* Where a report has times on the CPU and on the GPU, the GPU's are when the energy is drawn. */
static jk_status find_columns(jk_region_table *regions, jk_error **error)
{
    jk_table *table = &regions->table;
    jk_region_row *columns = &regions->columns;
    regions->name = jk_region_column(table, LABELS("Kernel Name", "Name"));
    columns->start = jk_region_column(table, LABELS("Kernel Start", "Projected Start", "Start"));
    columns->duration =
        jk_region_column(table, LABELS("Kernel Dur", "Projected Duration", "Duration"));
    columns->end = columns->duration == JK_NO_INDEX ? columns->end : JK_NO_INDEX;
    columns->process = jk_region_column(table, LABELS("Device", "DevId", "PID"));
    columns->gpu = jk_region_column(table, LABELS("Device", "DevId"));
    columns->thread = jk_region_column(table, LABELS("Strm", "TID"));
    if (columns->start == JK_NO_INDEX && is_summary(table))
        return jk_fail(error, JK_ERROR_INPUT,
                       "Export it with `nsys stats --format csv --report cuda_gpu_trace`, or "
                       "nvtx_pushpop_trace or nvtx_gpu_proj_trace.",
                       "%s: it is a summary from Nsight Systems, which does not say when anything "
                       "ran",
                       table->name);
    size_t times[] = {columns->start, columns->duration, columns->end};
    for (size_t i = 0; i < JK_LENGTH(times); i++)
        if (times[i] != JK_NO_INDEX && !table->headings[times[i]].unit)
            table->headings[times[i]].unit = jk_unit_find("ns");
    return JK_OK;
}

/* A range is called DOMAIN:NAME, and the default domain has no name. */
static bool adjust(jk_region_table *regions, jk_region_row *row)
{
    (void)regions;
    row->name += row->name[0] == ':' && row->name[1] && row->name[1] != ':';
    return true;
}

const jk_region_dialect jk_dialect_nsight = {"Nsight Systems", uses_of, recognises, find_columns,
                                             adjust};
