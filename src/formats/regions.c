#include "formats/regions.h"

#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "trace/axis.h"
#include "trace/tracing.h"

uint32_t jk_region_id(const char *text, size_t length)
{
    uint64_t number = 0;
    for (size_t i = 0; i < length && number < JK_FIRST_MADE_UP_ID; i++)
        number = jk_is_digit(text[i]) ? 10 * number + (uint64_t)(text[i] - '0') : UINT64_MAX;
    if (number && number < JK_FIRST_MADE_UP_ID)
        return (uint32_t)number;
    return (uint32_t)crc32(0, (const Bytef *)text, (uInt)length) | JK_FIRST_MADE_UP_ID;
}

static bool has_device(const jk_trace *trace, const char *device)
{
    for (size_t i = 0; i < trace->tracks.count; i++)
        if (jk_text_equal(trace->tracks.items[i].channel.device, device))
            return true;
    return false;
}

const char *jk_region_file_gpu(jk_region_file *file, const char *number)
{
    char name[32];
    jk_format(name, sizeof name, "amdgpu%.*s", (int)strspn(number, "0123456789"), number);
    return jk_names_keep(&file->trace->names,
                         has_device(file->trace, name) ? name : name + strlen("amd"));
}

/* A program numbers only the GPUs that it may use, and not always in nvidia-smi's order. */
static void warn_about_gpus(const jk_region_file *file)
{
    jk_trace *trace = file->trace;
    const char *gpu = NULL;
    bool several = false;
    for (size_t i = file->first; i < trace->regions.count && !gpu; i++)
        gpu = trace->regions.items[i].gpu;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        several |= jk_channel_is_energy(channel) && channel->role == JK_ROLE_GPU &&
                   !channel->parent && !jk_text_equal(channel->device, gpu);
    }
    if (several && gpu && has_device(trace, gpu))
        jk_trace_warn(trace,
                      "%s: its GPUs are taken to be the log's of the same number, such as %s; if "
                      "the program saw other numbers, name the right GPU with --channel",
                      jk_input_name(file->input), gpu);
}

void jk_region_file_add(jk_region_file *file, jk_trace_region region)
{
    region.name = jk_names_keep(&file->trace->names, region.name);
    region.from_file = true;
    JK_TRACE_PUSH(file->trace, file->trace->regions, region);
}

jk_status jk_region_file_shift(jk_region_file *file, int64_t shift_ns, jk_error **error)
{
    for (size_t i = file->first; i < file->trace->regions.count; i++) {
        jk_trace_region *region = &file->trace->regions.items[i];
        if (__builtin_add_overflow(region->start_ns, shift_ns, &region->start_ns) ||
            __builtin_add_overflow(region->end_ns, shift_ns, &region->end_ns) ||
            region->start_ns <= -JK_TIME_LIMIT_NS || region->end_ns >= JK_TIME_LIMIT_NS)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: region '%s' has a time out of range",
                           jk_input_name(file->input), region->name);
    }
    return JK_OK;
}

static jk_status read_offset(const jk_region_file *file, int64_t *offset_ns, jk_error **error)
{
    const char *text = file->options->regions_offset;
    jk_moment moment;
    double seconds = 0;
    if (!text)
        return JK_OK;
    if (!jk_moment_parse(text, &moment)) {
        JK_TRY(jk_quantity_parse(text, JK_QUANTITY_TIME, &seconds, error));
        *offset_ns = jk_nanoseconds(seconds);
        return JK_OK;
    }
    if (file->dated || !jk_axis_from_moment(file->trace, &moment, offset_ns))
        return jk_fail(error, JK_ERROR_INPUT, "Give the time to add instead, as in -1.5s.",
                       "the offset '%s' is a time of day, and %s", text,
                       file->dated ? "the regions have their own" : "the log has none");
    *offset_ns -= file->trace->zero_ns;
    return JK_OK;
}

static void check_overlap(const jk_region_file *file, int64_t offset_ns)
{
    jk_trace *trace = file->trace;
    const char *name = jk_input_name(file->input);
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    int64_t start_ns = INT64_MAX;
    bool overlaps = !jk_trace_extent(trace, &first_ns, &last_ns);
    for (size_t i = file->first; i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        overlaps |= region->start_ns <= last_ns && region->end_ns >= first_ns;
        start_ns = region->start_ns < start_ns ? region->start_ns : start_ns;
    }
    if (overlaps && file->profiler && !file->options->regions_offset)
        jk_trace_warn(trace,
                      "%s: its times count from when %s started, which was taken to be the log's "
                      "time 0; if it was not, give --regions-offset",
                      name, file->profiler);
    if (overlaps)
        return;
    double fitting_s = jk_seconds(offset_ns) + jk_seconds(first_ns - start_ns);
    jk_trace_warn(
        trace,
        "%s: its regions miss the log altogether: they begin at %.3f s, and the samples "
        "run from %.3f s to %.3f s. With --regions-offset %.6fs both would begin together%s",
        name, jk_axis_seconds(trace, start_ns), jk_axis_seconds(trace, first_ns),
        jk_axis_seconds(trace, last_ns), fitting_s,
        file->dated && !trace->calendar.utc
            ? ". The log names no time zone, so this machine's was assumed; TZ sets another"
            : "");
}

static jk_status read_file(jk_region_file *file, jk_error **error)
{
    const jk_read_options *options = file->options;
    size_t size = 0;
    int64_t offset_ns = 0;
    jk_input_watch(file->input, options->on_progress, options->context);
    JK_TRY(jk_input_as_text(file->input, options->encoding, error));
    JK_TRY(jk_is_chrome_trace(jk_input_head(file->input, &size))
               ? jk_read_chrome_trace(file, error)
               : jk_read_region_table(file, error));
    JK_TRY(read_offset(file, &offset_ns, error));
    JK_TRY(jk_region_file_shift(file, offset_ns, error));
    JK_TRY(jk_trace_check(file->trace, error));
    jk_warn_if_cut(file->trace, file->input);
    check_overlap(file, offset_ns);
    warn_about_gpus(file);
    return jk_trace_check(file->trace, error);
}

jk_status jk_trace_read_regions(jk_trace *trace, const char *path, const jk_read_options *options,
                                jk_error **error)
{
    if (!trace || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_read_regions was given NULL");
    jk_read_options own;
    jk_region_file file = {.options = &own, .trace = trace, .first = trace->regions.count};
    size_t warnings = trace->warnings.count;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    JK_TRY(jk_input_open(path, &file.input, error));
    jk_status status = read_file(&file, error);
    if (status == JK_OK) {
        jk_trace_group_kernels(trace, file.first);
        status = jk_trace_check(trace, error);
    }
    if (status != JK_OK) {
        trace->regions.count = file.first;
        trace->warnings.count = warnings;
    }
    jk_input_close(file.input);
    return status;
}
