/* The dump of the Power Measurement Toolkit: "timestamp NAME...", then rows of watts. Versions
 * before 2023 have no header, and begin each row with S. Rows that begin with M are markers. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/jetson.h"
#include "catalog/nvidia.h"
#include "formats/pmt_markers.h"
#include "table/pattern.h"

#define NAMES(before)                                                              \
    before "gpu_instant*|" before "gpu_average*|" before "module_average*|" before \
           "module_instant*|" before "package-#*|" before "psys*"

/* Grace Hopper's module holds its CPU, its GPU and their memories. */
static const jk_part module = {"module", JK_ROLE_MODULE, .counting = JK_COUNTING_PART};
static const jk_part gpu = {"gpu#", JK_ROLE_GPU, JK_COUNTING_PART, .inside = &module};
static const jk_part gpu_memory = {NULL, JK_ROLE_DRAM, JK_COUNTING_PART, .inside = &gpu};
static const jk_part grace = {"package-#", JK_ROLE_CPU, JK_COUNTING_PART, .inside = &module};
/* Most back ends call their one reading "device", be it a GPU, an FPGA or a meter. */
static const jk_part device = {NULL, JK_ROLE_OTHER, .counting = JK_COUNTING_PART};

static const jk_column_rule rules[] = {
    {"gpu_instant|gpu_average", "W", .part = &gpu},
    {"module_instant|module_average", "W", .part = &module},
    {"memory_average", "W", .part = &gpu_memory},
    {"cpu_instant", "W", .part = &grace},
    {"package-#", "W", .part = &jk_part_package},
    {"core|core-#", "W", .part = &jk_part_cores},
    {"uncore|uncore-#", "W", .part = &jk_part_integrated_gpu},
    {"dram|dram-#", "W", .part = &jk_part_dram},
    {"psys*", "W", .part = &jk_part_platform},
    {"device", "W", .part = &device},
    {"timestamp", .unit = "s"},
    {"*", .unit = "W"},
    {0},
};

static void describe_channels(jk_trace *trace, size_t first_track)
{
    bool jetson = false;
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        bool instant = jk_text_is(channel->label, "gpu_instant");
        if (instant || jk_text_is(channel->label, "gpu_average"))
            jk_nvidia_describe(channel, JK_NVIDIA_UNKNOWN,
                               instant ? JK_NVIDIA_INSTANT : JK_NVIDIA_AVERAGE);
        jetson |= jk_is_like(channel->label, "VDD*|POM_*") && jk_jetson_knows_rail(channel->label);
    }
    if (jetson) {
        jk_jetson_describe_rails(trace, first_track);
        jk_jetson_assume_response(trace, first_track);
    }
}

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    jk_pmt_markers markers = {0};
    rows->is_sample = jk_pmt_take_marker;
    rows->context = &markers;
    jk_status status = jk_rows_read(rows, error);
    if (status == JK_OK) {
        jk_pmt_place_markers(&markers, rows);
        status = jk_rows_store(rows, error);
    }
    if (status == JK_OK) {
        describe_channels(rows->trace, rows->devices[0].first_track);
        status = jk_pmt_add_regions(&markers, rows, error);
    }
    free(markers.items);
    rows->context = NULL;
    return status;
}

static const jk_tool pmt = {
    .name = "pmt",
    .header = "timestamp*",
    .rules = rules,
    .times = "timestamp",
    .read = read_rows,
};

static const jk_tool headerless_pmt = {
    .name = "pmt",
    .header = NULL,
    .wide_rows = true,
    .read = read_rows,
};

static bool is_headerless(const char *head, size_t size)
{
    return jk_layout_line_like(head, size, "S #.# #*|S # #*|S #.#e-# #*", false);
}

static bool recognises(const char *head, size_t size)
{
    if (jk_layout_line_like(head, size, NAMES("timestamp *") "|timestamp device", false))
        return true;
    if (jk_layout_line_like(head, size, "timestamp *", false))
        return jk_layout_line_like(head, size, "M #.#*\"*\"|timestamp VDD_*|timestamp POM_*",
                                   false);
    return is_headerless(head, size);
}

static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    static const char *const old_columns[] = {"time=2:s", "power=3:W", NULL};
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    if (!is_headerless(head, size))
        return jk_tool_read(&pmt, input, options, trace, error);
    jk_read_options own = *options;
    own.columns = own.columns && *own.columns ? own.columns : old_columns;
    own.decimal = ".";
    return jk_tool_read(&headerless_pmt, input, &own, trace, error);
}

const jk_format_ops jk_format_pmt = {.name = "pmt", .recognises = recognises, .read = read_log};
